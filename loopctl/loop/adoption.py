"""Brings a default into use in the iteration in which its code, settings or tests appear."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from loopctl.judge.ledger import blind_files, compare
from loopctl.loop import transitions
from loopctl.loop.defaults import with_checkers, with_outcomes
from loopctl.loop.measurement import Measurement
from loopctl.loop.recording import record
from loopctl.model.findings import Finding, flatten
from loopctl.model.loop import Loop, Terms
from loopctl.model.outcomes import Measured, Outcome, suite_result
from loopctl.model.scope import Scope
from loopctl.model.terms import Adoption
from loopctl.shortcuts.versions import SnapshotFiles
from loopctl.source.languages import language_of
from loopctl.workspace.paths import folders_above
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_OF_TESTS = r"(?i)(?<![a-z])(?:test|spec(?!i))"
Places = dict[str, tuple[str, ...]]
"""Files and folders, by checker."""


def measure_and_adopt(store: Store, loop: Loop, measurement: Measurement) -> Loop:
    """Run the checks, with any that the project has newly got, and record those as part of the loop."""
    terms, step = loop.terms, Snapshots(store.project).differences(loop.work.tree, measurement.tree)
    # An edit to a source file brings no tool. Anything may have installed one that was missing.
    is_reshaped = step.created or any(language_of(path, ()) in (None, "json", "yaml") for path in step.paths)
    may_have_grown = bool(is_reshaped or terms.criteria.left_out or loop.results.standing.problems)
    if terms.criteria.standing and may_have_grown:
        terms = _with_new_checkers(store, loop, measurement)
        measurement.follow(transitions.use_terms(loop, terms))
    mentions_tests = (re.search(_OF_TESTS, f"{path} {measurement.text(path)}") for path in step.paths)
    measurement.gather(seeks_suites=may_have_grown or not terms.criteria.finds_suites or any(mentions_tests))

    outcomes = measurement.outcomes
    terms = _with_what_was_measured(terms, outcomes)
    ledger, arrived = loop.results.standing.ledger, _arrived(loop.terms.scope, terms.scope)
    unseen = {
        name: (*ledger.unseen.get(name, ()), *arrived.get(name, ())) for name in ledger.unseen | arrived
    }
    old = _old_findings(store, transitions.use_terms(loop, terms), measurement, unseen, loop.terms)
    unseen = _still_unseen(unseen, outcomes)
    if (terms, unseen) == (loop.terms, ledger.unseen) and not old:
        return loop
    if adoption := _adoption(loop, terms, arrived, measurement.tree):
        terms = terms.but(adoptions=(*terms.adoptions, adoption))
    loop = record(store, loop, transitions.adopt, terms, old, unseen)
    measurement.follow(loop)
    return loop


def _with_new_checkers(store: Store, loop: Loop, measurement: Measurement) -> Terms:
    from loopctl.checks.project_tools import choose_checkers

    scope, criteria = loop.terms.scope, loop.terms.criteria
    at_start = Snapshots(store.project).entries(loop.start.tree)
    choice = choose_checkers(scope, measurement.files, spares=scope.skipped, old=at_start)
    suites = {
        name: why
        for name, why in criteria.left_out.items()
        if name not in (*scope.skipped, *scope.uninstalled)
    }
    criteria = with_checkers(criteria, choice.scope).but(left_out=suites | choice.left_out)
    return loop.terms.but(scope=choice.scope, criteria=criteria)


def _arrived(was: Scope, now: Scope) -> Places:
    """Return the folders that each checker has newly got, or has got its first settings in."""

    def added(name: str, old: Mapping[str, Iterable[str]], new: Mapping[str, Iterable[str]]) -> set[str]:
        return set(new.get(name, ())).difference(old.get(name, ()))

    return {
        name: tuple(added(name, was.packages or {}, now.packages or {}) | added(name, was.set_up, now.set_up))
        for name in now.required
    }


def _with_what_was_measured(terms: Terms, outcomes: Sequence[Outcome]) -> Terms:
    criteria = with_outcomes(terms.criteria, outcomes) if terms.criteria.standing else terms.criteria
    if (tests := suite_result(outcomes)) and tests.suites:
        suites = [result.suite for result in tests.suites]
        left_out = {
            name: why for name, why in criteria.left_out.items() if all(s.name != name for s in suites)
        }
        criteria = criteria.with_suites(suites).but(left_out=left_out)
    return terms.but(criteria=criteria)


def _adoption(loop: Loop, terms: Terms, arrived: Places, tree: str) -> Adoption | None:
    before = loop.terms
    suites = [suite for suite in terms.criteria.suites if suite not in before.criteria.suites]
    # One that has only changed its interpreter stays guarded as it was at the start.
    tests = loop.results.standing.ledger.tests_at_start
    first = {result.suite.name for result in tests.suites} if tests else set[str]()
    names = [
        f"{name} in {folder}" if folder else name for name in arrived for folder in sorted(arrived[name])
    ]
    if not names and not suites:
        return None
    return Adoption(
        iteration=loop.results.standing.iteration + 1,
        tree=tree,
        checkers=tuple(name for name in terms.scope.required if name not in before.scope.required),
        commands=tuple(suite.command for suite in suites if suite.name not in first),
        words=", ".join([*names, *(f"`{suite.command}`" for suite in suites)]),
    )


def _still_unseen(unseen: Places, outcomes: Sequence[Outcome]) -> Places:
    blind = blind_files(outcome for outcome in outcomes if isinstance(outcome, Measured))
    failed = {outcome.source for outcome in outcomes if not isinstance(outcome, Measured)}
    left = {
        name: places if name in failed else tuple(filter(_lies_in(places), blind.get(name, ())))
        for name, places in unseen.items()
    }
    return {name: places for name, places in left.items() if places}


def _lies_in(places: Sequence[str]) -> Callable[[str], bool]:
    own = set(places)
    return lambda path: path in own or not own.isdisjoint(folders_above(path))


def _old_findings(
    store: Store, loop: Loop, measurement: Measurement, unseen: Places, before: Terms
) -> list[Finding]:
    """Return the findings that no measurement had got as far as, and that the loop's work did not write."""
    outcomes = measurement.outcomes
    suspects = [
        *_newly_in_sight(loop, outcomes, unseen),
        *_newly_reached(loop, suite_result(outcomes), before),
    ]
    ledger = loop.results.standing.ledger
    if not (suspects := compare(flatten(ledger.open), suspects, {}).broke):
        return []
    start = SnapshotFiles(store.project.root, Snapshots(store.project), loop.start.tree, {})

    @cache
    def written_lines(path: str) -> set[int] | None:
        """Return the numbers of a file's new lines, or None if all of it is new."""
        if (old := start.text(ledger.origins.get(path, path))) is None:
            return None
        known = set(old.split("\n"))
        return {at for at, line in enumerate(measurement.text(path).split("\n"), 1) if line not in known}

    def is_old(finding: Finding) -> bool:
        written = written_lines(finding.path)
        # Any line of a test's file may be what makes it fail.
        needs_whole_file = finding.kind == "test" or not finding.line
        return written is not None and not (written if needs_whole_file else finding.line in written)

    return list(filter(is_old, suspects))


