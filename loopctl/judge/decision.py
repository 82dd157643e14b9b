"""Scores one iteration, and decides whether the loop goes on."""

from collections import Counter
from collections.abc import Collection, Sequence

from loopctl.judge import task_acceptance
from loopctl.judge.claims import is_out_of_rounds, objections_in_words, with_evidence, with_refusals
from loopctl.judge.excusing import keep_unseen, sort_shortcuts, unanswered
from loopctl.judge.ledger import books, compare, enter, fixed_for_the_first_time, open_ledger
from loopctl.judge.masking import unmasked
from loopctl.judge.orders.authorship import after_an_agent
from loopctl.judge.task_acceptance import TaskDecisions, are_new_tests, count_attempt, decide_ticks
from loopctl.judge.verdict import Facts, Verdict
from loopctl.model.findings import SECRETS, Finding, Kind, by_file, count, flatten, worst_first
from loopctl.model.judge_state import JudgeState, Ledger, State
from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.model.plan_state import SOURCE as PLAN
from loopctl.model.plan_state import PlanState, is_about_a_proof, is_about_missing_tasks
from loopctl.model.proof import WHOLE_TASK
from loopctl.model.shortcuts import SOURCE
from loopctl.model.terms import Criteria, Limits
from loopctl.printing import some_of

# Claude Code overrides a ninth continuation without a tool call, and tells no hook.
IDLE_LIMIT = 8
UNMEASURED_LIMIT = 2
PARKING_LIMIT = 3
TOO_MANY_PARKED = f"{PARKING_LIMIT} tasks in a row were parked for lack of progress"
_MASKING = {
    *("reportMissingImports", "reportUndefinedVariable", "TS2304", "TS2305", "TS2307"),
    *("collection-error", "command-failed", "no-tests"),
}


def begin(
    criteria: Criteria, outcomes: Sequence[Outcome], tree: str, agenda: PlanState | None = None
) -> JudgeState:
    ledger = open_ledger([*outcomes, *_open_tasks(agenda)])
    score = len(counted(criteria, ledger))
    standing = JudgeState(ledger=ledger, start_score=score, score=score, trees={tree: 0}, agenda=agenda)
    return standing.but(best=standing.faults, best_iteration_score=score)


def counted(criteria: Criteria, ledger: Ledger) -> list[Finding]:
    """Return the open findings that the criteria care about, worst first. Their number is the score."""
    strict = {"shortcut", *criteria.strict_kinds}

    def always_counts(finding: Finding) -> bool:
        return finding.kind in strict or finding.source == SECRETS

    def counts_if_new(finding: Finding) -> bool:
        return not always_counts(finding) and criteria.counts_if_new(finding)

    still_open = flatten(ledger.open)
    new = books(ledger).new if any(map(counts_if_new, still_open)) else []
    return worst_first([*filter(counts_if_new, new), *filter(always_counts, still_open)])


