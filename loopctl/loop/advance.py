"""Ends an iteration: measures, asks the judge, and records the verdict."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from loopctl.checks.cold import measure_cold
from loopctl.judge.decision import Facts, Verdict, judge
from loopctl.judge.findings import by_file, flatten, signature
from loopctl.judge.ledger import infer_moves
from loopctl.judge.markers import read_claim
from loopctl.judge.outcomes import Outcome, findings_of
from loopctl.judge.state import Loop
from loopctl.loop.abandon import Abandoned, abandoned_when_loop_ends
from loopctl.loop.measuring import Servers, run_commands, suite_inputs, suite_result
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan

_DETAILED = 100


@dataclass(frozen=True)
class Response:
    messages: Sequence[str]
    """The agent's own words, in order."""
    used_tools: bool = True


def advance(store: Store, loop: Loop, response: Response, servers: Servers) -> tuple[Loop, Verdict | None]:
    """There is no verdict if the loop was cancelled or moved on while it was being measured."""
    try:
        with abandoned_when_loop_ends(store.project):
            verdict, changes = _measure_and_judge(store, loop, response, servers)
    except Abandoned:
        return store.load() or loop, None
    with store.locked():
        fresh = store.load() or loop
        if (fresh.id, fresh.state, fresh.standing.iteration) != (loop.id, "running", loop.standing.iteration):
            return (fresh if fresh.id == loop.id else loop.but(state="cancelled", reason="replaced")), None
        owner = fresh.owner and fresh.owner.but(acted=False)
        fresh = fresh.but(
            standing=verdict.standing, files=verdict.standing.ledger.open, owner=owner, **changes
        )
        if verdict.state != "running":
            fresh = fresh.halted(verdict.state, verdict.reason, time.time())
        change = verdict.change
        store.save(
            "iteration",
            fresh,
            iteration=verdict.standing.iteration,
            score=verdict.standing.score,
            progress=verdict.progress,
            claimed_done=verdict.claim.done,
            fixed_count=len(change.fixed),
            new_count=len(change.broke),
            fixed=change.fixed[:_DETAILED],
            new=change.broke[:_DETAILED],
        )
    return fresh, verdict


def _measure_and_judge(
    store: Store, loop: Loop, response: Response, servers: Servers
) -> tuple[Verdict, dict[str, object]]:
    criteria, limits, scope = loop.criteria, loop.limits, loop.scope
    claim = read_claim(response.messages, criteria.promise)
    snapshots = Snapshots(store.project)
    agents_tree = snapshots.take(scan(scope))
    failures = [(f.path, f.subject) for f in flatten(loop.standing.ledger.open) if f.kind == "test"]

    def verdict_on(outcomes: Sequence[Outcome]) -> tuple[Verdict, str]:
        ran_commands = criteria.test_command or criteria.checks
        tree = snapshots.take(scan(scope)) if ran_commands else agents_tree
        moves, deleted, created = snapshots.differences(loop.tree, tree)
        # Git does not recognise a small file that was edited as it moved.
        moves |= infer_moves(loop.standing.ledger.open, by_file(findings_of(outcomes)), deleted, created)
        since_start = (
            moves if loop.tree == loop.start_tree else snapshots.differences(loop.start_tree, tree)[0]
        )
        facts = Facts(
            outcomes,
            claim,
            agents_tree,
            tree,
            loop.elapsed(time.time()),
            response.used_tools,
            moves,
            since_start,
        )
        return judge(criteria, limits, loop.standing, facts), tree

    # Tests can depend on what no file shows, such as a database, so a claim always runs them.
    may_reuse = loop.last_tests and not claim.done and agents_tree == loop.tree
    reused = loop.last_tests if may_reuse and suite_inputs(scope) == loop.last_tests_inputs else None
    commands = run_commands(criteria, limits, scope, known_failures=failures, reusable_tests=reused)
    static = servers.measure(scope, limits.command_seconds)
    verdict, tree = verdict_on([*static, *commands])

    if verdict.state not in ("running", "blocked"):
        # A check such as a formatter may have rewritten what the tests ran on.
        if reused or (criteria.test_command and criteria.checks and tree != agents_tree):
            only_tests = criteria.but(checks=(), schemas=())
            commands[:1] = run_commands(only_tests, limits, scope, known_failures=failures)
        if criteria.flags.keys() & {"error", "warning", "security"}:
            warm, static = static, measure_cold(scope, limits.command_seconds)
            if _identities(warm) != _identities(static):
                servers.discard()
        verdict, tree = verdict_on([*static, *commands])

    tests = suite_result(commands)
    inputs = suite_inputs(scope) if tests and verdict.state == "running" else ""
    return verdict, {"tree": tree, "last_tests": tests, "last_tests_inputs": inputs}


def _identities(outcomes: Sequence[Outcome]) -> Counter[tuple[str, str]]:
    return Counter((finding.path, signature(finding)) for finding in findings_of(outcomes))
