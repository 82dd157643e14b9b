"""golangci-lint: one run for each Go module that has settings for it, in its folder or above."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from loopctl.formats.folders import text_or_empty
from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.toolkit.checker import (
    CheckerError,
    failure,
    finding_at,
    measured,
    relative,
    run_command,
    tidy,
    without_numbers,
)
from loopctl.toolkit.folders import up_to_the_repository
from loopctl.toolkit.tool import CheckerSpec, Package
from loopctl.tools.go import checker as go
from loopctl.tools.golangci_lint import NAMES
from loopctl.workspace.json_values import Data

_SOURCE = "golangci-lint"
_REMEDY = "Install it (https://golangci-lint.run), or leave it out with --checker."
_TYPECHECK = "typecheck"
# Its defaults and settings may leave findings out, and rewrite files.
_EVERYTHING = ("--fix=false", "--max-issues-per-linter=0", "--max-same-issues=0", "--uniq-by-line=false")
# With these on, a commit would make findings vanish.
_OLD_CODE_TOO = ("new", "new-from-rev", "new-from-patch", "new-from-merge-base")
# The settings may name a file for each of these.
_OTHER_FORMATS = ("text", "tab", "html", "checkstyle", "code-climate", "junit-xml", "teamcity", "sarif")
_JSON = {
    1: ("--out-format=json",),
    2: (
        "--output.json.path=stdout",
        "--path-mode=abs",
        *(f"--output.{name}.path=" for name in _OTHER_FORMATS),
    ),
}


def _set_up(folder: Path) -> str:
    if not (folder / "go.mod").is_file():
        return ""
    files = (place / name for place in up_to_the_repository(folder) for name in NAMES)
    return next((relative(file, folder) for file in files if file.is_file()), "")


def _arguments(package: Package) -> list[str]:
    settings = text_or_empty(package.folder / _set_up(package.folder))
    used = [name for name in _OLD_CODE_TOO if re.search(rf"""\b{name}["']?\s*[:=]""", settings)]
    return ["run", *_EVERYTHING, *(f"--{name}={'false' * (name == 'new')}" for name in used)]


def _check(package: Package, paths: Sequence[str], timeout: float) -> Measured:
    errors, sound = go.build(package, paths, timeout)
    # One package that does not compile would hide the findings of all.
    folders = sorted({f"./{relative(unit['Dir'], package.folder)}" for unit in sound})
    unbuilt = {*errors.blind, *(p for p in errors.checked or () if _folder_of(p, package) not in folders)}
    found = [] if unbuilt else _run(package, ["./..."], timeout)
    if folders and (unbuilt or _has_stopped(found)):
        found = _run(package, folders, timeout)
    wanted = set(paths)
    if _has_stopped(found):
        unbuilt = wanted
    own = [finding for finding in found if finding.path in wanted or finding.rule == _TYPECHECK]
    own += [] if package.has_partner else [finding.but(source=_SOURCE) for finding in errors.findings]
    return measured(_SOURCE, own, unbuilt).but(checked=errors.checked)


def _has_stopped(found: Sequence[Finding]) -> bool:
    return any(finding.rule == _TYPECHECK for finding in found)


def _folder_of(path: str, package: Package) -> str:
    return f"./{relative((package.root / path).parent, package.folder)}"


def _run(package: Package, targets: Sequence[str], timeout: float) -> list[Finding]:
    program, folder = package.program(_SOURCE, _REMEDY), package.folder
    # A cache that projects share gives one project the paths of another with the same files.
    env = go.environment(package) | {"GOLANGCI_LINT_CACHE": str(package.scratch(_SOURCE))}
    # A build from source does not know its own version.
    usage = run_command(_SOURCE, [program, "run", "--help"], folder, timeout, env).output
    flags = [
        *_JSON[1 if "--out-format" in usage else 2],
        *("--show-stats=false", "--path-prefix=", "--issues-exit-code=0", "--allow-parallel-runners"),
        f"--modules-download-mode={go.download_mode(package)}",
        f"--timeout={math.ceil(timeout)}s",
    ]
    result = run_command(_SOURCE, [program, *_arguments(package), *flags, *targets], folder, timeout, env)
    if "unsupported version of the configuration" in result.errors:
        settings = relative(folder / _set_up(folder), package.root)
        remedy = "Run `golangci-lint migrate`, or install version 1."
        raise CheckerError(f"{settings} is not written for golangci-lint 2, which is installed. {remedy}")
    report = Data.parse(
        next((line for line in result.output.split("\n") if line.startswith('{"Issues"')), "")
    )
    if result.code or "Issues" not in report.table or "Can't run linter" in result.errors:
        raise failure(_SOURCE, result, folder)
    return [_finding(package, issue) for issue in report["Issues"].items]


def _finding(package: Package, issue: Data) -> Finding:
    position, linter = issue["Pos"], issue["FromLinter"].text
    path = relative(package.folder / position["Filename"].text, package.root)
    kind = "error" if linter == _TYPECHECK or issue["Severity"].text == "error" else "warning"
    place = (path, position.total("Line"), position.total("Column"))
    return without_numbers(finding_at(place, kind, _SOURCE, linter, tidy(issue["Text"].text, package.root)))


CHECKER = CheckerSpec(
    name=_SOURCE,
    title="Go",
    remedy=_REMEDY,
    suffixes=(".go",),
    markers=("go.mod",),
    settings=(*go.CHECKER.settings, *NAMES),
    set_up=_set_up,
    partner=go.SOURCE,
    is_linter=True,
    command=_check,
    by_hand=_arguments,
    is_slow=True,
    is_compiled=True,
)
