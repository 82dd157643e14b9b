"""Beads as one of several jobs may see it, or as their loop may. All of them write to the one database."""

from loopctl.model.plan_state import PlanState
from loopctl.model.tasks import Task
from loopctl.tasks.beads import Beads
from loopctl.tasks.beads_issues import is_work, parent_of, status_of, tasks_of
from loopctl.workspace.json_values import Table


class SharedBeads(Beads):
    """A close counts only for the job that has the issue, and for the others only once that has landed."""

    def __init__(self, beads: Beads, agenda: PlanState, in_hand: set[str]) -> None:
        """`in_hand` has the numbers of the tasks that have a job, if this is the user's loop."""
        super().__init__(beads.folder, beads.store)
        self._agenda = agenda
        self._known = {entry.task.key: entry.task for entry in agenda.entries.values() if not entry.absence}
        numbers = filter(agenda.is_own, agenda.entries) if agenda.given else in_hand & agenda.entries.keys()
        self._in_hand = {agenda.entries[number].task.key for number in numbers}
        self._unproven = {entry.task.key for n, entry in agenda.entries.items() if agenda.owes_proof(n)}
        self.strays: list[Task] = []
        """The issues that, at the last reading, were closed although no job had them."""

    def read(self) -> list[Task]:
        issues = self.issues_with_links(also=[key for key, task in self._known.items() if not task.done])
        new = {name for name in issues.keys() - self._known if is_work(issues[name])}
        parts = {name for name in new if self._is_a_jobs_part(name, issues)}
        if self._agenda.given:
            # What is new and no part of its task is for the user's loop to hand out.
            hidden, fixed = new - parts, self._known.keys() - self._in_hand
        else:
            hidden, fixed = parts, self._in_hand & self._known.keys()
        issues = {name: issue for name, issue in issues.items() if name not in hidden}
        issues |= {name: _as_known(issues[name], self._known[name]) for name in fixed & issues.keys()}
        doubted = () if self._agenda.given or not self._agenda.has_unjudged_writes else issues
        strays = {name for name in doubted if self._is_closed_unseen(name, issues[name])}
        tasks = tasks_of(
            issues | {name: issues[name] | {"status": "open"} for name in strays}, self.holder_of
        )
        self.strays = [task for task in tasks if task.key in strays]
        return [*tasks, *(self._known[name] for name in sorted(fixed - {task.key for task in tasks}))]

    def _is_a_jobs_part(self, name: str, issues: dict[str, Table]) -> bool:
        seen: set[str] = set()
        while name in issues and name not in self._known and name not in seen:
            seen.add(name)
            name = parent_of(issues[name])
        return name in self._in_hand

    def _is_closed_unseen(self, name: str, issue: Table) -> bool:
        """Tell whether it is closed, while the loop has it as open, or else the task that it is a part of."""
        known = self._known.get(name) or self._known.get(parent_of(issue))
        is_closed = status_of(issue) == "closed" and bool(known and not known.done)
        return is_closed and is_work(issue) and (name in self._unproven or not self.holder_of(issue))


def _as_known(issue: Table, task: Task) -> Table:
    status = "closed" if task.done else "deferred" if task.optional and not task.holder else "open"
    # Whoever has closed an issue that a job had, that job's work is still to be judged.
    assignee = task.holder if status_of(issue) == "closed" else issue.get("assignee")
    return issue | {"status": status, "defer_until": None, "assignee": assignee}
