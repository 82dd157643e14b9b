"""Examines the claims that the checks would let through. Green checks do not show that a task was done."""

import posixpath

from loopctl.judge.ledger import books, fixed_for_the_first_time
from loopctl.judge.verdict import Examination, Verdict
from loopctl.loop.ownership import is_written_by_tools
from loopctl.loop.proving import prove
from loopctl.model.loop import Loop
from loopctl.model.proof import WHOLE_TASK, Refusal
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_NOTES = ("progress.txt", "progress.md")
_NO_CHANGE = Refusal(
    by="change",
    reason="nothing was changed. Do the work now. If it really was done already, say so and claim it again",
)


def examine(store: Store, loop: Loop, verdict: Verdict, tree: str) -> Examination:
    """Put the verdict's claims to the proofs, cheapest first. `tree` is the snapshot that was judged."""
    claims, standing = verdict.claims, loop.results.standing
    ticked = verdict.ticks.accepted_by_number if verdict.ticks else {}
    base = loop.work.settled_tree if ticked else loop.work.claimed_tree or loop.start.tree
    changed = {path for path in Snapshots(store.project).delta(base, tree) if _is_work(loop, path)}
    if not ticked and not changed and loop.work.claimed_tree and not standing.objections:
        # Each part was examined when it was ticked.
        return Examination()
    ledger = verdict.standing.ledger
    fixed = fixed_for_the_first_time(standing.ledger, ledger) if ticked else books(ledger).fixed
    unchanged = not changed and all(finding.kind == "task" for finding in fixed)
    found = Examination(claims, {number: task.name for number, task in ticked.items()}, unchanged=unchanged)
    if (found := prove(loop, verdict, found)).refusals:
        return found
    if unchanged and not set(ticked or [WHOLE_TASK]) <= set(standing.sent_back):
        return found.refusing([_NO_CHANGE])
    return found


def _is_work(loop: Loop, path: str) -> bool:
    """Tell whether a file is more than the plan, the agent's notes to itself or a by-product."""
    agenda = loop.results.standing.agenda
    is_record = (agenda and path == agenda.path) or "/.beads/" in f"/{path}"
    return not (is_record or posixpath.basename(path).lower() in _NOTES or is_written_by_tools(loop, path))
