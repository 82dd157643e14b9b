"""What the judge remembers, what it is given, and what it answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from loopctl.judge.agenda import Agenda
from loopctl.judge.backpressure import Review
from loopctl.judge.findings import Finding, Kind
from loopctl.judge.ledger import (
    Change,
    Ledger,
    Moves,
)
from loopctl.judge.markers import Claim
from loopctl.judge.outcomes import Names, Outcome, Unavailable
from loopctl.judge.record import Record
from loopctl.judge.tasks import Task
from loopctl.judge.terms import Spend

State = Literal[
    "running",
    "interrupted",
    "cancelled",
    "complete",
    "blocked",
    "max-iterations",
    "budget",
    "error",
    "stagnated",
]


class Standing(Record):
    """All that the judge remembers from one iteration to the next."""

    ledger: Ledger
    iteration: int = 0
    start_score: int = 0
    score: int = 0
    best: int = 0
    best_iteration: int = 0
    best_iteration_score: int = 0
    """The state to go back to. `best` is only the bar for progress, which rises with any real fix,
    and leaves tasks out."""
    stalled: int = 0
    idle: int = 0
    unmeasured: int = 0
    """These three count iterations in a row: without progress, without a tool call, without a measurement."""
    problems: tuple[str, ...] = ()
    """Why a criterion could not be measured in the last iteration."""
    unmeasured_kinds: tuple[Kind, ...] = ()
    """What those problems hide."""
    flaky: tuple[str, ...] = ()
    for_review: tuple[Finding, ...] = ()
    """Shortcuts that are allowed."""
    trees: dict[str, int] = {}
    """Each state that the files have been in, with the iteration that first left them so."""
    debt: dict[str, int] = {}
    """By identity, the counted findings that were added since work was last sound, and are still open."""
    agenda: Agenda | None = None

    @property
    def faults(self) -> int:
        """The score without the open tasks."""
        return self.score - (len(self.agenda.open) if self.agenda else 0)

    @property
    def holds(self) -> bool:
        return self.score == 0 and not self.problems

    @property
    def is_past_its_best(self) -> bool:
        # A plan that grows raises the score, and is none the worse for it.
        return bool(self.debt) if self.agenda else self.score > self.best_iteration_score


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
    standing: Standing
    change: Change
    progress: bool
    claim: Claim
    accepted: bool
    """It made progress, and left no finding of its own or of a refused iteration's."""
    review: Review | None = None

    @property
    def settles(self) -> bool:
        """Whether the work so far is a finished piece. With open tasks, that takes a tick."""
        is_whole = not self.review or bool(self.review.accepted) or not self.review.agenda.open
        return (self.accepted and is_whole) or (self.state == "complete" and self.standing.holds)
