"""Plays a night of several jobs against the real `loopctl run`, with one stop in each run."""

import contextlib
import json
import math
import os
import shutil
import signal
import subprocess
import time

import psutil

from loopctl.runner.process_cleanup import JOB_MODULE
from loopctl.workspace.inspection import alive
from loopctl.workspace.locks import lock
from loopctl.workspace.processes import send
from loopctl.workspace.project import Project, worktrees_folder
from tests.delivery.nights.jobs.agent import JobsAgent
from tests.delivery.nights.jobs.script import AT_ONCE, CANCELS, GIT_MOMENTS, PLAN_EDIT, REMOVES
from tests.delivery.nights.jobs.stage import JobsStage
from tests.delivery.nights.playing import Night
from tests.delivery.nights.script import AGENT_MOMENTS
from tests.delivery.nights.stage import AGENT_STARTS
from tests.support.relay import PLAN
from tests.support.sandbox import command_line

PLAN_LINE = "The user has thought of something."
_MOST_RUNS = 10
_SIGNALS = {
    **dict.fromkeys(("Ctrl-C", "Ctrl-C twice"), "SIGINT"),
    **dict.fromkeys(("TERM", "TERM to everything"), "SIGTERM"),
    **dict.fromkeys(("a kill of the runner", "a power cut"), "SIGKILL"),
    "HUP": "SIGHUP",
}


