"""One agent, from its prompt to its response."""

import contextlib
import os
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from loopctl.delivery.release import release_files
from loopctl.errors import LoopctlError
from loopctl.judge.verdict import Verdict
from loopctl.loop import lifecycle, run_transitions
from loopctl.loop.abandon import Abandoned, abandoned_when_loop_ends
from loopctl.loop.advance import Response
from loopctl.loop.checkpoints import save_before
from loopctl.loop.events import Events
from loopctl.loop.ownership import Obstructed, as_the_agent_finds_it, take_stock
from loopctl.loop.planning import has_news, plan_of
from loopctl.loop.recording import record
from loopctl.loop.restoring import set_aside
from loopctl.loop.switches import is_obstructed
from loopctl.loop.transition_parts import with_steering
from loopctl.messages.plan import outcome_lines
from loopctl.messages.status import status_after_verdict
from loopctl.model.judge_state import State
from loopctl.model.loop import Loop
from loopctl.model.record import Record
from loopctl.model.run import Agent, Run
from loopctl.runner.agents import driver_for
from loopctl.runner.drivers.driver import Called, Event, Failed, Notice, Refused, Said, Spent
from loopctl.runner.drivers.failures import with_errors
from loopctl.runner.prompts import compose
from loopctl.runner.rota import Rota
from loopctl.runner.spending import Meter
from loopctl.runner.supervising import Attempt, Bounds, supervise
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.keys import withheld_keys
from loopctl.workspace.processes import mark_of
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan

_NAMES: dict[type, str] = {Said: "text", Called: "tool", Refused: "refused", Notice: "notice"}


class Result(Record):
    """What the runner must know of an iteration, wherever it ran."""

    has_unpriced_tokens: bool = False
    parked: tuple[str, str] | None = None
    """The task and its question."""
    ending: tuple[State, str] | None = None
    """How the loop is to end, and why, if a job has found that it must."""


