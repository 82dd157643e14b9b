"""Starts one agent after another until the loop ends, and waits out what would otherwise end the night."""

import contextlib
import os
import signal
import time
from collections.abc import Callable

from loopctl.daemon.client import Daemon
from loopctl.delivery.release import release_files
from loopctl.delivery.step import deliver
from loopctl.errors import LoopctlError, UsageError, explain
from loopctl.judge.decision import why_stuck
from loopctl.loop import commit_transitions, lifecycle, run_transitions, transitions
from loopctl.loop.abandon import Abandoned
from loopctl.loop.concluding import conclude
from loopctl.loop.events import Event, Events
from loopctl.loop.ownership import Obstructed
from loopctl.loop.planning import adopt_plan, adopt_proofs, folder_of
from loopctl.loop.recording import record
from loopctl.loop.restoring import park_edits
from loopctl.loop.stocktaking import take_stock_after_checks
from loopctl.messages.status import status_text
from loopctl.model.durations import format_duration
from loopctl.model.judge_state import State
from loopctl.model.loop import Loop
from loopctl.model.run import Run
from loopctl.runner import process_cleanup, prompts
from loopctl.runner.drivers.driver import Failed
from loopctl.runner.drivers.failures import pause_after
from loopctl.runner.iteration import Iteration
from loopctl.runner.supervising import Attempt
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace import processes
from loopctl.workspace.own_output import own_output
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
_FALSE_STARTS = 3
_MOST_REPAIRS = 2
_POLL_SECONDS = 0.25
_PLAN_POLL_SECONDS = 1
_NOTIFY_SECONDS = 60


def drive(store: Store, loop: Loop, show: Callable[[Event], None], opening: str, text: str) -> Loop:
    """Run the loop, and return it as it ended. The caller owns it, and `opening` is "started" or "resumed".

    For a loop that has ended already, no agent is started, and only what it still owes is delivered.
    """
    assert loop.host.run
    os.environ.update(loop.host.run.environment)
    emit = Events(store.folder(loop.id), loop.results.standing.iteration, show)
    runner = _Runner(store, loop, emit)
    stops = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN]
    for number in stops:
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        # Children would inherit that, and git hooks clean up on Ctrl-C. A handler is not inherited.
        signal.signal(signal.SIGINT, _ignore)
    with process_cleanup.watching(store.project, loop.id) as dismiss_cleanup:
        try:
            if loop.status.state == "running":
                emit(opening, loop=loop.id, folder=str(folder_of(loop.terms.scope)), text=text)
            else:
                emit("warning", text=f"Loop {loop.id} had already ended, so no agent is started.")
            runner.run()
        except Abandoned:
            pass
        except Obstructed as obstacle:
            runner.interrupt(str(obstacle))
        except KeyboardInterrupt:
            for number in (*stops, signal.SIGINT):
                signal.signal(number, signal.SIG_IGN)
            runner.interrupt("its runner was told to stop")
        except Exception as error:
            runner.halt("error", explain(error))
        # If this fails, the cleanup process tries again.
        with contextlib.suppress(Exception), processes.undisturbed():
            runner.release()
            dismiss_cleanup()
        return runner.finish()


def exit_code_of(loop: Loop) -> int:
    """Return the exit code for the loop's ending.

    A complete loop whose commit or push failed gives 1, so that scripts keep the working tree.
    """
    state = loop.status.state
    return 1 if state == "complete" and loop.undelivered else _EXIT_CODES.get(state, 1)


def ending_of(loop: Loop) -> Event:
    """Return the fields of the `ended` event."""
    return {
        "state": loop.status.state,
        "reason": loop.status.reason,
        "exit_code": exit_code_of(loop),
        "tokens": loop.status.spent.tokens,
        "cost": round(loop.status.spent.cost, 6),
        "text": status_text(loop),
    }


def _ignore(_number: int, _frame: object) -> None:
    pass


