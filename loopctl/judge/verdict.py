"""What the judge is given after an iteration, and what it answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from loopctl.judge.ledger import Change, Moves
from loopctl.judge.markers import Claim
from loopctl.judge.task_acceptance import TaskDecisions
from loopctl.model.findings import Finding
from loopctl.model.judge_state import JudgeState, State
from loopctl.model.outcomes import Names, Outcome, Unavailable
from loopctl.model.proof import Refusal, Replay
from loopctl.model.tasks import Task
from loopctl.model.terms import Spend


@dataclass(frozen=True)
class Examination:
    """What came of putting an iteration's claims to the proofs. It is empty if none needed that."""

    claims: Sequence[str] = ()
    names: Mapping[str, str] = field(default_factory=dict[str, str])
    """Of the tasks among them, by number."""
    unchanged: bool = False
    proven: Collection[str] = ()
    """The claims whose own proof has passed."""
    proofs_run: Sequence[str] = ()
    """Their commands, which may have written files."""
    is_reviewed: bool = False
    """The reviewer gave a verdict."""
    refusals: Sequence[Refusal] = ()

    def refusing(self, refusals: Sequence[Refusal]) -> "Examination":
        return replace(self, refusals=refusals)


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
    """Files other than the plan, the agent's notes and by-products changed."""
    states: Sequence[str] = ()
    """Names for `tree` and `tree_after_checks` that leave those aside, if they have such."""
    known_tests: Names = field(default_factory=Names)
    """Those that ran when work was last accepted, or at the start."""
    deleted: Collection[str] = ()
    """The files that have gone since the last measurement."""
    draft_is_final: bool = False
    spent: Spend = field(default_factory=Spend)
    replay: Replay | None = None
    examination: Examination = Examination()
    may_escalate: bool = False
    """There is an agent for a last attempt."""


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
    ticks: TaskDecisions | None = None
    claims: Sequence[str] = ()
    """Those that it accepts: the numbers of ticked tasks, and WHOLE_TASK if the work is at its end."""
    refusals: Sequence[Refusal] = ()
    """Why this iteration's claims were sent back."""

    @property
    def settles(self) -> bool:
        """Whether the work so far is a finished piece. With open tasks, that takes a tick."""
        is_whole = not self.ticks or bool(self.ticks.accepted) or not self.ticks.agenda.open
        is_at_end = self.state == "complete" or self.standing.awaits_approval
        return (self.accepted and is_whole) or (is_at_end and self.standing.holds)
