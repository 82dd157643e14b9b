"""Go: the compiler's errors and `go vet`'s warnings, with gopls for edits."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from loopctl.model.findings import Finding, Kind
from loopctl.model.outcomes import Measured
from loopctl.toolkit.checker import failure, finding_at, measured, relative, run_command, tidy
from loopctl.toolkit.connection import Message
from loopctl.toolkit.folders import owner
from loopctl.toolkit.tool import SYNTAX, CheckerSpec, Dialect, Launch, Package
from loopctl.workspace.text import read_text

SOURCE = "go"
_REMEDY = "Install Go, or leave it out with --checker or --exclude."
_COMPILE = "compile"
_FIELDS = "ImportPath,Dir,ForTest,Error,DepsErrors,GoFiles,CgoFiles,InvalidGoFiles,TestGoFiles,XTestGoFiles"
_POSITION = re.compile(r"(?P<file>.+?):(?P<line>\d+)(?::(?P<column>\d+))?(?:: (?P<message>.*))?", re.DOTALL)
_LEXICAL = re.compile(r"syntax error|not terminated|newline in (string|rune)|invalid character")
_IN_NO_BUILD = "no package|no metadata|not included"
_UNBUILT = re.compile(r"(?:^|/)(?:testdata/|vendor/|[_.])")
# gopls runs more analyzers than these, which are vet's.
_VET = """appends asmdecl assign atomic bools buildtag cgocall composites copylocks defers directive errorsas
    framepointer hostport httpresponse ifaceassert loopclosure lostcancel nilfunc printf shift sigchanyzer
    slog stdmethods stdversion stringintconv structtag testinggoroutine tests timeformat unmarshal
    unreachable unsafeptr unusedresult waitgroup"""


def _check(package: Package, paths: Sequence[str], timeout: float) -> Measured:
    errors, sound = build(package, paths, timeout)
    names, wanted = [] if package.has_partner else [unit["ImportPath"] for unit in sound], set(paths)
    warnings = (finding for finding in _warnings(package, names, timeout) if finding.path in wanted)
    return errors.but(findings=(*errors.findings, *dict.fromkeys(warnings)))


def build(package: Package, paths: Sequence[str], timeout: float) -> tuple[Measured, list[Message]]:
    """Return the compiler's errors, and what `go list` says of each package that compiles with its tests."""
    # `go build` would leave out the tests, and stop at the first import that it cannot find.
    arguments = ["list", "-e", "-test", "-export", "-gcflags=-e", f"-json={_FIELDS}", "./..."]
    units = [unit for unit in _go(package, arguments, timeout) if not _is_test_main(unit)]
    findings: list[Finding] = []
    checked: set[str] = set()
    blind: set[str] = set()
    wanted = set(paths)
    for unit in units:
        files = _files(package, unit)
        checked |= files
        problems = [unit["Error"]] if "Error" in unit else []
        own = [f for problem in problems for f in _errors(package, problem, min(files, default=""))]
        causes = [f for problem in unit.get("DepsErrors", ()) for f in _errors(package, problem, "")]
        is_loaded = all(problem["Err"].startswith("# ") for problem in problems)
        if causes or not is_loaded or any(finding.rule == SYNTAX for finding in own):
            # The variant for tests has the package's own files too, and those were checked without it.
            hidden = {f for f in files if f.endswith("_test.go")} if "ForTest" in unit else files
            blind |= hidden
            if not wanted.isdisjoint(hidden):
                # What hides the findings in scope is a finding, unless it is another module's to report.
                findings += (f for f in (*own, *causes) if owner(f.path, package.all) in (None, package.name))
        findings += (finding for finding in own if finding.path in wanted or not files)
    failed = {unit.get("Dir") for unit in units if "Error" in unit or "DepsErrors" in unit}
    sound = [unit for unit in units if unit.get("Dir") not in failed and "ForTest" not in unit]
    result = measured(SOURCE, dict.fromkeys(findings), blind & wanted)
    return result.but(checked=tuple(sorted(checked & wanted))), sound


def _is_test_main(unit: Message) -> bool:
    return unit["ImportPath"].endswith(".test") and not any(
        name.endswith(".go") and not os.path.isabs(name) for name in unit.get("GoFiles", ())
    )


def _files(package: Package, unit: Message) -> set[str]:
    keys = ["GoFiles", "CgoFiles", "InvalidGoFiles"]
    if "InvalidGoFiles" in unit:
        # Such a package gets no variant for its tests.
        keys += ["TestGoFiles", "XTestGoFiles"]
    return {relative(Path(unit["Dir"], name), package.root) for key in keys for name in unit.get(key, ())}


