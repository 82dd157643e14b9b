"""Examines the claims that the checks would let through. Green checks do not show that a task was done."""

from collections.abc import Sequence
from dataclasses import replace

from loopctl.judge.ledger import books, fixed_for_the_first_time
from loopctl.judge.verdict import Examination, Verdict
from loopctl.loop import transitions
from loopctl.loop.measurement import Measurement
from loopctl.loop.moved_plan import has_moved_as_asked
from loopctl.loop.proving import prove, prove_what_landed_meanwhile
from loopctl.loop.recording import record
from loopctl.loop.reviewing import Reviewer, Submission
from loopctl.loop.work_files import is_work
from loopctl.messages.landing import why_it_cannot_land
from loopctl.model.loop import Loop
from loopctl.model.outcomes import suite_result
from loopctl.model.proof import WHOLE_TASK, Refusal
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_NO_CHANGE = Refusal(
    by="change",
    reason="nothing was changed. Do the work now. If it really was done already, say so and claim it again",
)


def examine(store: Store, loop: Loop, verdict: Verdict, tree: str) -> Examination:
    """Put the verdict's claims to the proofs, cheapest first. `tree` is the snapshot that was judged."""
    claims, standing = verdict.claims, loop.results.standing
    if loop.host.assignment and (why := why_it_cannot_land(loop.host.assignment)):
        return Examination(claims, refusals=[Refusal(by="landing", reason=why)])
    ticked = verdict.ticks.accepted_by_number if verdict.ticks else {}
    snapshots, commits = Snapshots(store.project), loop.commits
    paths = set(snapshots.delta(_last_accepted(loop, verdict), tree))
    # Where the user has edited a new file of the agent's, only this still shows the agent's part.
    paths.update(snapshots.delta(commits.accepted, commits.work) if commits else ())
    changed = {path for path in paths if is_work(loop, path)}
    if not ticked and not changed and loop.work.claimed_tree and not standing.objections:
        # Each part was examined when it was ticked.
        return Examination()
    if not ticked and not any(is_work(loop, path) for path in snapshots.delta(loop.start.tree, tree)):
        # Work that was accepted has been undone, as after a denied exception.
        changed.clear()
    ledger = verdict.standing.ledger
    fixed = fixed_for_the_first_time(standing.ledger, ledger) if ticked else books(ledger).fixed
    unchanged = not changed and all(finding.kind == "task" for finding in fixed)
    if ticked and (agenda := standing.agenda):
        is_filed_away = any(
            has_moved_as_asked(task, agenda, paths, loop.terms.scope) for task in ticked.values()
        )
        unchanged &= not (is_filed_away or all(map(agenda.has_landed_parts, ticked)))
    found = Examination(claims, {number: task.name for number, task in ticked.items()}, unchanged=unchanged)
    if (found := prove(loop, verdict, found)).refusals:
        return found
    if (found := prove_what_landed_meanwhile(store.project, loop, found)).refusals:
        return found
    is_repeated = set(ticked or [WHOLE_TASK]) <= set(standing.sent_back)
    if unchanged and not is_repeated and not _is_taken_on_trust(loop, verdict):
        return found.refusing([_NO_CHANGE])
    return found


def reviewed(
    store: Store,
    loop: Loop,
    reviewer: Reviewer | None,
    verdict: Verdict,
    found: Examination,
    measurement: Measurement,
    words: Sequence[str],
) -> Examination:
    """Add the reviewer's verdict, if the loop has one and every other proof holds. May raise Unreviewed."""
    if not loop.terms.reviewer or not found.claims or found.refusals or _is_taken_on_trust(loop, verdict):
        return found
    assert reviewer, "a loop with a reviewer must be given the means to ask it"
    tests, tree = suite_result(measurement.commands), measurement.tree
    loop = record(store, loop, transitions.await_review, tree, tuple(map(mask_secrets, words)))
    objections = reviewer(store, loop, Submission(verdict, found, tests, _last_accepted(loop, verdict), tree))
    return replace(found, is_reviewed=True, refusals=objections)


def _is_taken_on_trust(loop: Loop, verdict: Verdict) -> bool:
    return loop.terms.criteria.trust_marker and verdict.claim.done


def _last_accepted(loop: Loop, verdict: Verdict) -> str:
    """Return the snapshot from which the claimed work began."""
    # In a session, what the agent commits passes for the user's, and so is settled at once.
    if loop.host.run and verdict.ticks and verdict.ticks.accepted:
        return loop.work.settled_tree
    return loop.work.claimed_tree or loop.users_tree
