"""A beads tracker as a plan. Its export file may be stale, so everything goes through `bd`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from loopctl.errors import LoopctlError
from loopctl.model.tasks import NEEDS_INFO, Task
from loopctl.tasks import wording
from loopctl.tasks.bd import Bd
from loopctl.tasks.fields import described, names, priority, words
from loopctl.tasks.plan import Plan
from loopctl.workspace.json_values import Table, tables

_DETAIL = {
    "description": "",
    "design": "Design",
    "acceptance_criteria": "Acceptance criteria",
    "notes": "Notes",
}
_BLOCKING = ("blocks", "conditional-blocks", "waits-for")
_NOT_WORK = ("pinned", "tombstone")
# Without the empty assignee, nobody else could claim it.
_RELEASE = ("--status", "open", "--assignee", "")
_LONGEST_TEXT = 30_000
"""In characters: the system limits the bytes in one argument."""


class Beads(Plan):
    how_to_tick = "close it with `bd close ID`"
    holds_questions = True

    def __init__(self, bd: Bd) -> None:
        self._bd = bd

    def read(self) -> list[Task]:
        if not (issues := self._issues()):
            raise LoopctlError("The beads tracker has no issues. File one with `bd create`.")
        # Some versions list only how many dependencies an issue has.
        if vague := [
            name
            for name, issue in issues.items()
            if issue.get("dependency_count") and "dependencies" not in issue and _status(issue) != "closed"
        ]:
            issues |= {words(issue["id"]): issue for issue in self._bd.issues("show", *vague)}
        return _tasks(issues)

    def untick(self, tasks: Sequence[Task]) -> None:
        issues = self._issues() if tasks else {}
        for name in dict.fromkeys(task.id for task in tasks):
            if name in issues and _status(issues[name]) == "closed":
                self._bd.call("update", name, *_RELEASE)

    def add(self, title: str, detail: str = "", labels: Sequence[str] = ()) -> None:
        arguments = ["--title", wording.one_line(title)]
        if detail:
            arguments += ["--description", detail]
        if labels := wording.as_labels(labels):
            arguments += ["--labels", ",".join(labels)]
        self._bd.call("create", *arguments)

    def park(self, task: Task, question: str) -> None:
        # The comment comes first, so that whoever sees the label finds the question.
        self._bd.call("comments", "add", task.id, f"Question: {question[:_LONGEST_TEXT]}")
        self._bd.call("update", task.id, *_RELEASE, "--add-label", NEEDS_INFO)

    def unpark(self, task: Task, answer: str) -> None:
        self._bd.call("comments", "add", task.id, f"Answer: {answer[:_LONGEST_TEXT]}")
        issue = next(iter(self._bd.issues("show", task.id)), Table())
        spellings = [name for name in names(issue.get("labels")) if NEEDS_INFO in wording.as_labels([name])]
        release = _RELEASE if _status(issue) == "blocked" else ()
        self._bd.call("update", task.id, *release, "--remove-label", ",".join(spellings) or NEEDS_INFO)

    def _issues(self) -> dict[str, Table]:
        listed = self._bd.issues("list", "--all", "--limit", "0")
        return {words(issue["id"]): issue for issue in listed if _status(issue) not in _NOT_WORK}


def _tasks(issues: dict[str, Table]) -> list[Task]:
    tasks = {name: _task(name, issue, place) for place, (name, issue) in enumerate(issues.items(), 1)}
    blockers = defaultdict[str, list[str]](list)
    children = defaultdict[str, list[str]](list)
    parents: dict[str, str] = {}
    for name, issue in issues.items():
        for kind, other in _links(issue):
            if kind == "parent-child" and other in tasks:
                parents[name] = other
                children[other] += [name] if tasks[name].is_open else []
            elif kind in _BLOCKING and other in tasks and not tasks[other].done:
                blockers[name].append(other)

    def linked(name: str, task: Task) -> Task:
        family = [name]
        while (parent := parents.get(family[-1])) and parent not in family:
            family.append(parent)
        # As in `bd ready`, what blocks an epic blocks its children.
        waits = [other for member in family for other in blockers[member] if other not in family]
        needs = () if task.done else tuple(dict.fromkeys([*waits, *children[name]]))
        # Blocked by nothing that the tracker knows of, it waits for a person.
        stuck = [NEEDS_INFO] if _status(issues[name]) == "blocked" and not needs else []
        return task.but(
            needs=needs,
            section=tasks[family[1]].title if family[1:] else "",
            labels=wording.as_labels([*task.labels, *stuck]),
        )

    return [linked(name, task) for name, task in tasks.items()]


def _task(name: str, issue: Table, place: int) -> Task:
    title, detail = " ".join(words(issue.get("title")).split()), described(issue, _DETAIL)
    done = _status(issue) == "closed"
    return Task(
        key=name,
        id=name,
        title=title,
        detail=detail,
        done=done,
        optional=not done and _is_deferred(issue),
        line=place,
        priority=priority(issue.get("priority")),
        labels=wording.as_labels(names(issue.get("labels"))),
        tests_first=wording.says_tests_first(f"{title}\n{detail}"),
    )


def _links(issue: Table) -> Iterator[tuple[str, str]]:
    """`list` gives each as a record, and `show` as the whole other issue."""
    if parent := words(issue.get("parent")):
        yield "parent-child", parent
    for link in filter(None, tables(issue.get("dependencies"))):
        kind = link.get("dependency_type") or link.get("type") or "blocks"
        yield words(kind), words(link.get("depends_on_id") or link.get("id"))


def _status(issue: Table) -> str:
    return words(issue.get("status")) or "open"


def _is_deferred(issue: Table) -> bool:
    try:
        later = datetime.fromisoformat(words(issue.get("defer_until"))).astimezone(UTC) > datetime.now(UTC)
    except (ValueError, OverflowError):
        later = False
    return later or _status(issue) == "deferred"
