"""How a loop starts, works and ends. A transition is a pure function from a loop and plain values to a loop.

`recording.py` applies one under the lock, and saves it as the journal event that its decorator names.
Whatever takes time or touches files is done before that. A transition that returns None declines.
Those of plans, runs and commits are in files of their own.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from loopctl.judge import approvals, steering
from loopctl.judge.decision import apply_measurement, why_complete, why_waiting
from loopctl.judge.ledger import backdate, compare, without_shortcuts
from loopctl.judge.steering import PlanReading
from loopctl.judge.verdict import Facts, Verdict
from loopctl.loop.plan_transitions import adopt_plan
from loopctl.loop.transition_parts import (
    ITS_STATE,
    event,
    restarted,
    with_commits,
    with_records,
    with_run,
    with_standing,
    with_steering,
)
from loopctl.messages import iteration_notes
from loopctl.messages.status import title
from loopctl.model.findings import ByFile, Finding, by_file, flatten
from loopctl.model.judge_state import JudgeState, State
from loopctl.model.loop import Loop, Owner, Terms
from loopctl.model.outcomes import Measured, suite_result
from loopctl.model.run import Agent, Commits, Head, Run
from loopctl.model.scope import IgnoreRules
from loopctl.model.terms import Limits, ShortcutKind

WAITING_FOR_WORK = "waiting for new tasks or answers"


def succeed(loop: Loop, previous: Loop) -> Loop:
    """Note, before a new loop is first saved, the interrupted one that it replaces."""
    return with_records(loop, loop.start.but(replaces=title(previous)))


@event("session")
def claim_session(
    loop: Loop, session: Owner, now: float, *, may_claim: bool, acted: bool, client_is_gone: bool
) -> Loop | None:
    """Note that the session is at work. It claims a loop with no owner, and wakes one that waited for it."""
    owner = loop.host.owner or (session if may_claim else None)
    if not loop.is_watched or owner is None or owner.session != session.session:
        return None
    if session.pid and (owner.pid is None or client_is_gone):
        owner = owner.but(pid=session.pid, pid_started=session.pid_started)
    return _with_owner(loop, owner.but(turn=session.turn, acted=owner.acted or acted), now)


@event("session")
def await_wakeup(loop: Loop, wakeup: str) -> Loop | None:
    """Let the agent sleep. Its turn ends, so that the wake-up is not taken for a user who breaks in."""
    if (owner := loop.host.owner) is None:
        return None
    wakeups = tuple(dict.fromkeys((*owner.wakeups, wakeup)))
    return with_records(loop, loop.host.but(owner=owner.but(turn=None, wakeups=wakeups)))


@event("session")
def follow_clear(loop: Loop, session: Owner, now: float) -> Loop | None:
    """Hand the loop to the new session that /clear gave to the same client process."""
    is_same_client = loop.is_watched and loop.host.owner and loop.host.owner.pid == session.pid
    return _with_owner(loop, session, now) if is_same_client else None


@event("interrupted")
def interrupt(loop: Loop, owner: Owner | None, reason: str, at: float, follows_session: bool) -> Loop | None:
    """Pause the loop, if it is still running and still this owner's."""
    held = loop.host.owner
    if not (loop.status.state == "running" and held and owner):
        return None
    if (held.session, held.pid) != (owner.session, owner.pid):
        return None
    loop = end(loop, "interrupted", reason, at)
    return with_records(loop, loop.host.but(follows_session=follows_session, owner=held.but(turn=None)))


@event(ITS_STATE)
def end(loop: Loop, state: State, reason: str, now: float) -> Loop:
    status = loop.status.but(
        state=state, reason=reason, earlier_seconds=loop.status.elapsed(now), running_since=None, ended_at=now
    )
    return with_records(loop, status, loop.host.but(follows_session=False))


@event(ITS_STATE)
def halt(
    loop: Loop, state: State, reason: str, now: float, only_from: Sequence[State], responses: int = 0
) -> Loop | None:
    """End the loop if it is in one of these states. `responses` are counted although nobody judged them."""
    if loop.status.state not in only_from:
        return None
    standing = loop.results.standing.but(iteration=loop.results.standing.iteration + responses)
    return with_standing(end(loop, state, reason, now), standing)


