"""Every way in which a loop changes. Each is a pure function from a loop and plain values to a loop.

`recording.py` applies one under the lock, and saves it as the journal event that its decorator names.
Whatever takes time or touches files is done before that. A transition that returns None declines.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from loopctl.judge import approvals, own_proofs, steering
from loopctl.judge.decision import apply_measurement, why_complete, why_waiting
from loopctl.judge.ledger import backdate, compare, without_shortcuts
from loopctl.judge.orders.authorship import with_filed
from loopctl.judge.orders.reading import read_orders
from loopctl.judge.steering import PlanReading
from loopctl.judge.verdict import Facts, Verdict
from loopctl.messages import iteration_notes
from loopctl.messages.status import title
from loopctl.model.findings import ByFile, Finding, by_file, flatten
from loopctl.model.judge_state import JudgeState, State
from loopctl.model.loop import Host, Loop, Owner, Results, Start, Status, Terms, Work
from loopctl.model.orders import Orders
from loopctl.model.outcomes import Measured, suite_result
from loopctl.model.run import Agent, CommitAttempt, Commits, Found, Head, Run
from loopctl.model.scope import IgnoreRules
from loopctl.model.tasks import Task
from loopctl.model.terms import Limits, ShortcutKind, Spend

Transition = TypeVar("Transition", bound=Callable[..., Loop | None])
EVENTS: dict[Callable[..., Loop | None], str] = {}
ITS_STATE = ""
"""In place of an event's name: it is named for the state that the loop ends in."""
WAITING_FOR_WORK = "waiting for new tasks or answers"


def _event(name: str) -> Callable[[Transition], Transition]:
    def register(transition: Transition) -> Transition:
        EVENTS[transition] = name
        return transition

    return register


# A loop's life


def succeed(loop: Loop, previous: Loop) -> Loop:
    """Note, before a new loop is first saved, the interrupted one that it replaces."""
    return _with(loop, loop.start.but(replaces=title(previous)))


def take_orders(loop: Loop, plan: PlanReading) -> Loop:
    """Note, before a new loop is first saved, what its task and its plan order."""
    standing = loop.results.standing.but(orders=Orders(given=tuple(read_orders(loop.terms.task))))
    return _with_standing(loop, steering.follow_orders(standing, plan))


@_event("session")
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


@_event("session")
def follow_clear(loop: Loop, session: Owner, now: float) -> Loop | None:
    """Hand the loop to the new session that /clear gave to the same client process."""
    is_same_client = loop.is_watched and loop.host.owner and loop.host.owner.pid == session.pid
    return _with_owner(loop, session, now) if is_same_client else None


@_event("interrupted")
def interrupt(loop: Loop, owner: Owner | None, reason: str, at: float, follows_session: bool) -> Loop | None:
    """Pause the loop, if it is still running and still this owner's."""
    held = loop.host.owner
    if not (loop.status.state == "running" and held and owner):
        return None
    if (held.session, held.pid) != (owner.session, owner.pid):
        return None
    loop = end(loop, "interrupted", reason, at)
    return _with(loop, loop.host.but(follows_session=follows_session, owner=held.but(turn=None)))


@_event(ITS_STATE)
def end(loop: Loop, state: State, reason: str, now: float) -> Loop:
    status = loop.status.but(
        state=state, reason=reason, earlier_seconds=loop.status.elapsed(now), running_since=None, ended_at=now
    )
    return _with(loop, status, loop.host.but(follows_session=False))


@_event(ITS_STATE)
def halt(
    loop: Loop, state: State, reason: str, now: float, only_from: Sequence[State], responses: int = 0
) -> Loop | None:
    """End the loop if it is in one of these states. `responses` are counted although nobody judged them."""
    if loop.status.state not in only_from:
        return None
    standing = loop.results.standing.but(iteration=loop.results.standing.iteration + responses)
    return _with_standing(end(loop, state, reason, now), standing)


