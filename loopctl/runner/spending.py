"""Adds what agent processes report to what the loop has spent."""

import time

from loopctl.loop import run_transitions
from loopctl.loop.events import Events
from loopctl.loop.recording import record
from loopctl.model.loop import Loop
from loopctl.runner.drivers.driver import Spent
from loopctl.workspace.store import Store


class Meter:
    def __init__(self, store: Store, loop: Loop, emit: Events) -> None:
        self._store, self._loop, self._emit = store, loop, emit
        self.spent = self._before = loop.status.spent

    def next_process(self) -> None:
        """Begin to count another process, whose totals start at zero."""
        self.spent = self._before = (self._store.reload(self._loop) or self._loop).status.spent

    def add(self, event: Spent) -> None:
        before = self._before
        spent = before.but(tokens=before.tokens + event.tokens, cost=before.cost + event.cost)
        if spent != self.spent:
            self.spent = spent
            # At once, and as if no more were to come, so that a cap holds across a kill.
            spent = spent.but(unpriced_tokens=before.unpriced_tokens + (0 if event.cost else event.tokens))
            record(self._store, self._loop, run_transitions.record_spend, spent)
            self._emit("usage", tokens=spent.tokens, cost=round(spent.cost, 6))

    def exhausted(self) -> str:
        """Name the limit of time, money or tokens that has been reached, if one has."""
        return self._loop.terms.limits.exhausted(self._loop.status.elapsed(time.time()), self.spent)