@event("resumed")
def resume(
    loop: Loop, owner: Owner | None, limits: Limits, python: str, plan: PlanReading | None, now: float
) -> Loop:
    """Let the loop go on. With no owner, the next session to take a prompt gets it."""
    loop = with_steering(loop, is_pausing=False)
    state, host, standing = loop.status.state, loop.host, loop.results.standing
    loop = with_records(loop, loop.terms.but(limits=limits))
    if state == "running":
        # Esc alone tells no hook, so the turn on record may be over.
        return with_records(loop, host.but(owner=owner or (host.owner and host.owner.but(turn=None))))
    if state != "interrupted":
        agenda = standing.agenda and standing.agenda.but(parked_in_a_row=0)
        rounds = dict.fromkeys(standing.review_rounds, 0)
        loop = with_standing(
            loop, standing.but(stalled=0, idle=0, unmeasured=0, review_rounds=rounds, agenda=agenda)
        )
        if plan:
            standing = steering.follow_orders(loop.results.standing, plan, is_unjudged=state == "error")
            loop = adopt_plan(with_standing(loop, standing), plan)
    # What an agent does from here on has to be judged.
    standing = loop.results.standing
    loop = with_standing(loop, standing.but(awaits_approval=standing.needs_no_agent))
    if not only_delivers(loop):
        loop = with_run(loop, stopped_at=loop.status.ended_at)
    return restarted(with_records(loop, loop.host.but(owner=owner, interpreter=python)), now)


def only_delivers(loop: Loop) -> bool:
    """Tell whether the loop was complete, and was interrupted while its work was being committed."""
    return loop.status.state == "interrupted" and bool(loop.host.run and loop.host.run.completion)


@event("allowed")
def allow(loop: Loop, kinds: Sequence[ShortcutKind], ids: Collection[str] = ()) -> Loop:
    """Accept these kinds of shortcut, and the exceptions with these ids."""
    ids = {*ids, *(approval.id for approval in loop.unsettled if approval.kind in kinds)}
    loop = _with_decision(loop, approvals.approve(loop.terms.criteria, loop.results.standing, ids))
    loop = with_commits(
        loop, held_for=loop.commits and tuple(a for a in loop.commits.held_for if a.id not in ids)
    )
    criteria = loop.terms.criteria.but(allow=tuple(dict.fromkeys([*loop.terms.criteria.allow, *kinds])))
    standing = steering.waive_shortcuts(criteria, loop.results.standing, kinds)
    results = loop.results.but(standing=standing, files=without_shortcuts(loop.results.files, kinds))
    return with_records(loop, loop.terms.but(criteria=criteria), results)


@event("denied")
def deny(loop: Loop, ids: Collection[str]) -> Loop:
    loop = _with_decision(loop, approvals.reject(loop.terms.criteria, loop.results.standing, ids))
    return with_commits(loop, held_for=tuple(loop.unsettled))


@event(ITS_STATE)
def conclude(loop: Loop, committed: Collection[str], now: float) -> Loop | None:
    """End a loop that waited only for approvals, if it has just been measured and its criteria hold.

    `committed` are files that HEAD has as they were measured. The user may have undone an exception there.
    """
    standing = loop.results.standing
    if loop.status.state != "running" or not standing.needs_no_agent:
        return None
    if standing.undecided:
        return end(loop, "blocked", why_waiting(standing), now)
    loop = with_commits(loop, held_for=tuple(a for a in loop.unsettled if a.path not in committed))
    loop = with_standing(loop, standing.but(awaits_approval=False))
    return end(loop, "complete", why_complete(loop.terms.criteria, standing), now)


@event("noted")
def add_notes(loop: Loop, *notes: str, instead_of: str | None = None) -> Loop:
    """Add caveats. With `instead_of`, the earlier ones that begin with those words go."""
    kept = (note for note in loop.notes if not (instead_of and note.startswith(instead_of)))
    return replace(loop, notes=(*kept, *filter(None, notes)))


@event("edit")
def record_edit(loop: Loop, files: ByFile) -> Loop:
    return with_records(loop, loop.results.but(files=files))


def use_terms(loop: Loop, terms: Terms) -> Loop:
    """Put in the checkers and suites of these terms. What a person may have changed meanwhile stays."""
    criteria = terms.criteria.but(allow=loop.terms.criteria.allow, plan=loop.terms.criteria.plan)
    scope = terms.scope.but(ignore=loop.terms.scope.ignore)
    return with_records(loop, loop.terms.but(criteria=criteria, scope=scope, adoptions=terms.adoptions))


