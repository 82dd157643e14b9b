"""The transitions by which the user's loop hands out jobs, and enters what came of them."""

from collections.abc import Sequence
from typing import Any

from loopctl.judge.decision import apply_plan
from loopctl.loop.transition_parts import (
    event,
    with_cautions,
    with_plan_named,
    with_records,
    with_run,
    with_standing,
)
from loopctl.loop.transitions import WAITING_FOR_WORK, add_notes, is_out_of_work, use_terms
from loopctl.messages.iteration_notes import REMEMBERED
from loopctl.model.jobs import Job, Landing, Memory, Stage
from loopctl.model.judge_state import JudgeState
from loopctl.model.loop import Loop, Terms
from loopctl.model.plan_state import Entry, PlanState
from loopctl.model.run import NOT_YET, Head
from loopctl.model.terms import Spend


def with_crew(loop: Loop, **changes: Any) -> Loop:
    return with_records(loop, loop.host.but(crew=loop.host.crew and loop.host.crew.but(**changes)))


def with_job(loop: Loop, job: str, **changes: Any) -> Loop:
    return (
        with_crew(loop, jobs=loop.jobs | {job: loop.jobs[job].but(**changes)}) if job in loop.jobs else loop
    )


def without_job(loop: Loop, job: str) -> Loop:
    return with_crew(loop, jobs={name: each for name, each in loop.jobs.items() if name != job})


@event("resumed")
def change_size(loop: Loop, size: int) -> Loop:
    return with_crew(loop, size=size)


@event("job")
def start_job(loop: Loop, job: Job, prompt: str) -> Loop | None:
    """Enter a job whose process is about to start. `prompt` is the prompt file's present text."""
    if loop.status.state != "running":
        return None
    loop = with_run(with_records(loop, loop.terms.but(task=prompt)), activity="", completion="")
    return with_crew(loop, jobs=loop.jobs | {job.id: job})


@event("job")
def reach_stage(loop: Loop, job: str, stage: Stage, now: float, **changes: Any) -> Loop:
    is_new = job in loop.jobs and loop.jobs[job].stage != stage
    return with_job(loop, job, stage=stage, **changes, **({"since": now} if is_new else {}))


@event("job")
def leave_waiting(loop: Loop, job: str, now: float) -> Loop:
    """Note that a job's process has ended."""
    return loop if job not in loop.jobs or loop.jobs[job].held else reach_stage(loop, job, "waiting", now)


@event("job")
def drop_job(loop: Loop, job: str, note: str) -> Loop:
    return add_notes(without_job(loop, job), note)


@event("landing")
def attempt_landing(loop: Loop, landing: Landing | None) -> Loop:
    return with_crew(loop, landing=landing)


@event("iteration")
def enter_landing(loop: Loop, job: str, copy: Loop, head: Head, secrets: set[str], now: float) -> Loop:
    """Take over what a worktree's copy of the loop measured and accepted, now that it is the tip."""
    assert copy.host.run
    assert loop.host.run
    assert loop.commits
    before, standing, tree = loop.results.standing, copy.results.standing, copy.work.settled_tree
    iteration, decided = before.iteration + 1, {a.id: a for a in before.approvals if a.state != "undecided"}
    standing = standing.but(
        iteration=iteration,
        best_iteration=iteration,
        trees=standing.trees | before.trees,
        approvals=tuple(decided.get(approval.id, approval) for approval in standing.approvals),
        evidence=tuple(e if e in before.evidence else e.but(iteration=iteration) for e in standing.evidence),
    )
    if standing.agenda and before.agenda:
        agenda = _with_others_attempts(standing.agenda, before.agenda, loop.jobs[job].number)
        standing = apply_plan(copy.terms.criteria, standing, agenda)
    cautions, private = loop.results.cautions, {*loop.results.private_paths, *copy.results.private_paths}
    results = copy.results.but(
        standing=standing,
        files=standing.ledger.open,
        last_tests_inputs="",
        ignored_changes=loop.results.ignored_changes,
        private_paths=tuple(sorted(private)),
        cautions=cautions | copy.results.cautions,
    )
    loop = with_plan_named(with_records(loop, watching_also(loop, copy)), copy.terms.criteria.plan)
    loop = with_records(use_terms(loop, copy.terms), results, copy.work.but(head=head, added_tasks=()))
    loop = add_notes(loop, *(note for note in copy.notes if note not in loop.notes))
    assert loop.commits
    commits = loop.commits.but(
        tree=tree,
        accepted=tree,
        work=tree,
        head=head.commit,
        unpushed=NOT_YET * loop.commits.push,
        held_for=(*standing.undecided, *standing.to_undo),
    )
    loop = with_run(_with_note(loop, copy), commits=commits, left_tree=tree, left_head=head.commit)
    if is_out_of_work(loop) and not loop.limit_reached(now):
        loop = with_run(loop, activity=WAITING_FOR_WORK)
    elif copy.status.state == "complete":
        loop = with_run(loop, completion=copy.status.reason)
    return without_job(with_crew(loop, landing=None, secrets=tuple(sorted(secrets.union(loop.secrets)))), job)


