"""Plays a night's script against the real `loopctl run`, and recovers from each stop as a user would."""

import contextlib
import io
import json
import math
import os
import signal
import subprocess
import time
from dataclasses import dataclass, field
from unittest import mock

from loopctl.cli import commands
from tests.delivery.nights.agent import AGENT_STAGES, Agent
from tests.delivery.nights.project import lay_out
from tests.delivery.nights.script import AGENT_MOMENTS, COMMIT_MOMENTS, SIGNALS, STOPPED
from tests.delivery.nights.stage import AGENT_STARTS, Stage
from tests.delivery.nights.user import User
from tests.support.relay import PLAN
from tests.support.sandbox import command_line

# These only keep a broken night from lasting for ever.
_RUN_SECONDS, _CLEAR_UP_SECONDS, _MOST_RUNS = 180, 40, 12


@dataclass
class Run:
    """One runner, from its start until all that it started has gone."""

    arguments: list[str]
    began_on_another_branch: bool
    turns_before: int
    signal: str = ""
    last_turn: int = 0
    """Of the agents that it started; 0 if there was none."""
    code: int | None = None
    """None if it never exited."""
    output: str = ""
    status: dict = field(default_factory=dict)
    survivors: list[str] = field(default_factory=list)


class Night:
    stage_type, agent_type = Stage, Agent

    def __init__(self, box, script):
        self.box, self.script = box, script
        self.stage, self.agent = self.stage_type(box, script), self.agent_type(script)
        self.project, self.remote = lay_out(box, script, self.stage.tracked_files())
        self.user = User(script, self.project, self.remote)
        self.stage.install_hooks()
        self.runs, self.diary = [], []
        self.happened = set(script.setting())
        """The script's features that came about. A moment may never come, and git may refuse an action."""
        self.past_the_hook = set()
        """The tasks whose work the agent may have committed itself, which runs no hook."""
        self._pending = list(script.events)
        self._next_signal, self._signal_at = None, math.inf

    def play(self):
        """Yields after each run, and once more if the user then has to switch back."""
        has_tried_again = False
        while len(self.runs) < _MOST_RUNS:
            waiting = len(self._pending)
            run = self._run(self._next_command())
            yield
            if run.code == 0:
                break
            if not self._remove_obstacles(run) and not run.signal:
                if has_tried_again or (run.code == 5 and not run.status["undelivered"]):
                    break
                # A run that the user disturbed does not use up the second try.
                has_tried_again = len(self._pending) == waiting
            for event in self._due(STOPPED):
                self._act(event)
        if self.user.left_branch:
            self.user.switch_back()
            yield

    def ask(self, *arguments):
        """Returns what a short command prints. It runs in this process, which halves the cost of a night."""
        printed = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
        with (
            mock.patch.dict(os.environ, self.box.env, clear=True),
            contextlib.chdir(self.box.root),
            contextlib.redirect_stdout(printed),
        ):
            code = commands.run(list(arguments))
        assert code == 0, f"loopctl {' '.join(arguments)} exited {code}"
        return printed.buffer.getvalue().decode()

    def story(self):
        parts = {"Script": self.script, "What happened": "\n".join(self.diary)}
        parts |= {f"Output of run {number}": run.output for number, run in enumerate(self.runs, 1)}
        parts["Repository"] = "\n".join(
            self.project.attempt(*command.split()).stdout
            for command in ("log --graph --oneline --decorate --branches --remotes", "status --short")
        )
        return "\n\n".join(f"--- {heading}\n{text}" for heading, text in parts.items())

    def _next_command(self):
        if self.agent.answered and self.runs[-1].status["state"] == "blocked":
            plan = self.project.read(PLAN)
            if any(f"[ ] Build {name}" in plan for name in self.agent.answered):
                return ["resume"]
        flags = ["--plan", PLAN, "--check", self.stage.command("check"), *["--push"] * self.script.pushes]
        return [
            "run",
            *["--continue"] * bool(self.runs),
            *flags,
            "--agent-command",
            self.stage.command("agent"),
        ]

    def _environment(self):
        return self.box.env

    def _run(self, arguments):
        self.runs.append(run := Run(arguments, bool(self.user.left_branch), self.agent.turn))
        self.diary.append(
            f"Run {len(self.runs)}: loopctl {arguments[0]}{' --continue' * ('--continue' in arguments)}"
        )
        log, began = self.box.base / f"output-{len(self.runs)}", time.monotonic()
        with log.open("w") as output:
            runner = subprocess.Popen(
                ["loopctl", *arguments],
                cwd=self.box.root,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            self._attend(runner, run)
            run.code = runner.poll()
            self._await_the_others(runner, run)
        finally:
            runner.kill()
            runner.wait()
            run.output = log.read_text()
        run.last_turn = self.agent.turn if self.agent.turn > run.turns_before else 0
        run.status = json.loads(self.ask("status", "--json"))
        seconds = time.monotonic() - began
        self.diary.append(f"  exit code {run.code}, state {run.status['state']}, after {seconds:.0f} s")
        return run

    def _attend(self, runner, run):
        self._next_signal, self._signal_at = None, math.inf
        deadline = time.monotonic() + _RUN_SECONDS
        while runner.poll() is None and time.monotonic() < deadline:
            if time.monotonic() >= self._signal_at:
                self._send_signal(runner, run)
            for pid, moment in self.stage.arrivals(max(0, min(0.1, self._signal_at - time.monotonic()))):
                self._meet(pid, moment, runner, run)

    def _await_the_others(self, runner, run):
        deadline = time.monotonic() + (0 if run.code is None else _CLEAR_UP_SECONDS)
        while (alive := self.box.processes()) and time.monotonic() < deadline:
            for pid, moment in self.stage.arrivals(0.3):
                self._meet(pid, moment, runner, run)
        run.survivors = [" ".join(command_line(process)) for process in alive]
        self.stage.arrivals(0)

    def _meet(self, pid, moment, runner, run):
        """Does what is due while a program stands still, and lets it go unless a signal is to end it."""
        if moment == AGENT_STARTS:
            self._start_turn(pid)
        elif moment == AGENT_STAGES:
            paths = self.agent.paths_staged()
            self.user.yield_to_agent(paths)
            self.past_the_hook |= {task for task in self.agent.tasks_taken if task}
        # A user who is stopping the loop does nothing else until it has stopped.
        elif not self._next_signal and runner.poll() is None:
            due = self._due(moment)
            for event in due:
                if event.action not in SIGNALS:
                    self._act(event)
            if stop := next((event for event in due if event.action in SIGNALS), None):
                self._pending.remove(stop)
                self._next_signal, self._signal_at = stop, time.monotonic() + (stop.delay or 0)
                if stop.delay is None:
                    return self._send_signal(runner, run)
        return self.stage.let_go(pid)

    def _start_turn(self, pid):
        # Its commits on the user's other branch would be no fault of loopctl's.
        turn = self.agent.take_turn(self.stage.prompt(pid), may_use_git=not self.user.left_branch)
        self.stage.give_turn(pid, turn)
        task = self.agent.tasks_taken[-1]
        self.happened.update(task.features() if task else ())
        self.diary.append(f"  turn {self.agent.turn}: {task.title if task else 'no task is ready'}")

    def _due(self, moment):
        return [event for event in self._pending if event.moment == moment and event.turn <= self.agent.turn]

    def _act(self, event):
        self._pending.remove(event)
        in_commit = self.stage.files_being_committed() if event.moment in COMMIT_MOMENTS else []
        earlier = {edit.line for edit in self.user.edits}
        was_possible = self.user.act(event.action, in_commit)
        for edit in self.user.edits:
            if edit.line not in earlier:
                edit.is_ambiguous = event.moment in AGENT_MOMENTS or edit.path in in_commit
        self.happened.update(event.features() if was_possible else ())
        self.diary.append(
            f"  when {event.moment}, the user {event.action}{'' if was_possible else ': not possible'}"
        )

    def _send_signal(self, runner, run):
        event, self._signal_at = self._next_signal, math.inf
        run.signal = event.action
        # A terminal sends Ctrl-C to the whole process group.
        with contextlib.suppress(ProcessLookupError):
            (os.killpg if event.action == "SIGINT" else os.kill)(runner.pid, signal.Signals[event.action])
        self.happened.update(event.features())
        self.diary.append(f"  {event}")

    def _remove_obstacles(self, run):
        """Tells whether there was one."""
        done = []
        if self.user.left_branch:
            self.user.switch_back()
            done.append("switches back")
        if not run.signal:
            if self.script.refuses == "until it is removed" and self.stage.stop_refusing():
                done.append("removes the refusing hook")
            if (
                self.script.pushes
                and self.user.is_behind()
                and self.user.pull(rebase=self.script.seed % 2 == 1)
            ):
                done.append("pulls, to be able to push")
        parked = [entry["task"] for entry in run.status["parked"]] if run.status["state"] == "blocked" else []
        for task in self.script.tasks:
            if (
                task.title in parked
                and task.blocks == "until answered"
                and task.name not in self.agent.answered
            ):
                self.ask("tasks", "answer", task.title, "The short way.")
                self.agent.answered.add(task.name)
                done.append("answers a parked task")
        self.happened.update(f"recovery: the user {words}" for words in done)
        self.diary += [f"  to recover, the user {words}" for words in done]
        return bool(done)
