"""What the judge is given after an iteration, and what it answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from loopctl.judge.ledger import Change, Moves
from loopctl.judge.markers import Claim
from loopctl.judge.task_acceptance import TaskDecisions
from loopctl.model.findings import Finding
from loopctl.model.judge_state import JudgeState, State
from loopctl.model.outcomes import Names, Outcome, Unavailable
from loopctl.model.tasks import Task
from loopctl.model.terms import Spend


@dataclass(frozen=True)
class Facts:
    """What one iteration gave."""

    outcomes: Sequence[Outcome]
    claim: Claim
    tree: str
    """The state of the files as the agent left them."""
    tree_after_checks: str
    elapsed: float
    used_tools: bool = True
    moves: Moves = field(default_factory=dict[str, str])
    moves_since_start: Moves = field(default_factory=dict[str, str])
    shortcuts: Sequence[Finding] | Unavailable = ()
    """All that there are, allowed or not."""
    tasks: Sequence[Task] | Unavailable = ()
    worked: bool = True
    """Files other than the plan changed."""
    known_tests: Names = field(default_factory=Names)
    """Those that ran when work was last accepted, or at the start."""
    deleted: Collection[str] = ()
    """The files that have gone since the last measurement."""
    draft_is_final: bool = False
    spent: Spend = field(default_factory=Spend)


@dataclass(frozen=True)
class Verdict:
    state: State
    reason: str
    standing: JudgeState
    change: Change
    progress: bool
    claim: Claim
    accepted: bool
    """It made progress, and left no finding of its own or of a refused iteration's."""
    review: TaskDecisions | None = None

    @property
    def settles(self) -> bool:
        """Whether the work so far is a finished piece. With open tasks, that takes a tick."""
        is_whole = not self.review or bool(self.review.accepted) or not self.review.agenda.open
        return (self.accepted and is_whole) or (self.state == "complete" and self.standing.holds)
