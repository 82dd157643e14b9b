"""Follows loops as they run."""

from collections import deque
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.history.activity import Tail
from loopctl.history.loops import as_it_stands, latest_folders
from loopctl.history.steps import Step, Steps
from loopctl.judge.markers import read_claim
from loopctl.loop.events import Event
from loopctl.model.jobs import Job
from loopctl.model.loop import Loop
from loopctl.model.tasks import named
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.project import Project

_REMEMBERED = 100


class Followed:
    def __init__(self, folder: Path) -> None:
        self._folder, self._steps, self._tail = folder, Steps(folder), Tail(folder)
        self.steps = self._steps.steps
        self._named = (0, "")
        self.events: deque[Event] = deque(maxlen=_REMEMBERED)
        self.news: list[Event] = []
        """The events that the last refresh brought."""
        self._by_slot: dict[int, deque[Event]] = {}
        """Those of each slot's latest agent. A talkative job must not push out a quiet one's."""
        self.refresh()

    def refresh(self) -> None:
        # The journal first, so that no verdict is seen before the actions that led to it.
        self.loop: Loop = as_it_stands(self._steps.read(), self._folder)
        self.news = self._tail.read()
        self.events += self.news
        for event in self.news:
            if slot := event.get("slot"):
                if event["event"] == "iteration" or slot not in self._by_slot:
                    self._by_slot[slot] = deque(maxlen=_REMEMBERED)
                if event["event"] != "usage":
                    self._by_slot[slot].append(event)
            if event["event"] == "text" and (task := read_claim([event["text"]]).task):
                self._named = (event["iteration"], task)

    def events_of(self, job: Job) -> list[Event]:
        task = mask_secrets(job.task)
        return [event for event in self._by_slot.get(job.slot, ()) if event["task"] == task]

    def last_step_of(self, job: Job) -> Step | None:
        return next((step for step in reversed(self.steps) if step.job == job.id), None)

    def task_in_hand(self) -> tuple[str, str] | None:
        """Return a label and the task. Until the agent says which it picked, the first is only ready."""
        agenda = None if self.loop.host.crew else self.loop.results.standing.agenda
        if self.loop.status.state != "running" or not agenda or not (ready := agenda.ready):
            return None
        iteration, words = self._named
        said = named(list(ready.values()), words) if iteration > self.loop.results.standing.iteration else []
        numbers = [*(n for n, task in ready.items() if [task] == said), agenda.in_hand]
        if number := next((n for n in numbers if n in ready), ""):
            if self.loop.why_escalated(number):
                return "In hand", f"{ready[number].name} (last attempt)"
            attempts = agenda.entries[number].attempts
            return "In hand", ready[number].name + f" (attempt {attempts + 1})" * bool(attempts)
        first = next(iter(ready.values()))
        return "Ready" if first.priority is None else "In hand", first.name


class Following:
    """The latest loop of one project, or of each."""

    def __init__(self, home: Path, project: Project | None) -> None:
        self._home, self._project = home, project
        self._followed: dict[Path, Followed] = {}
        self.faults: list[str] = []

    def refresh(self) -> list[Followed]:
        """Read what is new, and return the loops: those that run first, and then the newest."""
        known, self._followed, self.faults = self._followed, {}, []
        for folder in latest_folders(self._home, self._project):
            try:
                if followed := known.get(folder):
                    followed.refresh()
                self._followed[folder] = followed or Followed(folder)
            except LoopctlError as error:
                # A journal is empty for an instant while its loop starts.
                if (folder / "state.json").exists():
                    self.faults.append(str(error))
        loops = self._followed.values()
        return sorted(loops, key=lambda f: (f.loop.status.state != "running", -f.loop.status.started_at))