@event("adopted")
def adopt(loop: Loop, terms: Terms, old: Sequence[Finding], unseen: dict[str, tuple[str, ...]]) -> Loop:
    """Take on what has come into sight: checkers, suites, and findings that are older than the loop."""
    if terms.adoptions != loop.terms.adoptions:
        loop = with_records(loop, loop.work.but(settled_terms=loop.work.settled_terms or loop.terms))
    standing = loop.results.standing
    ledger = backdate(standing.ledger, old).but(unseen=unseen)
    return with_standing(use_terms(loop, terms), standing.but(ledger=ledger))


@dataclass(frozen=True)
class IterationEnd:
    """What the end of an iteration has found, besides the verdict."""

    ignored_changes: dict[str, str]
    private_paths: set[str]
    tests_inputs: str
    tests: Measured | None = None
    tree: str = ""
    caveats: Sequence[str] = ()
    """What the iteration's checkpoint leaves out."""
    remarks: Sequence[str] = ()
    """What the runner has to tell the next agent."""
    plan: PlanReading | None = None
    """The plan, if refused ticks were taken out of it."""


@event("iteration")
def finish_iteration(loop: Loop, verdict: Verdict, found: IterationEnd, now: float) -> Loop:
    """Enter the verdict. A run's note and the commit that it owes go into the same journal line."""
    standing, owner, ticks = verdict.standing, loop.host.owner, verdict.ticks
    work = loop.work.but(tree=found.tree, added_tasks=(), to_park=ticks.parked if ticks else "")
    work = work.but(unreviewed_tree="", unreviewed_words=())
    if standing.best_iteration == standing.iteration:
        work = work.but(best_tree=found.tree)
    if verdict.claims:
        work = work.but(claimed_tree=found.tree)
    if verdict.settles:
        work = work.but(settled_tree=found.tree, settled_terms=None)
        loop = with_commits(loop, accepted=loop.commits and loop.commits.work)
        loop = with_commits(loop, held_for=(*standing.undecided, *standing.to_undo))
        # Moving on from a state in which a test still ran would forget that it is missing.
        kinds = {*(f.rule for f in flatten(standing.ledger.open)), *(a.kind for a in standing.undecided)}
        if "tests" not in kinds:
            work = work.but(accepted_tree=found.tree, accepted_tests=found.tests)
    results = loop.results.but(
        standing=standing,
        files=standing.ledger.open,
        last_tests=found.tests,
        last_tests_inputs=found.tests_inputs,
        ignored_changes=found.ignored_changes,
        private_paths=tuple(sorted({*loop.results.private_paths, *found.private_paths})),
    )
    loop = with_records(
        loop, work, results, loop.host.but(owner=owner and owner.but(acted=False, wakeups=()))
    )
    # What waits for the refused tasks shows only now that they are open again.
    loop = adopt_plan(loop, found.plan) if found.plan else loop
    loop = add_notes(loop, *found.caveats, instead_of="Checkpoints ")
    if verdict.state in ("complete", "blocked") and is_out_of_work(loop) and not loop.limit_reached(now):
        loop = wait(loop, WAITING_FOR_WORK)
    elif verdict.state != "running":
        loop = end(loop, verdict.state, verdict.reason, now)
    return _hand_over(loop, loop.host.run, verdict, found.remarks) if loop.host.run else loop


def _hand_over(loop: Loop, run: Run, verdict: Verdict, remarks: Sequence[str]) -> Loop:
    """Leave a note of the iteration for the next agents, and queue its commit if one is due."""
    history = (*run.history, iteration_notes.note(loop, verdict, remarks))[-iteration_notes.REMEMBERED :]
    loop = with_run(loop, history=history, unfinished="", unjudged=None, completion="")
    # A plan is committed once, in its final form.
    is_due = verdict.state != "running" if loop.terms.criteria.draft else verdict.settles
    if is_due and loop.commits:
        return with_commits(loop, owed=(*loop.commits.owed, iteration_notes.commit_message(loop, verdict)))
    return loop


def is_out_of_work(loop: Loop) -> bool:
    """Tell whether a run with --wait has no task that it could take. For it, that is no ending."""
    run, standing = loop.host.run, loop.results.standing
    return bool(run and run.wait and standing.agenda and (standing.is_stuck or standing.holds))


@event("reviewing")
def await_review(loop: Loop, tree: str, words: tuple[str, ...]) -> Loop:
    """Keep what `resume` needs to have the work judged without an agent, if the review does not end."""
    return with_records(loop, loop.work.but(unreviewed_tree=tree, unreviewed_words=words))


