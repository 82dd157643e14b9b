"""Where a run's time went: each stretch that a task spent in one stage, replayed from the journal."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from loopctl.model import jobs
from loopctl.model.steering import Steering
from loopctl.workspace.journal import Json

Stage = jobs.Stage | Literal["resting", "limited"]
"""`resting` is the whole loop's wait. `limited` is one agent's usage limit or outage, while others work."""
_ALONE, _LOOP = "alone", "loop"


@dataclass
class Span:
    stage: Stage
    slot: int = 0
    """0 for the whole loop."""
    number: str = ""
    task: str = ""
    """The task's number in the plan, and its name."""
    why: str = ""
    """What is waited for, unless the stage says that."""
    start: float = 0
    end: float = 0
    """In seconds of the loop's own time, which an interruption stops."""
    at: float = 0
    """When it began, in Unix time."""
    iteration: int | None = None
    """The one that it led to."""
    longest: float = math.inf
    """The seconds after which it is over, although no event says so."""

    @property
    def seconds(self) -> float:
        return self.end - self.start


def seconds_at_work(spans: Iterable[Span]) -> float:
    """Add up a job's time, less that in which it had no process."""
    return sum(span.seconds for span in spans if span.stage not in ("waiting", "held"))


def elapsed_at(event: Json, fields: Json) -> float:
    since = fields.get("running_since")
    return fields["earlier_seconds"] + (max(0, event["at"] - since) if since else 0)


class Stages:
    """Takes a journal's events in order. A loop in a session has no stages."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._open: dict[str, Span] = {}
        self._unjudged: dict[str, list[Span]] = {}
        """Both are by a job's id."""
        self._has_answer_coming = False

    def judged(self, event: Json, fields: Json, number: str, task: str) -> list[Span]:
        """Return the spans that led to an iteration. Only now is it known which task a lone agent picked."""
        self.extend_to(elapsed_at(event, fields))
        spans = self._unjudged.pop(event.get("job", {}).get("id", _ALONE), [])
        for span in spans:
            span.iteration, span.number, span.task = event["iteration"], number, task
        return spans

    def take(self, event: Json, fields: Json) -> None:
        kind, now = event["event"], elapsed_at(event, fields)
        if kind in ("agent-started", "agent-failed", "iteration") or fields["state"] != "running":
            self._has_answer_coming = kind == "agent-started"
        self.extend_to(now)
        before, self._open = self._open, {}
        for owner, span in self._present(fields, event["at"]) if fields["state"] == "running" else ():
            if (last := before.get(owner)) and (last.stage, last.why) == (span.stage, span.why):
                self._open[owner] = last
            elif owner == _ALONE and span.stage == "landing":
                # A lone agent's commit comes after its verdict.
                task = next((each for each in reversed(self.spans) if each.slot), span)
                self._begin(owner, replace(task, stage="landing"), now, event["at"])
            else:
                self._unjudged.setdefault(owner, []).append(self._begin(owner, span, now, event["at"]))

    def extend_to(self, now: float) -> None:
        for span in self._open.values():
            span.end = min(max(span.end, now), span.start + span.longest)

    def _begin(self, owner: str, span: Span, now: float, at: float) -> Span:
        span.start, span.end, span.at = now, now, at
        self._open[owner] = span
        self.spans.append(span)
        return span

    def _present(self, fields: Json, at: float) -> Iterator[tuple[str, Span]]:
        run: Json = fields.get("run", {})
        if activity := run.get("activity"):
            yield _LOOP, Span("resting", why=activity)
        elif "steering" in fields and fields["steering"]["rests"]:
            steering = Steering.model_validate(fields["steering"])
            for key, rest in steering.rests_at(at, fields.get("running_since")).items():
                yield f"{key} {rest.until}", Span("limited", why=rest.describe(key), longest=rest.until - at)
        if "crew" in fields:
            for name, job in fields["crew"]["jobs"].items():
                stage = jobs.present_stage(job["stage"], job["since"], fields.get("running_since"))
                why = job["held"] if stage == "held" else ""
                yield name, Span(stage, job["slot"], job["number"], job["task"], why)
        elif self._has_answer_coming:
            checks = "reviewing" if fields.get("unreviewed_tree") else "judging"
            yield _ALONE, Span(checks if run.get("left_tree") else "working", 1)
        elif not activity and run.get("commits", {}).get("owed"):
            yield _ALONE, Span("landing", 1)
