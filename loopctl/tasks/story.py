"""The stories of a JSON plan as tasks: their status, their parts and what they wait for."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from loopctl.model.tasks import Task
from loopctl.tasks import wording
from loopctl.tasks.fields import described, names, priority, words
from loopctl.tasks.files import keyed
from loopctl.tasks.plan import NotUnderstood
from loopctl.tasks.proof_lines import bare_command, proofs_in
from loopctl.tasks.references import canonical, number_in, title_key
from loopctl.tasks.statuses import Said, Status, status_in, with_status
from loopctl.tasks.unmet_needs import behind_deferred, behind_earlier, unclear_need
from loopctl.workspace.json_values import Table, items, table, tables

_DETAIL = {
    "description": "",
    "details": "Details",
    "acceptanceCriteria": "Acceptance criteria",
    "testStrategy": "Test strategy",
    "steps": "Steps",
    "subtasks": "Subtasks",
    "notes": "Notes",
}
_FLAGS = (
    "passes",
    "done",
    "completed",
    "complete",
    "isdone",
    "iscompleted",
    "iscomplete",
    "passing",
    "passed",
)
_NEEDS = ("dependson", "dependencies", "depends", "deps", "blockedby", "requires", "needs", "prerequisites")
_SET_ASIDE = (Status.BLOCKED, Status.DEFERRED, Status.BY_HAND)


@dataclass(eq=False)
class Story:
    fields: Table
    line: int = 0
    parent: "Story | None" = None

    def keys_like(self, *wanted: str) -> list[str]:
        """Return its keys of those names, in any letter case and with or without underscores."""
        return [self._spellings[name] for name in wanted if name in self._spellings]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {re.sub(r"[ _-]", "", key.lower()): key for key in self.fields}

    @cached_property
    def flag_key(self) -> str:
        """The key that is true or false. If there is one, it alone tells whether the story is done."""
        is_flag = (
            key
            for key in self.keys_like(*_FLAGS, "status")
            if key == "passes" or self._text(key) in ("true", "false")
        )
        return next(is_flag, "")

    @property
    def status_key(self) -> str:
        return next(iter(key for key in self.keys_like("status", "state") if key != self.flag_key), "")

    @property
    def need_keys(self) -> list[str]:
        return self.keys_like(*_NEEDS)

    @cached_property
    def written(self) -> Said:
        """What its status key says."""
        return status_in(wording.with_plain_spaces(words(self.fields.get(self.status_key))))

    @cached_property
    def said(self) -> Said:
        if self.flag_key and self._text(self.flag_key) == "true":
            return Said(Status.DONE)
        if self.written.status in _SET_ASIDE or (
            not self.flag_key and self.written.status in (Status.DONE, Status.UNKNOWN)
        ):
            return self.written
        for key in self.keys_like("blocked", "deferred", "skipped", "cancelled", "manual"):
            if self._text(key) == "true":
                return status_in(key)
        above = self.parent.said if self.parent and self.parent.said.status in _SET_ASIDE else None
        return wording.set_aside(words(self.fields.get("title"))) or above or Said(Status.OPEN)

    @cached_property
    def id(self) -> str:
        """Task Master numbers each task's subtasks from 1, and calls the second of task 3 "3.2"."""
        own = _id(self.fields.get("id"))
        return f"{self.parent.id}.{own}" if self.parent and self.parent.id and own.isdigit() else own

    @property
    def has_parts(self) -> bool:
        """Whether its subtasks are tasks. Without a status they are only its detail."""
        parts: object = self.fields.get("subtasks")
        stories = [Story(part) for part in tables(parts)]
        is_list = len(stories) == len(items(parts)) and isinstance(parts, list)
        return is_list and any(story.flag_key or story.status_key for story in stories)

    @cached_property
    def task(self) -> Task:
        fields = self.fields | {"subtasks": None} if self.has_parts else self.fields
        title = next(
            filter(None, (words(fields[key]) for key in self.keys_like("title", "name", "task"))), ""
        )
        if not title:
            title, _, rest = words(fields.get("description")).partition("\n")
            fields = {**fields, "description": rest}
        title, detail = " ".join(wording.with_plain_spaces(title).split()), described(fields, _DETAIL)
        named = (wording.phase_number(words(fields.get(key))) for key in ("phase", "category"))
        numbers = (priority(fields.get("phase")), *(number[0] for number in named if number))
        phase = next((number for number in numbers if number is not None), None)
        commands = (bare_command(words(command)) for command in items(fields.get("proof")))
        reasons = (
            words(fields[key]) for key in self.keys_like("blockedreason", "reason", "blocker", "notes")
        )
        whole = self.parent.task if self.parent else Task(key="", title="")
        task = Task(
            key="",
            id=self.id,
            title=title,
            detail=detail,
            line=self.line,
            section=words(fields.get("category")) or whole.name,
            priority=whole.priority if self.parent else priority(fields.get("priority")),
            places=whole.places if phase is None else (("phase", (phase,)),),
            labels=wording.as_labels([*names(fields.get("labels")), *wording.tags(title)]),
            reason=next(filter(None, reasons), "") if self.said.status is Status.BLOCKED else "",
            tests_first=wording.says_tests_first(f"{title}\n{detail}"),
            proofs=tuple(dict.fromkeys([*filter(None, commands), *proofs_in(detail)])),
        )
        return with_status(task, self.said)

    def _text(self, key: str) -> str:
        text = words(self.fields[key]).lower()
        return (
            {"1": "true", "0": "false"}.get(text, text) if key.lower() not in ("passes", "status") else text
        )


