"""Which tasks of a checklist wait for which."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from loopctl.model.tasks import Task
from loopctl.tasks.markdown.outline import Entry

_ID = r"(?:[A-Z]{1,10}-?)?\d+(?:\.\d+)*[a-z]?\b"
_THROUGH = r" ?(?:[\u2013-]|\.\.|to|through) ?"
_WAITS = r"(?:(?:depends on|blocked by):?|(?:depends|dependenc(?:y|ies)|prerequisites?):)"
_DEPENDS = re.compile(rf"\b{_WAITS} *({_ID}(?:(?:[ ,&+]|and |{_THROUGH}){{1,4}}{_ID})*)", re.I)
_SPAN = re.compile(rf"({_ID})(?:{_THROUGH}({_ID}))?", re.I)


def with_needs(tasks: Sequence[Task], entries: Sequence[Entry]) -> list[Task]:
    task_of = dict(zip(entries, tasks, strict=True))
    with_id = defaultdict[str, list[Entry]](list)
    for entry, task in task_of.items():
        with_id[task.id.upper()].append(entry)
    gates = _gates(task_of)
    needs = defaultdict[Entry, list[str]](list)
    for entry, task in task_of.items():
        # A box with no text is no task, though it may have some below it.
        ancestors = [ancestor for ancestor in _ancestors(entry) if ancestor in task_of]
        for ancestor in ancestors if task.is_open else ():
            needs[ancestor].append(task.key)
            if task_of[ancestor].is_open:
                break
        # What a parent waits for, its parts wait for too, unless that is within the family.
        for asker in (entry, *ancestors):
            for name in _named(task_of[asker]):
                needs[entry] += [
                    task_of[other].key
                    for other in with_id.get(name, ())
                    if task_of[other].is_open
                    and other not in (entry, *ancestors)
                    and asker not in _ancestors(other)
                    and not _blocks(entry, task, other)
                ]
    return [
        task.but(needs=tuple(dict.fromkeys([*gates[entry], *own])) if (own := needs[entry]) else gates[entry])
        for entry, task in task_of.items()
    ]


def _gates(task_of: dict[Entry, Task]) -> dict[Entry, tuple[str, ...]]:
    """Return what blocks each entry: the open work of the last blocking phase, which needs the one before."""
    gates: dict[Entry, tuple[str, ...]] = {}
    blocking: tuple[str, ...] = ()
    gate: int | None = None
    gathered: list[str] = []
    for entry, task in task_of.items():
        if entry.scope.gate != gate:
            gate, blocking, gathered = entry.scope.gate, tuple(gathered) or blocking, []
        gates[entry] = () if task.done else blocking
        if _is_gate(entry, task):
            gathered.append(task.key)
    return gates


def _is_gate(entry: Entry, task: Task) -> bool:
    """Tell whether a task blocks later phases. The id tells Spec Kit from other plans with such a phase."""
    return entry.scope.gate is not None and task.is_open and bool(re.match(r"T\d", task.id))


def _blocks(entry: Entry, task: Task, other: Entry) -> bool:
    return _is_gate(entry, task) and other.line > entry.line and other.scope.gate != entry.scope.gate


def _ancestors(entry: Entry) -> Iterator[Entry]:
    while parent := entry.scope.parent:
        yield (entry := parent)


def _named(task: Task) -> Iterator[str]:
    for listed in _DEPENDS.findall(re.sub(r"[*`]", "", f"{task.title}\n{task.detail}")):
        for first, last in _SPAN.findall(listed.upper()):
            yield from filter(None, (first, last))
            low, high = (re.fullmatch(r"(\D*)(\d{1,5})", end) for end in (first, last))
            if low and high:
                yield from (f"{low[1]}{n:0{len(low[2])}}" for n in range(int(low[2]), int(high[2])))
