"""Adds what agent processes report to what the loop has spent. All of a loop's jobs share one budget."""

import time
from pathlib import Path

from loopctl.loop import run_transitions
from loopctl.loop.events import Events
from loopctl.loop.recording import record
from loopctl.model.loop import Loop
from loopctl.model.terms import Spend
from loopctl.runner.drivers.driver import Spent
from loopctl.workspace.project import Project
from loopctl.workspace.store import Store


class Meter:
    def __init__(self, store: Store, loop: Loop, emit: Events) -> None:
        self._store, self._loop, self._emit, self._job = store, loop, emit, ""
        if assignment := loop.host.assignment:
            self._store, self._job = (
                Store(Project(Path(assignment.origin), store.project.home)),
                assignment.job,
            )
            self._loop = self._store.load_by_id(assignment.loop)
        self.own = Spend()
        """What the present process has reported."""

    def next_process(self) -> None:
        """Begin to count another process, whose totals start at zero."""
        self.own = Spend()

    def add(self, event: Spent) -> None:
        # At once, and as if no more were to come, so that a cap holds across a kill.
        now = Spend(tokens=event.tokens, cost=event.cost, unpriced_tokens=0 if event.cost else event.tokens)
        if now != self.own:
            more, self.own = now.plus(self.own, times=-1), now
            self._loop = record(self._store, self._loop, run_transitions.add_spend, more, self._job)
            spent = self._loop.status.spent
            self._emit("usage", tokens=spent.tokens, cost=round(spent.cost, 6))

    def cost_left(self) -> float | None:
        """Return what the next process may spend, or None if there is no cap."""
        loop = self._store.reload(self._loop) or self._loop
        limit = loop.terms.limits.max_cost
        return limit - loop.status.spent.likely_cost if limit else None

    def exhausted(self) -> str:
        """Name the limit of time, money or tokens that has been reached, if one has."""
        loop = self._store.reload(self._loop) or self._loop if self._job else self._loop
        return loop.terms.limits.exhausted(loop.status.elapsed(time.time()), loop.status.spent)
