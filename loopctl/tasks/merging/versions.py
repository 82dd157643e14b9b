"""One of the three versions of a plan, with its tasks named so that the others' are named alike."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from loopctl.model.plan_state import PlanState
from loopctl.model.tasks import Task
from loopctl.tasks.files import Source


@dataclass(frozen=True)
class Version:
    source: Source
    tasks: dict[Hashable, Task]
    """In the file's order, by identity."""


def version_of(source: Source, tasks: list[Task], base: PlanState) -> Version:
    """Identify the base's tasks as the judge does. A new task is known by its words and its place."""
    numbers = {id(task): number for number, task in base.follow(tasks).items() if number in base.entries}
    found: dict[Hashable, Task] = {}
    after, seen = "", Counter[Hashable]()
    for task in tasks:
        if number := numbers.get(id(task)):
            found[after := number] = task
        else:
            words = (after, task.name, task.detail, task.proofs, task.done)
            seen[words] += 1
            found[words, seen[words]] = task
    return Version(source, found)


def may_go(base: Task, present: Task) -> bool:
    """Tell whether a job's removal of a task holds. It does not if the task has a tick or proof to lose."""
    return present.done <= base.done and set(present.proofs) <= set(base.proofs)
