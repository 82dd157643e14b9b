"""What every plan format can do. Each fault is a LoopctlError that names the cause and the remedy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple

from loopctl.errors import LoopctlError
from loopctl.model.tasks import Task

_OUTCOMES = {
    "unread": "Not read as a task. If it is one, write it like the others",
    "status": "Status not understood, so the task is not done. Write done, todo, blocked or deferred",
    "dependency": "Dependency names no task, so the task waits for those above it",
    "prose": 'Not taken for a dependency. If it is one, name the task, as in "(after task 2)"',
}


class NotUnderstood(NamedTuple):
    """Something in a plan that may not have been read as it was meant."""

    line: int
    kind: Literal["unread", "status", "dependency", "prose"]
    """A line that looks like a task and is none, a task's status or dependency that is not understood, or
    words that look like a dependency and are taken for none."""
    text: str

    @property
    def outcome(self) -> str:
        return _OUTCOMES[self.kind]


class NoTasks(LoopctlError):
    """The plan can be read, and has no task."""


class Plan(ABC):
    how_to_tick: str
    """Completes the sentence "When it is done, ...", for the agent."""
    holds_questions: bool = False
    """Whether parking shows in the plan itself, as the label `needs-info`, where a person may remove it."""
    may_be_emptied: bool = False
    """Whether having no task is no error. Some prompts have the agent delete each one that it finishes."""
    known: frozenset[str] = frozenset()
    """The plain names of a loop's tasks. They stay tasks, even if a tick makes them look like notes."""
    tag: str = ""
    """Which of Task Master's lists is the plan. No other takes its place, even when it is empty."""

    @abstractmethod
    def read(self) -> list[Task]:
        """Read the tasks afresh. A plan with no recognisable task is an error."""

    @abstractmethod
    def untick(self, tasks: Sequence[Task]) -> None:
        """Reopen tasks from a recent reading. One that the plan no longer has is passed over."""

    @abstractmethod
    def add(
        self, title: str, detail: str = "", labels: Sequence[str] = (), proofs: Sequence[str] = ()
    ) -> None:
        """Add an open task that is not optional. A missing file is created."""

    def not_understood(self) -> list[NotUnderstood]:
        """Return what the user should check, in the plan's order."""
        return []

    def tick_instruction(self) -> str:
        """Return `how_to_tick` for the form in which the plan is now written."""
        return self.how_to_tick

    def environment(self) -> dict[str, str]:
        """Return the variables with which an agent in a job's worktree finds the plan."""
        return {}

    def park(self, task: Task, question: str) -> None:  # noqa: B027
        """Put the task's question in the plan, if it `holds_questions`."""

    def unpark(self, task: Task, answer: str) -> None:  # noqa: B027
        """Take off the task's mark of being blocked. If the plan `holds_questions`, put the answer in."""
