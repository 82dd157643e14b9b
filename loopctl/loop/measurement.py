"""The measurement at the end of an iteration."""

import contextlib
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from loopctl.checks.check import Context, run_checks
from loopctl.checks.commands import Tests, command_checks
from loopctl.errors import explain
from loopctl.judge.ledger import infer_moves
from loopctl.judge.markers import Claim
from loopctl.judge.verdict import Facts
from loopctl.loop.new_secrets import find_new_secrets
from loopctl.loop.reuse import Servers, suite_inputs
from loopctl.loop.tests_first import was_tests_first
from loopctl.loop.work_files import is_work, state_of_work
from loopctl.model.findings import Finding, by_file, flatten, signature
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Outcome, Unavailable, findings_of, suite_result
from loopctl.model.shortcuts import SOURCE
from loopctl.shortcuts.evidence import Evidence
from loopctl.shortcuts.versions import read_disk
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan

if TYPE_CHECKING:
    from loopctl.shortcuts.find import Search


class Measurement:
    """One look at the project: its snapshot, the checks' outcomes and the search for shortcuts."""

    def __init__(self, store: Store, loop: Loop, servers: Servers, claim: Claim | None = None) -> None:
        """Take the snapshot. With no claim, no agent has just responded, and no test result is reused."""
        self._project, self._loop, self._servers = store.project, loop, servers
        self._claim, self._snapshots = claim, Snapshots(store.project)
        self._search: Search | None = None
        self._reused = self.is_confirmed = False
        self._suite_files: list[str] | None = None
        self._static: list[Outcome] = []
        self._replay = loop.results.standing.replay
        self.commands: list[Outcome] = []
        self.files = scan(loop.terms.scope)
        self.tree = self.agents_tree = self._tested_tree = self._snapshots.take(self.files)

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self._static, *self.commands]

    @property
    def _at(self) -> Context:
        terms, still_open = self._loop.terms, flatten(self._loop.results.standing.ledger.open)
        failures = [(found.path, found.subject) for found in still_open if found.kind == "test"]
        at = Context(terms.scope, terms.limits.command_seconds, known_failures=failures, earlier=still_open)
        at = replace(at, measures_coverage=bool(terms.criteria.changed_coverage))
        return replace(at, tested={path for run in self._loop.test_runs for path in run.tests_run})

    def text(self, path: str) -> str:
        return read_disk(self._project.root / path) or ""

    def follow(self, loop: Loop) -> None:
        """Go on with a loop whose terms have grown."""
        self._loop, self._search = loop, None

    def gather(self, *, seeks_suites: bool = False) -> None:
        """Run the checks, as cheaply as is sound for a loop that goes on."""
        loop, timeout = self._loop, self._loop.terms.limits.command_seconds
        # Tests can depend on what no file shows, such as a database, so a claim always runs them.
        is_still = loop.results.last_tests and loop.terms.criteria.suites and self.tree == loop.work.tree
        may_reuse = bool(is_still and loop.results.last_tests_inputs and self._claim and not self._claim.done)
        # The lines that ran are too many to store, so a stored result cannot stand in for them.
        may_reuse &= not loop.terms.criteria.changed_coverage
        self._reused = may_reuse and suite_inputs(loop.terms.scope) == loop.results.last_tests_inputs
        self._suite_files = list(self.files.files) if seeks_suites else None
        known = loop.results.last_tests if self._reused else None
        checks = command_checks(loop.terms.criteria, known, self._suite_files)
        self.commands = run_checks(checks, self._at)
        if loop.terms.criteria.draft:
            return
        self._servers.expect(loop.terms.scope, timeout)
        # The replay is remembered, so it fills the wait. If it fails, the search for shortcuts says so.
        is_due = suite_result(self.commands) and self.tree != loop.start.tree
        if is_due and self._snapshots.now(loop.terms.scope) == self.tree:
            with contextlib.suppress(Exception):
                self._replay_tests(self.commands)
        self._static = self._servers.measure(loop.terms.scope, timeout)

    def confirm(self) -> None:
        """Run again what an ending may not rest on: a server's word, or a result older than the files."""
        criteria, limits, scope = self._loop.terms.criteria, self._loop.terms.limits, self._loop.terms.scope
        self.is_confirmed = True
        # A check such as a formatter may have rewritten what the tests ran on.
        may_rewrite = criteria.checks or self._loop.proof_commands
        if self._reused or (criteria.suites and may_rewrite and self.tree != self.agents_tree):
            tests, self._tested_tree = Tests(criteria, self._suite_files).run(self._at), self.tree
            self.commands = [
                tests if outcome.source == tests.source else outcome for outcome in self.commands
            ]
        if criteria.kinds.keys() & {"error", "warning", "security"}:
            warm, self._static = self._static, Servers().measure(scope, limits.command_seconds)
            if _identities(warm) != _identities(self._static):
                self._servers.discard()

    def look_again(self) -> None:
        self.files = scan(self._loop.terms.scope)
        self.tree = self._snapshots.take(self.files)

    def look_after_commands(self) -> None:
        if self.commands:
            self.look_again()

    def look_after_proofs(self) -> str:
        """Look again. If tasks' proofs have written files, return the snapshot from before."""
        before = self.tree
        self.look_again()
        if self.tree == before:
            return ""
        self.is_confirmed = False
        return before

    def facts(self, loop: Loop | None = None) -> Facts:
        """Put it together for the judge. Unless `loop` has taken stock of `tree`, look at the files again."""
        if loop is None:
            self.look_after_commands()
        loop = loop or self._loop
        outcomes = [*self.outcomes, find_new_secrets(self._project, loop, self.tree)]
        step = self._snapshots.differences(loop.work.tree, self.tree)
        # Git does not recognise a small file that was edited as it moved.
        found, ledger = by_file(findings_of(outcomes)), loop.results.standing.ledger
        moves = step.moves | infer_moves(ledger.open, found, step.deleted, step.created)
        is_first = loop.work.tree == loop.start.tree
        since_start = moves if is_first else self._snapshots.differences(loop.start.tree, self.tree).moves
        followed = {old: moves.get(new, new) for new, old in ledger.origins.items()}
        if loop.terms.criteria.checks:
            from loopctl.loop.check_history import follow_checks

            all_moves = moves | followed | since_start
            outcomes = follow_checks(outcomes, loop, self._snapshots, self.tree, moves, all_moves)
        doubts: Sequence[Finding] = ()
        if loop.terms.criteria.changed_coverage:
            from loopctl.loop.coverage import coverage_since_start

            coverage = coverage_since_start(self._project, loop, self._tested_tree, self.commands)
            outcomes, doubts = [*outcomes, coverage.outcome], coverage.doubts
        shortcuts = self._shortcuts(moves | followed | since_start, outcomes)
        tests = loop.work.accepted_tests or ledger.tests_at_start
        trees = dict.fromkeys([self.agents_tree, self.tree] if self._claim else ())
        return Facts(
            outcomes,
            self._claim or Claim(),
            self.agents_tree,
            self.tree,
            loop.status.elapsed(time.time()),
            moves=moves,
            moves_since_start=since_start,
            shortcuts=shortcuts if isinstance(shortcuts, Unavailable) else [*shortcuts, *doubts],
            replay=self._replay,
            worked=any(is_work(loop, path) for path in step.paths),
            states=[state_of_work(self._snapshots, loop, tree) for tree in trees],
            known_tests=tests.tests_run if tests else {},
            deleted=step.deleted,
        )

    def _replay_tests(self, outcomes: Sequence[Outcome]) -> None:
        if tests := suite_result(outcomes):
            from loopctl.loop.replaying import Replayer

            replayer = Replayer(self._project, self._loop, self.tree, tests)
            self._replay = replayer.replay(self._replay, is_final=self.is_confirmed)

    def _shortcuts(
        self, moves: Mapping[str, str], outcomes: Sequence[Outcome]
    ) -> list[Finding] | Unavailable:
        try:
            self._replay_tests(outcomes)
            evidence = Evidence(
                self.files, self.tree, moves, outcomes, self._replay, was_tests_first(self._loop)
            )
            if not self.is_confirmed and (found := self._servers.search(self._loop, evidence)) is not None:
                return found
            from loopctl.shortcuts.find import Search

            self._search = self._search or Search(self._project, self._loop)
            return self._search.after_response(self._loop, evidence)
        except Exception as error:
            # The agent may be in the middle of an edit that no detector foresaw, and gets a turn to end it.
            reason = f"the search for shortcuts failed: {explain(error)}"
            return Unavailable(source=SOURCE, kinds=("shortcut",), reason=reason)


def _identities(outcomes: Sequence[Outcome]) -> Counter[tuple[str, str]]:
    return Counter((finding.path, signature(finding)) for finding in findings_of(outcomes))
