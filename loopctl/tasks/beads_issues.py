"""Turns beads' issues into tasks: which are work, whose they are, and what each waits for."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from loopctl.model.tasks import NEEDS_INFO, Task
from loopctl.tasks import wording
from loopctl.tasks.fields import described, names, priority, words
from loopctl.tasks.proof_lines import proofs_in
from loopctl.tasks.tests_first import says_tests_first
from loopctl.workspace.json_values import Table, tables

_DETAIL = {
    "description": "",
    "design": "Design",
    "acceptance_criteria": "Acceptance criteria",
    "notes": "Notes",
}
_BLOCKING = ("blocks", "conditional-blocks", "waits-for")
_INERT = ("pinned", "tombstone")
"""The statuses of issues that are no work, and block none."""
_OTHER_TYPES = ("gate", "molecule", "merge-request", "message", "agent", "role", "rig")
_OTHER_FLAGS = ("pinned", "ephemeral", "is_template")


def tasks_of(issues: dict[str, Table], holder_of: Callable[[Table], str]) -> list[Task]:
    """Return the issues that are work. `holder_of` names the other person who has one, if anyone does."""
    issues = {name: issue for name, issue in issues.items() if status_of(issue) not in _INERT}
    work = enumerate((name for name in issues if is_work(issues[name])), 1)
    tasks = {name: _task(name, issues[name], place, holder_of(issues[name])) for place, name in work}
    unclosed = {name for name, issue in issues.items() if status_of(issue) != "closed"}
    ours = {name for name, task in tasks.items() if not task.holder}
    blockers = defaultdict[str, list[str]](list)
    children = defaultdict[str, list[str]](list)
    parents: dict[str, str] = {}
    for name, issue in issues.items():
        for kind, other in _links(issue):
            if kind == "parent-child" and other in issues:
                parents[name] = other
                children[other] += [name] if name in unclosed and not _is_deferred(issue) else []
            elif kind in _BLOCKING and other in unclosed:
                blockers[name].append(other)

    def linked(name: str, task: Task) -> Task:
        family = [name]
        while (parent := parents.get(family[-1])) and parent not in family:
            family.append(parent)
        # As in `bd ready`, what blocks an epic blocks its children.
        waits = [other for member in family for other in blockers[member] if other not in family]
        waits = [] if task.done else list(dict.fromkeys([*waits, *children[name]]))
        # Blocked by nothing that the tracker knows of, it waits for a person.
        stuck = [NEEDS_INFO] if status_of(issues[name]) == "blocked" and not waits else []
        return task.but(
            needs=tuple(other for other in waits if other in ours),
            awaits=", ".join(_awaited(issues[other]) for other in waits if other not in ours),
            parent=parents[name] if parents.get(name) in tasks else "",
            section=_title(issues[family[1]]) if family[1:] else "",
            labels=wording.as_labels([*task.labels, *stuck]),
        )

    return [linked(name, task) for name, task in tasks.items()]


def is_work(issue: Table) -> bool:
    """Tell whether it is of a kind that `bd ready` offers."""
    is_other = issue.get("issue_type") in _OTHER_TYPES or any(issue.get(flag) for flag in _OTHER_FLAGS)
    return not is_other and status_of(issue) not in _INERT


def _awaited(issue: Table) -> str:
    """Name a blocker that is no task of the loop's, with the event or the person that will end it."""
    event = f"{words(issue.get('await_type'))} {words(issue.get('await_id'))}".strip()
    person = assignee_of(issue) and f"assigned to {assignee_of(issue)}"
    kind = words(issue.get("issue_type")) or "issue"
    return f"{kind} {words(issue['id'])} ({event or person or _title(issue)})"


def _title(issue: Table) -> str:
    return " ".join(words(issue.get("title")).split())


def assignee_of(issue: Table) -> str:
    return words(issue.get("assignee"))


def _task(name: str, issue: Table, place: int, holder: str) -> Task:
    title, detail = _title(issue), described(issue, _DETAIL)
    done = status_of(issue) == "closed"
    return Task(
        key=name,
        id=name,
        title=title,
        detail=detail,
        done=done,
        optional=not done and (bool(holder) or _is_deferred(issue)),
        holder=holder,
        line=place,
        priority=priority(issue.get("priority")),
        labels=wording.as_labels(names(issue.get("labels"))),
        tests_first=says_tests_first(f"{title}\n{detail}"),
        proofs=proofs_in(detail),
    )


def parent_of(issue: Table) -> str:
    return next((other for kind, other in _links(issue) if kind == "parent-child"), "")


def linked_to(issue: Table) -> set[str]:
    """Return the issues that may hold this one back."""
    return {other for kind, other in _links(issue) if kind in (*_BLOCKING, "parent-child")}


def _links(issue: Table) -> Iterator[tuple[str, str]]:
    """Yield each link's kind and other end. `list` gives a link as a record, and `show` as a whole issue."""
    if parent := words(issue.get("parent")):
        yield "parent-child", parent
    for link in filter(None, tables(issue.get("dependencies"))):
        kind = link.get("dependency_type") or link.get("type") or "blocks"
        yield words(kind), words(link.get("depends_on_id") or link.get("id"))


def status_of(issue: Table) -> str:
    return words(issue.get("status")) or "open"


def _is_deferred(issue: Table) -> bool:
    try:
        later = datetime.fromisoformat(words(issue.get("defer_until"))).astimezone(UTC) > datetime.now(UTC)
    except (ValueError, OverflowError):
        later = False
    return later or status_of(issue) == "deferred"
