"""Ends a loop with jobs that waited only for the user's approvals."""

import time

from loopctl.landing.copies import for_project
from loopctl.landing.moving import put_on_tip
from loopctl.landing.tip import read_tip
from loopctl.landing.worktrees import working_copy
from loopctl.loop import copy_transitions, job_transitions, lifecycle, transitions
from loopctl.loop.concluding import measure_afresh
from loopctl.loop.recording import record
from loopctl.loop.scratch_runs import with_variables
from loopctl.model.jobs import Job
from loopctl.model.loop import Loop
from loopctl.workspace.project import new_id
from loopctl.workspace.store import Store


def conclude_on_tip(store: Store, loop: Loop) -> Loop:
    """Measure the tip in a worktree, and end the loop if its criteria hold. Raises Abandoned or Obstructed.

    The user's own folder has uncommitted files, and lacks what the setup installs.
    """
    number = max((job.worktree for job in loop.jobs.values()), default=0) + 1
    own, copy = working_copy(store, loop, number, 1)
    assert copy.host.run
    with store.deciding():
        tip = read_tip(store, loop)
    job = Job(id=new_id(), number="", task="", title="", slot=1, worktree=number, since=time.time())
    with with_variables(copy.host.run.environment):
        copy = record(own, copy, copy_transitions.follow, tip.loop, lifecycle.runner())
        try:
            copy = put_on_tip(own, copy, tip, job)
            copy, facts, committed = measure_afresh(own, copy)
            copy = record(own, copy, transitions.record_measurement, facts)
        finally:
            lifecycle.halt(own, "interrupted", "it waits for its next turn")
    with store.deciding():
        if not (now := read_tip(store, loop)).is_like(tip):
            return now.loop
        loop = record(store, now.loop, job_transitions.enter_measurement, for_project(copy, loop.terms.scope))
        return record(store, loop, transitions.conclude, committed, time.time())
