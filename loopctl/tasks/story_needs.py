"""Which stories of a JSON plan wait for which, by their keys and by their words."""

import functools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from loopctl.model.tasks import Task
from loopctl.tasks.files import keyed
from loopctl.tasks.plan import NotUnderstood
from loopctl.tasks.references import Wanted, canonical, held_up_by, number_in, title_key, wanted_by
from loopctl.tasks.stand_ins import stand_ins
from loopctl.tasks.statuses import Status
from loopctl.tasks.story import Story
from loopctl.tasks.unmet_needs import behind_deferred, behind_earlier, doubts_about
from loopctl.tasks.wording import task_name

Match = tuple[Hashable, bool, int]
"""A name that the plan has, and the `_level` of the story that asks for it."""


def tasks_of(stories: Sequence[Story]) -> tuple[list[Task], list[NotUnderstood]]:
    """Return a task, with its needs, for each story but the groups. Also return what was not understood."""
    work = [story for story in stories if not story.is_group]
    task_of = dict(zip(work, keyed([story.task for story in work]), strict=True))
    names, place = _Names(stories, task_of), {story: at for at, story in enumerate(stories)}
    blocking = defaultdict[Match, list[Story]](list)
    for story in (story for story in work if story.task.is_open):
        for name in held_up_by(story.prose, functools.partial(names.knows, story)):
            blocking[names.match(story, name)].append(story)
    blockers = defaultdict[Story, list[Story]](list)
    for match, some in blocking.items():
        some = stand_ins(some, task_of)
        for story in names.stories(match):
            blockers[story] += some

    @functools.cache
    def wanted(asker: Story) -> Wanted:
        found = wanted_by(asker.prose, functools.partial(names.knows, asker), names.has, is_spec=True)
        in_words, found.names = found.names, []
        for name in (name for name in asker.listed_needs if name.lower() != "none"):
            (found.names if names.knows(asker, name) else found.unclear).append(name)
        listed = {other for name in found.names for other in names.awaited(asker, name)}
        for name in in_words:
            # Beside such lists, "once Task 9 exists, drop the stub" is apt to close a circle.
            others = names.awaited(asker, name)
            later = (o for o in others if place[o] > place[asker])
            if any(
                (asker.need_keys or o.need_keys) and o not in listed and asker not in o.family for o in later
            ):
                found.prose.append(others[-1].task.name)
            else:
                found.names.append(name)
        return found

    @functools.cache
    def awaited(asker: Story, *, by_a_part: bool) -> list[Story]:
        found = [other for name in wanted(asker).names for other in names.awaited(asker, name)]
        found = [other for other in (*found, *blockers[asker]) if asker not in other.family]
        return stand_ins(found, task_of) if by_a_part else found

    needs = defaultdict[Story, list[str]](list)
    unclear: set[str] = set()
    not_understood = {
        NotUnderstood(story.line, "status", story.written.words)
        for story in work
        if not story.task.done and story.written.status in (Status.UNKNOWN, Status.DONE)
    }
    for story in (story for story in work if story.task.is_open):
        for above in story.family[1:]:
            needs[above].append(task_of[story].key)
        for asker in story.family:
            for other in awaited(asker, by_a_part=asker is not story):
                if other.said.status is Status.DEFERRED:
                    task_of[story] = behind_deferred(task_of[story], other.task)
                elif other.task.is_open and other not in story.family:
                    needs[story].append(task_of[other].key)
            not_understood.update(doubts_about(asker.line, wanted(asker)))
            if wanted(asker).unclear:
                unclear.add(task_of[story].key)
    tasks = [
        task.but(
            needs=tuple(dict.fromkeys(needs[story])), parent=task_of[story.whole].key if story.whole else ""
        )
        for story, task in task_of.items()
    ]
    return behind_earlier(tasks, unclear), list(not_understood)


class _Names:
    """The stories by id, number and title. A group's name stands for all the tasks in it."""

    def __init__(self, stories: Sequence[Story], task_of: dict[Story, Task]) -> None:
        self._task_of = task_of
        self._named = defaultdict[Hashable, list[Story]](list)
        self._awaited: dict[Match, list[Story]] = {}
        for story in stories:
            ids = {story.id, task_name(story.task.title)}
            if story.own_id.isdigit():
                # The third of the "phases" is "Phase 3", and the second task in it is "3.2".
                ids |= {story.listed_in.removesuffix("s") + story.own_id} if story.parts else set[str]()
                ids |= {f"{story.parent.id}.{story.own_id}"} if story.parent else set[str]()
                self._named[story.parent, canonical(story.own_id)].append(story)
            number = ("number", number_in(canonical(story.id)))
            for name in {*map(canonical, ids), number, title_key(story.task.title)} - {"", " "}:
                self._named[name].append(story)

    def has(self, name: str) -> bool:
        return name in self._named

    def knows(self, asker: Story, name: str) -> bool:
        return self.match(asker, name)[0] is not None

    def match(self, asker: Story, name: str) -> Match:
        """Numbers begin again in each list, so the asker's own comes first."""
        keys: list[Hashable] = [title_key(name)]
        if not name.startswith(" "):  # As the key of a title does.
            number = number_in(canonical(name))
            is_near = name.isdigit() or name.startswith("subtask") or not asker.is_subtask
            # A subtask's own number means the task of that number.
            is_near = is_near and asker.parent and number != canonical(asker.own_id)
            keys[:0] = [is_near and (asker.parent, number), canonical(name), number and ("number", number)]
        return next((key for key in keys if key in self._named), None), *_level(asker)

    def stories(self, match: Match) -> list[Story]:
        """Return those of that name that are most like the asker: phase 1 and task 1 may have one id."""

        def likeness(story: Story) -> tuple[bool, bool]:
            has_parts, depth = _level(story)
            return has_parts == match[1], depth == match[2]

        named = self._named[match[0]]
        is_one_level = len({len(story.family) for story in named}) == 1
        best = max(map(likeness, named))
        return [story for story in named if is_one_level or likeness(story) == best]

    def awaited(self, asker: Story, name: str) -> list[Story]:
        """Return the tasks that the asker waits for if it needs that name."""
        if (match := self.match(asker, name)) not in self._awaited:
            tasks = (task for story in self.stories(match) for task in _tasks_in(story))
            self._awaited[match] = stand_ins(tasks, self._task_of)
        return self._awaited[match]


def _level(story: Story) -> tuple[bool, int]:
    return bool(story.parts), len(story.family)


def _tasks_in(story: Story) -> Iterator[Story]:
    if not story.is_group:
        yield story
        return
    for part in (part for parts in story.parts.values() for part in parts):
        yield from _tasks_in(part)
