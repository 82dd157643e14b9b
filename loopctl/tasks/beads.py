"""A beads tracker as a plan. Its export file may be stale, so everything goes through `bd`."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.model.tasks import NEEDS_INFO, Task
from loopctl.printing import shorten
from loopctl.tasks import wording
from loopctl.tasks.fields import described, names, priority, words
from loopctl.tasks.plan import Plan
from loopctl.tasks.proof_lines import proof_lines, proofs_in
from loopctl.workspace.json_values import Table, items, table, tables
from loopctl.workspace.processes import run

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
DEADLINE_SECONDS = 60
_KEPT_BYTES = 1 << 28
_ANSWERS = {"id", "issues", "error"}


class Beads(Plan):
    how_to_tick = "close it with `bd close ID`"
    holds_questions = True

    def __init__(self, folder: Path, store: Path | None) -> None:
        self.folder, self.store = folder, store
        self._env = {"BEADS_DIR": str(store)} if store else {}

    def environment(self) -> dict[str, str]:
        """Return what leads `bd` to this store from any folder. A worktree may have a stale copy of it."""
        stores = (folder / ".beads" for folder in (self.folder, *self.folder.parents))
        given = self.store or os.environ.get("BEADS_DIR")
        store = given or next(
            (each for each in stores if each.is_dir() or each.with_name(".git").exists()), ""
        )
        return {"BEADS_DIR": str(self.folder / store)} if store and (self.folder / store).is_dir() else {}

    def read(self) -> list[Task]:
        return tasks_of(self.issues_with_links())

    def issues_with_links(self, also: Collection[str] = ()) -> dict[str, Table]:
        """Return all issues, with the dependencies of those that are not closed, and `also` of these."""
        if not (issues := self._issues()):
            raise LoopctlError("The beads tracker has no issues. File one with `bd create`.")
        # Some versions list only how many dependencies an issue has.
        unclosed = {name: issue for name, issue in issues.items() if status_of(issue) != "closed"}
        unclosed |= {name: issues[name] for name in also if name in issues}
        counted = (name for name, issue in unclosed.items() if issue.get("dependency_count"))
        if vague := [name for name in counted if "dependencies" not in issues[name]]:
            issues |= {words(issue["id"]): issue for issue in self._query("show", *vague)}
        return issues

    def untick(self, tasks: Sequence[Task]) -> None:
        issues = self._issues() if tasks else {}
        for name in dict.fromkeys(task.id for task in tasks):
            if name in issues and status_of(issues[name]) == "closed":
                self._call("update", name, *_RELEASE)

    def add(
        self, title: str, detail: str = "", labels: Sequence[str] = (), proofs: Sequence[str] = ()
    ) -> None:
        arguments = ["--title", wording.one_line(title)]
        if detail := "\n".join(filter(None, [proof_lines(proofs), detail])):
            arguments += ["--description", detail]
        if labels := wording.as_labels(labels):
            arguments += ["--labels", ",".join(labels)]
        self._call("create", *arguments)

    def park(self, task: Task, question: str) -> None:
        # The comment comes first, so that whoever sees the label finds the question.
        self._call("comments", "add", task.id, f"Question: {question[:_LONGEST_TEXT]}")
        self._call("update", task.id, *_RELEASE, "--add-label", NEEDS_INFO)

    def unpark(self, task: Task, answer: str) -> None:
        self._call("comments", "add", task.id, f"Answer: {answer[:_LONGEST_TEXT]}")
        issue = next(iter(self._query("show", task.id)), Table())
        spellings = [name for name in names(issue.get("labels")) if NEEDS_INFO in wording.as_labels([name])]
        release = _RELEASE if status_of(issue) == "blocked" else ()
        self._call("update", task.id, *release, "--remove-label", ",".join(spellings) or NEEDS_INFO)

    def _issues(self) -> dict[str, Table]:
        listed = self._query("list", "--all", "--limit", "0")
        return {words(issue["id"]): issue for issue in listed if status_of(issue) not in _NOT_WORK}

    def _query(self, *arguments: str) -> list[Table]:
        reply = self._call(*arguments)
        if fields := table(reply):
            reply = fields.get("issues", fields)
        issues = [table(issue) for issue in items(reply)]
        if not all(issue.get("id") for issue in issues):
            raise LoopctlError(
                f"`bd {arguments[0]} --json` gave something other than issues: {shorten(words(reply), 200)}. "
                "Check that `bd` is the beads tracker, and up to date."
            )
        return issues

    def _call(self, *arguments: str) -> object:
        """Run `bd`, and return the reply without its envelope, or its text if it holds no JSON."""
        command = ["bd", *(words(argument).replace("\0", " ") for argument in arguments), "--json"]
        name = f"`bd {arguments[0]}`"
        try:
            ended = run(
                command, self.folder, DEADLINE_SECONDS, env=self._env, keep=_KEPT_BYTES, errors_apart=True
            )
        except OSError as error:
            if isinstance(error, FileNotFoundError) and self.folder.is_dir():
                raise LoopctlError("bd was not found. Install beads and put it on PATH.") from None
            raise LoopctlError(f"{name} could not start: {error}. Check that it runs by hand.") from None
        if ended.code is None:
            raise LoopctlError(f"{name} gave no answer in {DEADLINE_SECONDS} seconds. Run `bd doctor`.")
        reply = _reply(ended.output)
        fault = _error(reply)
        if ended.code or fault:
            said = fault or _error(_reply(ended.errors)) or f"{ended.errors} {ended.output}".strip()
            said = " ".join(said[max(0, said.find("Error:")) :].split()) or f"exit code {ended.code}"
            raise LoopctlError(
                f"{name} failed: {shorten(said, 500).rstrip('.')}. Run it by hand to see more."
            )
        return reply


def tasks_of(issues: dict[str, Table]) -> list[Task]:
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
        stuck = [NEEDS_INFO] if status_of(issues[name]) == "blocked" and not needs else []
        return task.but(
            needs=needs,
            parent=parents.get(name, ""),
            section=tasks[family[1]].title if family[1:] else "",
            labels=wording.as_labels([*task.labels, *stuck]),
        )

    return [linked(name, task) for name, task in tasks.items()]


def _task(name: str, issue: Table, place: int) -> Task:
    title, detail = " ".join(words(issue.get("title")).split()), described(issue, _DETAIL)
    done = status_of(issue) == "closed"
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
        proofs=proofs_in(detail),
    )


def parent_of(issue: Table) -> str:
    return next((other for kind, other in _links(issue) if kind == "parent-child"), "")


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


def _reply(output: str) -> object:
    """Find the JSON among warnings, which may come before and after, begin with a bracket, or be JSON."""
    found: list[object] = []
    position = 0
    for start in re.finditer(r"^(?:[\[{]|null$)", output, re.M):
        if start.start() < position:
            continue
        try:
            value, position = json.JSONDecoder().raw_decode(output, start.start())
        except ValueError:
            continue
        if output[position : position + 1] in ("", "\r", "\n"):
            fields = table(value)
            found.append(fields["data"] if "data" in fields and not fields.get("error") else value)
    answers: list[object] = [v for v in found if table(v).keys() & _ANSWERS or not isinstance(v, dict)]
    return (answers or found or [output])[-1]


def _error(reply: object) -> str:
    error: object = table(reply).get("error")
    return words(table(error).get("message", error))
