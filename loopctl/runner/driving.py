"""Starts one agent after another until the loop ends, and waits out what would otherwise end the night."""

import contextlib
import os
import signal
import time
from collections.abc import Callable

from loopctl.daemon.client import Daemon
from loopctl.errors import LoopctlError, UsageError, explain
from loopctl.judge.decision import why_stuck
from loopctl.judge.durations import format_duration
from loopctl.judge.running import Run
from loopctl.judge.standing import State
from loopctl.judge.state import Loop
from loopctl.judge.status import status_text
from loopctl.loop import lifecycle
from loopctl.loop.abandon import Abandoned
from loopctl.loop.events import Event, Events
from loopctl.loop.planning import adopting_plan, folder_of
from loopctl.runner import prompts, warden
from loopctl.runner.committing import catch_up, letting_go, with_run
from loopctl.runner.drivers.driver import Failed
from loopctl.runner.iteration import WAITING_FOR_WORK, Iteration, has_nothing_to_do
from loopctl.runner.supervising import Attempt
from loopctl.workspace import processes
from loopctl.workspace.store import Store

_EXIT_CODES = {
    "complete": 0,
    "stagnated": 3,
    "max-iterations": 4,
    "budget": 4,
    "blocked": 5,
    "cancelled": 130,
    "interrupted": 130,
}
_FIRST_BACKOFF, _LONGEST_BACKOFF = 5, 15 * 60
_FALSE_STARTS = 3
_POLL_SECONDS = 0.25
_PLAN_POLL_SECONDS = 1
_NOTIFY_SECONDS = 60


def drive(store: Store, loop: Loop, show: Callable[[Event], None], opening: str, text: str) -> Loop:
    """Returns the loop as it ended. The caller owns it, and `opening` is "started" or "resumed"."""
    assert loop.run
    os.environ.update(loop.run.environment)
    emit = Events(store.folder(loop.id), loop.standing.iteration, show)
    runner = _Runner(store, loop, emit)
    stops = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN]
    for number in stops:
        signal.signal(number, signal.default_int_handler)
    with warden.watching(store.project, loop.id):
        try:
            emit(opening, loop=loop.id, folder=str(folder_of(loop.scope)), text=text)
            runner.run()
        except Abandoned:
            pass
        except KeyboardInterrupt:
            for number in (*stops, signal.SIGINT):
                signal.signal(number, signal.SIG_IGN)
            runner.halt("interrupted", "its runner was told to stop")
        except Exception as error:
            runner.halt("error", explain(error))
        return runner.finish()


def exit_code_of(loop: Loop) -> int:
    """A script that sees 0 may throw the working tree away."""
    return 1 if loop.state == "complete" and loop.undelivered else _EXIT_CODES.get(loop.state, 1)


def ending_of(loop: Loop) -> Event:
    """The fields of the `ended` event."""
    return {
        "state": loop.state,
        "reason": loop.reason,
        "exit_code": exit_code_of(loop),
        "tokens": loop.spent.tokens,
        "cost": round(loop.spent.cost, 6),
        "text": status_text(loop),
    }


