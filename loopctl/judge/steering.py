"""What a person's decisions do to the judge's state. None of them needs a measurement."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from loopctl.judge import own_proofs
from loopctl.judge.decision import apply_plan, counted, owed_findings
from loopctl.judge.ledger import compare, without_shortcuts
from loopctl.judge.orders.authorship import after_an_agent, after_the_user
from loopctl.model.findings import by_file, flatten
from loopctl.model.judge_state import JudgeState
from loopctl.model.outcomes import Unavailable
from loopctl.model.plan_state import PlanState, is_about_a_proof
from loopctl.model.tasks import NEEDS_INFO, Task
from loopctl.model.terms import Criteria, ShortcutKind


@dataclass(frozen=True)
class PlanReading:
    """The plan as it is on disk."""

    tasks: Sequence[Task] | Unavailable
    holds_questions: bool = False
    """Its format parks a task with a label, which a person may take off there."""
    not_understood: tuple[str, ...] = ()


def note_not_understood(standing: JudgeState, plan: PlanReading) -> JudgeState:
    if not standing.agenda or isinstance(plan.tasks, Unavailable):
        return standing
    return standing.but(agenda=standing.agenda.but(not_understood=plan.not_understood))


def unpark_unlabelled_tasks(standing: JudgeState, plan: PlanReading) -> JudgeState:
    if not (agenda := standing.agenda) or isinstance(plan.tasks, Unavailable):
        return standing
    parked = (number for number, entry in agenda.entries.items() if entry.question is not None)
    labelled = {n for n in parked if plan.holds_questions or NEEDS_INFO in agenda.entries[n].task.labels}
    for number, task in agenda.follow(plan.tasks).items() if labelled else ():
        if number in labelled and NEEDS_INFO not in task.labels:
            agenda = agenda.changed(number, question=None, attempts=0)
    return standing.but(agenda=agenda)


def follow_plan(criteria: Criteria, standing: JudgeState, plan: PlanReading) -> JudgeState | None:
    """Take the plan at its word, since no agent can have changed it. Return None if it has no news."""
    if not (agenda := standing.agenda) or isinstance(plan.tasks, Unavailable):
        return None
    reading = agenda.follow(plan.tasks)
    adopted = _with_a_persons_proofs(standing, agenda, reading).adopting(reading)
    # Only the agent's own removals are held, and time does not settle those.
    held = {n: e for n, e in agenda.entries.items() if e.absence and n not in adopted.entries}
    if "deletions" in criteria.allow:
        held = {number: entry for number, entry in held.items() if entry.absence != "missing"}
    adopted = adopted.but(entries=adopted.entries | held)
    removed = agenda.entries.keys() - adopted.entries
    adopted = adopted.but(proofs={n: proof for n, proof in adopted.proofs.items() if n not in removed})
    return None if adopted == agenda else with_proofs(criteria, standing, adopted)


def follow_proofs(criteria: Criteria, standing: JudgeState, tasks: Sequence[Task]) -> JudgeState:
    """Take in a person's changes to the proofs of known tasks, while an agent's ticks wait to be judged."""
    if not (agenda := standing.agenda):
        return standing
    reading = {number: task for number, task in agenda.follow(tasks).items() if number in agenda.entries}
    followed = _with_a_persons_proofs(standing, agenda, reading)
    return standing if followed == agenda else with_proofs(criteria, standing, followed)


def with_proofs(criteria: Criteria, standing: JudgeState, agenda: PlanState) -> JudgeState:
    """Enter the plan. Of the changed proofs, exactly those that it marks hold up accepting work."""
    before = {standing.ledger.identity(f) for f in flatten(standing.ledger.open) if is_about_a_proof(f)}
    now = apply_plan(criteria, standing, agenda)
    after = {now.ledger.identity(f) for f in flatten(now.ledger.open) if is_about_a_proof(f)}
    debt = {identity: n for identity, n in now.debt.items() if identity not in before - after}
    return now.but(debt=debt | dict.fromkeys(after - before, 1))


def inherit_proofs(criteria: Criteria, standing: JudgeState, last: JudgeState) -> JudgeState:
    old, new = last.agenda, standing.agenda
    if not old or not new or (old.path, old.tag) != (new.path, new.tag):
        return standing
    return with_proofs(criteria, standing, own_proofs.inherited(new, old))


def _with_a_persons_proofs(standing: JudgeState, agenda: PlanState, reading: Mapping[str, Task]) -> PlanState:
    # If the plan could not be read when the agent left it, nothing shows who changed it.
    is_known = "task" not in standing.unmeasured_kinds
    return own_proofs.with_a_persons_changes(agenda, reading) if is_known else agenda


def follow_orders(standing: JudgeState, plan: PlanReading, *, is_unjudged: bool = False) -> JudgeState:
    """Take the orders that are new in the plan for the user's, since no agent can have written them."""
    if not (agenda := standing.agenda) or isinstance(plan.tasks, Unavailable):
        return standing
    reading = agenda.follow(plan.tasks)
    if is_unjudged or "task" in standing.unmeasured_kinds:
        # The plan was not read as the agent left it, so nothing shows who changed it.
        return standing.but(orders=after_an_agent(standing.orders, reading))
    return standing.but(orders=after_the_user(standing.orders, agenda, reading))


def waive_shortcuts(criteria: Criteria, standing: JudgeState, kinds: Sequence[ShortcutKind]) -> JudgeState:
    """Move the open shortcuts of these kinds to those for review, and drop what they hid."""
    waived = [f for f in flatten(standing.ledger.open) if f.kind == "shortcut" and f.rule in kinds]
    ledger = standing.ledger.but(open=without_shortcuts(standing.ledger.open, kinds))
    return standing.but(
        ledger=ledger,
        score=len(counted(criteria, ledger)),
        for_review=(*standing.for_review, *waived),
        debt={key: n for key, n in standing.debt.items() if key not in map(ledger.identity, waived)},
    )


def inherit_answers(standing: JudgeState, last: JudgeState) -> JudgeState:
    """Release the tasks that a person had answered for in the last loop, and keep why any was parked."""
    old, new = last.agenda, standing.agenda
    if not old or not new or (old.path, old.tag) != (new.path, new.tag):
        return standing
    earlier = {entry.task.name: entry for entry in old.entries.values() if entry.released or entry.parked_for}
    for number, entry in new.entries.items():
        if was := earlier.get(entry.task.name):
            new = new.changed(
                number, released=was.released, parked_for=was.parked_for, checkpoint=was.checkpoint
            )
    return standing.but(agenda=new)


def inherit_debt(
    criteria: Criteria, standing: JudgeState, last_criteria: Criteria, last: JudgeState
) -> JudgeState:
    """Count as new, and not as part of the start, the findings that the last loop's agents had added."""
    owed, ledger = set(owed_findings(last_criteria, last)), standing.ledger
    sound = (finding for finding in flatten(last.ledger.open) if finding not in owed)
    added = {found for found in compare(sound, flatten(ledger.open), {}).broke if found.kind != "task"}
    ledger = ledger.but(start=by_file(found for found in flatten(ledger.start) if found not in added))
    findings = counted(criteria, ledger)
    debt = Counter(ledger.identity(finding) for finding in findings if finding in added)
    standing = standing.but(ledger=ledger, score=len(findings), debt=dict(debt))
    return standing.but(best=standing.faults)
