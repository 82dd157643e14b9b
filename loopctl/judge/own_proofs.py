"""Keeps the user's proofs apart from what an agent makes of them in the plan.

An entry's task has the proofs as the agent last left them. So what differs from those, when no agent has
worked since, is a person's change.
"""

from collections.abc import Mapping, Sequence

from loopctl.model.plan_state import OwnProof, PlanState
from loopctl.model.tasks import Task


def as_the_agent_left_them(agenda: PlanState, tasks: Sequence[Task]) -> PlanState:
    """Note the proofs that the plan has now, and judge nothing."""
    reading = agenda.follow(tasks)
    entries = {
        number: entry.but(task=entry.task.but(proofs=reading[number].proofs if number in reading else ()))
        for number, entry in agenda.entries.items()
    }
    unjudged = (
        command for number, task in reading.items() if number not in entries for command in task.proofs
    )
    return agenda.but(entries=entries, unjudged_proofs=tuple(unjudged))


def with_a_persons_changes(agenda: PlanState, reading: Mapping[str, Task]) -> PlanState:
    """Make the user's each proof that has changed since the agent left the plan."""
    for number, task in reading.items():
        left = agenda.entries[number].task.proofs if number in agenda.entries else agenda.unjudged_proofs
        if set(left) != set(task.proofs):
            own = agenda.proofs_of(number)
            commands = [command for command in task.proofs if command in own or command not in left]
            agenda = agenda.with_proof(number, task, commands)
            if number in agenda.entries:
                agenda = agenda.changed(number, task=agenda.entries[number].task.but(proofs=task.proofs))
    return agenda


def with_an_agents_changes(agenda: PlanState, reading: Mapping[str, Task]) -> tuple[PlanState, set[str]]:
    """Mark the proofs that the plan no longer has as they were.

    Also return the tasks that have left the plan, and whose proofs went on to others, as in a split.
    """
    done = {number for number, entry in agenda.entries.items() if entry.task.done}
    passed_on: set[str] = set()
    for number, proof in agenda.proofs.items():
        if agenda.is_shared and not agenda.is_own(number):
            # Another job's agent may have changed it, and that job answers for it.
            continue
        if number in reading:
            is_guarded = number not in done or proof.is_changed
            is_changed = is_guarded and not set(proof.commands) <= set(reading[number].proofs)
            agenda = marked(agenda, number, is_changed=is_changed)
        elif number in agenda.entries and number not in done:
            heirs = [_heir(agenda, reading, done, command) for command in proof.commands]
            if all(heirs):
                for heir, command in zip(heirs, proof.commands, strict=True):
                    agenda = agenda.with_proof(heir, reading[heir], [*agenda.proofs_of(heir), command])
                agenda = marked(agenda, number, is_changed=False)
                passed_on.add(number)
    return agenda, passed_on


def marked(agenda: PlanState, number: str, *, is_changed: bool) -> PlanState:
    if agenda.proofs[number].is_changed == is_changed:
        return agenda
    return agenda.but(proofs=agenda.proofs | {number: agenda.proofs[number].but(is_changed=is_changed)})


def inherited(new: PlanState, old: PlanState) -> PlanState:
    """Give a new loop the last one's proofs, in place of what that loop's agent left in the plan."""
    numbers = {entry.task.key: number for number, entry in new.entries.items()}
    reading = old.follow([entry.task for entry in new.entries.values()])
    old, proofs = with_a_persons_changes(old, reading), dict[str, OwnProof]()
    for number, proof in old.proofs.items():
        entry = old.entries.get(number)
        if task := reading.get(number):
            is_changed = not task.done and not set(proof.commands) <= set(task.proofs)
            proofs[numbers[task.key]] = proof.but(is_changed=is_changed)
        elif entry and entry.task.is_open and (entry.absence or not entry.task.proofs):
            new = new.with_entry(entry.task.but(needs=()), absence="split" if proof.is_changed else "claimed")
            proofs[str(new.last_number)] = proof
    return new.but(proofs=proofs)


def _heir(agenda: PlanState, reading: Mapping[str, Task], done: set[str], command: str) -> str:
    """Return the last task still to be accepted that has taken the command on."""
    takers = [
        (task.line, number)
        for number, task in reading.items()
        if command in task.proofs and command not in agenda.proofs_of(number)
        if number not in done and not task.optional
    ]
    return max(takers)[1] if takers else ""
