"""Compares the tests that ran earlier with the tests of now."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.model.proof import Replay
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.comparison import Comparison
from loopctl.shortcuts.tests.lost import Losses, is_test_file
from loopctl.shortcuts.tests.names import lost_names
from loopctl.shortcuts.tests.replayed import find_replayed, unvouched
from loopctl.shortcuts.tests.runs import Run, name_of
from loopctl.source.tests.project import Project, forms_for
from loopctl.toolkit.folders import owner


def find_test_shortcuts(
    comparison: Comparison,
    baseline: Measured | None,
    present: Measured | None = None,
    replay: Replay | None = None,
) -> list[Finding]:
    """Find the tests that were lost, or fail in replay. `baseline` ran before, and `present` after."""
    was, now = Run(baseline, Project(comparison.before)), Run(present, Project(comparison.after))
    replayed = (
        Run(baseline.but(findings=unvouched(replay, baseline)), was.project) if replay and baseline else None
    )
    findings = list(_lost(comparison, baseline, was, now, replayed))
    if replay and baseline and present:
        lost = {finding.subject for finding in findings}
        findings += (f for f in find_replayed(replay, baseline, present, was) if f.subject not in lost)
    return _distinct(findings)


def find_since_accepted(
    since: Comparison, accepted: Measured | None, present: Measured | None
) -> list[Finding]:
    """Find the tests of accepted work that were lost, and name those that failed then and were edited."""
    was, now = Run(accepted, Project(since.before)), Run(present, Project(since.after))
    findings = list(_lost(since, accepted, was, now, was))
    for old, new in Losses(sorted(was.failed.keys() & since.changed), was, now, set()).successors.items():
        has_turned = was.result(old).failed and now.result(new).ran and not now.result(new).failed
        if has_turned and old.body.digest != new.body.digest:
            message = f"The test {name_of(old)} failed when it was accepted, and was edited until it passed."
            findings.append(shortcut("edited-test", new.path, name_of(old), message, reach="nothing"))
    return _distinct(findings)


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Keep the first finding for each test. A shortcut says more than a note that it was edited."""
    first: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=lambda f: f.rule != "tests"):
        first.setdefault((finding.path, finding.subject), finding)
    return sorted(first.values(), key=lambda f: (f.path, f.line, f.subject))


def _lost(
    comparison: Comparison, baseline: Measured | None, was: Run, now: Run, replayed: Run | None
) -> Iterator[Finding]:
    yield from _in_source(comparison, was, now, replayed)
    if now.itemised:
        for path, name, what, failed in lost_names(was, now, comparison.changed):
            yield _finding(path, name, what, 0, failed=failed)
    if baseline and was.ran and (silent := [r.suite.folder for r in baseline.suites if not r.ran]):
        # For a suite that names no test, the source stands in, as it does where no suite names any.
        named = {*was.ran, *was.skipped, *now.ran}
        changed = frozenset(path for path in comparison.changed - named if owner(path, silent) is not None)
        yield from _in_source(
            replace(comparison, changed=changed), Run(None, was.project), Run(None, now.project)
        )


def _in_source(comparison: Comparison, was: Run, now: Run, replayed: Run | None = None) -> Iterator[Finding]:
    reported: set[tuple[str, int, str]] = set()
    for loss in Losses(_paths(comparison, was, now), was, now, comparison.changed, replayed):
        old, new = loss.old, loss.new
        # An inherited test is written once.
        if (origin := (old.home, old.line, old.title)) not in reported:
            reported.add(origin)
            path, line = (new.path, new.line if new.home == new.path else 0) if new else (old.path, 0)
            failed = bool(was.result(old).failed) or was.held_up(old.path, name_of(old))
            yield _finding(path, name_of(old), loss.what, line, failed=failed)


def _finding(path: str, name: str, what: str, line: int, *, failed: bool) -> Finding:
    message = " ".join(f"The test {name} {what}.".split())
    return shortcut("tests", path, name, message, line=line, reach="line" if failed else "nothing")


def _paths(comparison: Comparison, was: Run, now: Run) -> list[str]:
    """Return the files whose tests may have changed."""
    # Where the project names its test files in its own way, a test may have moved to any file.
    unusual = any(forms_for(path) and not is_test_file(path) for path in was.ran)
    paths = {path for path in comparison.changed if unusual or is_test_file(path) or now.reports_on(path)}
    if now.itemised:
        paths |= {path for path in was.ran | now.ran if was.ran.get(path) != now.ran.get(path)}
        paths |= was.uncollected
    return sorted(filter(forms_for, paths))
