"""Who spent what, replayed from the journal. An agent that is cut off has spent without an iteration."""

from loopctl.model.run import Agent
from loopctl.model.terms import Spend
from loopctl.workspace.journal import Json


class Spenders:
    def __init__(self) -> None:
        self.by_agent: dict[str, Spend] = {}
        self._total = Spend()

    def take(self, event: Json, fields: Json) -> None:
        if "spent" in event["patch"] and (total := Spend.model_validate(fields["spent"])) != self._total:
            agent = event.get("spender") or lone_agent(fields)
            more, self._total = total.plus(self._total, times=-1), total
            self.by_agent[agent] = self.by_agent.get(agent, Spend()).plus(more)


def lone_agent(fields: Json) -> str:
    """Return who is at work in a run with one job. In a session nobody is named."""
    run: Json = fields.get("run", {})
    return Agent.model_validate(run.get("at_work") or run["agent"]).describe() if run else ""
