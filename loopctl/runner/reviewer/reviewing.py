"""One round of review: asks about each part of the change until there is a verdict, or none can come."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from loopctl.errors import LoopctlError, explain
from loopctl.judge.review_answers import read_review
from loopctl.loop import transitions
from loopctl.loop.events import Events
from loopctl.loop.planning import folder_of
from loopctl.loop.recording import record
from loopctl.loop.reviewing import Submission, Unreviewed
from loopctl.loop.transition_parts import with_steering
from loopctl.messages.iteration_notes import NOT_REVIEWED
from loopctl.model.durations import format_duration
from loopctl.model.loop import Loop
from loopctl.model.proof import Refusal
from loopctl.model.run import Agent
from loopctl.model.steering import PAUSED, Rest
from loopctl.printing import counting, some_of
from loopctl.runner.drivers.driver import Called, Event, Notice, Refused, Spent
from loopctl.runner.reviewer import brief
from loopctl.runner.reviewer.asking import Reader, project_settings, why_silent
from loopctl.runner.reviewer.choice import stand_in_for
from loopctl.runner.reviewer.command_copy import command_copy
from loopctl.runner.reviewer.parts import Parts, fixes, in_parts, work_between
from loopctl.runner.reviewer.putting_back import work_put_back
from loopctl.runner.reviewer.reading_copy import reading_copy
from loopctl.runner.rota import Rota, can_stand_in, first_at_hand
from loopctl.runner.spending import Meter
from loopctl.runner.supervising import Attempt, Bounds
from loopctl.secrets.local import learn_secrets
from loopctl.workspace.processes import mark_of
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_POLL_SECONDS = 0.25


def review(store: Store, loop: Loop, work: Submission, emit: Events | None = None) -> Sequence[Refusal]:
    """Return the reviewer's objections. Raises Unreviewed if it gives no verdict."""
    emit = emit or Events(store.folder(loop.id), loop.results.standing.iteration + 1)
    try:
        return _Round(store, loop, emit).run(work)
    except (LoopctlError, OSError) as error:
        raise Unreviewed("error", f"the work could not be reviewed: {explain(error)}") from error


