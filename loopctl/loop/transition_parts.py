"""What transitions are made of: the name of each one's event, and small changes to a loop's records."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from loopctl.model.judge_state import JudgeState
from loopctl.model.loop import Host, Loop, Results, Start, Status, Terms, Work

Transition = TypeVar("Transition", bound=Callable[..., Loop | None])
EVENTS: dict[Callable[..., Loop | None], str] = {}
ITS_STATE = ""
"""In place of an event's name: it is named for the state that the loop ends in."""


def event(name: str) -> Callable[[Transition], Transition]:
    def register(transition: Transition) -> Transition:
        EVENTS[transition] = name
        return transition

    return register


def with_records(loop: Loop, *records: Terms | Host | Status | Start | Work | Results) -> Loop:
    return replace(loop, **{type(record).__name__.lower(): record for record in records})


def with_run(loop: Loop, **changes: Any) -> Loop:
    return with_records(loop, loop.host.but(run=loop.host.run and loop.host.run.but(**changes)))


def with_steering(loop: Loop, **changes: Any) -> Loop:
    return with_records(loop, loop.host.but(steering=loop.host.steering.but(**changes)))


def with_commits(loop: Loop, **changes: Any) -> Loop:
    return with_run(loop, commits=loop.commits and loop.commits.but(**changes))


def with_standing(loop: Loop, standing: JudgeState) -> Loop:
    return with_records(loop, loop.results.but(standing=standing))


def with_cautions(loop: Loop, cautions: dict[str, str]) -> Loop:
    return with_records(loop, loop.results.but(cautions=loop.results.cautions | cautions))


def restarted(loop: Loop, now: float) -> Loop:
    status = loop.status.but(state="running", reason="", running_since=now, ended_at=None)
    return with_records(loop, status, loop.host.but(follows_session=False), loop.work.but(rejected=""))


def with_plan_named(loop: Loop, name: str | None) -> Loop:
    return with_records(loop, loop.terms.but(criteria=loop.terms.criteria.but(plan=name)))
