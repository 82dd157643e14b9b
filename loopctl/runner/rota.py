"""Chooses the agent for each iteration, and how long to wait after one that could not work."""

import time
from dataclasses import dataclass

from loopctl.model.loop import Loop
from loopctl.model.run import Agent
from loopctl.runner.drivers.failures import pause_after
from loopctl.runner.iteration import Result

_FALSE_STARTS = 3


@dataclass(frozen=True)
class Rest:
    """No agent may start before then. It is by the wall clock, which goes on while a laptop sleeps."""

    until: float
    why: str


class Rota:
    def __init__(self) -> None:
        self._refusals = self._false_starts = 0
        self._rest = Rest(0, "")

    def choose(self, loop: Loop, number: str) -> Agent | Rest:
        """Return who is to work on the task with this number, which is empty if there is none."""
        assert loop.host.run
        return self._rest if time.time() < self._rest.until else loop.host.run.agent

    def hear(self, agent: Agent, result: Result) -> str:
        """Note how an agent's iteration went. Return why the loop must end in an error, if it must."""
        failure = result.failure
        self._refusals = self._refusals + 1 if failure and failure.kind == "limit" else 0
        self._false_starts = self._false_starts + 1 if failure and failure.kind == "other" else 0
        if not failure:
            return ""
        if failure.kind == "account":
            return f"the agent's login or billing failed: {failure.message}"
        if self._false_starts >= _FALSE_STARTS:
            why = f"{failure.message} {result.said}".strip()
            return f"the agent failed {_FALSE_STARTS} times at its start: {why}"
        seconds = self._false_starts or pause_after(failure, self._refusals)
        self._rest = Rest(time.time() + seconds, failure.message)
        return ""