@event("resumed")
def change_reviewer(loop: Loop, reviewer: Agent | None) -> Loop:
    """Put in another reviewer. With none, the user has overruled the objections."""
    standing = loop.results.standing
    if reviewer is None:
        others = tuple(refusal for refusal in standing.refusals if refusal.by != "reviewer")
        loop = with_standing(loop, standing.but(refusals=others, review_rounds={}))
    return with_records(loop, loop.terms.but(reviewer=reviewer))


@event("measured")
def record_measurement(loop: Loop, facts: Facts) -> Loop:
    """Enter a measurement of files that a git hook or the user may have changed. It is no iteration."""
    standing = apply_measurement(loop.terms.criteria, loop.results.standing, facts)
    standing = standing.but(awaits_approval=standing.needs_no_agent)
    return _measured(loop, standing, facts.tree_after_checks, suite_result(facts.outcomes))


@event("restored")
def restore(loop: Loop, facts: Facts) -> Loop:
    """Enter a measurement of files that have been put back as they were when they were accepted."""
    before, ledger = loop.results.standing, loop.results.standing.ledger
    # Tests that came with the work went with it. The judge would take them for tests that did not run.
    kept = (f for f in flatten(ledger.open) if f.kind != "test" or ledger.identity(f) not in before.debt)
    after = apply_measurement(loop.terms.criteria, before.but(ledger=ledger.but(open=by_file(kept))), facts)
    return _measured(loop, after.but(best=after.faults, debt={}), facts.tree_after_checks, None)


@event("set-aside")
def set_work_aside(loop: Loop, tree: str, commits: Commits | None, note: str) -> Loop:
    # The suites and checkers that came with the work have gone with it.
    loop = with_records(
        use_terms(loop, loop.work.settled_terms or loop.terms), loop.work.but(settled_terms=None)
    )
    return with_run(add_notes(loop, note), left_tree=tree, commits=commits)


@event("restored")
def keep_rejected_work(loop: Loop, checkpoint: str) -> Loop:
    return with_records(loop, loop.work.but(rejected=checkpoint))


@dataclass(frozen=True)
class Books:
    """The part of a loop that says whose each change is. `ownership.py` works it out."""

    ignore: IgnoreRules
    head: Head | None
    settled_tree: str
    best_tree: str
    run: Run | None
    note: str = ""
    users_tree: str = ""
    claimed_tree: str = ""


@event("stock")
def enter_books(loop: Loop, books: Books) -> Loop:
    terms = loop.terms.but(scope=loop.terms.scope.but(ignore=books.ignore))
    work = loop.work.but(head=books.head, settled_tree=books.settled_tree, best_tree=books.best_tree)
    work = work.but(claimed_tree=books.claimed_tree)
    if books.users_tree != loop.users_tree:
        work = work.but(users_tree=books.users_tree)
    loop = with_records(loop, terms, work, loop.host.but(run=books.run))
    return loop if books.note in loop.notes else add_notes(loop, books.note)


@event("stock")
def keep_corrections(loop: Loop, tree: str) -> Loop:
    return with_records(loop, loop.work.but(corrected_tree=tree))


@event("stock")
def credit_to_agent(loop: Loop, commits: Commits | None, tree: str) -> Loop:
    """Count as the agent's what loopctl or a check has written, which left the files as this snapshot."""
    return with_run(loop, commits=commits, left_tree=tree)


@event("waiting")
def wait(loop: Loop, activity: str) -> Loop:
    return with_run(loop, activity=activity)


def _with_decision(loop: Loop, standing: JudgeState) -> Loop:
    """Enter what the user's decision has opened or closed, also in what the agent has heard of."""
    change = compare(flatten(loop.results.standing.ledger.open), flatten(standing.ledger.open), {})
    kept = compare(change.fixed, flatten(loop.results.files), {}).broke
    return with_records(loop, loop.results.but(standing=standing, files=by_file([*kept, *change.broke])))


def _with_owner(loop: Loop, owner: Owner, now: float) -> Loop:
    loop = restarted(loop, now) if loop.host.follows_session else loop
    return with_records(loop, loop.host.but(owner=owner))


def _measured(loop: Loop, standing: JudgeState, tree: str, tests: Measured | None) -> Loop:
    files = standing.ledger.open
    results = loop.results.but(standing=standing, files=files, last_tests=tests, last_tests_inputs="")
    return with_records(loop, results, loop.work.but(tree=tree))
