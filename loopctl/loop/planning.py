"""A loop's plan on disk: reading it for the judge, and taking a person's tasks and answers."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from loopctl.errors import LoopctlError, UsageError, explain
from loopctl.judge.own_proofs import with_a_persons_changes
from loopctl.judge.steering import PlanReading
from loopctl.judge.task_acceptance import TaskDecisions
from loopctl.loop import plan_transitions, transitions
from loopctl.loop.moved_plan import follow_moved_plan
from loopctl.loop.recording import record, save
from loopctl.loop.transition_parts import with_standing
from loopctl.messages.plan import DECISIONS
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable
from loopctl.model.plan_state import SOURCE, PlanState, first_plan_state, own_proofs_of
from loopctl.model.scope import Scope
from loopctl.model.tasks import Task, named, plain
from loopctl.printing import shorten, some_of
from loopctl.tasks.formats import BEADS, is_beads, open_plan
from loopctl.tasks.plan import NotUnderstood, Plan
from loopctl.tasks.proof_lines import mentions_a_proof, proofs_in
from loopctl.workspace.store import Store
from loopctl.workspace.text import append_text


def folder_of(scope: Scope) -> Path:
    return Path(scope.root, scope.folder)


def plan_path(scope: Scope, name: str) -> str:
    """Return the plan's path, relative to the project."""
    if name == BEADS:
        return name
    return Path(os.path.relpath(os.path.realpath(folder_of(scope) / name), scope.root)).as_posix()


def plan_of(loop: Loop) -> Plan:
    agenda, name = loop.results.standing.agenda, loop.terms.criteria.plan or loop.terms.criteria.draft or ""
    plan = open_plan(folder_of(loop.terms.scope), name, agenda.tag if agenda else None)
    if not agenda:
        return plan
    # Between agents, a plan that has lost its open tasks is one that a person is in the middle of saving.
    is_an_agents = not loop.host.run or loop.host.run.unfinished or loop.host.assignment
    plan.may_be_emptied = bool(is_an_agents) or all(entry.absence for entry in agenda.open)
    plan.known = frozenset(plain(entry.task.name) for entry in agenda.entries.values())
    if agenda.is_shared:
        # Late, since every Stop hook imports this module.
        from loopctl.tasks.beads import Beads
        from loopctl.tasks.shared_beads import SharedBeads

        assert isinstance(plan, Beads)
        return SharedBeads(plan, agenda, {job.number for job in loop.jobs.values()})
    return plan


def for_jobs(loop: Loop, jobs: int) -> Loop:
    """Prepare a new loop's plan for several jobs, with a note if they will have little to do."""
    from loopctl.tasks.order import note_on_width

    agenda = loop.results.standing.agenda
    assert agenda
    note = note_on_width(plan_of(loop).read(), jobs)
    agenda = agenda.but(is_side_by_side=True, is_shared=is_beads(loop.terms.criteria.plan or ""))
    return transitions.add_notes(with_standing(loop, loop.results.standing.but(agenda=agenda)), note)


def first_agenda(scope: Scope, name: str) -> tuple[PlanState, list[str]]:
    """Read the plan at the start. Also return notes on what may not have been read as it was meant."""
    plan = open_plan(folder_of(scope), name)
    tasks = plan.read()
    bare = (task for task in tasks if task.is_open and not task.proofs)
    names = [shorten(task.name, 60) for task in bare if mentions_a_proof(f"{task.title}\n{task.detail}")]
    note = f"No proof is run for {some_of(names)}. Write it on a line of its own, as Proof: `COMMAND`."
    notes = _notes_on(plan.not_understood(), name)
    agenda = first_plan_state(plan_path(scope, name), tasks).but(not_understood=notes, tag=plan.tag)
    return agenda, [*[note] * bool(names), *notes]


def _notes_on(not_understood: Sequence[NotUnderstood], name: str) -> tuple[str, ...]:
    notes: list[str] = []
    for outcome in dict.fromkeys(each.outcome for each in not_understood):
        lines = [str(each.line) for each in not_understood if each.outcome == outcome]
        notes.append(f"{name}, line{'s' * (len(lines) > 1)} {some_of(lines, 10)}: {outcome}.")
    return tuple(notes)


def read_tasks(loop: Loop) -> list[Task] | Unavailable:
    try:
        return plan_of(loop).read() if loop.terms.criteria.plan else []
    except (LoopctlError, OSError) as error:
        return Unavailable(source=SOURCE, kinds=("task",), reason=explain(error))


def read_plan(loop: Loop) -> PlanReading:
    tasks = read_tasks(loop)
    if not loop.results.standing.agenda or isinstance(tasks, Unavailable):
        return PlanReading(tasks)
    plan = plan_of(loop)
    try:
        return PlanReading(
            tasks, plan.holds_questions, _notes_on(plan.not_understood(), loop.terms.criteria.plan or "")
        )
    except (LoopctlError, OSError):  # It was emptied, or is being saved just now.
        return PlanReading(tasks, plan.holds_questions)


def has_news(loop: Loop) -> bool:
    """Tell whether a task has come, gone or changed its status since the loop last took in the plan."""
    if not (agenda := loop.results.standing.agenda) or isinstance(tasks := read_tasks(loop), Unavailable):
        return False
    known = {n: (e.task.done, e.task.labels) for n, e in agenda.entries.items() if not e.absence}
    return known != {number: (task.done, task.labels) for number, task in agenda.follow(tasks).items()}