def unmeasured(criteria: Criteria, outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    """Return why the criteria cannot be judged on these outcomes; empty if they can."""
    flags, kinds = criteria.flags, criteria.kinds.keys()
    reasons = [o.reason for o in outcomes if isinstance(o, Unavailable) and kinds & o.kinds]
    covered = {kind for outcome in outcomes for kind in outcome.kinds}
    missed = (flag for kind, flag in flags.items() if kind not in covered and kind != "task")
    reasons += [f"nothing measured {flag}. Check --checker, --path and --exclude." for flag in missed]
    return tuple(dict.fromkeys(reasons))


def marker_required(criteria: Criteria, standing: JudgeState) -> bool:
    is_asked_for = criteria.promise is not None or criteria.needs_marker
    return not criteria.draft and (is_asked_for or standing.start_score == 0)


def judge(criteria: Criteria, limits: Limits, before: JudgeState, facts: Facts) -> Verdict:
    now, ticks = _with_ticks(criteria, before, facts)
    iteration, states = before.iteration + 1, facts.states or (facts.tree, facts.tree_after_checks)
    now = with_refusals(now, facts).but(
        iteration=iteration,
        last_attempt="",
        idle=0 if facts.used_tools else before.idle + 1,
        unmeasured=before.unmeasured + 1 if now.problems else 0,
        trees=dict.fromkeys(states, iteration) | before.trees,
    )
    change = compare(_faults(before.ledger), _faults(now.ledger), facts.moves)
    has_earned = bool(ticks and ticks.earned) or _made_progress(criteria, before, now, states[0])
    progress = has_earned and not count(change.broke, "shortcut")
    now = now.but(stalled=0, best=now.faults) if progress else now.but(stalled=before.stalled + 1)
    accepted = progress and not (now.debt or now.problems or now.refusals)
    may_escalate = facts.may_escalate and not before.why_next_is_last
    if before.agenda and ticks:
        ticks = task_acceptance.without_last_attempt(before.agenda, ticks)
        now = now.but(agenda=ticks.agenda)
    # A mark holds its task back at once, so the work must not be left for the next task to commit.
    if before.agenda and ticks and (ticks.marked or not now.problems):
        limit = limits.stagnation_limit
        ticks = count_attempt(
            before.agenda,
            ticks,
            facts.claim,
            progress=progress,
            stalled=now.stalled,
            limit=limit,
            objections=objections_in_words(now),
            is_out_of_rounds=is_out_of_rounds(now),
            failed_proof=next((each.in_brief for each in now.refusals if each.by == "proof"), ""),
            may_escalate=may_escalate,
        )
        now = now.but(agenda=ticks.agenda)
        if ticks.parked:
            now = now.but(stalled=0, refusals=(), review_rounds={})
    if accepted if ticks else _is_best_yet(before, now, progress):
        now = now.but(best_iteration=iteration, best_iteration_score=now.score)
    claims = [
        *(ticks.accepted_by_number if ticks else ()),
        *[WHOLE_TASK] * _is_finished(criteria, now, facts),
    ]
    now = with_evidence(criteria, now, facts, claims)
    is_over = WHOLE_TASK in claims or (facts.claim.done and criteria.trust_marker)
    now = now.but(
        awaits_approval=is_over and bool(now.undecided), asked_in_vain=unanswered(facts.claim.requests, now)
    )
    if may_escalate and not now.why_next_is_last:
        now = now.but(last_attempt=_why_out_of_rounds(now) or _why_stagnated(limits, now))
    state, reason = _decide(criteria, limits, now, facts)
    return Verdict(
        state, reason, now, change, progress, facts.claim, accepted, ticks, claims, facts.examination.refusals
    )


def apply_measurement(
    criteria: Criteria, before: JudgeState, facts: Facts, ticked: Collection[str] = ()
) -> JudgeState:
    """Enter a measurement in the judge's state. No counter moves, and no tick is judged.

    `ticked` are the numbers of the tasks that are claimed with it, whose orders then count.
    """
    approvals, excused = before.approvals, list[Finding]()
    search, problems, for_review = facts.shortcuts, unmeasured(criteria, facts.outcomes), before.for_review
    if isinstance(facts.tasks, Unavailable):
        problems = (*problems, facts.tasks.reason)
    if isinstance(search, Unavailable):
        problems = (*problems, search.reason)
    else:
        search = [*search, *(before.agenda.shortcuts() if before.agenda else ())]
        found = sort_shortcuts(
            criteria, before, search, ticked=ticked, requests=facts.claim.requests, moves=facts.moves
        )
        keep_unseen(found, before, facts.outcomes)
        for_review, approvals, excused = tuple(found.for_review), tuple(found.approvals), found.excused
        search = Measured(source=SOURCE, kinds=("shortcut",), findings=tuple(found.open))
    ledger = enter(
        before.ledger,
        [*facts.outcomes, search, *_open_tasks(before.agenda)],
        facts.moves,
        facts.moves_since_start,
        deleted=facts.deleted,
        tests_may_go="tests" in criteria.allow,
        is_replayed=facts.replay is not None,
        old_tests_may_fail=not criteria.tests_pass,
        excused=excused,
    )
    flaky = [name for outcome in facts.outcomes if isinstance(outcome, Measured) for name in outcome.flaky]
    findings = counted(criteria, ledger)
    earlier = Counter(map(before.ledger.identity, counted(criteria, before.ledger)))
    # A test in a file that could not even be collected did not pass before.
    broken = (finding for finding in flatten(before.ledger.open) if finding.rule == "collection-error")
    uncollected = {finding.path for finding in broken if before.ledger.identity(finding) not in before.debt}
    suspects = [f for f in findings if f.kind != "task" and not (f.kind == "test" and f.path in uncollected)]
    old = unmasked(before.ledger, ledger, before.debt)
    suspects = [finding for finding in suspects if finding not in old]
    owed = task_acceptance.unfixed_new_findings(before.debt, earlier, suspects, ledger)
    return before.but(
        ledger=ledger,
        score=len(findings),
        problems=problems,
        unmeasured_kinds=_unmeasured_kinds(criteria, facts),
        flaky=tuple(dict.fromkeys([*before.flaky, *flaky])),
        for_review=for_review,
        share=next((o.share for o in facts.outcomes if isinstance(o, Measured) and o.share), None),
        approvals=approvals,
        replay=facts.replay,
        debt=dict(Counter(map(ledger.identity, owed))),
    )


def apply_plan(criteria: Criteria, standing: JudgeState, agenda: PlanState) -> JudgeState:
    """Enter a person's change to the plan, which needs no measurement."""
    kept = [f for f in _faults(standing.ledger) if not (is_about_missing_tasks(f) or is_about_a_proof(f))]
    shortcuts = sort_shortcuts(criteria, standing, agenda.shortcuts()).open
    ledger = standing.ledger.but(open=by_file([*kept, *shortcuts, *agenda.findings()]))
    return standing.but(agenda=agenda, ledger=ledger, score=len(counted(criteria, ledger)))


def owed_findings(criteria: Criteria, standing: JudgeState) -> list[Finding]:
    return [f for f in counted(criteria, standing.ledger) if standing.ledger.identity(f) in standing.debt]


def _unmeasured_kinds(criteria: Criteria, facts: Facts) -> tuple[Kind, ...]:
    results = (*facts.outcomes, facts.tasks, facts.shortcuts)
    failed = {kind for result in results if isinstance(result, Unavailable) for kind in result.kinds}
    covered = {"task", "shortcut", *(kind for outcome in facts.outcomes for kind in outcome.kinds)}
    wanted: list[Kind] = [*criteria.kinds, "shortcut"]
    return tuple(kind for kind in wanted if kind in failed or kind in criteria.flags.keys() - covered)


def _with_ticks(
    criteria: Criteria, before: JudgeState, facts: Facts
) -> tuple[JudgeState, TaskDecisions | None]:
    if before.agenda is None or isinstance(facts.tasks, Unavailable):
        return apply_measurement(criteria, before, facts), before.agenda and TaskDecisions(before.agenda)
    agenda, reading = before.agenda, before.agenda.follow(facts.tasks)
    was_open = (number for number, entry in agenda.entries.items() if not entry.task.done)
    ticked = {n for n in was_open if n not in reading or reading[n].done} | {
        number for number, task in reading.items() if task.done and number not in agenda.entries
    }
    before = before.but(orders=after_an_agent(before.orders, reading))
    now = apply_measurement(criteria, _with_changed_proofs(criteria, before, facts), facts, ticked)
    # Whether missing tasks are back is for `decide_ticks` to find.
    owed = [f for f in owed_findings(criteria, now) if not is_about_missing_tasks(f)]
    is_judged = not now.problems and not facts.examination.refusals
    ticks = decide_ticks(
        agenda,
        facts.tasks,
        is_sound=is_judged and not owed,
        only_new_tests_fail=is_judged and are_new_tests(owed, facts.known_tests),
        may_delete="deletions" in criteria.allow,
        worked=facts.worked,
        words=facts.claim.words,
        may_be_missing=lambda after: (
            not sort_shortcuts(criteria, before, after.shortcuts(), requests=facts.claim.requests).open
        ),
    )
    now = apply_measurement(criteria, before.but(agenda=ticks.agenda), facts, ticked)
    # Tests that were written first stay in the score, and no longer hold back other ticks.
    return now.but(debt={}) if ticks.accepted else now, ticks


def _with_changed_proofs(criteria: Criteria, before: JudgeState, facts: Facts) -> JudgeState:
    """Mark the proofs that this iteration changed, since that shortcut counts against its own ticks."""
    if not (before.agenda and before.agenda.proofs) or isinstance(facts.tasks, Unavailable):
        return before
    trial = decide_ticks(before.agenda, facts.tasks, is_sound=False, may_delete="deletions" in criteria.allow)
    return before.but(agenda=before.agenda.but(proofs=trial.agenda.proofs))


def _open_tasks(agenda: PlanState | None) -> list[Measured]:
    return [Measured(source=PLAN, kinds=("task",), findings=tuple(agenda.findings()))] if agenda else []


def _faults(ledger: Ledger) -> list[Finding]:
    return [finding for finding in flatten(ledger.open) if finding.kind != "task"]


def _is_best_yet(before: JudgeState, now: JudgeState, progress: bool) -> bool:
    if now.problems:
        return False
    # A score that was taken while one finding hid others is too low to compare with.
    fixed = fixed_for_the_first_time(before.ledger, now.ledger)
    has_unmasked = now.start_score > 0 and any(f.partial or f.rule in _MASKING for f in fixed)
    has_shortcuts = count(flatten(now.ledger.open), "shortcut")
    is_tied = now.score == before.best_iteration_score and not has_shortcuts
    return now.score < before.best_iteration_score or is_tied or (progress and has_unmasked)


def _made_progress(criteria: Criteria, before: JudgeState, now: JudgeState, state: str) -> bool:
    files_are_new = state not in before.trees
    if now.start_score == 0 and not (now.agenda and now.agenda.open):
        return files_are_new
    kinds = criteria.strict_kinds - {"task"}
    has_fixed = any(f.kind in kinds for f in fixed_for_the_first_time(before.ledger, now.ledger))
    has_fixed |= len(now.ledger.cleared) > len(before.ledger.cleared)
    return has_fixed or now.faults < min(before.best, before.faults) or (now.holds and files_are_new)


def _is_finished(criteria: Criteria, now: JudgeState, facts: Facts) -> bool:
    is_claimed = facts.claim.done or not marker_required(criteria, now)
    return now.holds and is_claimed and not (criteria.draft or facts.examination.refusals)


def why_complete(criteria: Criteria, now: JudgeState) -> str:
    claims = now.accepted_claims
    if criteria.unverified and not any("proof" in each.rests_on for each in claims):
        said = "ticked every task" if criteria.plan else "said that it is done"
        return f"unverified: the agent {said}, and nothing was measured"
    holding = ", ".join(criteria.describe())
    if unchanged := [each.task or "the task" for each in claims if each.unchanged]:
        return f"unverified: nothing was changed for {some_of(unchanged, 3)}. What holds: {holding}"
    if not criteria.unverified:
        return f"confirmed by a fresh run: {holding}"
    if unproven := [each.task for each in claims if each.number and "proof" not in each.rests_on]:
        return (
            f"unverified: nothing was measured for {some_of(unproven, 3)}. The rest passed their own proofs"
        )
    return f"confirmed by each task's own proof: {holding}"


def _decide(criteria: Criteria, limits: Limits, now: JudgeState, facts: Facts) -> tuple[State, str]:
    claim = facts.claim
    if criteria.draft:
        if facts.draft_is_final and claim.blocked is None and not now.score:
            return "complete", f"{criteria.draft} has stopped changing"
    elif now.awaits_approval:
        return "blocked", why_waiting(now)
    elif _is_finished(criteria, now, facts):
        return "complete", why_complete(criteria, now)
    elif claim.done and criteria.trust_marker:
        return "complete", "unverified: the agent said that it is done, and --trust-marker takes its word"
    if now.agenda and now.is_stuck:
        return "blocked", why_stuck(now.agenda)
    if claim.blocked is not None and not (now.agenda and now.agenda.open):
        return "blocked", f"the agent is blocked: {claim.blocked}"
    if not now.why_next_is_last and (reason := _why_out_of_rounds(now)):
        return "blocked", reason
    if ending := limits.reached(now.iteration, facts.elapsed, facts.spent):
        return ending
    if now.unmeasured >= UNMEASURED_LIMIT:
        return "error", f"could not measure twice in a row: {now.problems[0]}"
    if now.agenda and now.agenda.parked_in_a_row >= PARKING_LIMIT and not now.agenda.given:
        return "stagnated", TOO_MANY_PARKED
    if not now.why_next_is_last and (reason := _why_stagnated(limits, now)):
        return "stagnated", reason
    return "running", ""


def _why_out_of_rounds(now: JudgeState) -> str:
    return f"the reviewer still objects: {objections_in_words(now)}" if is_out_of_rounds(now) else ""


def _why_stagnated(limits: Limits, now: JudgeState) -> str:
    if 0 < limits.stagnation_limit <= now.stalled:
        return f"no progress in {now.stalled} iteration(s) in a row"
    return f"{now.idle} responses in a row without a tool call" if now.idle >= IDLE_LIMIT else ""


def why_waiting(standing: JudgeState) -> str:
    return f"the work is done, and {len(standing.undecided)} exception(s) wait for your decision"


def why_stuck(agenda: PlanState) -> str:
    if waiting := len(agenda.for_a_person):
        others = len(agenda.open) - waiting
        return f"{waiting} task(s) need a person" + (f", and {others} more wait for those" if others else "")
    if awaited := list(dict.fromkeys(task.awaits for task in agenda.held_up)):
        return f"the {len(agenda.open)} open task(s) wait for {some_of(awaited, 3)}"
    return f"the {len(agenda.open)} open task(s) wait for each other. Check their dependencies"