@_event("resumed")
def resume(
    loop: Loop, owner: Owner | None, limits: Limits, python: str, plan: PlanReading | None, now: float
) -> Loop:
    """Let the loop go on. With no owner, the next session to take a prompt gets it."""
    state, host, standing = loop.status.state, loop.host, loop.results.standing
    loop = _with(loop, loop.terms.but(limits=limits))
    if state == "running":
        # Esc alone tells no hook, so the turn on record may be over.
        return _with(loop, host.but(owner=owner or (host.owner and host.owner.but(turn=None))))
    if state != "interrupted":
        agenda = standing.agenda and standing.agenda.but(parked_in_a_row=0)
        rounds = dict.fromkeys(standing.review_rounds, 0)
        loop = _with_standing(
            loop, standing.but(stalled=0, idle=0, unmeasured=0, review_rounds=rounds, agenda=agenda)
        )
        if plan:
            standing = steering.follow_orders(loop.results.standing, plan, is_unjudged=state == "error")
            loop = adopt_plan(_with_standing(loop, standing), plan)
    # What an agent does from here on has to be judged.
    standing = loop.results.standing
    loop = _with_standing(loop, standing.but(awaits_approval=standing.needs_no_agent))
    if not only_delivers(loop):
        loop = _with_run(loop, stopped_at=loop.status.ended_at)
    return _restarted(_with(loop, loop.host.but(owner=owner, interpreter=python)), now)


def only_delivers(loop: Loop) -> bool:
    """Tell whether the loop was complete, and was interrupted while its work was being committed."""
    return loop.status.state == "interrupted" and bool(loop.host.run and loop.host.run.completion)


@_event("allowed")
def allow(loop: Loop, kinds: Sequence[ShortcutKind], ids: Collection[str] = ()) -> Loop:
    """Accept these kinds of shortcut, and the exceptions with these ids."""
    ids = {*ids, *(approval.id for approval in loop.unsettled if approval.kind in kinds)}
    loop = _with_decision(loop, approvals.approve(loop.terms.criteria, loop.results.standing, ids))
    loop = _with_commits(
        loop, held_for=loop.commits and tuple(a for a in loop.commits.held_for if a.id not in ids)
    )
    criteria = loop.terms.criteria.but(allow=tuple(dict.fromkeys([*loop.terms.criteria.allow, *kinds])))
    standing = steering.waive_shortcuts(criteria, loop.results.standing, kinds)
    results = loop.results.but(standing=standing, files=without_shortcuts(loop.results.files, kinds))
    return _with(loop, loop.terms.but(criteria=criteria), results)


@_event("denied")
def deny(loop: Loop, ids: Collection[str]) -> Loop:
    loop = _with_decision(loop, approvals.reject(loop.terms.criteria, loop.results.standing, ids))
    return _with_commits(loop, held_for=tuple(loop.unsettled))


@_event(ITS_STATE)
def conclude(loop: Loop, committed: Collection[str], now: float) -> Loop | None:
    """End a loop that waited only for approvals, if it has just been measured and its criteria hold.

    `committed` are files that HEAD has as they were measured. The user may have undone an exception there.
    """
    standing = loop.results.standing
    if loop.status.state != "running" or not standing.needs_no_agent:
        return None
    if standing.undecided:
        return end(loop, "blocked", why_waiting(standing), now)
    loop = _with_commits(loop, held_for=tuple(a for a in loop.unsettled if a.path not in committed))
    loop = _with_standing(loop, standing.but(awaits_approval=False))
    return end(loop, "complete", why_complete(loop.terms.criteria, standing), now)


@_event("noted")
def add_notes(loop: Loop, *notes: str, instead_of: str | None = None) -> Loop:
    """Add caveats. With `instead_of`, the earlier ones that begin with those words go."""
    kept = (note for note in loop.notes if not (instead_of and note.startswith(instead_of)))
    return replace(loop, notes=(*kept, *filter(None, notes)))


# Its work


@_event("edit")
def record_edit(loop: Loop, files: ByFile) -> Loop:
    return _with(loop, loop.results.but(files=files))


def use_terms(loop: Loop, terms: Terms) -> Loop:
    """Put in the checkers and suites of these terms. What a person may have changed meanwhile stays."""
    criteria = terms.criteria.but(allow=loop.terms.criteria.allow)
    scope = terms.scope.but(ignore=loop.terms.scope.ignore)
    return _with(loop, loop.terms.but(criteria=criteria, scope=scope, adoptions=terms.adoptions))


