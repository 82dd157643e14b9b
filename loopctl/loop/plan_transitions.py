"""The transitions by which a loop follows its plan: tasks, their proofs, answers and parking."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from loopctl.judge import own_proofs, steering
from loopctl.judge.decision import apply_plan
from loopctl.judge.orders.authorship import with_filed
from loopctl.judge.orders.reading import read_orders
from loopctl.judge.steering import PlanReading
from loopctl.loop.transition_parts import event, with_plan_named, with_records, with_standing
from loopctl.model.judge_state import JudgeState
from loopctl.model.loop import Loop
from loopctl.model.orders import Orders
from loopctl.model.outcomes import Unavailable
from loopctl.model.tasks import Task, TaskClaim


def take_orders(loop: Loop, plan: PlanReading) -> Loop:
    """Note, before a new loop is first saved, what its task and its plan order."""
    standing = loop.results.standing.but(orders=Orders(given=tuple(read_orders(loop.terms.task))))
    return with_standing(loop, steering.follow_orders(standing, plan))


@event("restored")
def keep_parked_edits(loop: Loop, checkpoint: str) -> Loop:
    """Name the checkpoint that has the edits of the task that is being parked."""
    agenda = loop.results.standing.agenda
    if not agenda or loop.work.to_park not in agenda.entries:
        return loop
    agenda = agenda.changed(loop.work.to_park, checkpoint=checkpoint)
    return with_standing(loop, loop.results.standing.but(agenda=agenda))


@event("restored")
def finish_parking(loop: Loop) -> Loop:
    return with_records(loop, loop.work.but(to_park=""))


@event("task-added")
def add_task(loop: Loop, task: Task, is_by_agent: bool = False) -> Loop:
    standing = loop.results.standing
    if not is_by_agent:
        loop = with_standing(loop, standing.but(orders=with_filed(standing.orders, task)))
    return with_records(loop, loop.work.but(added_tasks=(*loop.work.added_tasks, task)))


@event("plan-changed")
def approve_proof(loop: Loop, number: str, task: Task) -> Loop:
    """Make the task's proofs the user's. With no number, the loop does not know the task yet."""
    if not (agenda := loop.results.standing.agenda):
        return loop
    if number not in agenda.entries:
        agenda = agenda.with_entry(task.but(done=False))
        number = str(agenda.last_number)
    agenda = agenda.changed(number, task=agenda.entries[number].task.but(proofs=task.proofs))
    agenda = agenda.with_proof(number, task, task.proofs)
    return with_plan(loop, steering.with_proofs(loop.terms.criteria, loop.results.standing, agenda))


@event("plan-changed")
def note_agents_proofs(loop: Loop, tasks: Sequence[Task]) -> Loop:
    """Note the proofs as an agent left them, so that a person's later change can be told from its own."""
    standing = loop.results.standing
    agenda = standing.agenda and own_proofs.as_the_agent_left_them(standing.agenda, tasks)
    return with_standing(loop, standing.but(agenda=agenda))


@event("plan-changed")
def adopt_proofs(loop: Loop, tasks: Sequence[Task]) -> Loop:
    followed = steering.follow_proofs(loop.terms.criteria, loop.results.standing, tasks)
    return loop if followed == loop.results.standing else with_plan(loop, followed)


@event("plan-changed")
def move_plan(loop: Loop, path: str) -> Loop:
    """Go on with the plan at this path, which is relative to the project."""
    standing = loop.results.standing
    if not (agenda := standing.agenda):
        return loop
    agenda = agenda.but(path=path, former_paths=tuple(each for each in agenda.paths if each != path))
    name = posixpath.relpath(f"/{path}", f"/{loop.terms.scope.folder}")
    return with_plan_named(with_standing(loop, standing.but(agenda=agenda)), name)


@event("answered")
def answer_task(loop: Loop, number: str, released: bool, answer: str = "") -> Loop:
    agenda = loop.results.standing.agenda
    agenda = agenda and agenda.changed(number, question=None, attempts=0, released=released, answer=answer)
    return with_standing(loop, loop.results.standing.but(agenda=agenda and agenda.but(parked_in_a_row=0)))


@event("plan-changed")
def adopt_plan(loop: Loop, plan: PlanReading) -> Loop:
    """Take the plan at its word. For when no agent has worked since the last judgement."""
    standing = steering.unpark_unlabelled_tasks(steering.follow_orders(loop.results.standing, plan), plan)
    standing = steering.note_not_understood(standing, plan)
    if not (followed := steering.follow_plan(loop.terms.criteria, standing, plan)):
        return with_standing(loop, standing)
    return with_records(with_plan(loop, followed), loop.work.but(added_tasks=()))


@event("plan-changed")
def adopt_shared_plan(loop: Loop, plan: PlanReading, notes: Sequence[str]) -> Loop:
    """Adopt a plan that the jobs' agents write to. While any may have, nothing new in it is the user's."""
    standing, at_work = loop.results.standing, any(not job.held for job in loop.jobs.values())
    if not (agenda := standing.agenda) or isinstance(plan.tasks, Unavailable):
        return loop
    if agenda.has_unjudged_writes:
        standing = steering.follow_orders(standing, plan, is_unjudged=True)
        agenda = own_proofs.as_the_agent_left_them(agenda, plan.tasks)
    loop = with_standing(loop, standing.but(agenda=agenda.but(has_unjudged_writes=at_work)))
    return adopt_plan(replace(loop, notes=tuple(dict.fromkeys([*loop.notes, *notes]))), plan)


@event("plan-changed")
def enter_claims(loop: Loop, claims: dict[str, TaskClaim]) -> Loop:
    return with_records(loop, loop.host.but(claims=claims))


@event("plan-changed")
def lose_task(loop: Loop, number: str, holder: str) -> Loop:
    """Enter that another person has claimed the task first."""
    agenda = loop.results.standing.agenda
    assert agenda
    agenda = agenda.changed(number, task=agenda.entries[number].task.but(holder=holder, optional=True))
    return with_plan(loop, apply_plan(loop.terms.criteria, loop.results.standing, agenda))


def with_plan(loop: Loop, standing: JudgeState) -> Loop:
    return with_records(loop, loop.results.but(standing=standing, files=standing.ledger.open))
