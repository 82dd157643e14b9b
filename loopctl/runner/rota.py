"""Chooses the agent for each iteration and review, and keeps from it those that cannot work for now.

The rests are stored in the user's loop, so that every job, the reviewer and a later runner know of them.
"""

import shlex
import time
from collections.abc import Sequence
from pathlib import Path

from loopctl.loop import steering_transitions
from loopctl.loop.events import Events
from loopctl.loop.recording import record, save
from loopctl.model.loop import Loop
from loopctl.model.run import Agent
from loopctl.model.steering import FALSE_STARTS, Rest
from loopctl.runner.drivers.catalogue import DRIVERS
from loopctl.runner.drivers.driver import Failed
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.project import Project
from loopctl.workspace.store import Store

# A program that reports no tool calls counts as back once it has not failed for a while.
_TRIAL_SECONDS, _SILENT_TRIAL_SECONDS = 15 * 60, 10
_PATIENCE_SECONDS = 10 * 60


def key_of(agent: Agent) -> str:
    """Name what a limit applies to: the program, its model, and the options by which it reaches that."""
    route = DRIVERS[agent.name].model_arguments(agent.arguments, keeps_model=True)
    return shlex.join([agent.command or agent.name, agent.model or "", *route])


def first_at_hand(loop: Loop, agents: Sequence[Agent], now: float) -> Agent | Rest:
    """Return the first that may start, or else the rest that ends soonest. The first is never given up."""
    rests: list[Rest] = []
    for at, agent in enumerate(agents):
        if not (rest := loop.rest_of(key_of(agent))):
            return agent
        if at and rest.is_hopeless:
            continue
        if now >= (until := max(rest.until, rest.tried_until)):
            return agent
        rests.append(rest.but(until=until))
    return min(rests, key=lambda rest: rest.until)


def can_stand_in(loop: Loop, agents: Sequence[Agent]) -> bool:
    """Tell whether any of these agents works, or may again after a rest."""
    return any(not (rest and rest.is_hopeless) for rest in map(loop.rest_of, map(key_of, agents)))


def agents_for(loop: Loop, number: str, now: float) -> list[Agent]:
    """Return who may work on the task with this number, in order. The number is empty without a plan."""
    assert loop.host.run
    run, agenda = loop.host.run, loop.results.standing.agenda
    usual = [run.agent, *filter(None, [run.fallback])]
    if not (run.escalate and loop.why_escalated(number) and can_stand_in(loop, [run.escalate])):
        return usual
    # The task keeps its folder while it waits, and a limit may last for days.
    is_in_the_way = agenda and agenda.ready.keys() - {number, *(job.number for job in loop.jobs.values())}
    is_far_off = (rest := loop.rest_of(key_of(run.escalate))) and rest.until - now > _PATIENCE_SECONDS
    return [run.escalate, *usual] if is_in_the_way and is_far_off else [run.escalate]


def why_none_can_work(loop: Loop) -> str:
    """Return why the loop must end in an error, if it must."""
    assert loop.host.run
    run = loop.host.run
    if not ((rest := loop.rest_of(key_of(run.agent))) and rest.is_hopeless):
        return ""
    if rest.kind == "account":
        return f"the agent's login or billing failed: {rest.why}"
    reason = f"the agent failed {FALSE_STARTS} times at its start: {rest.why}"
    if not run.fallback:
        return reason
    other = loop.rest_of(key_of(run.fallback))
    return f"{reason} The fallback failed too: {other.why}" if other and other.is_hopeless else ""


def users_loop(store: Store, loop: Loop) -> tuple[Store, Loop]:
    """Return the user's store and loop, where these may be a job's."""
    if not (assignment := loop.host.assignment):
        return store, loop
    store = Store(Project(Path(assignment.origin), store.project.home))
    return store, store.load_by_id(assignment.loop)


