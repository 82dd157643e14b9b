"""Starts one agent after another until the loop ends, and waits out what would otherwise end the night."""

import contextlib
import gc
import math
import os
import time
from collections.abc import Callable
from functools import partial

from loopctl.daemon.client import Daemon
from loopctl.delivery.release import release_files
from loopctl.delivery.step import deliver
from loopctl.errors import LoopctlError, UsageError, explain
from loopctl.judge.decision import PARKING_LIMIT, TOO_MANY_PARKED, why_stuck
from loopctl.landing.concluding import conclude_on_tip
from loopctl.landing.entering import obstacle_in
from loopctl.landing.tip import settle
from loopctl.landing.worktrees import clear_worktrees
from loopctl.loop import commit_transitions, job_transitions, lifecycle, run_transitions, transitions
from loopctl.loop.abandon import Abandoned
from loopctl.loop.advance import advance
from loopctl.loop.concluding import conclude
from loopctl.loop.events import Event, Events
from loopctl.loop.ownership import Obstructed
from loopctl.loop.planning import adopt_plan, adopt_proofs, folder_of
from loopctl.loop.recording import record
from loopctl.loop.restoring import park_edits
from loopctl.loop.stocktaking import take_stock_after_checks
from loopctl.loop.task_claims import claim_next, release_claims
from loopctl.model.durations import format_duration
from loopctl.model.judge_state import State
from loopctl.model.loop import Loop
from loopctl.model.run import Run
from loopctl.model.steering import PAUSED, Rest
from loopctl.printing import counting
from loopctl.runner import process_cleanup, prompts
from loopctl.runner.endings import ending_of, notify
from loopctl.runner.iteration import Iteration, Result, keep_words, report_verdict
from loopctl.runner.jobs.dispatching import Dispatcher
from loopctl.runner.reviewer.reviewing import review
from loopctl.runner.rota import Rota, why_none_can_work
from loopctl.runner.signals import ignore_stops, stop_on_signals
from loopctl.workspace import processes
from loopctl.workspace.own_output import own_output
from loopctl.workspace.store import Store

_MOST_REPAIRS = 2
_POLL_SECONDS = 0.25
_PLAN_POLL_SECONDS = 1


def drive(store: Store, loop: Loop, show: Callable[[Event], None], opening: str, text: str) -> Loop:
    """Run the loop, and return it as it ended. The caller owns it, and `opening` is "started" or "resumed".

    For a loop that has ended already, no agent is started, and only what it still owes is delivered.
    """
    assert loop.host.run
    os.environ.update(loop.host.run.environment)
    emit = Events(store.folder(loop.id), loop.results.standing.iteration, show)
    runner = _Runner(store, loop, emit, show)
    stop_on_signals()
    # The modules stay all night, so no collection needs to look at them again.
    gc.freeze()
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
            ignore_stops()
            runner.interrupt("its runner was told to stop")
        except Exception as error:
            runner.halt("error", explain(error))
        # If this fails, the cleanup process tries again.
        with contextlib.suppress(Exception), processes.undisturbed():
            runner.release()
            dismiss_cleanup()
        return runner.finish()


