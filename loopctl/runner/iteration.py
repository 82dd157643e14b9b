"""One agent, from its prompt to the verdict on its work."""

import contextlib
import os
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from loopctl.delivery.release import release_files
from loopctl.errors import LoopctlError
from loopctl.judge.verdict import Verdict
from loopctl.loop import lifecycle
from loopctl.loop.abandon import Abandoned, abandoned_when_loop_ends
from loopctl.loop.advance import Response, advance
from loopctl.loop.checkpoints import save_before
from loopctl.loop.events import Events
from loopctl.loop.measuring import Servers
from loopctl.loop.ownership import Obstructed, handed_to_agent
from loopctl.loop.planning import plan_of
from loopctl.loop.restoring import set_aside
from loopctl.loop.stocktaking import record_stock
from loopctl.messages import iteration_notes
from loopctl.messages.plan import outcome_lines
from loopctl.messages.status import status_text
from loopctl.model.loop import Loop
from loopctl.model.run import Run
from loopctl.runner.agents import driver_for
from loopctl.runner.drivers.driver import Called, Event, Notice, Refused, Said, Spent
from loopctl.runner.prompts import compose
from loopctl.runner.supervising import Attempt, Bounds, supervise
from loopctl.workspace.processes import mark_of
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan

WAITING_FOR_WORK = "waiting for new tasks or answers"
_NAMES: dict[type, str] = {Said: "text", Called: "tool", Refused: "refused", Notice: "notice"}


