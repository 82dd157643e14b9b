"""A story of a JSON plan as a task: its status, its words and its parts."""

import re
from dataclasses import dataclass
from functools import cached_property

from loopctl.model.tasks import Task
from loopctl.tasks import wording
from loopctl.tasks.fields import described, names, priority, words
from loopctl.tasks.proof_lines import bare_command, proofs_in
from loopctl.tasks.statuses import Said, Status, status_in, with_status
from loopctl.tasks.tests_first import says_tests_first
from loopctl.workspace.json_values import Table, items, table

_DETAIL = {
    "description": "",
    "details": "Details",
    "acceptanceCriteria": "Acceptance criteria",
    "testStrategy": "Test strategy",
    "steps": "Steps",
    "subtasks": "Subtasks",
    "tasks": "Tasks",
    "stories": "Stories",
    "notes": "Notes",
}
_PROSE: dict[str, str] = dict.fromkeys(("description", "details", "acceptanceCriteria", "notes"), "")
"""Where a dependency may be stated. In the steps, "after step 2" is about those steps."""
_IN_TURN = ("phases", "milestones", "sprints")
GROUPS = ("epics", *_IN_TURN)
_PARTS = ("subtasks", "userstories", "stories", "features", "tasks", "items", "children", *GROUPS)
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
    listed_in: str = ""
    """The key of its list, in lower case."""
    place: int = 0
    """In that list."""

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
    def has_status(self) -> bool:
        return bool(self.flag_key or self.status_key)

    @property
    def need_keys(self) -> list[str]:
        return self.keys_like(*_NEEDS)

    @property
    def listed_needs(self) -> list[str]:
        return [name for key in self.need_keys for name in _ids(self.fields[key])]

    @cached_property
    def prose(self) -> str:
        return f"{self.task.title}\n{wording.with_plain_spaces(described(self.fields, _PROSE))}"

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
        own = wording.group_set_aside(self._title) if self.is_group else wording.set_aside(self._title)
        return own or above or Said(Status.OPEN)

    @cached_property
    def id(self) -> str:
        """Task Master numbers each task's subtasks from 1, and calls the second of task 3 "3.2"."""
        above = self.parent.id if self.parent and self.is_subtask else ""
        return f"{above}.{self.own_id}" if above and self.own_id.isdigit() else self.own_id

    @property
    def own_id(self) -> str:
        return _id(self.fields.get("id"))

    @property
    def is_subtask(self) -> bool:
        return self.listed_in == "subtasks"

    @cached_property
    def parts(self) -> dict[str, list["Story"]]:
        """The stories within it, by their key. With no status of their own, they are a story's detail."""
        found: dict[str, list[Story]] = {}
        for key in sorted(self.keys_like(*_PARTS), key=list(self.fields).index):
            parts = stories_in(self.fields[key], key, self)
            # A group whose finished tasks were all deleted is still a group.
            is_emptied = self.listed_in in GROUPS and self.fields[key] == []
            if is_emptied or (parts and all(part.fields for part in parts)):
                is_heading = self.listed_in in GROUPS and not (self.has_status or key.lower() == "subtasks")
                found |= {key: parts} if is_heading or any(p.has_status or p.parts for p in parts) else {}
        return found

    @cached_property
    def is_group(self) -> bool:
        """Whether it is only a heading for its parts, such as a phase that has no status of its own."""
        is_work = (
            self.has_status or self.fields.get("proof") or self.parts.keys() & self.keys_like("subtasks")
        )
        return bool(self.parts) and not is_work

    @cached_property
    def family(self) -> tuple["Story", ...]:
        """Itself, and all that it is within."""
        return (self, *self.parent.family) if self.parent else (self,)

    @property
    def whole(self) -> "Story | None":
        """The task that it is a part of."""
        return next((above for above in self.family[1:] if not above.is_group), None)

    @cached_property
    def task(self) -> Task:
        fields = self.fields | dict.fromkeys(self.parts)
        if not (title := self._title):
            title, _, rest = words(fields.get("description")).partition("\n")
            fields = {**fields, "description": rest}
        title, detail = " ".join(wording.with_plain_spaces(title).split()), described(fields, _DETAIL)
        named = (wording.phase_number(words(fields.get(key))) for key in ("phase", "category"))
        numbers = (priority(fields.get("phase")), *(number[0] for number in named if number))
        own_turn = self.place if self.parts and self.listed_in in _IN_TURN else None
        phase = next((number for number in numbers if number is not None), own_turn)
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
            section=words(fields.get("category")) or whole.name or whole.section,
            priority=whole.priority
            if self.is_subtask or whole.priority is not None
            else priority(fields.get("priority")),
            places=whole.places if phase is None else (("phase", (phase,)),),
            labels=wording.as_labels([*names(fields.get("labels")), *wording.tags(title)]),
            reason=next(filter(None, reasons), "") if self.said.status is Status.BLOCKED else "",
            tests_first=says_tests_first(f"{title}\n{detail}"),
            proofs=tuple(dict.fromkeys([*filter(None, commands), *proofs_in(detail)])),
        )
        return with_status(task, self.said)

    @property
    def _title(self) -> str:
        titles = (words(self.fields[key]) for key in self.keys_like("title", "name", "task"))
        return next(filter(None, titles), "")

    def _text(self, key: str) -> str:
        text = words(self.fields[key]).lower()
        return (
            {"1": "true", "0": "false"}.get(text, text) if key.lower() not in ("passes", "status") else text
        )


def stories_in(listed: object, key: str, parent: Story | None = None) -> list[Story]:
    """Return a story for each item, if it is a list."""
    values = items(listed) * isinstance(listed, list)
    return [Story(table(value), 0, parent, key.lower(), place) for place, value in enumerate(values)]


def _id(value: object) -> str:
    return words(int(value) if isinstance(value, float) and value.is_integer() else value)


def _ids(value: object) -> list[str]:
    return names(
        value if isinstance(value, str) else [_id(table(each).get("id", each)) for each in items(value)]
    )