def _newly_in_sight(loop: Loop, outcomes: Sequence[Outcome], unseen: Places) -> Iterator[Finding]:
    """Yield the checkers' findings in the places that they see for the first time."""
    strict = loop.terms.criteria.strict_kinds
    for outcome in outcomes:
        if isinstance(outcome, Measured) and (places := unseen.get(outcome.source)):
            is_unseen, still_blind = _lies_in(places), set(places).intersection(outcome.blind)
            found = (finding for finding in outcome.findings if finding.kind not in strict)
            yield from (f for f in found if is_unseen(f.path) and f.path not in still_blind)


def _newly_reached(loop: Loop, tests: Measured | None, before: Terms) -> Iterator[Finding]:
    """Yield the failures that no earlier run got to, since it stopped short or lacked their suite."""
    criteria, ledger = loop.terms.criteria, loop.results.standing.ledger
    has_new_suite = criteria.suites != before.criteria.suites
    if not tests or not (has_new_suite or any(f.kind == "test" for f in flatten(ledger.open))):
        return
    for finding in tests.findings:
        names = {name for run in loop.test_runs for name in run.tests_run.get(finding.path, ())}
        # Where old failures may stay, a name that data gives to a test must not pass for an old one.
        is_first = finding.subject not in names if criteria.tests_pass else not names
        if is_first and (finding.rule == "test-failed" or (has_new_suite and not names)):
            yield finding
