"""Keys for tasks in files, which survive when lines shift."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from loopctl.model.tasks import Task


def keyed(tasks: Sequence[Task]) -> list[Task]:
    ids = Counter(task.id for task in tasks)
    names = Counter(task.name for task in tasks)
    seen = Counter[tuple[str, str]]()

    def key(task: Task) -> str:
        if task.id and ids[task.id] == 1:
            return task.id
        words = task.name
        if names[task.name] > 1:
            seen[task.section, task.name] += 1
            words += f"\n{task.section}\n{seen[task.section, task.name]}"
        return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:12]

    return [task.but(key=key(task)) for task in tasks]


def found_again(earlier: Sequence[Task], now: Sequence[Task]) -> set[int]:
    """Return the places in `now` of those tasks from an earlier reading that are there and ticked."""
    by_key = {task.key: place for place, task in enumerate(now)}
    by_name = defaultdict[str, list[int]](list)
    for place, task in enumerate(now):
        by_name[task.name].append(place)
    places: set[int] = set()
    for task in earlier:
        place = by_key.get(task.key)
        if place is None or now[place].name != task.name:
            # A namesake has come or gone since, or the task was reworded.
            alike = [other for other in by_name[task.name] if now[other].section == task.section]
            place = min(alike, key=lambda other: abs(now[other].line - task.line), default=place)
        if place is not None and now[place].done:
            places.add(place)
    return places