@_event("adopted")
def adopt(loop: Loop, terms: Terms, old: Sequence[Finding], unseen: dict[str, tuple[str, ...]]) -> Loop:
    """Take on what has come into sight: checkers, suites, and findings that are older than the loop."""
    if terms.adoptions != loop.terms.adoptions:
        loop = _with(loop, loop.work.but(settled_terms=loop.work.settled_terms or loop.terms))
    standing = loop.results.standing
    ledger = backdate(standing.ledger, old).but(unseen=unseen)
    return _with_standing(use_terms(loop, terms), standing.but(ledger=ledger))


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


@_event("iteration")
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
        loop = _with_commits(loop, accepted=loop.commits and loop.commits.work)
        loop = _with_commits(loop, held_for=(*standing.undecided, *standing.to_undo))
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
    loop = _with(loop, work, results, loop.host.but(owner=owner and owner.but(acted=False)))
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
    loop = _with_run(loop, history=history, unfinished="", unjudged=None, completion="")
    # A plan is committed once, in its final form.
    is_due = verdict.state != "running" if loop.terms.criteria.draft else verdict.settles
    if is_due and loop.commits:
        return _with_commits(loop, owed=(*loop.commits.owed, iteration_notes.commit_message(loop, verdict)))
    return loop


def is_out_of_work(loop: Loop) -> bool:
    """Tell whether a run with --wait has no task that it could take. For it, that is no ending."""
    run, standing = loop.host.run, loop.results.standing
    return bool(run and run.wait and standing.agenda and (standing.is_stuck or standing.holds))


@_event("reviewing")
def await_review(loop: Loop, tree: str, words: tuple[str, ...]) -> Loop:
    """Keep what `resume` needs to have the work judged without an agent, if the review does not end."""
    return _with(loop, loop.work.but(unreviewed_tree=tree, unreviewed_words=words))


@_event("resumed")
def change_reviewer(loop: Loop, reviewer: Agent | None) -> Loop:
    """Put in another reviewer. With none, the user has overruled the objections."""
    standing = loop.results.standing
    if reviewer is None:
        others = tuple(refusal for refusal in standing.refusals if refusal.by != "reviewer")
        loop = _with_standing(loop, standing.but(refusals=others, review_rounds={}))
    return _with(loop, loop.terms.but(reviewer=reviewer))


@_event("measured")
def record_measurement(loop: Loop, facts: Facts) -> Loop:
    """Enter a measurement of files that a git hook or the user may have changed. It is no iteration."""
    standing = apply_measurement(loop.terms.criteria, loop.results.standing, facts)
    standing = standing.but(awaits_approval=standing.needs_no_agent)
    return _measured(loop, standing, facts.tree_after_checks, suite_result(facts.outcomes))


@_event("restored")
def restore(loop: Loop, facts: Facts) -> Loop:
    """Enter a measurement of files that have been put back as they were when they were accepted."""
    before, ledger = loop.results.standing, loop.results.standing.ledger
    # Tests that came with the work went with it. The judge would take them for tests that did not run.
    kept = (f for f in flatten(ledger.open) if f.kind != "test" or ledger.identity(f) not in before.debt)
    after = apply_measurement(loop.terms.criteria, before.but(ledger=ledger.but(open=by_file(kept))), facts)
    return _measured(loop, after.but(best=after.faults, debt={}), facts.tree_after_checks, None)


@_event("set-aside")
def set_work_aside(loop: Loop, tree: str, commits: Commits | None, note: str) -> Loop:
    # The suites and checkers that came with the work have gone with it.
    loop = _with(use_terms(loop, loop.work.settled_terms or loop.terms), loop.work.but(settled_terms=None))
    return _with_run(add_notes(loop, note), left_tree=tree, commits=commits)


@_event("restored")
def keep_parked_edits(loop: Loop, checkpoint: str) -> Loop:
    """Name the checkpoint that has the edits of the task that is being parked."""
    agenda = loop.results.standing.agenda
    if not agenda or loop.work.to_park not in agenda.entries:
        return loop
    agenda = agenda.changed(loop.work.to_park, checkpoint=checkpoint)
    return _with_standing(loop, loop.results.standing.but(agenda=agenda))


@_event("restored")
def finish_parking(loop: Loop) -> Loop:
    return _with(loop, loop.work.but(to_park=""))


