"""Gives a failed merge back to the loop: its next agent works on the new tip, and is told why."""

import time

from loopctl.errors import LoopctlError
from loopctl.landing.merge.origin import change_origin, read_origin
from loopctl.loop import lifecycle, merge_transitions
from loopctl.loop.planning import adopt_plan
from loopctl.loop.recording import record
from loopctl.loop.stocktaking import take_in_corrections
from loopctl.workspace.git import try_git
from loopctl.workspace.head import head_of
from loopctl.workspace.store import Store


def take_up_setback(store: Store) -> None:
    """If the last merge of this worktree failed, merge the tip into its branch and reopen its loop."""
    root, setback = store.project.root, read_origin(store.project).setback
    loop = setback and lifecycle.latest(store)
    if not (setback and loop and loop.host.run) or loop.status.state == "running":
        return
    made_for = try_git(root, "rev-parse", "--quiet", "--verify", f"{setback.commit}^").stdout.decode().strip()
    if head_of(root) in (made_for, setback.commit):
        if (ran := try_git(root, "merge", "--quiet", "--ff-only", setback.commit)).returncode:
            said = " ".join(ran.stderr.decode(errors="replace").split())[:400]
            raise LoopctlError(f"the new tip cannot be brought into this worktree: {said}")
        if not loop.host.run.unfinished:
            take_in_corrections(store, loop)
            loop = adopt_plan(store, loop) if loop.terms.criteria.plan else loop
        record(store, loop, merge_transitions.take_setback, setback.reason, setback.tolerated, time.time())
    change_origin(store.project, setback=None)