class Iteration:
    def __init__(self, store: Store, loop: Loop, run: Run, emit: Events) -> None:
        self._store, self._loop, self._run, self._emit = store, loop, run, emit
        self._spent = loop.spent
        self._draft = self._read_draft()
        self.has_unpriced_tokens = False
        self.found_tree = ""

    def run_agent(self) -> Attempt:
        """Raises Abandoned if the loop is cancelled meanwhile, and Obstructed if no agent may start."""
        run, stock = self._run, record_stock(self._store, self._loop)
        if stock.obstacle:
            raise Obstructed(stock.obstacle)
        loop, self.found_tree = stock.loop.but(task=self._loop.task), stock.tree
        if self.found_tree != loop.tree:
            # The agent may overwrite what the user has changed since.
            save_before(self._store, loop, "agent")
        handed = handed_to_agent(self._store.project, loop)
        with tempfile.TemporaryDirectory(dir=self._store.folder(loop.id)) as scratch:
            driver = driver_for(
                loop, run.agent, compose(self._store, loop, run, self.found_tree), Path(scratch)
            )
            owner = lifecycle.owner_for(driver.request.session, os.getpid())

            def begin(fresh: Loop) -> Loop:
                if (fresh.id, fresh.state) != (loop.id, "running"):
                    raise Abandoned
                unfinished = "the loop was interrupted while it worked"
                fresh = fresh.but(
                    owner=owner, task=loop.task, run=handed.run, ignored_tree=handed.ignored_tree
                )
                return fresh.with_run(unfinished=unfinished, activity="")

            lifecycle.update(self._store, "agent-started", begin)
            self._emit("iteration", max_iterations=loop.limits.max_iterations, agent=run.agent.name)
            bounds = Bounds(
                run.idle_seconds,
                run.iteration_seconds,
                lambda: loop.limits.exhausted(loop.elapsed(time.time()), self._spent),
                lambda: max((found[0] for found in scan(loop.scope).files.values()), default=0) / 1e9,
            )
            with abandoned_when_loop_ends(self._store.project):
                attempt = supervise(driver, mark_of(loop.id), bounds, self._hear)
        self.has_unpriced_tokens = (
            self._spent.tokens > loop.spent.tokens
            and self._spent.cost == loop.spent.cost
            and not (attempt.cut_short or attempt.failure)
        )
        return attempt

    def release(self) -> Loop:
        """Take stock as soon as the agent has gone. What changes from here on is the user's."""
        loop = self._store.load() or self._loop
        if loop.id != self._loop.id:
            raise Abandoned
        released = release_files(self._store, loop)
        if loop.head and released.head and loop.head.branch != released.head.branch:
            self._emit("warning", text=f"The loop follows the agent to the branch {released.head.branch}.")
        return released

    def judge(self, attempt: Attempt, servers: Servers) -> tuple[Loop, Verdict | None]:
        store, loop = self._store, self._store.load() or self._loop
        if (loop.id, loop.state) != (self._loop.id, "running"):
            raise Abandoned
        broke_off = attempt.cut_short or (attempt.failure.message if attempt.failure else "")
        remarks = (
            [f"The agent was broken off, so its work may be unfinished: {broke_off}"] if broke_off else []
        )
        if (stock := record_stock(store, loop)).obstacle:
            raise Obstructed(stock.obstacle)
        loop, saved = (
            set_aside(store, stock.loop, "not-planning") if loop.criteria.draft else (stock.loop, None)
        )
        if saved:
            remarks.append(f"Changes to files other than the plan were taken back (checkpoint {saved.name}).")
        is_final = False
        if loop.criteria.draft:
            try:
                plan_of(loop).read()
                is_final = not broke_off and attempt.used_tools and self._read_draft() == self._draft
            except LoopctlError as error:
                remarks.append(f"The plan cannot be used yet: {error}")
        for remark in remarks:
            self._emit("warning", text=remark)

        def amend(judged: Loop, verdict: Verdict) -> Loop:
            history = (*self._run.history, iteration_notes.note(verdict, remarks))[
                -iteration_notes.REMEMBERED :
            ]
            judged = judged.with_run(history=history, unfinished="", unjudged=None, completion="")
            return _waiting(self._with_commit_owed(judged, verdict))

        loop, verdict = advance(
            store, loop, Response(attempt.messages, attempt.used_tools, is_final), servers, amend
        )
        if verdict:
            self._report(loop, verdict)
        return loop, verdict

    def _with_commit_owed(self, loop: Loop, verdict: Verdict) -> Loop:
        # A plan is committed once, in its final form.
        if loop.state != "running" if loop.criteria.draft else verdict.settles:
            message = iteration_notes.commit_message(loop, verdict)
            return loop.with_commits(lambda commits: commits.but(owed=(*commits.owed, message)))
        return loop

    def _report(self, loop: Loop, verdict: Verdict) -> None:
        review = verdict.review
        self._emit(
            "verdict",
            state=loop.state,
            score=loop.standing.score,
            progress=verdict.progress,
            accepted=verdict.accepted,
            tasks_accepted=[task.name for task in review.accepted] if review else [],
            tasks_refused=[task.name for task in review.refused.values()] if review else [],
            text="\n".join([*outcome_lines(verdict), *[status_text(loop)] * (loop.state == "running")]),
        )

    def _hear(self, event: Event) -> None:
        if isinstance(event, Spent):
            before = self._loop.spent
            spent = before.but(tokens=before.tokens + event.tokens, cost=before.cost + event.cost)
            if spent != self._spent:
                self._spent = spent
                # At once, and as if no more were to come, so that a cap holds across a kill.
                spent = spent.but(
                    unpriced_tokens=before.unpriced_tokens + (0 if event.cost else event.tokens)
                )
                lifecycle.amend(self._store, self._loop, "spent", lambda loop: loop.but(spent=spent))
                self._emit("usage", tokens=spent.tokens, cost=round(spent.cost, 6))
        elif name := _NAMES.get(type(event)):
            self._emit(name, **asdict(event))

    def _read_draft(self) -> list[str] | None:
        """Its words, since white space alone is no change."""
        if name := self._loop.criteria.draft:
            with contextlib.suppress(OSError):
                text = Path(self._loop.scope.root, self._loop.scope.folder, name).read_bytes()
                return text.decode(errors="replace").split()
        return None


def has_nothing_to_do(loop: Loop) -> bool:
    agenda = loop.standing.agenda
    return agenda is not None and (agenda.is_stuck or loop.standing.holds)


def _waiting(loop: Loop) -> Loop:
    """With --wait, running out of work is no ending."""
    is_spent = 0 < loop.limits.max_iterations <= loop.standing.iteration or loop.limits.exhausted(
        loop.elapsed(time.time()), loop.spent
    )
    if (
        loop.run
        and loop.run.wait
        and loop.state in ("complete", "blocked")
        and has_nothing_to_do(loop)
        and not is_spent
    ):
        return loop.restarted(time.time()).with_run(activity=WAITING_FOR_WORK)
    return loop
