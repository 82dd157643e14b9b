"""--tests-pass: the tests ran, and none failed."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.suite import gradle
from loopctl.checks.suite.lines_run import read_lines_run, together
from loopctl.checks.suite.shell import Exited, NoVerdict, describe_exit, execute, not_runnable, quoted
from loopctl.formats.cases import Case, Report, Status, finding_for
from loopctl.formats.junit import read_junit, read_reports, stamp_reports
from loopctl.formats.output import encodable, last_lines
from loopctl.formats.reporter_lines import read_reporter_lines
from loopctl.formats.summaries import count_tests_run, missing_runner
from loopctl.model.findings import Finding, worst_first
from loopctl.model.outcomes import LinesRun, Measured, Names, Outcome, Unavailable
from loopctl.source.multimap import multimap
from loopctl.toolkit.runner import SuiteRun, TestRunner
from loopctl.tools import index

_Key = tuple[str, str]


@dataclass(frozen=True)
class Attempt:
    exited: Exited
    report: Report
    lines_run: LinesRun | None = None
    unreached: frozenset[str] = frozenset()
    """The test files of the reports that a failed run has left as they were."""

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


def _attempt(
    command: str, *, root: Path, folder: Path, timeout: float, junit: str | None, coverage: bool
) -> Attempt | NoVerdict:
    """Run the command. `junit` names the report that it writes, which then gives the results."""
    if junit:
        gradle.outdate_reports(stamp_reports(junit, folder))
    before = stamp_reports(junit, folder) if junit else {}
    runners = [runner for runner in index.runners() if runner.attaches_beside_junit or not junit]
    try:
        result = _run_with_reporters(command, runners, root, folder, timeout, coverage=coverage)
    except (OSError, ValueError) as error:
        return NoVerdict(f"The test results could not be gathered ({error}): check the temporary folder.")
    if isinstance(result, NoVerdict):
        return result
    report, problem = read_junit(junit, before, root=root, folder=folder) if junit else (result.report, "")
    output, summaries = result.exited.output, [runner.summary for runner in index.runners()]
    has_run = report.given or count_tests_run(output, summaries)
    if not has_run and (cause := missing_runner(output, summaries)):
        return not_runnable(command, cause)
    if not junit:
        return result
    old = [file for file, stamp in stamp_reports(junit, folder).items() if before.get(file) == stamp]
    if task := gradle.skipped_task(output, old):
        cause = f"Gradle skipped its task {task} as UP-TO-DATE, so some reports are of an earlier run"
        return NoVerdict(f"{cause}: write `{task} --rerun` in the test command.")
    if problem and result.exited.code == 0 and gradle.found_no_tests(output):
        return Attempt(result.exited, Report(given=True))
    if problem and result.exited.code == 0:
        remedy = f"have {quoted(command)} write it, or correct --junit"
        return NoVerdict(f"The JUnit report {quoted(junit)} {problem}: {remedy}.")
    report.cut_short |= bool(problem)
    # A build stops at the first module that fails. That fixes no failure in the others.
    unreached = filter(gradle.is_gradles, old if result.exited.code else ())
    cases = read_reports(unreached, root=root, folder=folder)[0].cases
    return Attempt(result.exited, report, result.lines_run, frozenset(case.path for case in cases))


def _run_with_reporters(
    command: str, runners: Sequence[TestRunner], root: Path, folder: Path, timeout: float, *, coverage: bool
) -> Attempt | NoVerdict:
    with tempfile.TemporaryDirectory(prefix="loopctl-tests-", ignore_cleanup_errors=True) as scratch:
        run = SuiteRun(command, root, folder, Path(scratch), {"LOOPCTL_REPORTS": scratch})
        for runner in runners:
            runner.attach(run)
            if coverage:
                runner.attach_coverage(run)
        exited = execute(command, root=root, folder=folder, timeout=timeout, env=run.env, script=run.script)
        if isinstance(exited, NoVerdict):
            return exited
        instead = [runner.fallback(exited.output) or runner for runner in runners]
        if instead != list(runners):
            return _run_with_reporters(command, instead, root, folder, timeout, coverage=coverage)
        report = read_reporter_lines(run.scratch, root)
        for other in (each for runner in runners for each in runner.read(run)):
            report.add(other)
        lines_run = read_lines_run(command, run, runners, report, exited.code) if coverage else None
        return Attempt(exited, report, lines_run)


def run_tests(
    command: str,
    *,
    root: Path,
    folder: Path,
    timeout: float,
    junit: str | None = None,
    known_failures: Collection[tuple[str, str]] | None = None,
    coverage: bool = False,
) -> Outcome:
    """Run the tests, and once more if one fails that did not before, to tell a flaky one.

    `known_failures` is the (path, subject) of each finding last time, or None at the baseline.
    With `coverage`, the outcome has the lines that ran.
    """
    first = _attempt(command, root=root, folder=folder, timeout=timeout, junit=junit, coverage=coverage)
    if isinstance(first, NoVerdict):
        return Unavailable(source="tests", kinds=("test",), reason=first.reason, missing=first.missing)
    attempts = [first]
    if known_failures is not None and _failures(command, first) - set(known_failures):
        second = _attempt(command, root=root, folder=folder, timeout=timeout, junit=junit, coverage=coverage)
        # A rerun that gives no verdict clears nothing.
        if isinstance(second, Attempt):
            attempts.append(second)
    return _measured(command, attempts, known_failures or ())


def _measured(command: str, attempts: Sequence[Attempt], known_failures: Collection[_Key]) -> Measured:
    passed = {key for each in attempts for key in _passes(command, each)}
    failed = {key for each in attempts for key in _failures(command, each)}
    cases = [case for each in attempts for case in each.report.cases]
    findings: list[Finding] = []
    for each in attempts:
        seen = passed | {(finding.path, finding.subject) for finding in findings}
        findings += [f for f in _findings(command, each) if (f.path, f.subject) not in seen]
    blind = {case.path for case in cases if case.status == "broken"}
    blind |= {path for each in attempts for path in each.unreached} - {case.path for case in cases}
    if any(finding.rule != "test-failed" for finding in findings):
        # A broken conftest.py or an early step of the command hides tests in files that it does not name.
        blind |= {path for path, _ in known_failures} - {case.path for case in cases}
    return Measured(
        source="tests",
        kinds=("test",),
        findings=tuple(worst_first(findings)),
        blind=tuple(sorted(blind - {""})),
        tests_run=_names(cases, "passed", "failed"),
        tests_skipped=_names(cases, "skipped"),
        flaky=tuple(name for _, name in sorted(failed & passed)),
        lines_run=together([each.lines_run for each in attempts]),
    )


def _findings(command: str, run: Attempt) -> list[Finding]:
    exited, report = run.exited, run.report
    findings = [finding_for(case) for case in report.cases if case.status in ("failed", "broken")]
    if not findings and run.ran_none:
        skipped = len(report.cases)
        cause = f"all {skipped} were skipped or expected to fail" if skipped else "none was found"
        lines = [f"{quoted(command)} ran no tests: {cause}", *last_lines(exited.output, 6)]
        return [_about_command("no-tests", "no tests", "\n".join(lines))]
    if report.cut_short or (exited.code != 0 and not findings):
        message = describe_exit(command, exited)
        if report.cut_short and report.given:
            message = f"The test run was cut short: {message}"
        findings.append(_about_command("command-failed", encodable(command), message))
    return findings


def _about_command(rule: str, subject: str, message: str) -> Finding:
    return Finding(kind="test", source="tests", rule=rule, subject=subject, message=message)


def _failures(command: str, run: Attempt) -> set[_Key]:
    """Return the tests that failed. Where the runner names none, the command stands for them all."""
    if run.report.given:
        return {(case.path, case.name) for case in run.report.cases if case.status == "failed"}
    return {("", encodable(command))} if run.exited.code != 0 and not run.ran_none else set()


def _passes(command: str, run: Attempt) -> set[_Key]:
    passed = {(case.path, case.name) for case in run.report.cases if case.status == "passed"}
    if not _findings(command, run):
        passed.add(("", encodable(command)))
    # Two tests can share a name, and the one that passes does not speak for the other.
    return passed - _failures(command, run)


def _names(cases: Sequence[Case], *statuses: Status) -> Names:
    names = multimap((case.path, case.name) for case in cases if case.status in statuses)
    return {path: tuple(sorted(set(names[path]))) for path in sorted(names)}
