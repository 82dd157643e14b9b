"""Which tasks of a checklist wait for which."""

import functools
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from loopctl.model.tasks import Task
from loopctl.tasks.markdown.outline import Entry, Section
from loopctl.tasks.plan import NotUnderstood
from loopctl.tasks.references import (
    Wanted,
    canonical,
    held_up_by,
    number_in,
    stated_need,
    title_key,
    title_keys,
    wanted_by,
)
from loopctl.tasks.stand_ins import stand_ins
from loopctl.tasks.statuses import Status
from loopctl.tasks.unmet_needs import behind_deferred, behind_earlier, doubts_about
from loopctl.tasks.wording import task_name


def with_needs(
    tasks: Sequence[Task], entries: Sequence[Entry], prose: Iterable[str]
) -> tuple[list[Task], list[NotUnderstood]]:
    """Give each task its needs, which the prose may state too. Also return those that name no task."""
    task_of = dict(zip(entries, tasks, strict=True))
    names, gates = _Names(task_of), _gates(task_of)
    stated = defaultdict[Entry, list[str]](list)
    for name, words in filter(None, map(stated_need, prose)):
        # A phase's order is for `with_places`, which lets manual tests and optional tasks pass.
        for entry in names.entries(names.match(name, None)) if number_in(name) else ():
            stated[entry].append(words)
    blocking = defaultdict[Hashable, list[Entry]](list)
    for entry, task in task_of.items():
        for name in held_up_by(f"{entry.box.text}\n{task.detail}", names.knows) if task.is_open else ():
            blocking[names.match(name, entry)].append(entry)
    blockers = defaultdict[Entry | Section, list[Entry]](list)
    for match, some in blocking.items():
        some = stand_ins(some, task_of)
        for entry in names.entries(match):
            blockers[entry] += some

    @functools.cache
    def wanted(asker: Entry | Section) -> Wanted:
        if isinstance(asker, Section):
            lines = [line for line in asker.preamble.split("\n") if not stated_need(line)]
        else:
            lines = [asker.box.text, asker.box.said.words, task_of[asker].detail, *stated[asker]]
        return wanted_by("\n".join(lines), names.knows, names.has)

    @functools.cache
    def named(match: Hashable) -> list[Entry]:
        return stand_ins(names.entries(match), task_of)

    @functools.cache
    def awaited(asker: Entry | Section, *, by_a_part: bool) -> list[Entry]:
        found = [
            *(other for name in wanted(asker).names for other in named(names.match(name, asker))),
            *blockers[asker],
        ]
        found = [other for other in found if asker not in (*_ancestors(other), *other.scope.sections)]
        return stand_ins(found, task_of) if by_a_part else found

    needs = defaultdict[Entry, list[str]](list)
    unclear: set[str] = set()
    not_understood: dict[Entry | Section, list[NotUnderstood]] = {}
    for entry, task in task_of.items():
        # A box with no text is no task, though it may have some below it.
        ancestors = [ancestor for ancestor in _ancestors(entry) if ancestor in task_of]
        for ancestor in ancestors if task.is_open else ():
            needs[ancestor].append(task.key)
            if task_of[ancestor].is_open:
                break
        # What a parent or a section waits for, its parts wait for too, unless that is within the family.
        for asker in () if task.done else (entry, *ancestors, *entry.scope.sections):
            others = [
                other
                for other in awaited(asker, by_a_part=asker is not entry)
                if other is not entry and other not in ancestors and not _blocks(entry, task, other)
            ]
            needs[entry] += [task_of[other].key for other in others if task_of[other].is_open]
            if deferred := next((other for other in others if _is_deferred(other)), None):
                task_of[entry] = behind_deferred(task_of[entry], task_of[deferred])
            if task.is_open and wanted(asker).unclear:
                unclear.add(task.key)
            if task.is_open and asker not in not_understood:
                not_understood[asker] = list(doubts_about(asker.line + 1, wanted(asker)))
    linked = [
        task.but(needs=tuple(dict.fromkeys([*gates[entry], *own])) if (own := needs[entry]) else gates[entry])
        for entry, task in task_of.items()
    ]
    return behind_earlier(linked, unclear), [each for some in not_understood.values() for each in some]


class _Names:
    """The tasks by id, number and title. A heading's name stands for all the tasks under it."""

    def __init__(self, task_of: dict[Entry, Task]) -> None:
        self._named = defaultdict[Hashable, list[Entry]](list)
        for entry, task in task_of.items():
            own = task_name(entry.box.text)
            ids = {canonical(name) for name in (task.id, own) if name} or {entry.number}
            titles = {*title_keys(task.title.removeprefix(own)), title_key(task.title)}
            for name in {*ids, *(("number", number_in(name)) for name in ids), *titles}:
                self._named[name].append(entry)
                self._named[_place(entry), name].append(entry)
            for section in entry.scope.sections:
                name = canonical(task_name(section.words))
                for key in (name, ("number", number_in(name)), title_key(section.words)):
                    self._named["section", key].append(entry)

    def knows(self, name: str) -> bool:
        return self.match(name, None) is not None

    def has(self, name: str) -> bool:
        return name in self._named or ("section", name) in self._named

    def entries(self, match: Hashable) -> list[Entry]:
        return self._named.get(match, [])

    def match(self, name: str, asker: Entry | Section | None) -> Hashable:
        """Return the best match, if any. Numbers begin again in each list, so the asker's comes first."""
        place = _place(asker) if isinstance(asker, Entry) else None
        number = number_in(name)
        for key in [name] * bool(name.strip()) + [("number", number)] * bool(number):
            keys = [(place, key), key, ("section", key)] if place else [("section", key), key]
            if found := next((each for each in keys if each in self._named), None):
                return found
        return None


def _place(entry: Entry) -> Hashable:
    return entry.scope.parent, entry.scope.section


def _is_deferred(entry: Entry) -> bool:
    return entry.said.status is Status.DEFERRED


def _gates(task_of: dict[Entry, Task]) -> dict[Entry, tuple[str, ...]]:
    """Return what blocks each entry: the open work of the last blocking phase, which needs the one before."""
    gates: dict[Entry, tuple[str, ...]] = {}
    blocking: tuple[str, ...] = ()
    gate: int | None = None
    gathered: list[Entry] = []
    for entry, task in task_of.items():
        if entry.scope.gate != gate:
            blocking = tuple(task_of[each].key for each in stand_ins(gathered, task_of)) or blocking
            gate, gathered = entry.scope.gate, []
        gates[entry] = () if task.done else blocking
        if _is_gate(entry, task):
            gathered.append(entry)
    return gates


def _is_gate(entry: Entry, task: Task) -> bool:
    """Tell whether a task blocks later phases. The id tells Spec Kit from other plans with such a phase."""
    return entry.scope.gate is not None and task.is_open and bool(re.match(r"T\d", task.id))


def _blocks(entry: Entry, task: Task, other: Entry) -> bool:
    return _is_gate(entry, task) and other.line > entry.line and other.scope.gate != entry.scope.gate


def _ancestors(entry: Entry) -> Iterator[Entry]:
    while parent := entry.scope.parent:
        yield (entry := parent)
