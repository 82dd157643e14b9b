"""Tells a finding that was fixed from one that is merely no longer reported."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from loopctl.model.findings import Finding, signature
from loopctl.model.outcomes import Measured, Names


def out_of_sight(gone: Sequence[Finding], measured: Sequence[Measured]) -> set[Finding]:
    """Return the vanished findings that a syntax error or the like may be hiding."""
    blind = {(outcome.source, path) for outcome in measured for path in outcome.blind}
    return {f for f in gone if (f.source, f.path) in blind and not f.partial}


def behind_shortcuts(
    gone: Sequence[Finding], still_open: Sequence[Finding], added: Sequence[Finding]
) -> dict[Finding, str]:
    """Return the findings that vanished as a shortcut came, each with that shortcut's signature."""
    gone = [finding for finding in gone if finding.kind not in ("shortcut", "task")]
    standing = set(map(signature, still_open))
    held = {finding: finding.hidden_by for finding in gone if finding.hidden_by in standing}
    free: dict[str, list[Finding]] = {}
    for finding in gone:
        if finding not in held:
            free.setdefault(finding.path, []).append(finding)
    for shortcut in added:
        for path in list(free) if shortcut.reach == "project" else [shortcut.path]:
            reached = dict.fromkeys(_reached(shortcut, free.get(path, [])), signature(shortcut))
            held |= reached
            free[path] = [finding for finding in free.get(path, []) if finding not in reached]
    return held


def _reached(shortcut: Finding, findings: Sequence[Finding]) -> Sequence[Finding]:
    if shortcut.rule in ("tests", "suppressions"):
        findings = [f for f in findings if (f.kind == "test") == (shortcut.rule == "tests")]
    if shortcut.reach != "line":
        return () if shortcut.reach == "nothing" else findings
    name = shortcut.subject.partition("[")[0]
    if named := [f for f in findings if f.subject and f.subject.partition("[")[0] == name]:
        return named
    # Their lines are from before the change, so the nearest is the best that can be told.
    nearest = min((f.line for f in findings), key=lambda line: abs(line - shortcut.line), default=0)
    return [finding for finding in findings if finding.line == nearest]


def unrun_tests(
    gone: Sequence[Finding],
    at_start: Names,
    origins: Mapping[str, str],
    measured: Sequence[Measured],
    deleted: Collection[str],
    *,
    may_be_cut_short: bool,
    is_replayed: bool = False,
) -> set[Finding]:
    """Return the tests that failed before and did not run this time, which is not passing."""
    ran = {path: set(names) for outcome in measured for path, names in outcome.tests_run.items()}
    skipped = {path: names for outcome in measured for path, names in outcome.tests_skipped.items()}

    def earlier(path: str) -> tuple[str, ...]:
        return at_start.get(origins.get(path, path), ())

    newcomers = {path: names.difference(earlier(path)) for path, names in ran.items()}
    new_names = {name for names in newcomers.values() for name in names}
    successors = Counter({path: len(names) for path, names in newcomers.items()})

    def is_unrun(test: Finding) -> bool:
        if test.rule == "collection-error":
            return test.path in skipped and test.path not in ran
        if test.rule != "test-failed" or test.subject in ran.get(test.path, ()):
            return False
        if is_replayed and not may_be_cut_short and test.subject in earlier(test.path):
            return False  # The replay has run it, and its loss would be a shortcut.
        if test.subject in skipped.get(test.path, ()):
            return True
        if test.subject not in earlier(test.path):
            # The agent's own test, which it may have removed on purpose.
            return may_be_cut_short and test.path not in deleted
        # Whether a new name really is this test's is for the search for shortcuts to say.
        if test.subject in new_names or (new_names and not may_be_cut_short):
            return False
        successors[test.path] -= 1
        return successors[test.path] < 0

    return set(filter(is_unrun, gone))
