"""Ends an iteration: measures, asks the judge, and records the verdict."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from loopctl.errors import LoopctlError, explain
from loopctl.judge.decision import Verdict, judge, measured_anew
from loopctl.judge.findings import flatten
from loopctl.judge.markers import Claim, read_claim
from loopctl.judge.outcomes import suite_result
from loopctl.judge.state import Loop
from loopctl.loop import checkpoints
from loopctl.loop.abandon import Abandoned, abandoned_when_loop_ends
from loopctl.loop.evidence import Evidence
from loopctl.loop.lifecycle import update
from loopctl.loop.measuring import Servers, suite_inputs
from loopctl.workspace.checkpoints import Checkpoints
from loopctl.workspace.revert import plan_revert
from loopctl.workspace.store import Store

_DETAILED = 100


@dataclass(frozen=True)
class Response:
    messages: Sequence[str]
    """The agent's own words, in order."""
    used_tools: bool = True


def advance(store: Store, loop: Loop, response: Response, servers: Servers) -> tuple[Loop, Verdict | None]:
    """There is no verdict if the loop was cancelled or moved on while it was being measured."""
    claim = read_claim(response.messages, loop.criteria.promise)
    try:
        with abandoned_when_loop_ends(store.project):
            evidence = Evidence(store, loop, servers, claim, response.used_tools)
            verdict = _verdict(store, loop, evidence)
            changes = _changes(loop, verdict, evidence)
            checkpoint = checkpoints.of_iteration(store, loop.but(**changes), evidence.files)
    except Abandoned:
        return store.load() or loop, None
    with store.locked():
        fresh = store.load() or loop
        if (fresh.id, fresh.state, fresh.standing.iteration) != (loop.id, "running", loop.standing.iteration):
            return (fresh if fresh.id == loop.id else loop.but(state="cancelled", reason="replaced")), None
        fresh = fresh.but(owner=fresh.owner and fresh.owner.but(acted=False), **changes)
        fresh = fresh.but(notes=checkpoints.with_caveats(fresh.notes, checkpoint))
        if verdict.state != "running":
            fresh = fresh.halted(verdict.state, verdict.reason, time.time())
        Checkpoints(store.project).add(checkpoint)
        change = verdict.change
        store.save(
            "iteration",
            fresh,
            iteration=verdict.standing.iteration,
            score=verdict.standing.score,
            progress=verdict.progress,
            accepted=verdict.accepted,
            claimed_done=verdict.claim.done,
            fixed_count=len(change.fixed),
            new_count=len(change.broke),
            fixed=change.fixed[:_DETAILED],
            new=change.broke[:_DETAILED],
        )
    if fresh.keep_best and fresh.state not in ("running", "complete") and fresh.standing.is_past_its_best:
        fresh = _restore_best(store, fresh, servers)
    return fresh, verdict


def _verdict(store: Store, loop: Loop, evidence: Evidence) -> Verdict:
    def judged() -> Verdict:
        facts = evidence.facts()
        # While the tests ran, the user may have raised a limit or allowed a shortcut.
        terms = fresh if (fresh := store.load()) and fresh.id == loop.id else loop
        return judge(terms.criteria, terms.limits, loop.standing, facts)

    evidence.gather()
    if (verdict := judged()).state in ("running", "blocked"):
        return verdict
    evidence.confirm()
    return judged()


def _changes(loop: Loop, verdict: Verdict, evidence: Evidence) -> dict[str, object]:
    standing, tests = verdict.standing, suite_result(evidence.commands)
    changes: dict[str, object] = {
        "standing": standing,
        "files": standing.ledger.open,
        "tree": evidence.tree,
        "last_tests": tests,
        "last_tests_inputs": suite_inputs(loop.scope) if tests and verdict.state == "running" else "",
    }
    # Moving on from a state in which a test still ran would forget that it is missing.
    if verdict.accepted and not any(found.rule == "tests" for found in flatten(standing.ledger.open)):
        changes |= {"accepted_tree": evidence.tree, "accepted_tests": tests}
    return changes


def _restore_best(store: Store, loop: Loop, servers: Servers) -> Loop:
    """The ending is on record already, so a fault here costs only the convenience."""
    changes: dict[str, object] = {}
    try:
        plan = plan_revert(store.project, checkpoints.find(store, checkpoints.BEST, loop.id))
        changes["rejected"] = checkpoints.revert(store, plan, "rejected").name
        evidence = Evidence(store, loop.but(last_tests=None), servers, Claim(), used_tools=False)
        evidence.gather(cold=True)
        standing = measured_anew(loop.criteria, loop.standing, evidence.facts())
        changes |= {
            "standing": standing.but(best=standing.score),
            "files": standing.ledger.open,
            "tree": evidence.tree,
        }
    except (LoopctlError, OSError) as error:
        changes["notes"] = (*loop.notes, f"--keep-best did not finish: {explain(error)}")
    return (
        update(store, "restored", lambda fresh: fresh.but(**changes) if fresh.id == loop.id else None) or loop
    )
