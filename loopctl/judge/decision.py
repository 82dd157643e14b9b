"""Scores one iteration, and decides whether the loop goes on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from loopctl.judge.durations import format_duration
from loopctl.judge.findings import Finding, flatten, worst_first
from loopctl.judge.ledger import (
    Change,
    Ledger,
    Moves,
    books,
    compare,
    enter,
    fixed_for_the_first_time,
    open_ledger,
)
from loopctl.judge.markers import Claim
from loopctl.judge.outcomes import Measured, Outcome, Unavailable
from loopctl.judge.record import Record
from loopctl.judge.terms import Criteria, Limits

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

# Claude Code overrides a ninth continuation without a tool call, and tells no hook.
IDLE_LIMIT = 8
UNMEASURED_LIMIT = 2


class Standing(Record):
    """All that the judge remembers from one iteration to the next."""

    ledger: Ledger
    iteration: int = 0
    start_score: int = 0
    score: int = 0
    best: int = 0
    stalled: int = 0
    idle: int = 0
    unmeasured: int = 0
    """These three count iterations in a row: without progress, without a tool call, without a measurement."""
    problems: tuple[str, ...] = ()
    """Why a criterion could not be measured in the last iteration."""
    flaky: tuple[str, ...] = ()
    trees: dict[str, int] = {}
    """Each state that the files have been in, with the iteration that first left them so."""

    @property
    def holds(self) -> bool:
        return self.score == 0 and not self.problems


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


@dataclass(frozen=True)
class Verdict:
    state: State
    reason: str
    standing: Standing
    change: Change
    progress: bool
    claim: Claim


def begin(criteria: Criteria, outcomes: Sequence[Outcome], tree: str) -> Standing:
    ledger = open_ledger(outcomes)
    score = len(counted(criteria, ledger))
    return Standing(ledger=ledger, start_score=score, score=score, best=score, trees={tree: 0})


def counted(criteria: Criteria, ledger: Ledger) -> list[Finding]:
    """The open findings that the criteria care about, worst first. Their number is the score."""
    kinds = set(criteria.flags)
    new_errors: list[Finding] = []
    if criteria.tolerates_old_errors:
        kinds.remove("error")
        new_errors = [finding for finding in books(ledger).new if finding.kind == "error"]
    return worst_first([*new_errors, *(f for f in flatten(ledger.open) if f.kind in kinds)])


def unmeasured(criteria: Criteria, outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    """Why the criteria cannot be judged on these outcomes; empty if they can."""
    flags = criteria.flags
    reasons = [o.reason for o in outcomes if isinstance(o, Unavailable) and flags.keys() & o.kinds]
    covered = {kind for outcome in outcomes for kind in outcome.kinds}
    reasons += [
        f"nothing measured {flag}. Check --checker, --path and --exclude."
        for kind, flag in flags.items()
        if kind not in covered
    ]
    return tuple(dict.fromkeys(reasons))


def marker_required(criteria: Criteria, standing: Standing) -> bool:
    return criteria.promise is not None or standing.start_score == 0


def judge(criteria: Criteria, limits: Limits, before: Standing, facts: Facts) -> Verdict:
    ledger = enter(before.ledger, facts.outcomes, facts.moves, facts.moves_since_start)
    problems = unmeasured(criteria, facts.outcomes)
    flaky = [name for outcome in facts.outcomes if isinstance(outcome, Measured) for name in outcome.flaky]
    iteration = before.iteration + 1
    now = before.but(
        ledger=ledger,
        iteration=iteration,
        score=len(counted(criteria, ledger)),
        idle=0 if facts.used_tools else before.idle + 1,
        unmeasured=before.unmeasured + 1 if problems else 0,
        problems=problems,
        flaky=tuple(dict.fromkeys([*before.flaky, *flaky])),
        trees={facts.tree: iteration, facts.tree_after_checks: iteration} | before.trees,
    )
    progress = _made_progress(criteria, before, now, facts.tree)
    now = now.but(stalled=0, best=now.score) if progress else now.but(stalled=before.stalled + 1)
    state, reason = _decide(criteria, limits, now, facts)
    change = compare(flatten(before.ledger.open), flatten(ledger.open), facts.moves)
    return Verdict(state, reason, now, change, progress, facts.claim)


def _made_progress(criteria: Criteria, before: Standing, now: Standing, tree: str) -> bool:
    files_are_new = tree not in before.trees
    if now.start_score == 0:
        return files_are_new
    kinds = set(criteria.flags) - ({"error"} if criteria.tolerates_old_errors else set[str]())
    return (
        any(finding.kind in kinds for finding in fixed_for_the_first_time(before.ledger, now.ledger))
        or now.score < before.best
        or (now.holds and files_are_new)
    )


def _decide(criteria: Criteria, limits: Limits, now: Standing, facts: Facts) -> tuple[State, str]:
    claim = facts.claim
    if now.holds and (claim.done or not marker_required(criteria, now)):
        if criteria.unverified:
            return "complete", "unverified: the agent said that it is done, and nothing was measured"
        return "complete", "confirmed by a fresh run: " + ", ".join(criteria.describe())
    if claim.done and criteria.trust_marker:
        return "complete", "unverified: the agent said that it is done, and --trust-marker takes its word"
    if claim.blocked is not None:
        return "blocked", f"the agent is blocked: {claim.blocked}"
    if 0 < limits.max_iterations <= now.iteration:
        return "max-iterations", f"reached the limit of {limits.max_iterations} iteration(s)"
    if 0 < limits.max_seconds <= facts.elapsed:
        return "budget", f"reached the time limit of {format_duration(limits.max_seconds)}"
    if now.unmeasured >= UNMEASURED_LIMIT:
        return "error", f"could not measure twice in a row: {now.problems[0]}"
    if 0 < limits.stagnation_limit <= now.stalled:
        return "stagnated", f"no progress in {now.stalled} iteration(s) in a row"
    if now.idle >= IDLE_LIMIT:
        return "stagnated", f"{now.idle} responses in a row without a tool call"
    return "running", ""