def refile_lost_tasks(loop: Loop) -> None:
    """Add a person's new tasks to the plan again, if the agent has saved an older copy over them."""
    if loop.work.added_tasks and not isinstance(tasks := read_tasks(loop), Unavailable):
        for added in loop.work.added_tasks:
            if not any(plain(added.title) in plain(task.name) for task in tasks):
                plan_of(loop).add(added.title, added.detail, added.labels, added.proofs)


def write_back(loop: Loop, ticks: TaskDecisions) -> None:
    """Take refused ticks out of the plan, and mark the task that was parked."""
    plan, entries = plan_of(loop), ticks.agenda.entries
    if ticked := [task for number, task in ticks.refused.items() if not entries[number].absence]:
        plan.untick(ticked)
    if entry := entries.get(ticks.parked):
        plan.park(entry.task, entry.question or "")


def adopt_plan(store: Store, loop: Loop) -> Loop:
    """Take the plan at its word, and save that. For when no agent has worked since the last judgement."""
    with store.deciding():
        loop = follow_moved_plan(store, loop)
        return record(store, loop, plan_transitions.adopt_plan, read_plan(loop))


def note_agents_proofs(store: Store, loop: Loop) -> Loop:
    """Save the proofs that the plan has now as the agent's. For when it has just stopped."""
    tasks = read_tasks(loop := follow_moved_plan(store, loop))
    return (
        loop
        if isinstance(tasks, Unavailable)
        else record(store, loop, plan_transitions.note_agents_proofs, tasks)
    )


def adopt_proofs(store: Store, loop: Loop) -> Loop:
    """Take as the user's the proofs that have changed since the agent stopped, and nothing else."""
    with store.deciding():
        tasks = read_tasks(loop := follow_moved_plan(store, loop))
        return (
            loop
            if isinstance(tasks, Unavailable)
            else record(store, loop, plan_transitions.adopt_proofs, tasks)
        )


def agenda_to_come(loop: Loop, tasks: Sequence[Task]) -> PlanState | None:
    """Return the loop's plan with the proofs that would be run: by it, or if it is over, by a new loop."""
    if not (agenda := loop.results.standing.agenda) or (
        loop.status.state == "running" and not transitions.is_out_of_work(loop)
    ):
        return agenda
    reading = agenda.follow(tasks)
    if not loop.is_over:
        return with_a_persons_changes(agenda, reading)
    return agenda.but(proofs=own_proofs_of(reading))


def add_task(store: Store, plan: Plan, task: Task, *, is_loops_plan: bool, is_by_agent: bool = False) -> None:
    with store.deciding():
        plan.add(task.title, task.detail, task.labels, task.proofs)
        if not is_loops_plan or not (loop := store.load()) or loop.is_over:
            return
        if not is_by_agent and (commands := {*task.proofs, *proofs_in(task.detail)}):
            alike = (each for each in plan.read() if each.is_open and set(each.proofs) == commands)
            if added := max(
                alike, key=lambda each: (plain(task.title) in plain(each.name), each.line), default=None
            ):
                record(store, loop, plan_transitions.approve_proof, "", added)
        with store.locked():
            if (loop := store.load()) and loop.status.state in ("running", "interrupted"):
                save(
                    store,
                    plan_transitions.add_task,
                    plan_transitions.add_task(loop, task, is_by_agent),
                    task=task.title,
                )


def approve_proof(store: Store, plan: Plan, words: str, *, is_loops_plan: bool) -> Task:
    """Make the user's the proof that the plan now has for a task, or none if the task has left it."""
    with store.deciding():
        loop = store.load() if is_loops_plan else None
        if not loop or loop.is_over or not (agenda := loop.results.standing.agenda):
            raise LoopctlError("no loop is at work on this plan. A new one takes its proofs as they are.")
        gone = {
            number: entry.task.but(proofs=()) for number, entry in agenda.entries.items() if entry.absence
        }
        tasks = gone | agenda.follow(plan.read())
        task = _the_one(named(list(tasks.values()), words), words)
        number = next(number for number in tasks if tasks[number] is task)
        record(store, loop, plan_transitions.approve_proof, number, task)
    return task


def answer_task(
    store: Store, folder: Path, plan: Plan, words: str, answer: str, *, is_loops_plan: bool
) -> Task:
    with store.deciding():
        loop = store.load() if is_loops_plan else None
        agenda, tasks = loop.results.standing.agenda if loop else None, plan.read()
        numbers = {task.key: number for number, task in agenda.follow(tasks).items()} if agenda else {}
        entries = {key: agenda.entries.get(number) for key, number in numbers.items()} if agenda else {}
        waiting = [task for task in tasks if (entry := entries.get(task.key)) and entry.needs_a_person]
        task = _the_one(named(waiting, words) or named(tasks, words), words)
        entry = entries.get(task.key)
        _record_decision(folder, task, entry.question if entry else None, answer)
        plan.unpark(task, answer)
        if loop and agenda and entry:
            released = bool(task.labels) and not (plan.holds_questions and not entry.is_manual)
            with store.locked():
                if stored := store.reload(loop):
                    answered = plan_transitions.answer_task(
                        stored, numbers[task.key], released, answer.strip()
                    )
                    save(store, plan_transitions.answer_task, answered, task=task.name)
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
