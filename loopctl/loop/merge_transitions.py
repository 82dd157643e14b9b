"""The transitions of `loopctl merge`."""

from collections.abc import Sequence

from loopctl.judge.decision import begin
from loopctl.judge.ledger import backdate, compare
from loopctl.loop.transition_parts import event, with_commits, with_records, with_run, with_standing
from loopctl.loop.transitions import end
from loopctl.messages.iteration_notes import REMEMBERED
from loopctl.model.findings import Finding, flatten
from loopctl.model.loop import Loop, Results, Work
from loopctl.model.outcomes import Outcome


@event("assigned")
def accept(copy: Loop, tree: str, outcomes: Sequence[Outcome], messages: tuple[str, ...]) -> Loop:
    """Owe a commit of files that have passed. What a git hook makes of them is compared with them."""
    standing = begin(copy.terms.criteria, outcomes, tree, copy.results.standing.agenda)
    work = Work(tree=tree, settled_tree=tree, head=copy.work.head)
    copy = with_records(copy, copy.start.but(tree=tree), work, Results(standing=standing))
    # The messages have their form already.
    owed = messages or ("Settle a merge",)
    return with_commits(with_run(copy, new_ignored=()), accepted=tree, owed=owed, subject="{task}")


@event("reopened")
def take_setback(loop: Loop, reason: str, tolerated: Sequence[Finding], now: float) -> Loop:
    """Let a loop go on whose work could not be merged, and whose worktree has just got the new tip.

    `tolerated` are the findings that the tip has by itself.
    """
    assert loop.host.run
    history = (*loop.host.run.history, f"- {reason}")[-REMEMBERED:]
    standing, ledger = loop.results.standing, loop.results.standing.ledger
    old = compare(flatten(ledger.start), tolerated, {}).broke
    loop = with_standing(loop, standing.but(ledger=backdate(ledger, old), stalled=0, awaits_approval=False))
    loop = with_run(loop, history=history, unfinished="its work could not be merged", completion="")
    # No task is left to share out, or none before this is put right.
    loop = loop if loop.jobs else with_records(loop, loop.host.but(crew=None))
    return end(loop, "interrupted", "its work could not be merged", now)
