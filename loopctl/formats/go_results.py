"""Reads the events of `go test -json`, and finds the file that declares each test."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loopctl.formats.cases import Case, Report, Status
from loopctl.formats.folders import project_path, text_or_empty
from loopctl.formats.output import encodable

_STATUSES: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_DECLARED = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_FRAMING = re.compile(r"\s*(?:=== [A-Z]+|--- [A-Z]+:) |(?:FAIL|PASS)(?:\t|$)|# ")
_CRASH = re.compile(r"^(?:panic|fatal error): .*", re.MULTILINE)
_ENTRY = re.compile(r"^(?= {4}\S+\.go:\d+: )", re.MULTILINE)
# Before Go 1.24, a failed build is not an event.
_UNBUILT = re.compile(r"FAIL\t(\S+) \[(?:build|setup) failed\]")


@dataclass
class _Package:
    states: dict[str, str] = field(default_factory=dict[str, str])
    """The last action of each test, and under the empty name that of the package."""
    output: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    failed_build: str = ""

    def text(self, test: str) -> str:
        return "".join(self.output.get(test, ()))


def read_go_test(lines: Iterable[str], facts: Mapping[str, Any], root: Path) -> Report:
    """Read one run's results. `facts["packages"]` has each package's name, folder and ignored files."""
    packages, builds = _read_events(lines)
    places = {row[0]: (Path(row[1]), row[2].split("/")) for row in facts["packages"] if row[1:] and row[1]}
    report = Report(given=bool(packages))
    for name, package in packages.items():
        files = _TestFiles(root, *places.get(name, (None, list[str]())))
        cases = list(_cases(name, package, files))
        has_failed = package.states.get("") not in ("pass", "skip")
        if has_failed and not cases:
            detail = "".join(builds.get(package.failed_build, ())) + package.text("") or "".join(builds[""])
            cause, detail = _cause_and_detail(detail, files)
            cases = [Case(path, name, "broken", cause, detail) for path in files.paths or [""]]
        elif has_failed:
            crashed = any(_CRASH.search(package.text(test)) for test in package.output)
            report.cut_short |= crashed or all(case.status != "failed" for case in cases)
        report.cut_short |= any(_is_unfinished(test, state) for test, state in package.states.items())
        report.cases += cases
    return report


def _read_events(lines: Iterable[str]) -> tuple[dict[str, _Package], dict[str, list[str]]]:
    """Sort the events by package. The compiler's output is returned apart, by import path."""
    packages: dict[str, _Package] = {}
    builds: dict[str, list[str]] = {"": []}
    for line in lines:
        try:
            event: dict[str, str] = json.loads(line) if line.startswith("{") else {}
        except ValueError:
            continue
        output = event.get("Output", "") if event else line
        kept = [output] if output and not _FRAMING.match(output) else []
        if "Package" not in event:
            builds.setdefault(event.get("ImportPath", ""), []).extend(kept)
            if unbuilt := _UNBUILT.match(line):
                packages.setdefault(unbuilt[1], _Package())
            continue
        package, test = packages.setdefault(event["Package"], _Package()), event.get("Test", "")
        package.failed_build = event.get("FailedBuild", package.failed_build)
        package.output.setdefault(test, []).extend(kept)
        action = event.get("Action", "")
        if test and output.startswith(f"ok  \t{event['Package']}\t"):
            # The program exited within this test, and Go gives it the package's result.
            package.states[test], package.output[test] = "fail", ["it ended the test program"]
        # With -count, a later pass does not undo a failure.
        if action in ("run", "pause", "cont", *_STATUSES) and package.states.get(test) != "fail":
            package.states[test] = action
        if action in ("pass", "skip") and package.states[test] != "fail":
            del package.output[test]
    return packages, builds


def _is_unfinished(test: str, state: str) -> bool:
    # A benchmark reports no end.
    return state not in _STATUSES and not test.startswith("Benchmark")


def _cases(name: str, package: _Package, files: "_TestFiles") -> Iterator[Case]:
    statuses: dict[str, Status] = {
        test: _STATUSES.get(state, "failed")
        for test, state in package.states.items()
        if test and state != "pause" and (state in _STATUSES or _is_unfinished(test, state))
    }
    failed = [test for test, status in statuses.items() if status == "failed"]
    parents = {test[: cut.start()] for test in failed for cut in re.finditer("/", test)}
    last = next((test for test in reversed(failed) if test not in parents), None)
    for test, status in statuses.items():
        top = test.partition("/")[0]
        path, line = files.declared.get(top, ("", 0))
        title = encodable(test if path else f"{name}.{test}")
        if test in parents or status != "failed":
            # One failure is one finding, however many tests are around it.
            yield Case(path, title, "passed" if test in parents else status, line=line)
            continue
        detail = package.text(test)
        if test == last and not _CRASH.search(detail):
            # A panic is printed under the outermost test, or under none.
            around = package.text(top) + package.text("")
            detail += around[crash.start() :] if (crash := _CRASH.search(around)) else ""
        cause, detail = _cause_and_detail(detail, files)
        unfinished = "" if package.states[test] == "fail" else "the run ended while this test was running"
        yield Case(path, title, "failed", cause or unfinished, detail, line)


def _cause_and_detail(text: str, files: "_TestFiles") -> tuple[str, str]:
    if crash := _CRASH.search(text):
        frames = re.findall(r"^\t(.+\.go):(\d+)", text[crash.end() :], re.MULTILINE)
        own = ((project_path(Path(file), files.root), line) for file, line in frames if file.startswith("/"))
        return crash[0], "\n".join(f"at {path}:{line}" for path, line in own if not Path(path).is_absolute())
    entries = sorted(filter(str.strip, _ENTRY.split(text)), key=files.is_logging)
    first = entries[0].strip().partition("\n")[0] if entries else ""
    return first, "".join(entries)


class _TestFiles:
    """A package's test files, and where each test is declared."""

    def __init__(self, root: Path, folder: Path | None, ignored: list[str]) -> None:
        self.root = root
        # Tags that only the test command has may bring an ignored file back.
        files = sorted(folder.glob("*_test.go") if folder else (), key=lambda f: (f.name in ignored, f.name))
        self.paths = [encodable(project_path(file, root)) for file in files if file.name not in ignored]
        self.declared: dict[str, tuple[str, int]] = {}
        self._lines: dict[str, list[str]] = {}
        for file in files:
            path = encodable(project_path(file, root))
            self._lines[file.name] = text_or_empty(file).split("\n")
            for number, line in enumerate(self._lines[file.name], 1):
                if found := _DECLARED.match(line):
                    self.declared.setdefault(found[1], (path, number))

    def is_logging(self, entry: str) -> bool:
        """Tell whether an entry of the output came from t.Log. Only the source tells that from t.Error."""
        found = re.match(r" {4}(\S+\.go):(\d{1,9}): ", entry)
        line = self._lines.get(found[1], [])[int(found[2]) - 1 : int(found[2])] if found else []
        return not found or bool(re.match(r"\s*\w+\.Logf?\(", "".join(line)))