@event("measured")
def enter_measurement(loop: Loop, copy: Loop) -> Loop:
    """Take over what a worktree's copy of the loop measured on the bare tip."""
    standing = copy.results.standing.but(agenda=loop.results.standing.agenda)
    results = loop.results.but(
        standing=standing, files=copy.results.files, last_tests=copy.results.last_tests
    )
    return with_records(loop, results, loop.work.but(tree=copy.work.tree))


@event("iteration")
def enter_attempt(loop: Loop, job: str, copy: Loop, parked: Entry | None, now: float) -> Loop:
    """Count an iteration whose work did not land. `parked` has the question, if the task is given up."""
    before, standing, number = loop.results.standing, copy.results.standing, loop.jobs[job].number
    if (agenda := before.agenda) and standing.agenda and number in agenda.entries:
        own, theirs = agenda.entries[number], parked or standing.agenda.entries.get(number)
        agenda = agenda.but(entries=agenda.entries | {number: _with_attempts_of(theirs or own, own)})
        agenda = agenda.but(parked_in_a_row=standing.agenda.parked_in_a_row)
    loop = with_standing(loop, before.but(iteration=before.iteration + 1, agenda=agenda))
    loop = with_cautions(loop, copy.results.cautions)
    private = tuple(sorted({*loop.results.private_paths, *copy.results.private_paths}))
    loop = with_records(loop, loop.results.but(private_paths=private))
    if parked:
        return without_job(_with_note(loop, copy), job)
    memory = _memory_of(copy, before, loop.jobs[job].memory.history)
    changes = {"has_answered": False, "is_reviewed": False, "memory": memory, "spent": Spend()}
    return reach_stage(loop, job, "waiting", now, **changes)


def watching_also(loop: Loop, other: Loop) -> Terms:
    """Return the loop's terms, with the files that the other has come to watch although they were ignored."""
    scope = loop.terms.scope
    tracked = tuple(dict.fromkeys([*scope.ignore.tracked, *other.terms.scope.ignore.tracked]))
    return loop.terms.but(scope=scope.but(ignore=scope.ignore.but(tracked=tracked)))


def _with_note(loop: Loop, copy: Loop) -> Loop:
    assert loop.host.run
    assert copy.host.run
    return with_run(loop, history=(*loop.host.run.history, *copy.host.run.history[-1:])[-REMEMBERED:])


def _with_attempts_of(source: Entry, entry: Entry) -> Entry:
    return source.but(task=entry.task, absence=entry.absence, was_done=entry.was_done)


def _with_others_attempts(landed: PlanState, known: PlanState, number: str) -> PlanState:
    """Return a job's plan with what has meanwhile been tried, asked and answered about the other tasks."""
    others = known.entries.keys() & landed.entries.keys() - {number}
    entries = {n: _with_attempts_of(known.entries[n], landed.entries[n]) for n in others}
    return landed.but(entries=landed.entries | entries, given=None, in_hand="")


def _memory_of(copy: Loop, tip: JudgeState, history: Sequence[str]) -> Memory:
    assert copy.host.run
    assert copy.host.assignment
    now = copy.results.standing
    # After an ending, `resume` gives it all its attempts again.
    counters = () if copy.status.state != "running" else ("stalled", "idle", "unmeasured", "review_rounds")
    return Memory(
        **{name: getattr(now, name) for name in (*counters, "refusals", "sent_back", "objected_tree")},
        approvals=tuple(approval for approval in now.approvals if approval not in tip.approvals),
        trees={tree: at for tree, at in now.trees.items() if tree not in tip.trees},
        fewest=dict(now.ledger.fewest.items() - tip.ledger.fewest.items()),
        cleared=dict(now.ledger.cleared.items() - tip.ledger.cleared.items()),
        gain=max(0, tip.best - now.best),
        history=(*history, *copy.host.run.history[-1:])[-REMEMBERED:],
        last_attempt=now.last_attempt,
        had_conflict=bool(copy.host.assignment.conflicts),
    )
