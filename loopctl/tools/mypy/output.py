"""Reads what mypy prints. Its text is read, since its JSON is recent and leaves out what stops a run."""

import re
from dataclasses import dataclass

from loopctl.model.findings import Finding
from loopctl.printing import shorten
from loopctl.source.languages import PYTHON
from loopctl.toolkit.checker import CheckerError, failure, finding_at, relative, tidy
from loopctl.toolkit.tool import Package
from loopctl.workspace.processes import Finished

FLAGS = (
    *("--no-pretty", "--no-color-output", "--no-error-summary", "--hide-error-context"),
    *("--show-column-numbers", "--show-error-codes", "--show-traceback"),
)
_LINE = re.compile(r"(?m)^(.+?)(?::(\d+)(?::(\d+))?(?::\d+)*)?: (error|note): (.*?)(?:  \[([\w-]+)\])?$")
_EXCEPTION = re.compile(r"(?m)^[\w.]*(?:Error|Exception|Configured)\b.*")


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    blocker: Finding | None
    """An error at which mypy stopped, so that it checked nothing."""


def read_report(result: Finished, package: Package, settings: str) -> Report:
    """Read one run, whose settings file has that name. Raise CheckerError if it gave no verdict."""
    said = f"{result.output}\n{result.errors}"
    warnings = _complaints(said, package, settings)
    errors: list[Finding] = []
    for file, line, column, kind, message, code in _LINE.findall(said):
        place = (relative(package.folder / file, package.root), int(line or 0), int(column or 0))
        if kind == "error":
            errors.append(finding_at(place, "error", "mypy", code or "blocking", tidy(message, package.root)))
        elif errors and place[:2] == (errors[-1].path, errors[-1].line) and "https://" not in message:
            errors[-1] = errors[-1].but(message=tidy(f"{errors[-1].message}\n{message}", package.root))
    if "INTERNAL ERROR" in said or "Traceback (most recent call last)" in said:
        cause = "".join(_EXCEPTION.findall(said)[-1:]) or said
        raise failure("mypy", Finished(result.code, cause), package.folder)
    if result.code not in (0, 1, 2) or (result.code and not errors):
        raise failure("mypy", result, package.folder)
    blocker = errors[-1] if result.code == 2 else None
    if blocker and not blocker.path.endswith(PYTHON):
        remedy = "Install what it names in the project's environment, or correct that file."
        raise CheckerError(f"mypy cannot start: {blocker.path}: {shorten(blocker.message, 300)}. {remedy}")
    return Report([*errors, *warnings], blocker)


def _complaints(said: str, package: Package, settings: str) -> list[Finding]:
    """Return a warning for each setting that mypy passes over. It goes on even if it can read none."""
    path, warnings = relative(package.folder / settings, package.root), list[Finding]()
    for text in re.findall(rf"(?m)^{re.escape(settings)}: (?!error: |note: )(.*)", said) if settings else ():
        if not text.startswith(("[", "No [mypy] section")):
            raise CheckerError(f"mypy cannot read its settings in {path} ({text}). Correct that file.")
        warnings.append(finding_at((path, 0, 0), "warning", "mypy", "settings", text))
    return warnings
