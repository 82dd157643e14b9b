"""Scores one iteration, and decides whether the loop goes on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from loopctl.judge.durations import format_duration
from loopctl.judge.findings import Finding, count, flatten, worst_first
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
from loopctl.judge.shortcuts import SOURCE, is_open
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
_MASKING = {
    *("reportMissingImports", "reportUndefinedVariable", "TS2304", "TS2305", "TS2307"),
    *("collection-error", "command-failed", "no-tests"),
}


class Standing(Record):
    """All that the judge remembers from one iteration to the next."""

    ledger: Ledger
    iteration: int = 0
    start_score: int = 0
    score: int = 0
    best: int = 0
    best_iteration: int = 0
    best_iteration_score: int = 0
    """The state to go back to. `best` is only the bar for progress, which rises with any real fix."""
    stalled: int = 0
    idle: int = 0
    unmeasured: int = 0
    """These three count iterations in a row: without progress, without a tool call, without a measurement."""
    problems: tuple[str, ...] = ()
    """Why a criterion could not be measured in the last iteration."""
    flaky: tuple[str, ...] = ()
    for_review: tuple[Finding, ...] = ()
    """Shortcuts that are allowed."""
    trees: dict[str, int] = {}
    """Each state that the files have been in, with the iteration that first left them so."""

    @property
    def holds(self) -> bool:
        return self.score == 0 and not self.problems

    @property
    def is_past_its_best(self) -> bool:
        return self.score > self.best_iteration_score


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


@dataclass(frozen=True)
class Verdict:
    state: State
    reason: str
    standing: Standing
    change: Change
    progress: bool
    claim: Claim
    accepted: bool
    """It made progress, and added no finding that the criteria care about."""


def begin(criteria: Criteria, outcomes: Sequence[Outcome], tree: str) -> Standing:
    ledger = open_ledger(outcomes)
    score = len(counted(criteria, ledger))
    return Standing(
        ledger=ledger, start_score=score, score=score, best=score, best_iteration_score=score, trees={tree: 0}
    )


def counted(criteria: Criteria, ledger: Ledger) -> list[Finding]:
    """The open findings that the criteria care about, worst first. Their number is the score."""
    kinds = {"shortcut", *criteria.flags}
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
    now = measured_anew(criteria, before, facts)
    iteration = before.iteration + 1
    now = now.but(
        iteration=iteration,
        idle=0 if facts.used_tools else before.idle + 1,
        unmeasured=before.unmeasured + 1 if now.problems else 0,
        trees={facts.tree: iteration, facts.tree_after_checks: iteration} | before.trees,
    )
    change = compare(flatten(before.ledger.open), flatten(now.ledger.open), facts.moves)
    added = set(change.broke).intersection(counted(criteria, now.ledger))
    progress = not count(added, "shortcut") and _made_progress(criteria, before, now, facts.tree)
    now = now.but(stalled=0, best=now.score) if progress else now.but(stalled=before.stalled + 1)
    if _is_best_yet(before, now, progress):
        now = now.but(best_iteration=iteration, best_iteration_score=now.score)
    state, reason = _decide(criteria, limits, now, facts)
    return Verdict(
        state, reason, now, change, progress, facts.claim, progress and not added and not now.problems
    )


def measured_anew(criteria: Criteria, before: Standing, facts: Facts) -> Standing:
    """The standing with a measurement entered, and no counter moved."""
    search, problems, for_review = facts.shortcuts, unmeasured(criteria, facts.outcomes), before.for_review
    if isinstance(search, Unavailable):
        problems = (*problems, search.reason)
    else:
        for_review = tuple(found for found in search if not is_open(criteria, found))
        still_open = tuple(found for found in search if is_open(criteria, found))
        search = Measured(source=SOURCE, kinds=("shortcut",), findings=still_open)
    ledger = enter(
        before.ledger,
        [*facts.outcomes, search],
        facts.moves,
        facts.moves_since_start,
        tests_may_go="tests" in criteria.allow,
    )
    flaky = [name for outcome in facts.outcomes if isinstance(outcome, Measured) for name in outcome.flaky]
    return before.but(
        ledger=ledger,
        score=len(counted(criteria, ledger)),
        problems=problems,
        flaky=tuple(dict.fromkeys([*before.flaky, *flaky])),
        for_review=for_review,
    )


def _is_best_yet(before: Standing, now: Standing, progress: bool) -> bool:
    if now.problems:
        return False
    # A score that was taken while one finding hid others is too low to compare with.
    unmasked = any(
        f.partial or f.rule in _MASKING for f in fixed_for_the_first_time(before.ledger, now.ledger)
    )
    has_shortcuts = count(flatten(now.ledger.open), "shortcut")
    is_tied = now.score == before.best_iteration_score and not has_shortcuts
    return (
        now.score < before.best_iteration_score or is_tied or (progress and unmasked and now.start_score > 0)
    )


def _made_progress(criteria: Criteria, before: Standing, now: Standing, tree: str) -> bool:
    files_are_new = tree not in before.trees
    if now.start_score == 0:
        return files_are_new
    kinds = set(criteria.flags) - ({"error"} if criteria.tolerates_old_errors else set[str]())
    return (
        any(finding.kind in kinds for finding in fixed_for_the_first_time(before.ledger, now.ledger))
        or now.score < min(before.best, before.score)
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
