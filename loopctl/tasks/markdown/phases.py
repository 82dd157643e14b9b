"""Ranks a checklist's tasks by their phases, and by Spec Kit's `[P]` marks."""

import functools
import math
import re
from collections.abc import Sequence

from loopctl.model.tasks import Task
from loopctl.tasks.markdown.boxes import is_marked_parallel
from loopctl.tasks.markdown.outline import Entry
from loopctl.tasks.wording import phase_number

Place = tuple[str, tuple[float, ...]]
Path = tuple[str, ...]


def with_places(tasks: Sequence[Task], entries: Sequence[Entry]) -> list[Task]:
    """Give each task its parent, and its places."""
    keys = {entry: task.key for entry, task in zip(entries, tasks, strict=True)}
    parents = {entry.scope.parent for entry in entries}
    phases, turns = _Phases(), _turns(tasks, entries)
    placed: list[Task] = []
    for entry, task in zip(entries, tasks, strict=True):
        path, parent = entry.scope.path, entry.scope.parent
        # "Phase 1" may be a box itself, with the tasks below it.
        is_above = entry in parents and path[-1:] != (entry.box.text,)
        places = phases.places((*path, entry.box.text) if is_above else path)
        if turn := turns.get(entry) or (parent and turns.get(parent)):
            turns[entry] = turn
            places = (*places, (f"marks {places}", (turn,)))
        above = keys.get(parent, "") if parent else ""
        placed.append(task.but(parent=above, places=places) if above or places else task)
    return placed


class _Phases:
    """Takes the paths in the file's order."""

    def __init__(self) -> None:
        self.places = functools.cache(self._places)
        self._last: dict[tuple[Place, ...], tuple[Path, Place]] = {}

    def _places(self, path: Path) -> tuple[Place, ...]:
        outer = self.places(path[:-1]) if path else ()
        if not path or (number := phase_number(path[-1])) is None:
            return outer
        fresh = str(self.places.cache_info().currsize)
        above, (series, before) = self._last.get(outer, (path[:-1], (fresh, ())))
        # Under another heading, such as another feature's, the count may begin again.
        if above != path[:-1] and (not number or number <= before):
            series, before = fresh, ()
        rank = number or (*before[:1], math.inf, int(fresh))
        self._last[outer] = path[:-1], (series, rank)
        return (*outer, (series, rank))


def _turns(tasks: Sequence[Task], entries: Sequence[Entry]) -> dict[Entry, int]:
    """Number the tasks of a plan that uses `[P]`. Only marked neighbours in one section share a number."""
    rows = [
        (entry, is_marked_parallel(entry.box.text))
        for entry, task in zip(entries, tasks, strict=True)
        if re.match(r"T\d", task.id) and not entry.scope.parent
    ]
    turns: dict[Entry, int] = {}
    turn, shared = 0, None
    for entry, is_marked in rows if any(is_marked for _, is_marked in rows) else ():
        turn += not (is_marked and shared == entry.scope.section)
        turns[entry], shared = turn, entry.scope.section if is_marked else None
    return turns