@_event("restored")
def keep_rejected_work(loop: Loop, checkpoint: str) -> Loop:
    return _with(loop, loop.work.but(rejected=checkpoint))


@_event("task-added")
def add_task(loop: Loop, task: Task, is_by_agent: bool = False) -> Loop:
    standing = loop.results.standing
    if not is_by_agent:
        loop = _with_standing(loop, standing.but(orders=with_filed(standing.orders, task)))
    return _with(loop, loop.work.but(added_tasks=(*loop.work.added_tasks, task)))


@_event("plan-changed")
def approve_proof(loop: Loop, number: str, task: Task) -> Loop:
    """Make the task's proofs the user's. With no number, the loop does not know the task yet."""
    if not (agenda := loop.results.standing.agenda):
        return loop
    if number not in agenda.entries:
        agenda = agenda.with_entry(task.but(done=False))
        number = str(agenda.last_number)
    agenda = agenda.changed(number, task=agenda.entries[number].task.but(proofs=task.proofs))
    agenda = agenda.with_proof(number, task, task.proofs)
    return _with_plan(loop, steering.with_proofs(loop.terms.criteria, loop.results.standing, agenda))


@_event("plan-changed")
def note_agents_proofs(loop: Loop, tasks: Sequence[Task]) -> Loop:
    """Note the proofs as an agent left them, so that a person's later change can be told from its own."""
    standing = loop.results.standing
    agenda = standing.agenda and own_proofs.as_the_agent_left_them(standing.agenda, tasks)
    return _with_standing(loop, standing.but(agenda=agenda))


@_event("plan-changed")
def adopt_proofs(loop: Loop, tasks: Sequence[Task]) -> Loop:
    followed = steering.follow_proofs(loop.terms.criteria, loop.results.standing, tasks)
    return loop if followed == loop.results.standing else _with_plan(loop, followed)


@_event("answered")
def answer_task(loop: Loop, number: str, released: bool, answer: str = "") -> Loop:
    agenda = loop.results.standing.agenda
    agenda = agenda and agenda.changed(number, question=None, attempts=0, released=released, answer=answer)
    return _with_standing(loop, loop.results.standing.but(agenda=agenda and agenda.but(parked_in_a_row=0)))


@_event("plan-changed")
def adopt_plan(loop: Loop, plan: PlanReading) -> Loop:
    """Take the plan at its word. For when no agent has worked since the last judgement."""
    standing = steering.unpark_unlabelled_tasks(steering.follow_orders(loop.results.standing, plan), plan)
    if not (followed := steering.follow_plan(loop.terms.criteria, standing, plan)):
        return _with_standing(loop, standing)
    return _with(_with_plan(loop, followed), loop.work.but(added_tasks=()))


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


@_event("stock")
def enter_books(loop: Loop, books: Books) -> Loop:
    terms = loop.terms.but(scope=loop.terms.scope.but(ignore=books.ignore))
    work = loop.work.but(head=books.head, settled_tree=books.settled_tree, best_tree=books.best_tree)
    work = work.but(claimed_tree=books.claimed_tree)
    if books.users_tree != loop.users_tree:
        work = work.but(users_tree=books.users_tree)
    loop = _with(loop, terms, work, loop.host.but(run=books.run))
    return loop if books.note in loop.notes else add_notes(loop, books.note)


@_event("stock")
def keep_corrections(loop: Loop, tree: str) -> Loop:
    return _with(loop, loop.work.but(corrected_tree=tree))


def credit_to_agent(loop: Loop, commits: Commits | None, tree: str) -> Loop:
    """Count as the agent's what loopctl or a check has written, which left the files as this snapshot."""
    return _with_run(loop, commits=commits, left_tree=tree)


# Runs


