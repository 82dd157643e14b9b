"""Which tasks must not run side by side, although no dependency says so."""

import graphlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import pairwise

from loopctl.model.tasks import MANUAL, Task

_WORTH_IT = 1.5
"""The fewest tasks at a time, on average, for which any jobs pay."""


def with_order(tasks: Sequence[Task]) -> list[Task]:
    """Give each open task that an earlier one holds back the key of that one, as `after`."""
    tasks = _with_twins_ranked(tasks)
    waiting = {task.key: task for task in tasks if task.is_open}
    if not any(task.places for task in waiting.values()):
        return list(tasks)
    first: dict[str, tuple[tuple[float, ...], str]] = {}
    for task in _for_agents(waiting):
        for series, rank in task.places:
            if series not in first or rank <= first[series][0]:
                first[series] = rank, task.key
    after = {
        key: next((first[s][1] for s, rank in task.places if s in first and first[s][0] < rank), "")
        for key, task in waiting.items()
    }
    # A dependency on a later task overrules the order, or the two would wait for each other.
    asked = {n for key, t in waiting.items() if not after[key] for n in t.needs if waiting[n].parent != key}
    overruled = _reached(asked, lambda key: waiting[key].needs)
    return [t.but(after=after[t.key]) if after.get(t.key) and t.key not in overruled else t for t in tasks]


def note_on_width(tasks: Sequence[Task], jobs: int) -> str:
    """Say that the plan has little to run side by side, or nothing if it has enough."""
    waiting = _for_agents({task.key: task for task in tasks if task.is_open})
    if not (rounds := _rounds(waiting)) or len(waiting) / rounds >= max(_WORTH_IT, jobs / 2):
        return ""
    if rounds == 1:
        said = f"it has only {len(waiting)} open task(s)"
        remedy = "split the large ones"
    else:
        said = f"{rounds} of its {len(waiting)} open tasks must go one after another"
        remedy = "drop the dependencies and phases that are not needed, or mark tasks [P] in Spec Kit"
    return f"The plan has little to run side by side on {jobs} jobs: {said}. Use fewer jobs, or {remedy}."


def _with_twins_ranked(tasks: Sequence[Task]) -> list[Task]:
    """Put in order the tasks that only their place tells apart, since an agent would tick the first."""
    groups = defaultdict[Hashable, list[int]](list)
    for at, task in enumerate(tasks):
        groups[task.name, task.section, task.parent].append(at)
    ranked = list(tasks)
    for twins in (group for group in groups.values() if len(group) > 1):
        for at in twins:
            ranked[at] = tasks[at].but(places=(*tasks[at].places, (f"twins {twins[0]}", (at,))))
    return ranked


def _for_agents(waiting: dict[str, Task]) -> list[Task]:
    """Return the tasks that are neither a manual test, nor wait for one."""
    manual = [key for key, task in waiting.items() if MANUAL in task.labels]
    dependents = defaultdict[str, list[str]](list)
    for task in waiting.values() if manual else ():
        for key in task.needs:
            dependents[key].append(task.key)
    left = _reached(manual, dependents.__getitem__)
    return [task for key, task in waiting.items() if key not in left]


def _reached(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(start)
    queue = list(found)
    while queue:
        queue += (fresh := set(neighbours(queue.pop())) - found)
        found |= fresh
    return found


def _rounds(tasks: Sequence[Task]) -> int:
    """Count the tasks of the longest chain, or none if they wait in a circle."""
    graph = defaultdict[Hashable, list[Hashable]](list)
    places = sorted({place for task in tasks for place in task.places})
    earlier = {place: last for last, place in pairwise(places) if last[0] == place[0]}
    for task in tasks:
        graph[task.key] += [*task.needs, *(earlier[place] for place in task.places if place in earlier)]
        for place in task.places:
            graph[place].append(task.key)
    keys, depth = {task.key for task in tasks}, dict[Hashable, int]()
    try:
        for node in graphlib.TopologicalSorter(graph).static_order():
            depth[node] = (node in keys) + max((depth[each] for each in graph.get(node, ())), default=0)
    except graphlib.CycleError:
        return 0
    return max(depth.values(), default=0)
