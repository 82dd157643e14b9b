"""A beads tracker as a plan. Its export file may be stale, so everything goes through `bd`."""

import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.model.tasks import NEEDS_INFO, Task, TaskClaim
from loopctl.tasks import wording
from loopctl.tasks.bd_command import Bd
from loopctl.tasks.beads_issues import assignee_of, is_work, linked_to, status_of, tasks_of
from loopctl.tasks.fields import names, words
from loopctl.tasks.plan import Plan
from loopctl.tasks.proof_lines import proof_lines
from loopctl.workspace.json_values import Table

_CLAIMED = "in_progress"
_LONGEST_TEXT = 30_000
"""In characters: the system limits the bytes in one argument."""


class Beads(Plan):
    how_to_tick = "close it with `bd close ID`"
    holds_questions = True

    def __init__(self, folder: Path, store: Path | None) -> None:
        self.folder, self.store = folder, store
        self._bd = Bd(folder, store)

    def environment(self) -> dict[str, str]:
        """Return what leads `bd` to this store from any folder. A worktree may have a stale copy of it."""
        stores = (folder / ".beads" for folder in (self.folder, *self.folder.parents))
        given = self.store or os.environ.get("BEADS_DIR")
        store = given or next(
            (each for each in stores if each.is_dir() or each.with_name(".git").exists()), ""
        )
        return {"BEADS_DIR": str(self.folder / store)} if store and (self.folder / store).is_dir() else {}

    def read(self) -> list[Task]:
        return tasks_of(self.issues_with_links(), self.holder_of)

    def issues_with_links(self, also: Collection[str] = ()) -> dict[str, Table]:
        """Return all issues, with the dependencies of those that are not closed, and `also` of these."""
        if not any(map(is_work, (issues := self._issues()).values())):
            raise LoopctlError("The beads tracker has no issues to work on. File one with `bd create`.")
        unclosed = [name for name, issue in issues.items() if status_of(issue) != "closed" or name in also]
        # Some versions list only how many dependencies an issue has.
        counted = (name for name in unclosed if issues[name].get("dependency_count"))
        issues |= self._shown([name for name in counted if "dependencies" not in issues[name]])
        # What `bd list` hides, such as a message, blocks all the same. A link may also lead nowhere.
        hidden = {other for name in unclosed for other in linked_to(issues[name])} - issues.keys()
        with contextlib.suppress(LoopctlError):
            issues |= self._shown(sorted(name for name in hidden if not name.startswith("external:")))
        return issues

    def holder_of(self, issue: Table) -> str:
        """Return who has the issue, if that is someone other than the actor."""
        assignee = assignee_of(issue)
        return assignee if assignee and assignee != self._bd.actor else ""

    def untick(self, tasks: Sequence[Task]) -> None:
        issues = self._issues() if tasks else {}
        for name in dict.fromkeys(task.id for task in tasks):
            if name in issues and status_of(issues[name]) == "closed":
                self._bd.call("update", name, *self._reopening(issues[name]))

    def add(
        self, title: str, detail: str = "", labels: Sequence[str] = (), proofs: Sequence[str] = ()
    ) -> None:
        arguments = ["--title", wording.one_line(title)]
        if detail := "\n".join(filter(None, [proof_lines(proofs), detail])):
            arguments += ["--description", detail]
        if labels := wording.as_labels(labels):
            arguments += ["--labels", ",".join(labels)]
        self._bd.call("create", *arguments)

    def park(self, task: Task, question: str) -> None:
        # The comment comes first, so that whoever sees the label finds the question.
        self._bd.call("comments", "add", task.id, f"Question: {question[:_LONGEST_TEXT]}")
        issue = self._issue(task.id)
        release = () if self.holder_of(issue) else self._reopening(issue)
        self._bd.call("update", task.id, *release, "--add-label", NEEDS_INFO)

    def unpark(self, task: Task, answer: str) -> None:
        self._bd.call("comments", "add", task.id, f"Answer: {answer[:_LONGEST_TEXT]}")
        issue = self._issue(task.id)
        spellings = [name for name in names(issue.get("labels")) if NEEDS_INFO in wording.as_labels([name])]
        release = self._reopening(issue) if status_of(issue) == "blocked" else ()
        self._bd.call("update", task.id, *release, "--remove-label", ",".join(spellings) or NEEDS_INFO)

    def claim_for(self, key: str) -> TaskClaim:
        """Return what `release` needs to undo a claim that is made now."""
        issue, actor = self._issue(key), self._bd.actor
        return TaskClaim(actor=actor, status=status_of(issue), was_assigned=assignee_of(issue) == actor)

    def claim(self, key: str) -> str:
        """Show the issue as in progress, and the actor's. If someone else has it, return their name."""
        issue, actor = self._issue(key), self._bd.actor
        if holder := self.holder_of(issue):
            return holder
        status, assignee = status_of(issue), assignee_of(issue)
        if status == "open" and not assignee:
            try:
                self._bd.call("update", key, "--claim", "--actor", actor)
            except LoopctlError:
                if not assignee_of(issue := self._issue(key)):
                    raise
        # --claim is atomic, but some versions refuse it for these, even to their own assignee.
        elif (status == "open" and assignee) or (status == _CLAIMED and not assignee):
            self._bd.call("update", key, "--status", _CLAIMED, "--assignee", actor)
        return self.holder_of(issue)

    def release(self, claims: dict[str, TaskClaim]) -> None:
        """Put the issues back as they were before the claims, unless they are closed or another's by now."""
        issues = self._issues()
        for key, claim in claims.items():
            status, assignee = status_of(issue := issues.get(key, {})), assignee_of(issue)
            if not issue or status == "closed" or assignee not in ("", claim.actor):
                continue
            is_by_the_claim = status == _CLAIMED and claim.status != _CLAIMED
            before = "open" if is_by_the_claim else status, claim.actor * claim.was_assigned
            if before != (status, assignee):
                self._bd.call("update", key, "--status", before[0], "--assignee", before[1])

    def _reopening(self, issue: Table) -> tuple[str, ...]:
        # While the actor's name is on it, nobody else could claim it.
        return ("--status", "open") if self.holder_of(issue) else ("--status", "open", "--assignee", "")

    def _issues(self) -> dict[str, Table]:
        listed = self._bd.query("list", "--all", "--include-gates", "--limit", "0")
        return {words(issue["id"]): issue for issue in listed}

    def _shown(self, keys: Sequence[str]) -> dict[str, Table]:
        return {words(issue["id"]): issue for issue in self._bd.query("show", *keys)} if keys else {}

    def _issue(self, key: str) -> Table:
        return self._shown([key]).get(key, {})