class _Runner:
    def __init__(self, store: Store, loop: Loop, emit: Events) -> None:
        self._store, self._loop, self._emit = store, loop, emit
        self._servers = Daemon(store.project)
        self._refusals = self._false_starts = 0
        self._warned: set[str] = set()

    @property
    def _run(self) -> Run:
        assert self._loop.run
        return self._loop.run

    def run(self) -> None:
        self._loop = catch_up(self._store, self._loop, self._emit)
        while self._is_running():
            self._take_in_the_plan()
            loop, agenda = self._loop, self._loop.standing.agenda
            if reason := loop.limits.exhausted(loop.elapsed(time.time()), loop.spent):
                self.halt("budget", reason)
            elif self._run.wait and has_nothing_to_do(loop) and not self._run.unfinished:
                self._wait_for_work()
            elif agenda and agenda.is_stuck and not self._run.unfinished:
                self.halt("blocked", why_stuck(agenda))
            else:
                self._iterate()

    def halt(self, state: State, reason: str) -> None:
        if self._loop.state == "running":
            self._loop = self._loop.halted(state, reason, time.time())
            # The fault may be the very disk that the ending would be written to.
            with contextlib.suppress(LoopctlError, OSError):
                if (stored := self._store.load()) and stored.id == self._loop.id:
                    self._loop = lifecycle.halt(self._store, state, reason) or stored

    def finish(self) -> Loop:
        if self._loop.state == "running" and self._is_running():
            self.halt("cancelled", "its state was removed")
        loop = self._loop
        self._emit.iteration = loop.standing.iteration
        self._emit("ended", **ending_of(loop))
        self._notify("ended", f"{loop.state}: {loop.reason}")
        return loop

    def _is_running(self) -> bool:
        if self._loop.state == "running":
            stored = self._store.load()
            is_ours = stored is not None and stored.id == self._loop.id
            self._loop = (
                stored if stored and is_ours else self._loop.halted("cancelled", "replaced", time.time())
            )
        return self._loop.state == "running"

    def _change(self, event: str, change: Callable[[Loop], Loop]) -> None:
        self._loop = lifecycle.amend(self._store, self._loop, event, change)

    def _take_in_the_plan(self) -> None:
        if self._loop.criteria.plan and not self._run.unfinished:
            self._change("plan-changed", adopting_plan)

    def _iterate(self) -> None:
        self._emit.iteration = self._loop.standing.iteration + 1
        iteration = Iteration(self._store, self._with_prompt(), self._run, self._emit)
        unfinished, attempt = self._run.unfinished, iteration.run_agent()
        failure = attempt.failure
        self._refusals = self._refusals + 1 if failure and failure.kind == "limit" else 0
        if failure and failure.kind != "budget":
            self._change("let-go", lambda loop: letting_go(self._store, loop))
            has_worked = self._run.left_tree != iteration.found_tree or (
                attempt.used_tools and attempt.is_reported
            )
            # A failure before any work says nothing about the task.
            is_false_start = failure.kind == "other" and not has_worked
            self._false_starts = self._false_starts + 1 if is_false_start else 0
            if failure.kind != "other" or is_false_start:
                why = f"it was cut off ({failure.message[:200]})" if has_worked else unfinished
                self._change("agent-failed", lambda loop: with_run(loop, unfinished=why))
                return self._without_judging(attempt, failure)
            self._change("agent-failed", lambda loop: with_run(loop, left_tree=""))
        self._false_starts = 0
        self._loop, verdict = iteration.judge(attempt, self._servers)
        if (
            verdict
            and verdict.review
            and (parked := verdict.review.agenda.entries.get(verdict.review.parked))
        ):
            self._emit("parked", task=parked.task.name, question=parked.question)
            self._notify("parked", parked.question or "", parked.task.name)
        if self._loop.limits.max_cost and iteration.has_unpriced_tokens:
            self.halt("error", "--max-cost cannot be enforced: the agent reports no cost for this model")
        return None

    def _without_judging(self, attempt: Attempt, failure: Failed) -> None:
        """The iteration is not spent."""
        said = " ".join(" ".join(attempt.messages)[-200:].split())
        if failure.kind == "account":
            self.halt("error", f"the agent's login or billing failed: {failure.message}")
        elif self._false_starts >= _FALSE_STARTS:
            self.halt(
                "error",
                f"the agent failed {_FALSE_STARTS} times at its start: {failure.message} {said}".strip(),
            )
        elif self._false_starts:
            self._sleep(self._false_starts, failure.message)
        elif failure.resets_at and failure.resets_at > time.time():
            self._sleep(failure.resets_at - time.time() + 1, failure.message)
        else:
            self._sleep(min(_LONGEST_BACKOFF, _FIRST_BACKOFF << min(self._refusals - 1, 10)), failure.message)

    def _sleep(self, seconds: float, why: str) -> None:
        # By the wall clock, which goes on while a laptop sleeps.
        until = time.time() + seconds
        clock = time.strftime("%H:%M:%S", time.localtime(until))
        self._announce(f"waiting {format_duration(seconds)}, until {clock}: {why}", until)
        while time.time() < until and self._may_go_on():
            time.sleep(_POLL_SECONDS)

    def _wait_for_work(self) -> None:
        self._announce(WAITING_FOR_WORK, None)
        while has_nothing_to_do(self._loop) and self._may_go_on():
            time.sleep(_PLAN_POLL_SECONDS)
            self._take_in_the_plan()

    def _announce(self, activity: str, until: float | None) -> None:
        self._change("waiting", lambda loop: with_run(loop, activity=activity))
        self._emit("waiting", text=activity, until=until)

    def _may_go_on(self) -> bool:
        return self._is_running() and not self._loop.limits.exhausted(
            self._loop.elapsed(time.time()), self._loop.spent
        )

    def _with_prompt(self) -> Loop:
        folder = folder_of(self._loop.scope)
        for spec in prompts.long_specs(folder):
            self._warn(
                f"{spec} has over {prompts.LONGEST_SPEC:,} lines. Split it: every agent must read it anew."
            )
        if self._run.prompt_file:
            try:
                return self._loop.but(task=prompts.read_prompt(folder, self._run.prompt_file))
            except UsageError as error:
                self._warn(f"The last prompt is used again: {error}")
        return self._loop

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._emit("warning", text=text)

    def _notify(self, event: str, message: str, task: str = "") -> None:
        if not self._run.notify:
            return
        loop = self._loop
        facts = {"EVENT": event, "STATE": loop.state, "MESSAGE": message, "TASK": task, "LOOP": loop.id}
        env = {f"LOOPCTL_{name}": value.replace("\0", "")[:4000] for name, value in facts.items()}
        try:
            ran = processes.run_shell(self._run.notify, folder_of(loop.scope), _NOTIFY_SECONDS, env=env)
            fault = "" if ran.code == 0 else ran.output.strip()[-300:] or f"exit code {ran.code}"
        except (OSError, ValueError) as error:
            fault = str(error)
        if fault:
            self._emit("warning", text=f"--notify failed: {fault}")
