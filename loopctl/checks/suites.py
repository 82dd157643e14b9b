"""Runs each of a project's test suites, and puts their results together."""

from collections.abc import Iterable, Mapping, Sequence

from loopctl.checks.check import Context
from loopctl.checks.suite.detect import Candidate, detect_suites, in_own_environment, unreached_tests
from loopctl.checks.suite.lines_run import together
from loopctl.checks.suite.run import run_tests
from loopctl.model.findings import Finding, worst_first
from loopctl.model.outcomes import Measured, Names, Outcome, SuiteResult, Unavailable
from loopctl.model.terms import Criteria, Suite
from loopctl.printing import some_of

_NO_TESTS = Finding(
    kind="test",
    source="tests",
    rule="no-tests",
    subject="no tests",
    message="loopctl ran no tests: none was found. Write some, or name their command with --test-command.",
)


def run_suites(criteria: Criteria, at: Context, files: Sequence[str] | None) -> dict[Suite, Outcome]:
    """Run the suites that are judged, and any among the files that has tests now and is not judged yet.

    A detected suite follows its tests to another package, or to an environment in which they fare better.
    """
    results: dict[Suite, Outcome] = {}

    def run(suite: Suite) -> Outcome:
        at.progress(f"Running {suite.command}")
        outcome = run_tests(
            suite.command,
            root=at.root,
            folder=at.folder,
            timeout=at.timeout,
            junit=None if results else criteria.junit,
            known_failures=at.known_failures,
            coverage=at.measures_coverage,
        )
        if isinstance(outcome, Unavailable):
            return outcome
        # A file that is gone hides nothing, however long another stays broken.
        return outcome.but(blind=tuple(path for path in outcome.blind if (at.root / path).exists()))

    for suite in criteria.suites:
        tried = [(suite, first := run(suite))]
        is_red = isinstance(first, Unavailable) or first.findings
        if is_red and criteria.finds_suites and (rehoused := in_own_environment(at.scope, suite)) != suite:
            tried.append((rehoused, run(rehoused)))
        results.update([max(tried, key=lambda pair: _merit(pair[1]))])
    passed_over = {*criteria.given_up, *(suite.name for suite in criteria.suites)}
    candidates = [] if files is None else _candidates(criteria, at, files)
    for candidate in candidates:
        suite = candidate.suite
        if suite.name not in passed_over and candidate.files.isdisjoint(
            {*at.tested, *_reported(results.values())}
        ):
            outcome = run(suite)
            is_as_before = suite.name in criteria.left_out and obstacle(criteria, suite, outcome)
            if not is_as_before and not _found_no_tests(outcome):
                results[suite] = outcome
    names = {candidate.suite.name for candidate in candidates}
    heirs = {s.language for s in results if s.name not in passed_over and _merit(results[s])[0] > 0}
    has_moved = (s for s in results if s.language in heirs and s.name not in names)
    gone = [suite for suite in has_moved if _merit(results[suite]) < (0, 0)]
    return {suite: outcome for suite, outcome in results.items() if suite not in gone}


def blind_spots(criteria: Criteria, at: Context, files: Sequence[str], tests: Outcome) -> list[str]:
    """Return a caveat if a failure that may stay could be keeping other tests from running."""
    if criteria.tests_pass or isinstance(tests, Unavailable) or not tests.findings:
        return []
    unreached = unreached_tests(at.scope, files, {f.path for f in tests.findings}, _reported([tests]))
    caveat = (
        f"Tests that did not run at the start: {some_of(unreached, 5)}. If their command stops at an "
        "old failure, as `a && b` does, they are not judged. Name one that goes on with --test-command."
    )
    return [caveat] * bool(unreached)


def obstacle(criteria: Criteria, suite: Suite, outcome: Outcome) -> str:
    """Say why the criteria cannot be judged from this first result of a suite, if they cannot."""
    if isinstance(outcome, Unavailable):
        return outcome.reason
    names_tests = outcome.tests_run or any(finding.path for finding in outcome.findings)
    if criteria.tests_pass or names_tests or not outcome.findings or _found_no_tests(outcome):
        return ""
    return (
        f"`{suite.command}` fails and names no test, so a new failure cannot be told from the old one. "
        "Make it pass, name its report with --junit, or give --tests-pass."
    )


def combine(criteria: Criteria, results: Mapping[Suite, Outcome]) -> Outcome:
    """Make one outcome of the suites' own. It is measured only if each of them is."""
    if fault := next((outcome for outcome in results.values() if isinstance(outcome, Unavailable)), None):
        return fault
    parts = {suite: outcome for suite, outcome in results.items() if isinstance(outcome, Measured)}
    findings = [finding for part in parts.values() for finding in part.findings] if parts else [_NO_TESTS]
    if criteria.tests_may_be_absent:
        findings = [finding for finding in findings if finding.rule != "no-tests"]
    # A broken suite does not know whose the earlier failures were, and takes them all for hidden.
    seen = {path for part in parts.values() for path in part.tests_run if path not in part.blind}
    return Measured(
        source="tests",
        kinds=("test",),
        findings=tuple(worst_first(findings)),
        blind=tuple(sorted({path for part in parts.values() for path in part.blind} - seen)),
        tests_run=_together([part.tests_run for part in parts.values()]),
        tests_skipped=_together([part.tests_skipped for part in parts.values()]),
        flaky=tuple(name for part in parts.values() for name in part.flaky),
        lines_run=together([part.lines_run for part in parts.values()]),
        suites=tuple(
            SuiteResult(suite=suite, ran=sum(map(len, part.tests_run.values())), failing=len(part.findings))
            for suite, part in parts.items()
        ),
    )


def _candidates(criteria: Criteria, at: Context, files: Sequence[str]) -> list[Candidate]:
    if criteria.finds_suites:
        return detect_suites(at.scope, files)
    return [Candidate(Suite(command=criteria.test_command))] if criteria.test_command else []


def _merit(outcome: Outcome) -> tuple[int, int]:
    """Rank a result by the tests that ran, and then by how few findings it has."""
    if isinstance(outcome, Unavailable):
        return -1, 0
    return sum(map(len, outcome.tests_run.values())), -len(outcome.findings)


def _reported(outcomes: Iterable[Outcome]) -> set[str]:
    parts = (outcome for outcome in outcomes if isinstance(outcome, Measured))
    return {path for p in parts for path in (*p.tests_run, *p.tests_skipped, *(f.path for f in p.findings))}


def _found_no_tests(outcome: Outcome) -> bool:
    return isinstance(outcome, Measured) and [finding.rule for finding in outcome.findings] == ["no-tests"]


def _together(parts: Sequence[Names]) -> Names:
    names: Names = {}
    for path, own in (pair for part in parts for pair in part.items()):
        names[path] = tuple(dict.fromkeys([*names.get(path, ()), *own]))
    return names
