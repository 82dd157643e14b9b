"""Adds what agent processes report to what the loop has spent. All of a loop's jobs share one budget."""

import contextlib
import time
from collections.abc import Generator

from loopctl.loop import run_transitions
from loopctl.loop.events import Events
from loopctl.loop.recording import save
from loopctl.model.loop import Loop
from loopctl.model.run import Agent
from loopctl.model.terms import Spend
from loopctl.runner.drivers.catalogue import DRIVERS
from loopctl.runner.drivers.driver import Spent
from loopctl.runner.rota import users_loop
from loopctl.runner.shares import Shares
from loopctl.runner.supervising import Attempt
from loopctl.workspace.store import Store

_POLL_SECONDS = 0.25
# A budget is rounded on its way to the agent.
_ROUNDING = 0.001


class Meter:
    def __init__(self, store: Store, loop: Loop, emit: Events, *, is_reviewing: bool = False) -> None:
        (self._store, self._loop), self._emit = users_loop(store, loop), emit
        self._job = loop.host.assignment.job if loop.host.assignment else ""
        self._role, self._spender = " (reviewer)" * is_reviewing, ""
        self.own: Spend = Spend()
        """What the present process has reported."""
        self._shares: Shares | None = None
        self._share: float | None = None

    @contextlib.contextmanager
    def next_process(self, agent: Agent) -> Generator[float | None]:
        """Count another process, whose totals start at zero. Yield what it may spend, if there is a cap.

        A job may have to wait for its share, and a cap may have been reached when the wait ends.
        """
        self.own, limit = Spend(), self._loop.terms.limits.max_cost
        self._spender = agent.describe() + self._role
        needs_share = limit and self._job and DRIVERS[agent.name].reports_cost_late
        self._shares = Shares(self._store, self._loop, self._job) if needs_share else None
        try:
            self._share = self._wait_for(self._shares) if self._shares else None
            spent = (self._store.reload(self._loop) or self._loop).status.spent
            yield self._share or (limit - spent.likely_cost if limit else None)
        finally:
            if self._shares:
                self._shares.give_back()

    def _wait_for(self, shares: Shares) -> float | None:
        has_waited = False
        while not self.exhausted():
            if (share := shares.take()) is not None:
                return share
            if not has_waited:
                self._emit("notice", text="It waits for other jobs, which may spend the rest of --max-cost.")
            has_waited = True
            time.sleep(_POLL_SECONDS)
        return None

    def has_spent_its_share(self, attempt: Attempt) -> bool:
        """Tell whether the process stopped for that alone, so that another may go on with its work."""
        is_spent = self._share is not None and self.own.cost >= self._share - _ROUNDING
        return bool(
            is_spent and attempt.failure and attempt.failure.kind == "budget" and not self.exhausted()
        )

    def add(self, event: Spent) -> None:
        # At once, and as if no more were to come, so that a cap holds across a kill.
        now = Spend(tokens=event.tokens, cost=event.cost, unpriced_tokens=0 if event.cost else event.tokens)
        if now != self.own:
            more, self.own = now.plus(self.own, times=-1), now
            with self._store.locked():
                if stored := self._store.reload(self._loop):
                    self._loop = run_transitions.add_spend(stored, more, self._job)
                    save(self._store, run_transitions.add_spend, self._loop, spender=self._spender)
            spent = self._loop.status.spent
            self._emit("usage", tokens=spent.tokens, cost=round(spent.cost, 6))

    def exhausted(self) -> str:
        """Name the limit of time, money or tokens that has been reached, if one has."""
        loop, limits = self._loop, self._loop.terms.limits
        if self._job and (limits.max_cost or limits.max_tokens):
            loop = self._store.reload(loop) or loop
        spent = loop.status.spent
        # Agents with a share keep to it, so a guess at what they have spent need not end anybody's work.
        if self._shares and spent.cost < limits.max_cost <= spent.likely_cost and self._shares.are_any_held():
            spent = spent.but(unpriced_tokens=0)
        return limits.exhausted(loop.status.elapsed(time.time()), spent)
