"""Gathers the lines that one run of a test command ran, from every runner's coverage reports."""

from collections.abc import Sequence
from posixpath import splitext

from loopctl.formats.cases import Report
from loopctl.formats.folders import text_or_empty
from loopctl.formats.lcov import merge_lines
from loopctl.model.outcomes import LinesRun
from loopctl.source.languages import PROGRAMS
from loopctl.toolkit.runner import SuiteRun, TestRunner
from loopctl.workspace.limits import PastLimit

_REMEDY = (
    "It is measured for Python and JavaScript: name such tests with --test-command, or leave the flag out."
)


def read_lines_run(
    command: str, run: SuiteRun, runners: Sequence[TestRunner], report: Report, code: int
) -> LinesRun:
    """Read the reports. Tests that ran without giving one are a problem, since their lines are unknown."""
    try:
        reports = [(runner, lines) for runner in runners for lines in runner.read_coverage(run)]
    except PastLimit as refusal:
        return LinesRun(files={}, problem=f"{refusal}. Have `{command}` cover less, or leave the flag out.")
    measured = {suffix for runner, _ in reports for suffix in runner.covers}
    tested = {splitext(case.path)[1] for case in report.cases if case.status in ("passed", "failed")}
    problems = [text_or_empty(file) for file in sorted(run.coverage_folder().glob("*.problem"))]
    # A doctest may be in any kind of file. A command that broke before any test has simply run no line.
    if (tested - measured).intersection(PROGRAMS) or (not reports and (tested or code == 0)):
        problems.append(f"`{command}` gave no coverage for its tests. {_REMEDY}")
    return LinesRun(files=merge_lines(lines for _, lines in reports), problem=next(iter(problems), ""))


def together(parts: Sequence[LinesRun | None]) -> LinesRun | None:
    """Put several runs together. None stands for a run that was not measured."""
    if not (known := [part for part in parts if part]):
        return None
    problem = next((part.problem for part in known if part.problem), "")
    return LinesRun(files=merge_lines(part.files for part in known), problem=problem)
