"""Ends a resumed loop that waited only for the user's approvals. That needs no agent."""

import time

from loopctl.judge.verdict import Facts
from loopctl.loop import transitions
from loopctl.loop.abandon import abandoned_when_loop_ends
from loopctl.loop.measurement import Measurement
from loopctl.loop.ownership import take_stock, unedited
from loopctl.loop.recording import record
from loopctl.loop.reuse import Servers
from loopctl.model.loop import Loop
from loopctl.workspace.store import Store


def conclude(store: Store, loop: Loop) -> Loop:
    """Measure afresh, and end the loop. If its criteria no longer hold, it is left running for an agent.

    Raises Abandoned if the loop is cancelled meanwhile. For a run, it may raise Obstructed.
    """
    if not (loop.status.state == "running" and loop.results.standing.needs_no_agent):
        return loop
    loop, facts, committed = measure_afresh(store, loop)
    with store.deciding():
        loop = record(store, loop, transitions.record_measurement, facts)
        return record(store, loop, transitions.conclude, committed, time.time())


def measure_afresh(store: Store, loop: Loop) -> tuple[Loop, Facts, set[str]]:
    """Measure with nothing reused. Also return the exceptions' files that are committed as measured."""
    loop = take_stock(store, loop).unobstructed().loop if loop.host.run else loop
    with abandoned_when_loop_ends(store.project):
        measurement = Measurement(store, loop, Servers())
        measurement.gather()
        # Nothing was reused, and no server was warm.
        measurement.is_confirmed = True
        facts = measurement.facts()
    return loop, facts, unedited(store.project, loop, measurement.tree, (a.path for a in loop.unsettled))
