"""What the judge remembers from one iteration to the next."""

from collections.abc import Mapping
from typing import Literal

from loopctl.model.approvals import Approval
from loopctl.model.findings import ByFile, Finding, Kind, signature
from loopctl.model.orders import Orders
from loopctl.model.outcomes import Measured, Share
from loopctl.model.plan_state import PlanState
from loopctl.model.proof import Evidence, Refusal, Replay
from loopctl.model.record import Record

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


class Ledger(Record):
    start: ByFile = {}
    open: ByFile = {}
    origins: dict[str, str] = {}
    """For a moved file, the path that it had at the start."""
    fewest: dict[str, int] = {}
    """For a starting identity that was ever fixed, the lowest count that it has had."""
    cleared: dict[str, bool] = {}
    """The lines of the start's code that had a check's findings, and were once rid of them."""
    tests_at_start: Measured | None = None
    unseen: dict[str, tuple[str, ...]] = {}
    """By checker, the files and folders that no measurement has seen in full. Old findings may lie there."""

    def identity(self, finding: Finding) -> str:
        return identity_of(finding, self.origins)


def identity_of(finding: Finding, origins: Mapping[str, str]) -> str:
    return f"{origins.get(finding.path, finding.path)}\t{signature(finding)}"


class JudgeState(Record):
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
    share: Share | None = None
    """What --changed-coverage last measured."""
    for_review: tuple[Finding, ...] = ()
    """Shortcuts that are allowed."""
    trees: dict[str, int] = {}
    """Each state that the work has been in, with the iteration that first left it so."""
    debt: dict[str, int] = {}
    """By identity, the counted findings that were added since work was last sound, and are still open."""
    agenda: PlanState | None = None
    replay: Replay | None = None
    """None while the tests and their support are as they were at the start."""
    refusals: tuple[Refusal, ...] = ()
    """Why the last iteration's claims were sent back, and the reviewer's objections that still stand."""
    sent_back: tuple[str, ...] = ()
    """The claims that were refused once for changing nothing, by their tasks' numbers."""
    review_rounds: dict[str, int] = {}
    """How often the reviewer has objected to each claim that is not accepted yet."""
    objected_tree: str = ""
    """The files as they were when it last objected."""
    evidence: tuple[Evidence, ...] = ()
    approvals: tuple[Approval, ...] = ()
    """The exceptions that the agent asked for, decided or not."""
    asked_in_vain: tuple[str, ...] = ()
    """What the last response asked an exception for, where it could have none."""
    awaits_approval: bool = False
    """The whole task was accepted as done, and only undecided exceptions kept the loop from completing."""
    orders: Orders = Orders()
    last_attempt: str = ""
    """Why the loop would have ended, if the agent of --escalate did not get the next iteration."""

    def why_last(self, number: str) -> str:
        """Return why the next attempt at the task with this number is its last, if it is."""
        entry = self.agenda and self.agenda.entries.get(number)
        return entry.escalated_for if entry and entry.is_escalating else self.last_attempt

    @property
    def why_next_is_last(self) -> str:
        return self.why_last(self.agenda.next_number if self.agenda else "")

    @property
    def needs_no_agent(self) -> bool:
        return self.awaits_approval and self.holds

    @property
    def to_undo(self) -> tuple[Approval, ...]:
        """The denied exceptions whose shortcuts are still there."""
        denied = (approval for approval in self.approvals if approval.state == "denied")
        return tuple(a for a in denied if any(map(a.is_about, self.ledger.open.get(a.path, ()))))

    @property
    def is_stuck(self) -> bool:
        """Whether the plan has open tasks, and there is nothing that an agent could do."""
        return bool(self.agenda and self.agenda.is_stuck and not self.to_undo)

    @property
    def undecided(self) -> tuple[Approval, ...]:
        return tuple(approval for approval in self.approvals if approval.state == "undecided")

    @property
    def objections(self) -> tuple[Refusal, ...]:
        return tuple(refusal for refusal in self.refusals if refusal.by == "reviewer")

    @property
    def accepted_claims(self) -> list[Evidence]:
        """The evidence, less that for tasks which have been opened again."""
        entries = self.agenda.entries if self.agenda else {}
        return [e for e in self.evidence if e.number not in entries or entries[e.number].task.done]

    @property
    def rests_on_proofs(self) -> bool:
        """Whether each task that the loop has accepted passed its own proof, and each open one has one."""
        if not self.agenda:
            return False
        proven = ["proof" in each.rests_on for each in self.accepted_claims if each.number]
        proven += (number in self.agenda.proofs for number, e in self.agenda.entries.items() if e.is_open)
        return bool(proven) and all(proven)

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