class JobsNight(Night):
    stage_type, agent_type = JobsStage, JobsAgent

    def __init__(self, box, script):
        super().__init__(box, script)
        self.worktrees, self.state = worktrees_folder(box.root), Project(box.root, box.state).state
        self.stop = None
        """The one that has ended the last run, if any has."""
        self.stops_left = list(script.stops)
        self._arrivals, self._job, self._helpers = 0, None, []
        if PLAN_EDIT in script.starts_with:
            box.write({PLAN: self.project.read(PLAN).replace("\n\n", f"\n\n{PLAN_LINE}\n\n")})

    def play(self):
        """Yields after each run, unless the next one follows at once."""
        while len(self.runs) < _MOST_RUNS:
            self.stop, self._arrivals = None, 0
            self.stage.set_trap(next(iter(self.stops_left), None))
            run = self._run(self._next_command())
            if self.stop and self.stop.then == AT_ONCE:
                continue
            yield
            if self.stop:
                self._act_after(self.stop)
            elif run.code == 0 or not self._remove_obstacles(run):
                break
        if self.user.left_branch:
            self.user.switch_back()
        self.happened.update(f"outcome {entry['job']['outcome']}" for entry in self.iterations())

    def iterations(self):
        """The journals' entries for them."""
        journals = sorted(self.state.glob("loops/*/journal.jsonl"))
        entries = (json.loads(line) for journal in journals for line in journal.read_text().splitlines())
        return [entry for entry in entries if entry["event"] == "iteration" and "job" in entry]

    def _next_command(self):
        state = self.runs[-1].status["state"] if self.runs else "none"
        is_new = state in ("none", "cancelled")
        # A complete loop cannot be resumed, unless a power cut has kept it from clearing up.
        is_over = state == "complete" and not (self.worktrees.exists() and not self.box.processes())
        if not (is_new or is_over) and (self.script.seed % 3 or state == "blocked"):
            return ["resume"]
        flags = ["--jobs", str(self.script.jobs), "--plan", PLAN, *["--push"] * self.script.pushes]
        # A refusal, a conflict and two clashes may all meet one task.
        flags += ["--stagnation-limit", "6"]
        for flag, program in (
            ("check",) * 2,
            ("check", "combination"),
            ("setup",) * 2,
            ("agent-command", "agent"),
        ):
            flags += [f"--{flag}", self.stage.command(program)]
        return ["run", *["--continue"] * (not is_new), *flags]

    def _environment(self):
        return self.box.env | {"PATH": self.stage.path}

    def _await_the_others(self, runner, run):
        if not (self.stop and self.stop.then == AT_ONCE and run.signal):
            while self._helpers:
                self._helpers.pop().wait()
            super()._await_the_others(runner, run)

    def _meet(self, pid, moment, runner, run):
        line = _line_of(int(pid))
        if moment == AGENT_STARTS:
            self._start_turn(pid)
        # What an earlier runner has left may come here too.
        elif not self._next_signal and runner.pid in (process.pid for process in line):
            if moment == AGENT_MOMENTS[1]:
                self.stage.note_response(pid)
            self._let_the_user_act(moment)
            if stop := self._stop_due(moment):
                self._job = next((each for each in line if JOB_MODULE in command_line(each)), None)
                self._next_signal, self._signal_at = stop, time.monotonic() + (stop.delay or 0)
                if stop.delay is None:
                    self._send_signal(runner, run)
                    # These are waited for. Any other program stands still until loopctl ends it.
                    if moment not in GIT_MOMENTS and (self._job or stop.how != "cancel-loop"):
                        return
        self.stage.let_go(pid)

    def _start_turn(self, pid):
        self.stage.give_turn(pid, self.agent.take_turn(title := self.stage.task_of(pid), may_use_git=True))
        task = self.agent.tasks_taken[-1]
        self.happened.update(task.features() if task else ())
        self.diary.append(f"  turn {self.agent.turn}: {title or 'no task'}")

    def _let_the_user_act(self, moment):
        # Not while another job lands, since the user's git would fail on its locks.
        for event in self._due(moment):
            with contextlib.suppress(TimeoutError), lock(self.state / "deciding.lock", 0):
                self._act(event)
        for edit in self.user.edits:
            edit.is_ambiguous = False

    def _stop_due(self, moment):
        if not self.stops_left or (stop := self.stops_left[0]).moment != moment:
            return None
        self._arrivals += 1
        # The calls of git are counted where they are made.
        return stop if stop.command or self._arrivals == stop.count else None

    def _send_signal(self, runner, run):
        self.stop, self._signal_at = self.stops_left.pop(0), math.inf
        how = self.stop.how
        if how == "a kill of the job" and not self._job:
            how = "a kill of the runner"
        self.stage.forget_responses(heard_too=how == "cancel-loop")
        run.signal = _SIGNALS.get(how, "")
        with contextlib.suppress(ProcessLookupError):
            if how == "a kill of the job":
                send([self._job], signal.SIGKILL)
            elif how == "cancel-loop":
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                command = ["loopctl", "cancel-loop"]
                self._helpers.append(subprocess.Popen(command, cwd=self.box.root, env=self.box.env, **quiet))
            elif how == "a power cut":
                self._cut_the_power()
            elif how == "TERM to everything":
                send(self.box.processes(), signal.SIGTERM)
            else:
                # A terminal sends its signals to the whole process group.
                kill = os.killpg if run.signal in ("SIGINT", "SIGHUP") else os.kill
                kill(runner.pid, signal.Signals[run.signal])
                if how == "Ctrl-C twice":
                    time.sleep(0.05)
                    kill(runner.pid, signal.SIGINT)
        self.happened.update(self.stop.features())
        self.diary.append(f"  {self.stop}")

    def _cut_the_power(self):
        """All are frozen first, so that none can act on another's end."""
        frozen = set()
        while others := set(self.box.processes()) - frozen:
            send(others, signal.SIGSTOP)
            frozen |= others
        while doomed := alive({*frozen, *self.box.processes()}):
            send(doomed, signal.SIGKILL)

    def _act_after(self, stop):
        if self.user.left_branch:
            self.user.switch_back()
        if stop.then in (REMOVES, CANCELS):
            self.stage.forget_responses(heard_too=True)
            self.diary.append(f"  the user {stop.then}")
        if stop.then == REMOVES:
            shutil.rmtree(self.worktrees, ignore_errors=True)
        elif stop.then == CANCELS:
            self.box.loopctl("cancel-loop")
            self.runs[-1].status = json.loads(self.ask("status", "--json"))
        # With no loop yet, the next one would start on the other branch.
        elif stop.then and self.runs[-1].status["state"] in ("interrupted", "error"):
            is_locked = any((self.box.root / ".git").glob("*.lock"))
            was_possible = not is_locked and self.user.act(stop.then)
            self.diary.append(f"  the user {stop.then}{'' if was_possible else ': not possible'}")

    def _remove_obstacles(self, run):
        has_removed = super()._remove_obstacles(run)
        if run.status["state"] == "blocked" and "cannot land" in run.status["reason"]:
            self.happened.add("recovery: the user commits what is in a landing's way")
            self.diary.append("  to recover, the user commits the shared file")
            return self.user.act("commits the shared file")
        return has_removed


def _line_of(pid):
    """The process and its ancestors."""
    with contextlib.suppress(psutil.Error):
        return [process := psutil.Process(pid), *process.parents()]
    return []
