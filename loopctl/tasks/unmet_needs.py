"""What becomes of a task whose dependency names no task, or one that will not be done."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from loopctl.model.tasks import MANUAL, NEEDS_INFO, Task
from loopctl.tasks.plan import NotUnderstood
from loopctl.tasks.references import Wanted
from loopctl.tasks.statuses import held


def doubts_about(line: int, wanted: Wanted) -> Iterator[NotUnderstood]:
    if wanted.unclear:
        yield NotUnderstood(line, "dependency", ", ".join(dict.fromkeys(wanted.unclear)))
    if wanted.prose:
        yield NotUnderstood(line, "prose", ", ".join(dict.fromkeys(wanted.prose)))


def behind_deferred(task: Task, deferred: Task) -> Task:
    reason = f'It depends on "{deferred.name[:80]}", which is deferred or cancelled. Can it go ahead?'
    return held(task, reason) if task.is_open else task


def behind_earlier(tasks: Sequence[Task], unclear: Collection[str]) -> list[Task]:
    """Make each task with an unclear dependency wait for the work above it, where that most likely is.

    To leave it for a person instead would stop every plan whose finished tasks are deleted.
    """
    if not unclear:
        return list(tasks)
    freed_at = defaultdict[int, list[str]](list)
    for key, place in _last_awaited(tasks).items():
        freed_at[place].append(key)
    ordered: list[Task] = []
    earlier: list[str] = []
    for place, task in enumerate(tasks):
        is_unclear = task.key in unclear
        ordered.append(task.but(needs=tuple(dict.fromkeys([*task.needs, *earlier]))) if is_unclear else task)
        if is_unclear and task.key in freed_at[place]:
            earlier = []  # It stands for them from here on.
        earlier += freed_at[place]
    return ordered


def _last_awaited(tasks: Sequence[Task]) -> dict[str, int]:
    """Return for each open task the last place that it waits for, or its own. A person's task is past all."""
    waiting = [(place, task) for place, task in enumerate(tasks) if task.is_open]
    dependents = defaultdict[str, list[str]](list)
    for _, task in waiting:
        for key in task.needs:
            dependents[key].append(task.key)
    for_a_person = [(len(tasks), task) for _, task in waiting if {MANUAL, NEEDS_INFO} & set(task.labels)]
    last: dict[str, int] = {}
    for place, task in (*for_a_person, *reversed(waiting)):
        queue = [task.key]
        while queue:
            if (key := queue.pop()) not in last:
                last[key] = place
                queue += dependents[key]
    return last