class _Runner:
    def __init__(self, store: Store, loop: Loop, emit: Events, show: Callable[[Event], None]) -> None:
        self._store, self._loop, self._emit = store, loop, emit
        self._servers, self._rota = Daemon(store.project), Rota(store, loop, emit)
        self._jobs = Dispatcher(store, self._rota, show) if loop.host.crew else None
        self._ending: tuple[State, str] | None = None
        """What the loop ends in, once the work in hand has been judged."""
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
            rest = self._dispatch(self._jobs) if self._jobs else None
            if self._jobs and self._jobs.processes.running:
                self._attend_to(self._jobs)
            else:
                self._take_next_step(rest)
        if self._loop.status.state == "error":
            self._complete_again()

    def _take_next_step(self, rest: Rest | None) -> None:
        """End, wait or iterate. No agent is at work."""
        loop, run, standing = self._loop, self._run, self._loop.results.standing
        limit, held = loop.limit_reached(time.time()), loop.host.crew and loop.host.crew.held
        if self._jobs and run.completion and standing.holds:
            self._complete_again()
        elif ending := self._ending_due():
            self.halt(*ending)
        elif standing.needs_no_agent and not run.unfinished and (limit or not run.wait):
            self._loop = (conclude_on_tip if self._jobs else conclude)(self._store, loop)
            self._deliver()
        elif limit:
            self.halt(*limit)
        elif rest:
            self._sleep(rest)
        elif held and not run.wait:
            self.halt("blocked", f"the accepted work of {counting(len(held), 'task')} cannot land yet")
        elif transitions.is_out_of_work(loop) and not run.unfinished:
            self._wait_for_work()
        elif standing.agenda and standing.is_stuck and not run.unfinished:
            self.halt("blocked", why_stuck(standing.agenda))
        elif self._jobs:
            time.sleep(_PLAN_POLL_SECONDS)
        else:
            self._iterate()

    def _ending_due(self) -> tuple[State, str] | None:
        """Return why no further agent may start, apart from the limits."""
        agenda = self._loop.results.standing.agenda
        if self._jobs and agenda and agenda.parked_in_a_row >= PARKING_LIMIT:
            return self._ending or ("stagnated", TOO_MANY_PARKED)
        return self._ending or (("interrupted", PAUSED) if self._loop.host.steering.is_pausing else None)

    def halt(self, state: State, reason: str) -> None:
        if self._loop.status.state == "running":
            self._loop = transitions.end(self._loop, state, reason, time.time())
            # The fault may be the very disk that the ending would be written to.
            with contextlib.suppress(LoopctlError, OSError):
                if stored := self._store.reload(self._loop):
                    self._loop = lifecycle.halt(self._store, state, reason) or stored

    def interrupt(self, reason: str) -> None:
        """Stop so that `resume` goes on. A complete loop whose work is not delivered is not over yet."""
        self._stop_jobs()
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
        self._stop_jobs()
        if loop := self._store.reload(self._loop):
            self._loop = release_files(self._store, loop)
            self._loop = (self._jobs and clear_worktrees(self._store, self._loop)) or self._loop
            self._loop = release_claims(self._store, self._loop)

    def _stop_jobs(self) -> None:
        for order, _ in self._jobs.processes.stop() if self._jobs else ():
            self._note_that_it_ended(order.job)

    def _note_that_it_ended(self, job: str) -> None:
        self._loop = record(self._store, self._loop, job_transitions.leave_waiting, job, time.time())

    def finish(self) -> Loop:
        if self._loop.status.state == "running" and self._is_running():
            self.halt("cancelled", "its state was removed")
        loop = self._loop
        self._emit.iteration = loop.results.standing.iteration
        self._emit("ended", **ending_of(loop))
        if not self._had_ended:
            notify(loop, self._emit, "ended", f"{loop.status.state}: {loop.status.reason}")
        return loop

    def _catch_up(self) -> None:
        """Finish whatever an earlier runner was kept from."""
        store, outputs = self._store, own_output(self._store.project.root)
        self._loop = record(self._store, self._loop, run_transitions.leave_out_outputs, outputs)
        if self._had_ended and not (self._loop.undelivered or self._loop.work.to_park):
            return
        # A job that started now could change the copy that a broken-off landing is yet to be entered from.
        if self._jobs and (obstacle := obstacle_in(store, self._loop)):
            raise Obstructed(obstacle)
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
        if self._jobs:
            with self._store.deciding():
                self._loop = settle(self._store, self._loop)
        elif self._loop.terms.criteria.plan:
            self._loop = (adopt_proofs if self._run.unfinished else adopt_plan)(self._store, self._loop)

    def _iterate(self) -> None:
        """Run one iteration in the user's own folder."""
        agenda, store = self._loop.results.standing.agenda, self._store
        if isinstance(agent := self._rota.choose(self._loop, agenda.next_number if agenda else ""), Rest):
            return self._sleep(agent)
        self._loop = claim_next(store, self._loop)
        # If someone else was first, there may be nothing left to do.
        if self._loop.results.standing.agenda != agenda or self._loop.status.state != "running":
            return None
        self._emit.iteration = self._loop.results.standing.iteration + 1
        loop = run_transitions.use_prompt(self._loop, self._prompt())
        response, result = Iteration(store, loop, self._emit).work(agent)
        self._loop = store.reload(loop) or loop
        if response:
            try:
                reviewer = partial(review, emit=self._emit)
                self._loop, verdict = advance(store, self._loop, response, self._servers, reviewer)
            except Obstructed:
                keep_words(store, self._loop, response.messages)
                raise
            if verdict:
                report_verdict(self._emit, self._loop, verdict)
                self._deliver()
                if (ticks := verdict.ticks) and (parked := ticks.agenda.entries.get(ticks.parked)):
                    result = result.but(parked=(parked.task.name, parked.question or ""))
        return self._weigh(result)

    def _dispatch(self, jobs: Dispatcher) -> Rest | None:
        may_start = not (self._ending_due() or self._loop.limit_reached(time.time()))
        rest = None if self._ending else jobs.dispatch(self._loop, self._prompt, may_start_agents=may_start)
        self._loop = self._store.reload(self._loop) or self._loop
        return rest

    def _attend_to(self, jobs: Dispatcher) -> None:
        """Pass on the jobs' events, until one has ended or it is time to look at the plan again."""
        until = time.monotonic() + _PLAN_POLL_SECONDS
        while time.monotonic() < until and self._is_running():
            for order, result in jobs.processes.listen():
                self._note_that_it_ended(order.job)
                self._weigh(result)
                until = 0

    def _weigh(self, result: Result) -> None:
        """Act on what an iteration has left to the runner."""
        if result.parked:
            task, question = result.parked
            self._emit("parked", task=task, question=question)
            notify(self._loop, self._emit, "parked", question, task)
        fault = why_none_can_work(self._rota.loop)
        if self._loop.terms.limits.max_cost and result.has_unpriced_tokens:
            fault = "--max-cost cannot be enforced: the agent reports no cost for this model"
        self._ending = self._ending or result.ending or (("error", fault) if fault else None)

    def _sleep(self, rest: Rest) -> None:
        seconds, clock = (
            math.ceil(rest.until - time.time()),
            time.strftime("%H:%M:%S", time.localtime(rest.until)),
        )
        self._announce(f"waiting {format_duration(seconds)}, until {clock}: {rest.why}", rest.until)
        while time.time() < rest.until and self._may_go_on():
            time.sleep(_POLL_SECONDS)

    def _wait_for_work(self) -> None:
        self._loop = release_claims(self._store, self._loop)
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
        if not self._is_running() or self._loop.host.steering.is_pausing:
            return False
        return not self._loop.terms.limits.exhausted(
            self._loop.status.elapsed(time.time()), self._loop.status.spent
        )

    def _prompt(self) -> str:
        """Return the task, or the prompt file's present text."""
        folder = folder_of(self._loop.terms.scope)
        for spec in prompts.long_specs(folder):
            self._warn(
                f"{spec} has over {prompts.LONGEST_SPEC:,} lines. Split it: every agent must read it anew."
            )
        if self._run.prompt_file:
            try:
                return prompts.read_prompt(folder, self._run.prompt_file)
            except UsageError as error:
                self._warn(f"The last prompt is used again: {error}")
        return self._loop.terms.task

    def _warn(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._emit("warning", text=text)
