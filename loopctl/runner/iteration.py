"""One agent, from its prompt to the verdict on its work."""

import contextlib
import os
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

from loopctl.delivery.release import release_files
from loopctl.errors import LoopctlError
from loopctl.judge.verdict import Verdict
from loopctl.loop import lifecycle, run_transitions
from loopctl.loop.abandon import Abandoned, abandoned_when_loop_ends
from loopctl.loop.advance import Response, advance
from loopctl.loop.checkpoints import save_before
from loopctl.loop.events import Events
from loopctl.loop.ownership import as_the_agent_finds_it, take_stock
from loopctl.loop.planning import plan_of
from loopctl.loop.recording import record
from loopctl.loop.restoring import set_aside
from loopctl.loop.reuse import Servers
from loopctl.messages.plan import outcome_lines
from loopctl.messages.status import status_text
from loopctl.model.loop import Loop
from loopctl.model.run import Run
from loopctl.runner.agents import driver_for
from loopctl.runner.drivers.driver import Called, Event, Notice, Refused, Said, Spent
from loopctl.runner.prompts import compose
from loopctl.runner.reviewer.reviewing import review
from loopctl.runner.spending import Meter
from loopctl.runner.supervising import Attempt, Bounds, supervise
from loopctl.workspace.processes import mark_of
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan

_NAMES: dict[type, str] = {Said: "text", Called: "tool", Refused: "refused", Notice: "notice"}


class Iteration:
    def __init__(self, store: Store, loop: Loop, run: Run, emit: Events) -> None:
        self._store, self._loop, self._run, self._emit = store, loop, run, emit
        self._meter = Meter(store, loop, emit)
        self._draft = self._read_draft()
        self.has_unpriced_tokens = False
        self.found_tree = ""

    def run_agent(self) -> Attempt:
        """Start the agent, and wait for it. Raises Abandoned if the loop is cancelled, or Obstructed."""
        run, stock = self._run, take_stock(self._store, self._loop).unobstructed()
        loop, self.found_tree = run_transitions.use_prompt(stock.loop, self._loop.terms.task), stock.tree
        if self.found_tree != loop.work.tree:
            # The agent may overwrite what the user has changed since.
            save_before(self._store, loop, "agent")
        found, ignored = as_the_agent_finds_it(self._store.project, loop)
        with tempfile.TemporaryDirectory(dir=self._store.folder(loop.id)) as scratch:
            prompt = compose(self._store, loop, run, self.found_tree)
            driver = driver_for(loop, run.agent, prompt, Path(scratch))
            owner = lifecycle.owner_for(driver.request.session, os.getpid())
            now = record(
                self._store, loop, run_transitions.start_agent, owner, loop.terms.task, found, ignored
            )
            if (now.status.state, now.host.owner) != ("running", owner):
                raise Abandoned
            self._emit("iteration", max_iterations=loop.terms.limits.max_iterations, agent=run.agent.name)
            bounds = Bounds(
                run.idle_seconds,
                run.iteration_seconds,
                self._meter.exhausted,
                lambda: max((found[0] for found in scan(loop.terms.scope).files.values()), default=0) / 1e9,
            )
            with abandoned_when_loop_ends(self._store.project):
                attempt = supervise(driver, driver.invocation(), mark_of(loop.id), bounds, self._hear)
        before, after = loop.status.spent, self._meter.spent
        is_free = after.tokens > before.tokens and after.cost == before.cost
        self.has_unpriced_tokens = is_free and not (attempt.cut_short or attempt.failure)
        return attempt

    def release(self) -> Loop:
        """Take stock as soon as the agent has gone. What changes from here on is the user's."""
        loop = self._store.load() or self._loop
        if loop.id != self._loop.id:
            raise Abandoned
        released = release_files(self._store, loop)
        if (was := loop.work.head) and (now := released.work.head) and was.branch != now.branch:
            self._emit("warning", text=f"The loop follows the agent to the branch {now.branch}.")
        return released

    def judge(self, attempt: Attempt, servers: Servers) -> tuple[Loop, Verdict | None]:
        store, loop = self._store, self._store.load() or self._loop
        if (loop.id, loop.status.state) != (self._loop.id, "running"):
            raise Abandoned
        broke_off = attempt.cut_short or (attempt.failure.message if attempt.failure else "")
        remarks = [f"The agent was broken off, so its work may be unfinished: {broke_off}"] * bool(broke_off)
        loop = take_stock(store, loop).unobstructed().loop
        loop, saved = set_aside(store, loop, "not-planning") if loop.terms.criteria.draft else (loop, None)
        if saved:
            remarks.append(f"Changes to files other than the plan were taken back (checkpoint {saved.name}).")
        is_final = False
        if loop.terms.criteria.draft:
            try:
                plan_of(loop).read()
                is_final = not broke_off and attempt.used_tools and self._read_draft() == self._draft
            except LoopctlError as error:
                remarks.append(f"The plan cannot be used yet: {error}")
        for remark in remarks:
            self._emit("warning", text=remark)
        response = Response(attempt.messages, attempt.used_tools, is_final, remarks)
        loop, verdict = advance(store, loop, response, servers, partial(review, emit=self._emit))
        if verdict:
            self._report(loop, verdict)
        return loop, verdict

    def _report(self, loop: Loop, verdict: Verdict) -> None:
        ticks = verdict.ticks
        self._emit(
            "verdict",
            state=loop.status.state,
            score=loop.results.standing.score,
            progress=verdict.progress,
            accepted=verdict.accepted,
            tasks_accepted=[task.name for task in ticks.accepted] if ticks else [],
            tasks_refused=[task.name for task in ticks.refused.values()] if ticks else [],
            text="\n".join(
                [*outcome_lines(verdict), *[status_text(loop)] * (loop.status.state == "running")]
            ),
        )

    def _hear(self, event: Event) -> None:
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