def tasks_of(stories: Sequence[Story]) -> tuple[list[Task], list[NotUnderstood]]:
    """Return the tasks with their needs, and what was not understood."""
    task_of = dict(zip(stories, keyed([story.task for story in stories]), strict=True))
    named = defaultdict[object, list[Story]](list)
    for story in stories:
        for name in (
            canonical(story.id),
            ("number", number_in(canonical(story.id))),
            title_key(story.task.title),
        ):
            named[name].append(story)

    def find(name: str, asker: Story) -> list[Story]:
        sibling = canonical(f"{asker.parent.id}.{name}") if asker.parent and name.isdigit() else None
        number = number_in(canonical(name))
        keys = (sibling, canonical(name), number and ("number", number), title_key(name))
        # A subtask's own number means the task of that number.
        matches = (
            [each for each in named.get(key, ()) if each is not asker or key != sibling]
            for key in keys
            if key
        )
        return next(filter(None, matches), list[Story]())

    needs = defaultdict[Story, list[str]](list)
    unclear: set[str] = set()
    not_understood = {
        NotUnderstood(story.line, "status", story.written.words)
        for story in stories
        if not story.task.done and story.written.status in (Status.UNKNOWN, Status.DONE)
    }
    for story, task in task_of.items():
        family = _family(story)
        for above in family[1:] if task.is_open else ():
            needs[above].append(task.key)
        for asker in family if task.is_open else ():
            found = {name: find(name, asker) for key in asker.need_keys for name in _ids(asker.fields[key])}
            for other in (other for others in found.values() for other in others):
                if other.said.status is Status.DEFERRED:
                    task_of[story] = behind_deferred(task_of[story], other.task)
                elif other.task.is_open and other not in family and asker not in _family(other):
                    needs[story].append(task_of[other].key)
            if lost := [name for name, others in found.items() if not others and name.lower() != "none"]:
                unclear.add(task.key)
                not_understood.add(unclear_need(asker.line, lost))
    tasks = [
        task.but(
            needs=tuple(dict.fromkeys(needs[story])), parent=task_of[story.parent].key if story.parent else ""
        )
        for story, task in task_of.items()
    ]
    return behind_earlier(tasks, unclear), list(not_understood)


def _id(value: object) -> str:
    return words(int(value) if isinstance(value, float) and value.is_integer() else value)


def _ids(value: object) -> list[str]:
    return names(
        value if isinstance(value, str) else [_id(table(each).get("id", each)) for each in items(value)]
    )


def _family(story: Story) -> list[Story]:
    return [story, *_family(story.parent)] if story.parent else [story]
