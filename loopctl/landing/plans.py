"""Takes the plan into the user's loop while jobs are at work."""

import contextlib
import time
from collections.abc import Callable

from loopctl.errors import LoopctlError
from loopctl.judge.steering import PlanReading
from loopctl.landing.entering import obstacle_in
from loopctl.loop import plan_transitions
from loopctl.loop.ownership import Obstructed
from loopctl.loop.planning import plan_of, read_plan, read_tasks
from loopctl.loop.recording import record
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable
from loopctl.printing import shorten
from loopctl.tasks.shared_beads import SharedBeads
from loopctl.workspace.store import Store

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.5


def take_in_plan(store: Store, loop: Loop) -> Loop:
    """Adopt the plan, and reopen what was closed in beads by no job's right. The caller holds the lock."""
    if not (loop.terms.criteria.plan and isinstance(plan := plan_of(loop), SharedBeads)):
        return record(store, loop, plan_transitions.adopt_plan, read_plan(loop))
    # If bd fails, nothing is taken at its word, and the next reading tries again.
    with contextlib.suppress(LoopctlError):
        tasks = plan.read()
        plan.untick(plan.strays)
        notes = (
            f'"{shorten(task.name, 100)}" was reopened, since it was closed and no work on it had landed. '
            "To drop an issue while jobs run, defer it."
            for task in plan.strays
        )
        return record(store, loop, plan_transitions.adopt_shared_plan, PlanReading(tasks, True), list(notes))
    return loop


def await_readable_plan(store: Store, loop: Loop, warn: Callable[[str], None]) -> None:
    """Wait while the user's plan cannot be read, as in the middle of an edit. Raises Obstructed."""
    deadline = None
    # Another job's landing may have moved the plan.
    while isinstance(fault := read_tasks(loop := store.reload(loop) or loop), Unavailable):
        if obstacle_in(store, loop):
            return
        if deadline is None:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            warn(f"The job waits for your plan: {fault.reason}")
        elif time.monotonic() > deadline:
            raise Obstructed(fault.reason)
        time.sleep(_POLL_SECONDS)
