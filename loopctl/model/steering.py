"""What steers a loop while it runs: the user's notes and pause, and the agents that cannot work for now."""

import shlex
from typing import Literal

from loopctl.model.record import Record
from loopctl.model.run import agent_label

FALSE_STARTS = 3
PAUSED = "the user paused it"


class Rest(Record):
    """Why an agent may not start. Times are by the wall clock, which goes on while a laptop sleeps."""

    kind: Literal["limit", "account", "other"]
    why: str
    since: float
    until: float
    in_a_row: int = 1
    is_known: bool = False
    """The provider said when its limit resets."""
    tried_until: float = 0
    """While one process finds out whether the agent is back, no other starts it, up to this time."""

    @property
    def is_hopeless(self) -> bool:
        """Whether waiting is unlikely to help."""
        return self.kind == "account" or (self.kind == "other" and self.in_a_row >= FALSE_STARTS)

    def describe(self, key: str) -> str:
        return f"{agent_label(*shlex.split(key)[:2])} is out: {self.why}"


class Steering(Record):
    notes: tuple[str, ...] = ()
    """What the user has told the agents with `loopctl note`, oldest first."""
    is_pausing: bool = False
    rests: dict[str, Rest] = {}
    """By program and model. A rest stays until that agent has been seen to work."""

    def rest_of(self, key: str, resumed: float | None) -> Rest | None:
        """Return the agent's rest. Only one with a known end outlasts the loop's last resumption."""
        rest = self.rests.get(key)
        return rest if rest and (rest.is_known or rest.since >= (resumed or 0)) else None

    def rests_at(self, now: float, resumed: float | None) -> dict[str, Rest]:
        """Return the rests that have not run out."""
        return {
            key: rest for key, rest in self.rests.items() if self.rest_of(key, resumed) and now < rest.until
        }