@_event("took-over")
def take_over(loop: Loop, last: Loop, *, delivers: bool, inherits: bool, settled: str) -> Loop:
    """Take on the last loop's answers, and with `delivers` the accepted work that it did not commit or push.

    With `inherits`, the work that it left unaccepted is taken on too. `settled`, if given, is the snapshot
    without that work.
    """
    standing = steering.inherit_answers(loop.results.standing, last.results.standing)
    new, old, run = loop.commits, last.commits, last.host.run
    if new and old:
        unpushed = old.unpushed if new.push else ""
        old = old.but(push=new.push, subject=new.subject, repairs=(), broken_clone="", unpushed=unpushed)
        if delivers and last.undelivered:
            loop = add_notes(loop, f"It also delivers the work that loop {last.id} could not.")
            loop = _with_run(loop, commits=old.but(work=old.accepted))
    if settled and run:
        note = f"It takes over the work that loop {last.id} left unaccepted, and judges that too."
        work = loop.work.but(settled_tree=settled, best_tree=settled)
        loop = _with(add_notes(loop, note), loop.start.but(tree=settled), work)
        commits = new and (old or new.but(tree=settled, accepted=settled))
        loop = _with_run(loop, unfinished=run.unfinished, history=run.history, commits=commits)
        ours, theirs = loop.terms, last.terms
        if (ours.scope.folder, ours.criteria.kinds) == (theirs.scope.folder, theirs.criteria.kinds):
            standing = steering.inherit_debt(ours.criteria, standing, theirs.criteria, last.results.standing)
    if inherits and standing.agenda:
        return _with_plan(loop, steering.inherit_proofs(loop.terms.criteria, standing, last.results.standing))
    return _with_standing(loop, standing)


@_event("resumed")
def change_agent(loop: Loop, agent: Agent) -> Loop:
    return _with_run(loop, agent=agent)


@_event("resumed")
def change_commit_subject(loop: Loop, subject: str) -> Loop:
    return _with_commits(loop, subject=subject)


@_event("resumed")
def leave_out_outputs(loop: Loop, outputs: Sequence[str]) -> Loop:
    """Stop measuring the files that loopctl's own output goes to."""
    scope = loop.terms.scope
    ignore = scope.ignore.but(outputs=tuple(sorted({*scope.ignore.outputs, *outputs})))
    return _with(loop, loop.terms.but(scope=scope.but(ignore=ignore)))


def use_prompt(loop: Loop, task: str) -> Loop:
    """Put in the prompt file's present text. It is saved with the agent's start."""
    return _with(loop, loop.terms.but(task=task))


@_event("agent-started")
def start_agent(loop: Loop, owner: Owner, task: str, found: Found, ignored: str) -> Loop | None:
    """Hand the files to an agent. Until stock is taken again there is no `left_tree`."""
    if loop.status.state != "running":
        return None
    loop = _with(use_prompt(loop, task), loop.host.but(owner=owner), loop.start.but(ignored_tree=ignored))
    unfinished = "the loop was interrupted while it worked"
    return _with_run(loop, found=found, left_tree="", unfinished=unfinished, activity="")


@_event("spent")
def record_spend(loop: Loop, spent: Spend) -> Loop:
    return _with(loop, loop.status.but(spent=spent))


@_event("agent-failed")
def record_agent_failure(loop: Loop, unfinished: str) -> Loop:
    return _with_run(loop, unfinished=unfinished)


@_event("obstructed")
def keep_unjudged_words(loop: Loop, words: tuple[str, ...]) -> Loop:
    return _with_run(loop, unjudged=words) if loop.host.run and loop.host.run.unfinished else loop


@_event("waiting")
def wait(loop: Loop, activity: str) -> Loop:
    return _with_run(loop, activity=activity)


@_event("vetted")
def record_vetting(loop: Loop, cautions: dict[str, str]) -> Loop:
    """Note that the last agent's own commits have been looked through."""
    found = loop.host.run and loop.host.run.found
    return _with_run(_with_cautions(loop, cautions), found=found and found.but(head=None))


@_event("let-go")
def release_files(loop: Loop, ignored_changes: dict[str, str]) -> Loop:
    return _with(loop, loop.results.but(ignored_changes=ignored_changes))


# Commits


@_event("committing")
def attempt_commit(loop: Loop, attempt: CommitAttempt | None) -> Loop:
    return _with_commits(loop, attempt=attempt)


@_event("rewritten")
def credit_rewrite(loop: Loop, commits: Commits | None, attempt: CommitAttempt, tree: str) -> Loop:
    """Count what git hooks wrote as work that is yet to be measured, so that no kill rolls it back."""
    loop = credit_to_agent(loop, commits, tree)
    return _with_commits(loop, rewritten=(attempt.files, tree), attempt=attempt.but(files=tree))


