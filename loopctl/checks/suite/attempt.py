"""Runs the test command once, for the best results that it can be made to give."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.suite.shell import Exited, NoVerdict, execute, not_runnable, quoted
from loopctl.formats.cases import Report
from loopctl.formats.junit import read_junit, stamp_reports
from loopctl.formats.reporter_lines import read_reporter_lines
from loopctl.formats.summaries import count_tests_run, missing_runner
from loopctl.toolkit.runner import SuiteRun, TestRunner
from loopctl.tools import index


@dataclass(frozen=True)
class Attempt:
    exited: Exited
    report: Report

    @property
    def ran_none(self) -> bool:
        """Whether the results, or failing those the output, show that no test ran."""
        report, code = self.report, self.exited.code
        if any(case.status == "passed" for case in report.cases):
            return False
        count = count_tests_run(self.exited.output, [runner.summary for runner in index.runners()])
        if count is not None and not (report.given and code == 0):
            return count == 0
        codes = {0, *(runner.no_tests_code for runner in index.runners())}
        return report.given and not report.cut_short and code in codes


def attempt(
    command: str, *, root: Path, folder: Path, timeout: float, junit: str | None
) -> Attempt | NoVerdict:
    """Run the command. `junit` names the report that it writes, which then gives the results."""
    before = stamp_reports(junit, folder) if junit else {}
    runners = [runner for runner in index.runners() if runner.attaches_beside_junit or not junit]
    try:
        result = _run_with_reporters(command, runners, root, folder, timeout)
    except (OSError, ValueError) as error:
        return NoVerdict(f"The test results could not be gathered ({error}): check the temporary folder.")
    if isinstance(result, NoVerdict):
        return result
    report, problem = read_junit(junit, before, root=root, folder=folder) if junit else (result.report, "")
    output, summaries = result.exited.output, [runner.summary for runner in index.runners()]
    has_run = report.given or count_tests_run(output, summaries)
    if not has_run and (cause := missing_runner(output, summaries)):
        return not_runnable(command, cause)
    if problem and result.exited.code == 0:
        remedy = f"have {quoted(command)} write it, or correct --junit"
        return NoVerdict(f"The JUnit report {quoted(junit or '')} {problem}: {remedy}.")
    report.cut_short |= bool(problem)
    return Attempt(result.exited, report)


def _run_with_reporters(
    command: str, runners: Sequence[TestRunner], root: Path, folder: Path, timeout: float
) -> Attempt | NoVerdict:
    with tempfile.TemporaryDirectory(prefix="loopctl-tests-", ignore_cleanup_errors=True) as scratch:
        run = SuiteRun(command, root, folder, Path(scratch), {"LOOPCTL_REPORTS": scratch})
        for runner in runners:
            runner.attach(run)
        exited = execute(command, root=root, folder=folder, timeout=timeout, env=run.env, script=run.script)
        if isinstance(exited, NoVerdict):
            return exited
        instead = [runner.fallback(exited.output) or runner for runner in runners]
        if instead != list(runners):
            return _run_with_reporters(command, instead, root, folder, timeout)
        report = read_reporter_lines(run.scratch, root)
        for other in (each for runner in runners for each in runner.read(run)):
            report.add(other)
        return Attempt(exited, report)