class _Round:
    def __init__(self, store: Store, loop: Loop, emit: Events) -> None:
        assert loop.terms.reviewer
        self._store, self._loop, self._emit, self._agent = store, loop, emit, loop.terms.reviewer
        self._meter, self._rota = Meter(store, loop, emit, is_reviewing=True), Rota(store, loop, emit)
        self._agents = [self._agent, *filter(None, [stand_in_for(self._agent, loop.host.run)])]

    def run(self, work: Submission) -> list[Refusal]:
        project, scope = self._store.project, self._loop.terms.scope
        # A note may have come while the checks ran.
        loop = with_steering(self._loop, notes=self._rota.loop.host.steering.notes)
        learn_secrets(scope.root, scope.folder)
        if (diff := work_between(project, loop, work.base, work.tree)) is None:
            raise LoopctlError("the snapshot of the last accepted work is gone.")
        opening, parts = brief.brief(Snapshots(project), loop, work, diff.changes), in_parts(diff)
        if loop.results.standing.objections and (objected := loop.results.standing.objected_tree):
            opening += "\n\n" + fixes(work_between(project, loop, objected, work.tree))
        self._say_what_is_left_out(parts)
        objections: list[Refusal] = []
        folder = command_copy(project, loop, work) if self._agent.command else reading_copy(diff)
        with work_put_back(self._store, loop, work, self._emit), folder as copy:
            # With the loop's mark, commands that are the user's alone refuse it.
            reader = Reader(self._agent, copy, environment={mark_of(loop.id): "1"})
            for number, text in enumerate(parts.texts, 1):
                part = f", part {number} of {len(parts.texts)}" * (len(parts.texts) > 1)
                likely = first_at_hand(self._rota.loop, self._agents, time.time())
                agent = likely if isinstance(likely, Agent) else self._agent
                self._emit("review", text=f"Review by {agent.describe()}{part}")
                objections += self._verdict(reader, f"{opening}\n\n{text}\n\n{brief.ANSWER}\n")
        objections = list(dict.fromkeys(objections))
        outcome = f"has {counting(len(objections), 'objection')}" if objections else "accepts"
        self._emit("review", text=f"The reviewer {outcome}.")
        return objections

    def _say_what_is_left_out(self, parts: Parts) -> None:
        if paths := parts.named_only:
            text = f"binary, generated or private, and only named to the reviewer: {some_of(paths, 10)}"
            self._emit("notice", text=text)
        if paths := parts.beyond_the_limit:
            note = f"{NOT_REVIEWED}. Only named to the reviewer: {some_of(paths, 10)}."
            if note not in self._loop.notes:
                record(self._store, self._loop, transitions.add_notes, note)
            self._emit("warning", text=note)

    def _verdict(self, reader: Reader, prompt: str, *, is_again: bool = False) -> list[Refusal]:
        attempt = self._answer(reader, prompt + f"{brief.AGAIN}\n" * is_again)
        found, limit = read_review(attempt.messages), self._loop.terms.limits.max_cost
        # A reviewer that was broken off might yet have objected.
        if found or (found is not None and not (attempt.failure or attempt.cut_short)):
            return found
        if limit and attempt.failure and attempt.failure.kind == "budget":
            raise Unreviewed("budget", f"reached the cost limit of ${limit:g} before the review ended")
        self._stop_at_a_cap()
        if is_again or attempt.is_locked_out:
            raise Unreviewed("error", f"the reviewer gave no verdict: {why_silent(attempt)}")
        self._emit("warning", text=f"The reviewer gave no verdict, and is asked again: {why_silent(attempt)}")
        return self._verdict(reader, prompt, is_again=True)

    def _answer(self, reader: Reader, prompt: str) -> Attempt:
        """Ask, and in a run get round or wait out limits. In a session, the user is there to resume."""
        run, limits, scope = self._loop.host.run, self._loop.terms.limits, self._loop.terms.scope
        if run:
            bounds = Bounds(run.idle_seconds, run.iteration_seconds, self._meter.exhausted, lambda: 0)
        else:
            bounds = Bounds(0, limits.command_seconds, self._meter.exhausted, lambda: 0, "--command-timeout")
        while True:
            agent, began = self._wait_for_one(), time.time()
            self._rota.explain(agent, self._agent)
            settings = project_settings(agent, Path(scope.root), folder_of(scope))
            reader = replace(reader, agent=agent, project_settings=settings)
            with self._meter.next_process(agent) as cost_left:
                self._stop_at_a_cap()
                attempt = reader.ask(prompt, bounds, partial(self._hear, agent, began), cost_left)
            if not (run and attempt.failure and self._goes_on_after(agent, attempt)):
                self._rota.hear_of_work(agent, began)
                if self._meter.has_spent_its_share(attempt) and not read_review(attempt.messages):
                    continue
                return attempt
            self._rota.hear_of_failure(agent, began, attempt.failure)

    def _goes_on_after(self, agent: Agent, attempt: Attempt) -> bool:
        """Tell whether a failure is one that waiting, or the other agent, may get round."""
        kind = attempt.failure and attempt.failure.kind
        if agent != self._agent:
            return kind != "budget"
        return kind == "limit" or (kind == "other" and can_stand_in(self._rota.loop, self._agents[1:]))

    def _wait_for_one(self) -> Agent:
        announced = 0
        while isinstance(choice := self._rota.take(self._agents), Rest):
            if self._rota.loop.host.steering.is_pausing:
                raise Unreviewed("interrupted", PAUSED)
            if choice.since != announced:
                announced, seconds = choice.since, math.ceil(choice.until - time.time())
                activity = f"waiting {format_duration(seconds)} for the reviewer: {choice.why}"
                record(self._store, self._loop, transitions.wait, activity)
                self._emit("waiting", text=activity, until=choice.until)
            time.sleep(_POLL_SECONDS)
            self._stop_at_a_cap()
        if announced:
            record(self._store, self._loop, transitions.wait, "")
        return choice

    def _stop_at_a_cap(self) -> None:
        if reason := self._meter.exhausted():
            raise Unreviewed("budget", f"{reason} before the review ended")

    def _hear(self, agent: Agent, began: float, event: Event) -> None:
        if isinstance(event, Spent):
            self._meter.add(event)
        elif isinstance(event, Called):
            self._rota.hear_of_work(agent, began)
            self._emit("tool", **asdict(event))
        elif isinstance(event, Refused):
            self._emit("refused", tool=event.tool, subject=event.subject, remedy="")
        elif isinstance(event, Notice):
            self._emit("notice", text=event.text)