class Rota:
    """`store` and `loop` may be a job's. It then acts on the user's loop."""

    def __init__(self, store: Store, loop: Loop, emit: Events) -> None:
        (self._store, self._loop), self._emit = users_loop(store, loop), emit
        self._ended: dict[tuple[str, float], Rest] = {}
        """The rests that a process has ended, by its agent and its start."""

    @property
    def loop(self) -> Loop:
        """The user's loop, as it is now."""
        self._loop = self._store.reload(self._loop) or self._loop
        return self._loop

    def choose(self, loop: Loop, number: str) -> Agent | Rest:
        """Return who is to work on the task with this number. The caller starts that agent at once."""
        return self.take(agents_for(loop, number, time.time()))

    def take(self, agents: Sequence[Agent]) -> Agent | Rest:
        """Return the first that may start. After a rest, it is kept from others until it is seen to work."""
        with self._store.locked():
            loop, now = self.loop, time.time()
            if isinstance(agent := first_at_hand(loop, agents, now), Agent) and loop.host.crew:
                seconds = _TRIAL_SECONDS if DRIVERS[agent.name].reports_activity else _SILENT_TRIAL_SECONDS
                tried = steering_transitions.try_again(loop, key_of(agent), now, seconds)
                save(self._store, steering_transitions.try_again, tried)
        return agent

    def may_still_start(self, agent: Agent) -> bool:
        """Tell whether a choice holds. A pause or a limit may have come while its job was being prepared."""
        loop = self.loop
        rests = loop.host.steering.rests_at(time.time(), loop.status.running_since)
        return not (loop.host.steering.is_pausing or key_of(agent) in rests)

    def hear_of_work(self, agent: Agent, began: float) -> None:
        """Note that a process of the agent's, which started at that time, has reached its model."""
        if (key := key_of(agent)) not in (loop := self.loop).host.steering.rests:
            return
        self._loop = record(self._store, loop, steering_transitions.end_rest, key, began)
        if key not in self._loop.host.steering.rests and (rest := loop.rest_of(key)):
            self._ended[key, began] = rest
            self._emit("agent", agent=agent.describe(), cause="back", text=f"{agent.describe()} is back.")

    def hear_of_failure(self, agent: Agent, began: float, failure: Failed, said: str = "") -> None:
        """Give the agent a rest, after a failure that says nothing of the work."""
        assert failure.kind != "budget"
        now, key = time.time(), key_of(agent)
        why = mask_secrets(f"{failure.message} {said * (failure.kind == 'other')}".strip())
        reset = failure.resets_at or 0
        rest = Rest(kind=failure.kind, why=why, since=now, until=reset + 1, is_known=reset > now)
        # An agent that gets only a few calls through each time must not be paid for every five seconds.
        if (last := self._ended.get((key, began))) and last.kind == rest.kind:
            rest = rest.but(in_a_row=last.in_a_row + 1)
        self._loop = record(self._store, self._loop, steering_transitions.begin_rest, key, began, rest)
        run, stored = self._loop.host.run, self._loop.rest_of(key)
        if not (run and stored and stored.since == now):
            return
        if stored.is_hopeless and key != key_of(run.agent):
            self._emit(
                "warning", text=f"The loop goes on without {agent.describe()}, which cannot work: {why}"
            )
        elif self._loop.host.crew and not stored.is_hopeless:
            # The runner says that it waits only once no job is at work.
            clock = time.strftime("%H:%M:%S", time.localtime(stored.until))
            self._emit("warning", text=f"No job starts {agent.describe()} before {clock}: {why}")

    def explain(self, agent: Agent, usual: Agent, escalation: str = "") -> None:
        """Say why the agent that starts is not the usual one. `escalation` is why it is a last attempt."""
        name, rest = agent.describe(), self.loop.rest_of(key_of(usual))
        if escalation:
            text = f"{name} gets one last attempt: {escalation}"
            self._emit("agent", agent=name, cause="escalate", text=text)
        elif agent != usual:
            text = f"{name} takes over from {usual.describe()}" + (f": {rest.why}" if rest else ".")
            self._emit("agent", agent=name, cause="fallback", text=text)
