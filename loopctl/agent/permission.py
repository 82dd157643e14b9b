"""Whether a call may go ahead: first the guard's hard blocks, and then the user's word."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from loopctl.agent.files import ToolError
from loopctl.agent.output import Output
from loopctl.guard.calls import Call, strictest
from loopctl.guard.decide import decide
from loopctl.guard.policy import Policy


class Refused(ToolError):
    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(reason)
        self.remedy = remedy


@dataclass
class Permission:
    policies: Sequence[Policy]
    """The workspace's, and in a loop the loop's too."""
    output: Output
    checkpoint: Callable[[str], None]
    asks: bool

    def guard(self, call: Call) -> str:
        """Raise Refused unless the call may go ahead. Return the label of a checkpoint to take first."""
        decision = strictest(decide(policy, call) for policy in self.policies)
        may_ask = decision.action == "ask" and self.asks
        is_allowed = may_ask and self.output.agrees(f"{decision.reason} Allow it?")
        if decision.action in ("deny", "ask") and not is_allowed:
            raise Refused(decision.reason)
        return decision.checkpoint

    def confirm(self, question: str, details: Callable[[], str], remedy: str = "--no-confirm") -> None:
        while self.asks:
            answer = self.output.ask(f"{question} [y/N/d/c]")
            if answer is None:
                raise Refused("That needs the user's consent, and nobody is there. Do without it.", remedy)
            if answer.lower() in ("d", "diff"):
                self.output.show(details())
                continue
            if answer.lower() in ("c", "checkpoint"):
                self.checkpoint("confirm")
            elif answer.lower() not in ("y", "yes"):
                raise Refused("The user declined. Do not do it another way.")
            return
