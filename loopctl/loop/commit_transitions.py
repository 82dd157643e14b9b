"""The transitions by which a run commits and pushes its work."""

from loopctl.loop.transition_parts import (
    event,
    restarted,
    with_cautions,
    with_commits,
    with_records,
    with_run,
)
from loopctl.loop.transitions import add_notes, credit_to_agent, end
from loopctl.messages import iteration_notes
from loopctl.model.loop import Loop
from loopctl.model.run import CommitAttempt, Commits


@event("committing")
def attempt_commit(loop: Loop, attempt: CommitAttempt | None) -> Loop:
    return with_commits(loop, attempt=attempt)


@event("rewritten")
def credit_rewrite(loop: Loop, commits: Commits | None, attempt: CommitAttempt, tree: str) -> Loop:
    """Count what git hooks wrote as work that is yet to be measured, so that no kill rolls it back."""
    loop = credit_to_agent(loop, commits, tree)
    return with_commits(loop, rewritten=(attempt.files, tree), attempt=attempt.but(files=tree))


@event("rewritten")
def accept_rewrite(loop: Loop, accepted: str, settled: str, best: str) -> Loop:
    work = loop.work.but(settled_tree=settled, best_tree=loop.work.best_tree and best)
    return with_commits(with_records(loop, work), accepted=accepted, rewritten=None)


@event("not-committed")
def reject_rewrite(loop: Loop) -> Loop:
    return with_commits(loop, rewritten=None)


@event("not-committed")
def record_refusal(loop: Loop, reason: str) -> Loop:
    return with_commits(loop, refusal=reason)


@event("committed")
def record_commit(loop: Loop, commits: Commits, cautions: dict[str, str], note: str) -> Loop:
    """Enter a delivery. `note` names the user's changes that the work was measured with."""
    loop = add_notes(loop, note, instead_of=iteration_notes.MEASURED_WITH)
    return with_run(with_cautions(loop, cautions), commits=commits)


@event("not-committed")
def record_nothing_to_commit(loop: Loop, commits: Commits, cautions: dict[str, str], note: str) -> Loop:
    return record_commit(loop, commits, cautions, note)


@event("pushed")
def record_push(loop: Loop) -> Loop:
    return with_commits(loop, unpushed="")


@event("not-pushed")
def record_push_failure(loop: Loop, reason: str) -> Loop:
    return with_commits(loop, unpushed=reason)


@event("interrupted")
def interrupt_delivery(loop: Loop, reason: str, now: float) -> Loop:
    """Pause a complete loop whose work is not delivered, so that `resume` goes on with it."""
    return end(with_run(loop, completion=loop.status.reason), "interrupted", reason, now)


@event("reopened")
def reopen(loop: Loop, now: float) -> Loop:
    """Let a complete loop go on, so that an agent can put right what a git hook refused."""
    repairs = loop.commits and (*loop.commits.repairs, loop.commits.accepted)
    return restarted(with_run(with_commits(loop, repairs=repairs), completion=loop.status.reason), now)


@event("complete")
def complete_again(loop: Loop, reason: str, now: float) -> Loop:
    return with_run(end(loop, "complete", reason, now), completion="")
