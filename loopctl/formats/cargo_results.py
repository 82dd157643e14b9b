"""Reads what `cargo test` prints, which on a stable toolchain is the only report that there is."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from loopctl.formats.cases import Case, Report, Status
from loopctl.formats.folders import project_path, text_or_empty
from loopctl.formats.output import encodable, plain_text
from loopctl.source.multimap import multimap

_TARGET = re.compile(r" {3,5}(?:Running|Doc-tests) ")
_EXECUTABLE = re.compile(r"[\w-]+-[0-9a-f]{16}\b")
_RESULT = re.compile(r"test (\S+|.+? - .*?\(line \d+\))(?: - (should panic|compile(?: fail)?))? \.\.\. ?(.*)")
_SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured")
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_ERROR = re.compile(r"^(error(?:\[\w+\])?: .*)\n *--> (.+?):(\d+):\d+\n(?:.+\n)*", re.MULTILINE)
_PANIC = re.compile(r"^thread '.*' (?:\(\d+\) )?panicked at (.+:\d+):\d+:\n(.*)", re.MULTILINE)
_OVERFLOW = re.compile(r"thread '(\S+)' (?:\(\d+\) )?has overflowed its stack")
_NOISE = re.compile(r"^(?:note: run with `RUST_BACKTRACE.*|stack backtrace:(?s:.*))", re.MULTILINE)
_STATUSES: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_LONGEST_RESULT = 2000
_MODULE = re.compile(
    r'(?:#\[path\s*=\s*"([^"\n]+)"\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))?\s+)?)?\bmod\s+(?:r#)?(\w+)\s*([;{])'
)
_ITEM = re.compile(r"\b(mod|fn)\s+(?:r#)?(\w+)")


@dataclass
class _Run:
    """One test program, from `running 3 tests` to its summary."""

    source: Path | None
    expected: int
    statuses: dict[str, Status | None] = field(default_factory=dict[str, Status | None])
    """Each test's result, or None where other output came between its name and its result."""
    details: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    section: str | None = None
    """Once the results are over, the test whose output this is."""
    listed: set[str] = field(default_factory=set[str])
    unrun: set[str] = field(default_factory=set[str])
    """Doc tests that are only compiled."""
    has_ended: bool = False

    def read(self, line: str) -> None:
        if (summary := _SUMMARY.search(line)) and sum(map(int, summary.groups())) == self.expected:
            self.has_ended = True
        elif line in ("failures:", "successes:"):
            self.section = "" if line == "failures:" else line
        elif self.section is None:
            if result := _RESULT.search(line[-_LONGEST_RESULT:]):
                self.statuses[result[1]] = _STATUSES.get(result[3].partition(",")[0])
                self.unrun.update([result[1]] if result[2] == "compile" else [])
            if overflow := _OVERFLOW.search(line):
                self.statuses[overflow[1]], self.details[overflow[1]] = "failed", ["it overflowed its stack"]
        elif line.startswith("---- ") and line.endswith(" stdout ----"):
            self.section = line.removeprefix("---- ").removesuffix(" stdout ----")
        elif self.section:
            self.details.setdefault(self.section, []).append(line)
        else:
            self.listed.add(line.strip())

    def results(self) -> Iterator[tuple[str, Status, str]]:
        for name in dict.fromkeys([*self.statuses, *(name for name in self.listed if name in self.details)]):
            has_passed = self.has_ended and name not in self.listed
            status = self.statuses.get(name) or ("passed" if has_passed else "failed")
            unfinished = "" if self.has_ended else "the run ended before its output was printed"
            yield name, status, "\n".join(self.details.get(name, [unfinished])) if status == "failed" else ""


def read_cargo_test(lines: Iterable[str], facts: Mapping[str, Any], root: Path) -> Report:
    """Read one run's results. `facts["workspace"]` is the folder that cargo's paths start from."""
    workspace = Path(facts["workspace"])
    sources, runs, building = dict[str, Path](), list[_Run](), list[str]()
    source: Path | None = None
    run: _Run | None = None
    for line in (plain_text(each).rstrip("\n") for each in lines):
        if run and not run.has_ended and (run.section is not None or not _TARGET.match(line)):
            run.read(line)
        elif _TARGET.match(line):
            run, source = None, next((sources[n] for n in _EXECUTABLE.findall(line) if n in sources), None)
        elif count := re.fullmatch(r"running (\d{1,9}) tests?", line):
            runs.append(run := _Run(source, int(count[1])))
        elif line.startswith('{"reason":'):
            sources |= _program_source(line)
        elif not runs:
            building.append(line)
    cases = _cases(runs, workspace, root) if runs else _unbuilt("\n".join([*building, ""]), workspace, root)
    return Report(cases, given=bool(runs or cases), cut_short=any(not run.has_ended for run in runs))


