"""The transitions of a worktree's working copy of the user's loop."""

from dataclasses import replace
from typing import Any

from loopctl.loop.job_transitions import watching_also
from loopctl.loop.transition_parts import event, restarted, with_records, with_run, with_standing
from loopctl.loop.transitions import Books
from loopctl.messages.iteration_notes import REMEMBERED
from loopctl.model.jobs import Job, Memory, Move
from loopctl.model.judge_state import JudgeState
from loopctl.model.loop import Loop, Owner
from loopctl.model.plan_state import Given
from loopctl.model.run import Commits, Head


@event("assigned")
def change_assignment(copy: Loop, **changes: Any) -> Loop:
    return with_records(
        copy, copy.host.but(assignment=copy.host.assignment and copy.host.assignment.but(**changes))
    )


@event("assigned")
def follow(copy: Loop, loop: Loop, owner: Owner | None) -> Loop:
    """Go on with the limits, the budget and the agents that the user's loop has now."""
    assert copy.host.run
    assert loop.host.run
    own = {name: getattr(copy.host.run, name) for name in _OF_THE_WORKTREE}
    run = loop.host.run.but(wait=False, notify="", completion="", activity="", **own)
    host = loop.host.but(owner=owner, run=run, crew=None, assignment=copy.host.assignment)
    terms = copy.terms.but(task=loop.terms.task, limits=loop.terms.limits, reviewer=loop.terms.reviewer)
    copy = with_standing(copy, copy.results.standing.but(iteration=loop.results.standing.iteration))
    since = loop.status.running_since or loop.status.started_at
    return restarted(with_records(copy, host, terms, loop.status), since)


@event("assigned")
def enter_setup(copy: Loop, move: Move, installed: str, written: set[str]) -> Loop:
    """Enter the files that the worktree's setup has written, and the move that puts them in its base."""
    assert copy.host.run
    copy = with_run(copy, prepared=tuple(sorted(written.union(copy.host.run.prepared))))
    return change_assignment(copy, move=move, installed=installed)


@event("moved")
def arrive(copy: Loop, move: Move, head: Head, arrivals: tuple[str, ...]) -> Loop:
    """Enter that the worktree now has the move's tip, with the work on it and not committed."""
    assert copy.host.assignment
    base, subject = move.base.tree, copy.commits.subject if copy.commits else ""
    commits = Commits(tree=base, accepted=base, work=move.after, head=head.commit, subject=subject)
    copy = with_records(copy, copy.work.but(head=head, settled_tree=base))
    copy = with_run(copy, commits=commits, left_tree=move.after, left_head=head.commit, found=None)
    arrivals = (*copy.host.assignment.arrivals, *arrivals) if copy.host.assignment else ()
    copy = change_assignment(copy, refusal=move.refusal) if move.refusal else copy
    return change_assignment(copy, base=move.base, move=None, conflicts=move.conflicts, arrivals=arrivals)


@event("assigned")
def copy_again(copy: Loop, loop: Loop, job: Job, books: Books, *, is_excused: bool) -> Loop:
    """Make it the user's loop as that is now, in which the job's work is yet to be judged.

    `loop` has the worktree's paths, and `books` has what others have changed since its last landing.
    With `is_excused`, the coming iteration is not counted among the task's attempts.
    """
    assert loop.host.run
    assert copy.host.assignment
    is_new_job = copy.host.assignment.job != job.id
    work = loop.work.but(head=copy.work.head, settled_tree=books.settled_tree, best_tree=books.best_tree)
    work = work.but(users_tree=books.users_tree, claimed_tree=books.claimed_tree, added_tasks=())
    standing = _remembering(loop.results.standing, job.memory)
    if agenda := standing.agenda:
        agenda = agenda.but(given=Given(number=job.number, last_number=agenda.last_number))
        agenda = agenda.but(in_hand=job.number)
        if is_excused and (entry := agenda.entries.get(job.number)):
            agenda = agenda.changed(job.number, attempts=entry.attempts - 1)
        standing = standing.but(agenda=agenda, stalled=standing.stalled - is_excused)
    results = loop.results.but(standing=standing, ignored_changes={}, cautions={})
    results = results if is_new_job else results.but(cautions=copy.results.cautions)
    terms = watching_also(loop, copy).but(keep_best=False)
    start = copy.start.but(tree=loop.start.tree, head=loop.start.head)
    copy = with_records(replace(copy, notes=loop.notes), terms, start, work, results)
    copy = with_run(copy, history=(*loop.host.run.history, *job.memory.history)[-REMEMBERED:])
    if is_new_job:
        copy = with_run(copy, unfinished="", unjudged=None)
        copy = change_assignment(copy, job=job.id, began_after=standing.iteration, refusal="", arrivals=())
    return follow(copy, loop, copy.host.owner)


_OF_THE_WORKTREE = (
    *("environment", "prepared", "commits", "found", "new_ignored", "left_tree", "left_head"),
    *("unfinished", "unjudged", "history", "at_work"),
)


def _remembering(tip: JudgeState, memory: Memory) -> JudgeState:
    ledger, known = tip.ledger, {approval.id for approval in tip.approvals}
    fewest = {key: min(count, ledger.fewest.get(key, count)) for key, count in memory.fewest.items()}
    names = ("stalled", "idle", "unmeasured", "refusals", "sent_back", "review_rounds", "objected_tree")
    return tip.but(
        **{name: getattr(memory, name) for name in (*names, "last_attempt")},
        approvals=(*tip.approvals, *(each for each in memory.approvals if each.id not in known)),
        trees=memory.trees | tip.trees,
        ledger=ledger.but(fewest=ledger.fewest | fewest, cleared=ledger.cleared | memory.cleared),
        best=tip.best - memory.gain,
    )