class Iteration:
    def __init__(self, store: Store, loop: Loop, emit: Events) -> None:
        self._store, self._loop, self._emit = store, loop, emit
        self._meter, self._draft, self._found_tree = Meter(store, loop, emit), self._read_draft(), ""
        self._rota, self._began = Rota(store, loop, emit), time.time()

    @property
    def _run(self) -> Run:
        assert self._loop.host.run
        return self._loop.host.run

    def work(self, agent: Agent) -> tuple[Response | None, Result]:
        """Run the agent, unless the last one's work is still to be judged. Raises Abandoned or Obstructed.

        There is no response if the agent failed in a way that says nothing of the work.
        """
        unfinished, words = self._run.unfinished, self._run.unjudged
        if self._loop.work.unreviewed_tree:
            words = self._loop.work.unreviewed_words
        attempt = self._run_in_budget(agent) if words is None else Attempt(list(words), used_tools=True)
        if attempt is None:
            return None, Result()
        may_have_failed = attempt.failure or attempt.cut_short or attempt.has_only_complained
        if self._loop.host.assignment and not may_have_failed:
            keep_words(self._store, self._loop, attempt.messages)
        self._release()
        has_edited = self._run.left_tree != self._found_tree
        # No snapshot shows a tick in a tracker, or in a plan that git ignores.
        if attempt.has_only_complained and not (has_edited or has_news(self._loop)):
            complaint = with_errors("The agent gave no answer and changed nothing", attempt.errors)
            attempt.failure = Failed("other", complaint)
        if (failure := attempt.failure) and failure.kind != "budget":
            has_worked = has_edited or (attempt.used_tools and attempt.is_reported)
            # A failure before any work says nothing about the task.
            if failure.kind != "other" or not has_worked:
                why = f"it was cut off ({mask_secrets(failure.message)[:200]})" if has_worked else unfinished
                record(self._store, self._loop, run_transitions.record_agent_failure, why)
                said = " ".join(mask_secrets(" ".join(attempt.messages))[-200:].split())
                self._rota.hear_of_failure(agent, self._began, failure, said)
                return None, Result()
        if words is None:
            self._rota.hear_of_work(agent, self._began)
        try:
            response = self._response(attempt)
        except Obstructed:
            keep_words(self._store, self._loop, attempt.messages)
            raise
        is_free = self._meter.own.tokens > 0 and not self._meter.own.cost
        return response, Result(has_unpriced_tokens=is_free and not (attempt.cut_short or attempt.failure))

    def _run_in_budget(self, agent: Agent) -> Attempt | None:
        """Start a fresh agent each time that one has spent a job's share. Return None if none could start."""
        attempt = None
        while True:
            with self._meter.next_process(agent) as cost_left:
                if self._loop.host.assignment and self._meter.exhausted():
                    return attempt
                if attempt is None and not self._rota.may_still_start(agent):
                    return None
                attempt = self._run_agent(agent, cost_left)
            if not self._meter.has_spent_its_share(attempt):
                return attempt
            self._release()
            why = "it had spent its share of the budget"
            self._loop = record(self._store, self._loop, run_transitions.record_agent_failure, why)
            self._emit(
                "notice", text="The agent has spent its share of --max-cost. Another goes on with more."
            )

    def _run_agent(self, agent: Agent, cost_left: float | None) -> Attempt:
        run, stock = self._run, take_stock(self._store, self._loop).unobstructed()
        loop, self._found_tree = run_transitions.use_prompt(stock.loop, self._loop.terms.task), stock.tree
        if self._found_tree != loop.work.tree and not loop.host.assignment:
            # The agent may overwrite what the user has changed since.
            save_before(self._store, loop, "agent")
        found, ignored = as_the_agent_finds_it(self._store.project, loop, stock.files)
        with tempfile.TemporaryDirectory(dir=self._store.folder(loop.id)) as scratch:
            loop = with_steering(loop, notes=self._rota.loop.host.steering.notes)
            prompt = compose(self._store, loop, run.but(agent=agent), self._found_tree)
            driver = driver_for(loop, agent, prompt, Path(scratch), cost_left)
            owner, task = lifecycle.owner_for(driver.request.session, os.getpid()), loop.terms.task
            now = record(self._store, loop, run_transitions.start_agent, owner, agent, task, found, ignored)
            if (now.status.state, now.host.owner) != ("running", owner):
                raise Abandoned
            most = loop.terms.limits.max_iterations
            self._emit("iteration", max_iterations=most, agent=agent.name, model=agent.model or "")
            self._rota.explain(agent, run.agent, loop.results.standing.why_next_is_last)
            bounds = Bounds(
                run.idle_seconds,
                run.iteration_seconds,
                self._meter.exhausted,
                lambda: max((found[0] for found in scan(loop.terms.scope).files.values()), default=0) / 1e9,
            )
            # The checks that judge its work are told the same.
            os.environ.update(_place_of(loop))
            invocation = driver.invocation()
            # The keys are kept from tests and checks if any of the loop's agents is the built-in one.
            invocation = replace(invocation, secrets={**withheld_keys(), **invocation.secrets})
            with abandoned_when_loop_ends(self._store.project):
                return supervise(driver, invocation, mark_of(loop.id), bounds, partial(self._hear, agent))

    def _release(self) -> None:
        """Take stock as soon as the agent has gone. What changes from here on is the user's."""
        loop = self._store.load() or self._loop
        if loop.id != self._loop.id:
            raise Abandoned
        self._loop = release_files(self._store, loop)
        if (was := loop.work.head) and (now := self._loop.work.head) and was.branch != now.branch:
            self._emit("warning", text=f"The loop follows the agent to the branch {now.branch}.")

    def _response(self, attempt: Attempt) -> Response:
        store, loop = self._store, self._store.load() or self._loop
        if (loop.id, loop.status.state) != (self._loop.id, "running"):
            raise Abandoned
        broke_off = attempt.cut_short or (attempt.failure.message if attempt.failure else "")
        remarks = [f"The agent was broken off, so its work may be unfinished: {broke_off}"] * bool(broke_off)
        # Stock was taken a moment ago, if an agent has just left.
        if not self._found_tree or loop.terms.criteria.draft or is_obstructed(store.project, loop):
            loop = take_stock(store, loop).unobstructed().loop
        is_final = False
        if loop.terms.criteria.draft:
            loop, saved = set_aside(store, loop, "not-planning")
            if saved:
                remarks.append(
                    f"Changes to files other than the plan were taken back (checkpoint {saved.name})."
                )
            try:
                plan_of(loop).read()
                is_final = not broke_off and attempt.used_tools and self._read_draft() == self._draft
            except LoopctlError as error:
                remarks.append(f"The plan cannot be used yet: {error}")
        for remark in remarks:
            self._emit("warning", text=remark)
        return Response(attempt.messages, attempt.used_tools, is_final, remarks)

    def _hear(self, agent: Agent, event: Event) -> None:
        if isinstance(event, Called):
            self._rota.hear_of_work(agent, self._began)
        if isinstance(event, Spent):
            self._meter.add(event)
        elif name := _NAMES.get(type(event)):
            self._emit(name, **asdict(event))

    def _read_draft(self) -> list[str] | None:
        """Return the words of the plan that is being written. White space alone is no change."""
        if name := self._loop.terms.criteria.draft:
            with contextlib.suppress(OSError):
                text = Path(self._loop.terms.scope.root, self._loop.terms.scope.folder, name).read_bytes()
                return text.decode(errors="replace").split()
        return None


def keep_words(store: Store, loop: Loop, messages: Sequence[str]) -> None:
    """Keep a response whose work cannot be judged now, so that `resume` needs no agent for it."""
    record(store, loop, run_transitions.keep_unjudged_words, tuple(map(mask_secrets, messages)))


def report_verdict(emit: Events, loop: Loop, verdict: Verdict, **more: object) -> None:
    ticks = verdict.ticks
    emit(
        "verdict",
        state=loop.status.state,
        score=loop.results.standing.score,
        progress=verdict.progress,
        accepted=verdict.accepted,
        tasks_accepted=[task.name for task in ticks.accepted] if ticks else [],
        tasks_refused=[task.name for task in ticks.refused.values()] if ticks else [],
        text="\n".join(
            [*outcome_lines(verdict), *[status_after_verdict(loop)] * (loop.status.state == "running")]
        ),
        **more,
    )


def _place_of(loop: Loop) -> dict[str, str]:
    """Return what an agent is told of its task and slot. A job's process has the slot already."""
    if not (agenda := loop.results.standing.agenda):
        return {}
    task = agenda.ready.get(agenda.next_number)
    if loop.host.assignment:
        # After a split, its task is one of the parts.
        return plan_of(loop).environment() | ({"LOOPCTL_TASK": task.title.replace("\0", "")} if task else {})
    return {"LOOPCTL_SLOT": "1", "LOOPCTL_TASK": task.title.replace("\0", "") if task else ""}