def _errors(package: Package, problem: Message, fallback: str) -> list[Finding]:
    # That flag is ours, and no help to the reader.
    text = problem["Err"].replace(": import lookup disabled by -mod=readonly", "; add it with `go get`")
    if position := problem.get("Pos"):
        return [_finding(package, "error", _COMPILE, f"{position}: {text}")]
    entries = re.split(r"\n(?=\S)", text.strip())[1:] if text.startswith("# ") else []
    located = [_finding(package, "error", _COMPILE, entry) for entry in entries]
    if located := [finding for finding in located if finding.path]:
        return located
    # An import cycle, or a C compiler that is missing.
    said = tidy("\n".join(entries) or text, package.root)
    return [Finding(kind="error", source=SOURCE, rule=_COMPILE, message=said, path=fallback * bool(entries))]


def _warnings(package: Package, names: Sequence[str], timeout: float) -> Iterator[Finding]:
    for report in _go(package, ["vet", "-json", *names], timeout) if names else ():
        for analyzers in report.values():
            for name, items in analyzers.items():
                # An analyzer that fails gives one object with the reason.
                for item in [items] if hasattr(items, "get") else items:
                    entry = f"{item['posn']}: {item['message']}" if "posn" in item else str(item)
                    yield _finding(package, "warning", name, entry)


def _finding(package: Package, kind: Kind, rule: str, entry: str) -> Finding:
    found = _POSITION.fullmatch(entry)
    message = tidy((found["message"] or "") if found else entry, package.root)
    rule = SYNTAX if kind == "error" and _LEXICAL.search(message.partition("\n")[0]) else rule
    path = relative(package.folder / found["file"], package.root) if found else ""
    place = (path, int(found["line"]), int(found["column"] or 0)) if found else ("", 0, 0)
    return finding_at(place, kind, SOURCE, rule, message)


def _go(package: Package, arguments: Sequence[str], timeout: float) -> list[Any]:
    verb, *rest = arguments
    flags = [f"-mod={download_mode(package)}", "-buildvcs=false"]
    command = [package.program("go", _REMEDY), verb, *flags, *rest]
    result = run_command(f"go {verb}", command, package.folder, timeout, environment(package))
    # Before Go 1.26, vet's report is on standard error.
    text = result.output + result.errors * (verb == "vet")
    try:
        if result.code:
            raise ValueError("no verdict")
        starts = re.finditer(r"^\{", text, re.MULTILINE)
        return [json.JSONDecoder().raw_decode(text, start.start())[0] for start in starts]
    except ValueError as error:
        raise failure(f"go {verb}", result, package.folder) from error


def download_mode(package: Package) -> str:
    """Return a value for -mod that writes nothing. GOFLAGS may say -mod=mod, which rewrites go.mod."""
    is_vendored = ((_workspace(package) or package.folder) / "vendor/modules.txt").is_file()
    return "vendor" if is_vendored else "readonly"


def _workspace(package: Package) -> Path | None:
    """Return the folder of the go.work that uses the module. Under one that does not, go refuses to run."""
    for place in (package.folder, *package.folder.parents):
        if (place / "go.work").is_file():
            words = re.findall(r'"[^"\n]*"|[^\s()]+', re.sub("//.*", "", read_text(place / "go.work")))
            used = {os.path.normpath(place / word.strip('"')) for word in words}
            return place if str(package.folder) in used else None
    return None


def environment(package: Package) -> dict[str, str]:
    workspace = _workspace(package)
    work_file = str(workspace / "go.work") if workspace else "off"
    return {"PATH": package.search_path, "PWD": str(package.folder), "GOWORK": work_file}


def _launch(package: Package) -> Launch:
    program = package.program("gopls", "Install it for feedback after each edit.")
    return Launch([program], environment(package), {"pullDiagnostics": True})


def _read(finding: Finding, item: Message) -> Finding | None:
    origin = item.get("source")
    if origin in _VET.split():
        return finding.but(kind="warning", rule=origin)
    # It repeats an error at each place that the error mentions.
    if finding.kind != "error" or re.search(r"\((see details|this error: .*)\)$", finding.message):
        return None
    # A file with the wrong package clause is read no further.
    is_unread = origin == "syntax" or re.match(r"package \w+; expected ", finding.message)
    return None if origin == "go list" else finding.but(rule=SYNTAX if is_unread else _COMPILE)


CHECKER = CheckerSpec(
    name=SOURCE,
    title="Go",
    remedy=_REMEDY,
    suffixes=(".go",),
    expects=(".go",),
    markers=("go.mod",),
    settings=("go.mod", "go.sum", "go.work"),
    builds=lambda package, sources: [p for p in sources if not _UNBUILT.search(p[len(package.name) :])],
    command=_check,
    by_hand=lambda _: ["vet", "./..."],
    partner="golangci-lint",
    server=Dialect(_launch, {".go": "go"}, _read, reads_disk=True, stranger=_IN_NO_BUILD),
    is_compiled=True,
    stops_at_errors=True,
)
