"""A loop's plan on disk: reading it for the judge, and taking a person's tasks and answers."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from loopctl.errors import LoopctlError, UsageError, explain
from loopctl.judge.decision import apply_plan
from loopctl.judge.task_acceptance import TaskDecisions
from loopctl.messages.plan import DECISIONS
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable
from loopctl.model.plan_state import SOURCE, PlanState, first_plan_state
from loopctl.model.scope import Scope
from loopctl.model.tasks import NEEDS_INFO, Task, named, plain
from loopctl.printing import shorten
from loopctl.tasks.formats import BEADS, open_plan
from loopctl.tasks.plan import Plan
from loopctl.workspace.store import Store
from loopctl.workspace.text import append_text


def folder_of(scope: Scope) -> Path:
    return Path(scope.root, scope.folder)


def plan_path(scope: Scope, name: str) -> str:
    """Relative to the project."""
    if name == BEADS:
        return name
    return Path(os.path.relpath(os.path.realpath(folder_of(scope) / name), scope.root)).as_posix()


def plan_of(loop: Loop) -> Plan:
    return open_plan(folder_of(loop.scope), loop.criteria.plan or loop.criteria.draft or "")


def first_agenda(scope: Scope, name: str) -> PlanState:
    return first_plan_state(plan_path(scope, name), open_plan(folder_of(scope), name).read())


def read_tasks(loop: Loop) -> list[Task] | Unavailable:
    try:
        return plan_of(loop).read() if loop.criteria.plan else []
    except (LoopctlError, OSError) as error:
        return Unavailable(source=SOURCE, kinds=("task",), reason=explain(error))


def refile_lost_tasks(loop: Loop) -> None:
    """The agent may have saved the plan as it read it, before a person added to it."""
    if loop.added_tasks and not isinstance(tasks := read_tasks(loop), Unavailable):
        for added in loop.added_tasks:
            if not any(plain(added.title) in plain(task.name) for task in tasks):
                plan_of(loop).add(added.title, added.detail, added.labels)


def unpark_unlabelled_tasks(loop: Loop, tasks: Sequence[Task] | Unavailable) -> Loop:
    """Where parking is a label, a person may take it off there."""
    agenda = loop.standing.agenda
    if not agenda or isinstance(tasks, Unavailable) or not plan_of(loop).holds_questions:
        return loop
    for number, task in agenda.follow(tasks).items():
        entry = agenda.entries.get(number)
        if entry and entry.question is not None and NEEDS_INFO not in task.labels:
            agenda = agenda.changed(number, question=None, attempts=0)
    return loop.but(standing=loop.standing.but(agenda=agenda))


def write_back(loop: Loop, review: TaskDecisions) -> None:
    plan, entries = plan_of(loop), review.agenda.entries
    if ticked := [task for number, task in review.refused.items() if not entries[number].absence]:
        plan.untick(ticked)
    if entry := entries.get(review.parked):
        plan.park(entry.task, entry.question or "")


def adopting_plan(loop: Loop) -> Loop:
    """Takes the plan at its word. For when no agent has worked since the last judgement."""
    tasks = read_tasks(loop)
    loop = unpark_unlabelled_tasks(loop, tasks)
    if not (agenda := loop.standing.agenda) or isinstance(tasks, Unavailable):
        return loop
    adopted = agenda.adopting(agenda.follow(tasks))
    # Only the agent's own removals are held, and time does not settle those.
    held = {n: e for n, e in agenda.entries.items() if e.absence and n not in adopted.entries}
    if "deletions" in loop.criteria.allow:
        held = {number: entry for number, entry in held.items() if entry.absence != "missing"}
    adopted = adopted.but(entries=adopted.entries | held)
    if adopted == agenda:
        return loop
    standing = apply_plan(loop.criteria, loop.standing, adopted)
    return loop.but(standing=standing, files=standing.ledger.open, added_tasks=())


def add_task(store: Store, plan: Plan, task: Task, *, is_loops_plan: bool) -> None:
    with store.locked():
        plan.add(task.title, task.detail, task.labels)
        if is_loops_plan and (loop := store.load()) and loop.state in ("running", "interrupted"):
            store.save("task-added", loop.but(added_tasks=(*loop.added_tasks, task)), task=task.title)


def answer_task(
    store: Store, folder: Path, plan: Plan, words: str, answer: str, *, is_loops_plan: bool
) -> Task:
    with store.locked():
        loop = store.load() if is_loops_plan else None
        agenda, tasks = loop.standing.agenda if loop else None, plan.read()
        numbers = {task.key: number for number, task in agenda.follow(tasks).items()} if agenda else {}
        entries = {key: agenda.entries.get(number) for key, number in numbers.items()} if agenda else {}
        waiting = [task for task in tasks if (entry := entries.get(task.key)) and entry.needs_a_person]
        task = _the_one(named(waiting, words) or named(tasks, words), words)
        entry = entries.get(task.key)
        _record_decision(folder, task, entry.question if entry else None, answer)
        plan.unpark(task, answer)
        if loop and agenda and entry:
            released = bool(task.labels) and not (plan.holds_questions and not entry.is_manual)
            agenda = agenda.changed(numbers[task.key], question=None, attempts=0, released=released)
            agenda = agenda.but(parked_in_a_row=0)
            store.save("answered", loop.but(standing=loop.standing.but(agenda=agenda)), task=task.name)
    return task


def _the_one(found: Sequence[Task], words: str) -> Task:
    if len(found) == 1:
        return found[0]
    if not found:
        raise UsageError(f"no task matches {words!r:.100}. `loopctl tasks` lists them.")
    some = "; ".join(f"{task.line}: {shorten(task.name, 60)}" for task in found[:4])
    raise UsageError(
        f"{len(found)} tasks match {words!r:.100} ({some}). Give its number, or more of its title."
    )


def _record_decision(folder: Path, task: Task, question: str | None, answer: str) -> None:
    file = folder / DECISIONS
    lines = [] if file.exists() else ["# Decisions", "", "Answers from the user. Every agent follows them."]
    lines += ["", f"## {task.name} ({time.strftime('%Y-%m-%d')})", ""]
    lines += [f"Question: {question}", ""] if question else []
    append_text(file, "\n".join([*lines, f"Answer: {answer.strip()}", ""]))