@_event("rewritten")
def accept_rewrite(loop: Loop, accepted: str, settled: str, best: str) -> Loop:
    work = loop.work.but(settled_tree=settled, best_tree=loop.work.best_tree and best)
    return _with_commits(_with(loop, work), accepted=accepted, rewritten=None)


@_event("not-committed")
def reject_rewrite(loop: Loop) -> Loop:
    return _with_commits(loop, rewritten=None)


@_event("not-committed")
def record_refusal(loop: Loop, reason: str) -> Loop:
    return _with_commits(loop, refusal=reason)


@_event("committed")
def record_commit(loop: Loop, commits: Commits, cautions: dict[str, str], note: str) -> Loop:
    """Enter a delivery. `note` names the user's changes that the work was measured with."""
    loop = add_notes(loop, note, instead_of=iteration_notes.MEASURED_WITH)
    return _with_run(_with_cautions(loop, cautions), commits=commits)


@_event("not-committed")
def record_nothing_to_commit(loop: Loop, commits: Commits, cautions: dict[str, str], note: str) -> Loop:
    return record_commit(loop, commits, cautions, note)


@_event("pushed")
def record_push(loop: Loop) -> Loop:
    return _with_commits(loop, unpushed="")


@_event("not-pushed")
def record_push_failure(loop: Loop, reason: str) -> Loop:
    return _with_commits(loop, unpushed=reason)


@_event("interrupted")
def interrupt_delivery(loop: Loop, reason: str, now: float) -> Loop:
    """Pause a complete loop whose work is not delivered, so that `resume` goes on with it."""
    return end(_with_run(loop, completion=loop.status.reason), "interrupted", reason, now)


@_event("reopened")
def reopen(loop: Loop, now: float) -> Loop:
    """Let a complete loop go on, so that an agent can put right what a git hook refused."""
    repairs = loop.commits and (*loop.commits.repairs, loop.commits.accepted)
    return _restarted(_with_run(_with_commits(loop, repairs=repairs), completion=loop.status.reason), now)


@_event("complete")
def complete_again(loop: Loop, reason: str, now: float) -> Loop:
    return _with_run(end(loop, "complete", reason, now), completion="")


def _with(loop: Loop, *records: Terms | Host | Status | Start | Work | Results) -> Loop:
    return replace(loop, **{type(record).__name__.lower(): record for record in records})


def _with_run(loop: Loop, **changes: Any) -> Loop:
    return _with(loop, loop.host.but(run=loop.host.run and loop.host.run.but(**changes)))


def _with_commits(loop: Loop, **changes: Any) -> Loop:
    return _with_run(loop, commits=loop.commits and loop.commits.but(**changes))


def _with_standing(loop: Loop, standing: JudgeState) -> Loop:
    return _with(loop, loop.results.but(standing=standing))


def _with_plan(loop: Loop, standing: JudgeState) -> Loop:
    return _with(loop, loop.results.but(standing=standing, files=standing.ledger.open))


def _with_decision(loop: Loop, standing: JudgeState) -> Loop:
    """Enter what the user's decision has opened or closed, also in what the agent has heard of."""
    change = compare(flatten(loop.results.standing.ledger.open), flatten(standing.ledger.open), {})
    kept = compare(change.fixed, flatten(loop.results.files), {}).broke
    return _with(loop, loop.results.but(standing=standing, files=by_file([*kept, *change.broke])))


def _with_cautions(loop: Loop, cautions: dict[str, str]) -> Loop:
    return _with(loop, loop.results.but(cautions=loop.results.cautions | cautions))


def _with_owner(loop: Loop, owner: Owner, now: float) -> Loop:
    loop = _restarted(loop, now) if loop.host.follows_session else loop
    return _with(loop, loop.host.but(owner=owner))


def _restarted(loop: Loop, now: float) -> Loop:
    status = loop.status.but(state="running", reason="", running_since=now, ended_at=None)
    return _with(loop, status, loop.host.but(follows_session=False), loop.work.but(rejected=""))


def _measured(loop: Loop, standing: JudgeState, tree: str, tests: Measured | None) -> Loop:
    files = standing.ledger.open
    results = loop.results.but(standing=standing, files=files, last_tests=tests, last_tests_inputs="")
    return _with(loop, results, loop.work.but(tree=tree))