class _Runner:
    def __init__(self, store: Store, loop: Loop, emit: Events) -> None:
        self._store, self._loop, self._emit = store, loop, emit
        self._servers = Daemon(store.project)
        self._refusals = self._false_starts = 0
        self._warned: set[str] = set()
        self._had_ended = loop.status.state != "running"

    @property
    def _run(self) -> Run:
        assert self._loop.host.run
        return self._loop.host.run

    def run(self) -> None:
        self._catch_up()
        while self._is_running():
            self._take_in_the_plan()
            loop, agenda = self._loop, self._loop.results.standing.agenda
            limit = loop.limit_reached(time.time())
            if (
                loop.results.standing.needs_no_agent
                and not self._run.unfinished
                and (limit or not self._run.wait)
            ):
                self._loop = conclude(self._store, loop)
                self._deliver()
            elif limit:
                self.halt(*limit)
            elif transitions.is_out_of_work(loop) and not self._run.unfinished:
                self._wait_for_work()
            elif agenda and loop.results.standing.is_stuck and not self._run.unfinished:
                self.halt("blocked", why_stuck(agenda))
            else:
                self._iterate()
        if self._loop.status.state == "error":
            self._complete_again()

    def halt(self, state: State, reason: str) -> None:
        if self._loop.status.state == "running":
            self._loop = transitions.end(self._loop, state, reason, time.time())
            # The fault may be the very disk that the ending would be written to.
            with contextlib.suppress(LoopctlError, OSError):
                if stored := self._store.reload(self._loop):
                    self._loop = lifecycle.halt(self._store, state, reason) or stored

    def interrupt(self, reason: str) -> None:
        """Stop so that `resume` goes on. A complete loop whose work is not delivered is not over yet."""
        self._loop = self._store.reload(self._loop) or self._loop
        if self._loop.status.state == "complete" and self._loop.undelivered:
            self._loop = record(
                self._store, self._loop, commit_transitions.interrupt_delivery, reason, time.time()
            )
        elif self._loop.status.state != "running" and self._loop.undelivered:
            self._emit("warning", text=f"Not committed yet: {reason}.")
        self.halt("interrupted", reason)

    def release(self) -> None:
        """Take stock of what an agent, a check or a hook that was broken off has left."""
        if loop := self._store.reload(self._loop):
            self._loop = release_files(self._store, loop)

    def finish(self) -> Loop:
        if self._loop.status.state == "running" and self._is_running():
            self.halt("cancelled", "its state was removed")
        loop = self._loop
        self._emit.iteration = loop.results.standing.iteration
        self._emit("ended", **ending_of(loop))
        if not self._had_ended:
            self._notify("ended", f"{loop.status.state}: {loop.status.reason}")
        return loop

    def _catch_up(self) -> None:
        """Finish whatever an earlier runner was kept from."""
        store, outputs = self._store, own_output(self._store.project.root)
        self._loop = record(self._store, self._loop, run_transitions.leave_out_outputs, outputs)
        if self._had_ended and not (self._loop.undelivered or self._loop.work.to_park):
            return
        self._loop = release_files(store, self._loop, self._run.stopped_at)
        if self._run.unfinished:
            self._loop = take_stock_after_checks(store, self._loop).loop
        self._complete_again()
        self._loop = park_edits(store, self._loop, self._servers)
        self._deliver()

    def _complete_again(self) -> None:
        """End a loop that was complete, and went on only to deliver, unless an agent has changed its work."""
        reason, commits = self._run.completion, self._loop.commits
        if reason and commits and commits.work == commits.accepted and self._loop.results.standing.holds:
            self._loop = record(
                self._store, self._loop, commit_transitions.complete_again, reason, time.time()
            )

    def _deliver(self) -> None:
        self._loop, is_for_agent = deliver(self._store, self._loop, self._servers, self._emit)
        loop, commits = self._loop, self._loop.commits
        if not (is_for_agent and commits and loop.status.state == "complete"):
            return
        has_room = not (self._had_ended or loop.terms.criteria.draft or loop.limit_reached(time.time()))
        is_worth_a_try = commits.accepted not in commits.repairs and len(commits.repairs) < _MOST_REPAIRS
        # If a hook's rewrite has broken the work, the loop is not complete, whatever comes next.
        if not loop.results.standing.holds or (has_room and is_worth_a_try):
            self._loop = record(self._store, self._loop, commit_transitions.reopen, time.time())
            if self._had_ended:
                self.halt("error", commits.refusal)

    def _is_running(self) -> bool:
        if self._loop.status.state == "running":
            stored = self._store.reload(self._loop)
            self._loop = stored or transitions.end(self._loop, "cancelled", "replaced", time.time())
        return self._loop.status.state == "running"

    def _take_in_the_plan(self) -> None:
        if self._loop.terms.criteria.plan:
            self._loop = (adopt_proofs if self._run.unfinished else adopt_plan)(self._store, self._loop)

    def _iterate(self) -> None:
        self._emit.iteration = self._loop.results.standing.iteration + 1
        iteration = Iteration(self._store, self._with_prompt(), self._run, self._emit)
        unfinished, words = self._run.unfinished, self._run.unjudged
        if self._loop.work.unreviewed_tree:
            words = self._loop.work.unreviewed_words
        attempt = iteration.run_agent() if words is None else Attempt(list(words), used_tools=True)
        self._loop = iteration.release()
        failure = attempt.failure
        self._refusals = self._refusals + 1 if failure and failure.kind == "limit" else 0
        if failure and failure.kind != "budget":
            has_edited = self._run.left_tree != iteration.found_tree
            has_worked = has_edited or (attempt.used_tools and attempt.is_reported)
            # A failure before any work says nothing about the task.
            is_false_start = failure.kind == "other" and not has_worked
            self._false_starts = self._false_starts + 1 if is_false_start else 0
            if failure.kind != "other" or is_false_start:
                why = f"it was cut off ({mask_secrets(failure.message)[:200]})" if has_worked else unfinished
                self._loop = record(self._store, self._loop, run_transitions.record_agent_failure, why)
                return self._without_judging(attempt, failure)
        self._false_starts = 0
        try:
            self._loop, verdict = iteration.judge(attempt, self._servers)
        except Obstructed:
            said = tuple(map(mask_secrets, attempt.messages))
            self._loop = record(self._store, self._loop, run_transitions.keep_unjudged_words, said)
            raise
        if verdict:
            self._deliver()
        ticks = verdict and verdict.ticks
        if parked := ticks and ticks.agenda.entries.get(ticks.parked):
            self._emit("parked", task=parked.task.name, question=parked.question)
            self._notify("parked", parked.question or "", parked.task.name)
        if self._loop.terms.limits.max_cost and iteration.has_unpriced_tokens:
            self.halt("error", "--max-cost cannot be enforced: the agent reports no cost for this model")
        return None

    def _without_judging(self, attempt: Attempt, failure: Failed) -> None:
        """Wait or end after an agent's failure that says nothing of the work. No iteration is spent."""
        said = " ".join(mask_secrets(" ".join(attempt.messages))[-200:].split())
        if failure.kind == "account":
            self.halt("error", f"the agent's login or billing failed: {failure.message}")
        elif self._false_starts >= _FALSE_STARTS:
            reason = f"the agent failed {_FALSE_STARTS} times at its start: {failure.message} {said}"
            self.halt("error", reason.strip())
        elif self._false_starts:
            self._sleep(self._false_starts, failure.message)
        else:
            self._sleep(pause_after(failure, self._refusals), failure.message)

    def _sleep(self, seconds: float, why: str) -> None:
        # By the wall clock, which goes on while a laptop sleeps.
        until = time.time() + seconds
        clock = time.strftime("%H:%M:%S", time.localtime(until))
        self._announce(f"waiting {format_duration(seconds)}, until {clock}: {why}", until)
        while time.time() < until and self._may_go_on():
            time.sleep(_POLL_SECONDS)

    def _wait_for_work(self) -> None:
        self._announce(transitions.WAITING_FOR_WORK, None)
        was_held = bool(self._loop.unsettled)
        while transitions.is_out_of_work(self._loop) and self._may_go_on():
            time.sleep(_PLAN_POLL_SECONDS)
            self._take_in_the_plan()
            if was_held and not self._loop.unsettled:
                was_held = False
                self._deliver()

    def _announce(self, activity: str, until: float | None) -> None:
        self._loop = record(self._store, self._loop, transitions.wait, activity)
        self._emit("waiting", text=activity, until=until)

    def _may_go_on(self) -> bool:
        return self._is_running() and not self._loop.terms.limits.exhausted(
            self._loop.status.elapsed(time.time()), self._loop.status.spent
        )

    def _with_prompt(self) -> Loop:
        folder = folder_of(self._loop.terms.scope)
        for spec in prompts.long_specs(folder):
            self._warn(
                f"{spec} has over {prompts.LONGEST_SPEC:,} lines. Split it: every agent must read it anew."
            )
        if self._run.prompt_file:
            try:
                return run_transitions.use_prompt(
                    self._loop, prompts.read_prompt(folder, self._run.prompt_file)
                )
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
        loop, state = self._loop, self._loop.status.state
        facts = {"EVENT": event, "STATE": state, "MESSAGE": message, "TASK": task, "LOOP": loop.id}
        env = {f"LOOPCTL_{name}": mask_secrets(text).replace("\0", "")[:4000] for name, text in facts.items()}
        try:
            ran = processes.run_shell(self._run.notify, folder_of(loop.terms.scope), _NOTIFY_SECONDS, env=env)
            fault = ran.code != 0 and (mask_secrets(ran.output.strip())[-300:] or f"exit code {ran.code}")
        except (OSError, ValueError) as error:
            fault = str(error)
        if fault:
            self._emit("warning", text=f"--notify failed: {fault}")
