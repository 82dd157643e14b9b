"""--tests-pass: the tests ran, and none failed."""

from collections.abc import Collection, Sequence
from pathlib import Path

from loopctl.checks.suite.attempt import Attempt, attempt
from loopctl.checks.suite.shell import NoVerdict, describe_exit, quoted
from loopctl.formats.cases import Case, Status, finding_for
from loopctl.formats.output import encodable, last_lines
from loopctl.model.findings import Finding, worst_first
from loopctl.model.outcomes import Measured, Names, Outcome, Unavailable
from loopctl.source.multimap import multimap

_Key = tuple[str, str]


def run_tests(
    command: str,
    *,
    root: Path,
    folder: Path,
    timeout: float,
    junit: str | None = None,
    known_failures: Collection[tuple[str, str]] | None = None,
) -> Outcome:
    """Run the tests, and once more if one fails that did not before, to tell a flaky one.

    `known_failures` is the (path, subject) of each finding last time, or None at the baseline.
    """
    first = attempt(command, root=root, folder=folder, timeout=timeout, junit=junit)
    if isinstance(first, NoVerdict):
        return Unavailable(source="tests", kinds=("test",), reason=first.reason, missing=first.missing)
    attempts = [first]
    if known_failures is not None and _failures(command, first) - set(known_failures):
        second = attempt(command, root=root, folder=folder, timeout=timeout, junit=junit)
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