def _program_source(line: str) -> dict[str, Path]:
    try:
        message = json.loads(line)
        return {Path(message["executable"]).stem: Path(message["target"]["src_path"])}
    except (ValueError, KeyError, TypeError):
        return {}


def _unbuilt(output: str, workspace: Path, root: Path) -> list[Case]:
    """Return a broken case for each file with a compiler error. Cargo runs no test until all builds."""
    cases: dict[str, Case] = {}
    for error in _ERROR.finditer(output):
        path = encodable(project_path(workspace / error[2], root))
        cases.setdefault(path, Case(path, path, "broken", error[1], error[0], int(error[3])))
    return list(cases.values())


def _cases(runs: list[_Run], workspace: Path, root: Path) -> list[Case]:
    modules, cases, documented = _Modules(), list[Case](), list[Case]()
    for run in runs:
        for name, status, output in run.results():
            if doc := _DOC_TEST.fullmatch(name):
                path, item = encodable(project_path(workspace / doc[1], root)), doc[2] or "crate"
                cause, detail = _cause_and_detail(output, is_placed=False)
                case = Case(path, f"{item} (doc test)", status, cause, detail, int(doc[3]))
                if name in run.unrun:
                    # That it compiles does not show that it would pass.
                    documented.append(replace(case, name=f"{item} (doc build)"))
                    case = replace(case, status="skipped")
                documented.append(case)
            else:
                file, title, line = modules.find(run.source, name) if run.source else (None, name, 0)
                path = encodable(project_path(file, root)) if file else ""
                cases.append(Case(path, title, status, *_cause_and_detail(output, is_placed=True), line))
    # A module of both the library and a program is tested twice.
    return [*dict.fromkeys(cases), *_number_doc_tests(documented)]


def _number_doc_tests(documented: list[Case]) -> Iterator[Case]:
    """Number the doc tests of each item. Cargo names them by their line, which any edit above changes."""
    seen: Counter[tuple[str, str]] = Counter()
    for case in sorted(documented, key=lambda case: (case.status == "skipped", case.line)):
        seen[case.path, case.name] += 1
        number = seen[case.path, case.name]
        yield replace(case, name=f"{case.name}[{number}]") if number > 1 else case


def _cause_and_detail(output: str, *, is_placed: bool) -> tuple[str, str]:
    """Read a failed test's output. A doc test is not placed: its panic names a line that rustdoc wrote."""
    output = _NOISE.sub("", output)
    if not (panic := _PANIC.search(output)):
        return "", output
    place = f"at {panic[1]}" if is_placed else ""
    return panic[2], "\n".join([output[panic.end() :], place, output[: panic.start()] if is_placed else ""])


class _Modules:
    """Follows a test's module path to the file that declares it."""

    def __init__(self) -> None:
        self._read = cache(_read_module)

    def find(self, crate: Path, name: str) -> tuple[Path, str, int]:
        """Return a test's file, its name within that, and its line (its module's, if a macro wrote it)."""
        *modules, function = (part.removeprefix("r#") for part in name.split("::"))
        file, folder, inline = crate, crate.parent, list[str]()
        for module in modules:
            declared = self._read(file)[0].get(module)
            base = folder if inline else file.parent
            places = [base / declared] if declared else [folder / f"{module}.rs", folder / module / "mod.rs"]
            found = None if declared == "" else next((place for place in places if place.is_file()), None)
            folder = found.parent if found and declared else folder / module
            file, inline = (found, []) if found else (file, [*inline, module])
        items, line = self._read(file)[1], 0
        for item in [*(("mod", module) for module in inline), ("fn", function)]:
            later = (each for each in items.get(item, ()) if each >= line)
            line = next(later, line if item[0] == "fn" else 0)
        return file, "::".join([*inline, function]), line


def _read_module(file: Path) -> tuple[dict[str, str], dict[tuple[str, str], list[int]]]:
    """Return each module's `#[path]` (empty for an inline one), and the lines of modules and functions."""
    text = text_or_empty(file)
    paths = {name: path for path, name, end in _MODULE.findall(text) if path or end == "{"}
    code = (line.partition("//")[0] for line in text.split("\n"))
    return paths, multimap((item, at) for at, line in enumerate(code, 1) for item in _ITEM.findall(line))
