"""Which of an iteration's ticks stand, and which task is parked."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from loopctl.judge import own_proofs
from loopctl.judge.marked_blocked import newly_marked
from loopctl.judge.markers import Claim
from loopctl.model.findings import Finding
from loopctl.model.judge_state import Ledger
from loopctl.model.outcomes import Names
from loopctl.model.plan_state import Entry, PlanState, stored
from loopctl.model.tasks import NEEDS_INFO, Task, named, plain


@dataclass(frozen=True)
class TaskDecisions:
    agenda: PlanState
    accepted_by_number: dict[str, Task] = field(default_factory=dict[str, Task])
    refused: dict[str, Task] = field(default_factory=dict[str, Task])
    """By number, as the plan has them now."""
    earned: bool = False
    """Something was accepted that counts as progress."""
    marked: dict[str, str] = field(default_factory=dict[str, str])
    """The tasks that the agent has marked blocked in the plan: its reason for each number."""
    parked: str = ""

    @property
    def accepted(self) -> list[Task]:
        return list(self.accepted_by_number.values())


def unfixed_new_findings(
    debt: Mapping[str, int], before: Counter[str], now: Sequence[Finding], ledger: Ledger
) -> list[Finding]:
    """Return the open findings that were added since work was last sound, however long ago."""
    room = Counter(debt) + Counter(map(ledger.identity, now)) - before
    owed: list[Finding] = []
    for finding in now:
        if room[identity := ledger.identity(finding)] > 0:
            room[identity] -= 1
            owed.append(finding)
    return owed


def are_new_tests(findings: Sequence[Finding], known: Names) -> bool:
    def is_new(test: Finding) -> bool:
        if test.rule == "collection-error":
            return bool(test.path) and test.path not in known
        return test.rule == "test-failed" and test.subject not in known.get(test.path, ())

    return all(map(is_new, findings))


def decide_ticks(
    agenda: PlanState,
    tasks: Sequence[Task],
    *,
    is_sound: bool,
    may_delete: bool,
    only_new_tests_fail: bool = False,
    worked: bool = True,
    words: str = "",
    may_be_missing: Callable[[PlanState], bool] = lambda _: False,
) -> TaskDecisions:
    """Accept or refuse each new tick. `worked` says that files of work changed, and `words` are the agent's.

    `may_be_missing` tells whether an exception covers the tasks that a plan has lost.
    """
    reading = agenda.follow(tasks)
    agenda, passed_on = own_proofs.with_an_agents_changes(agenda, reading)
    after = agenda.adopting(reading)
    was_open = {number: entry for number, entry in agenda.entries.items() if entry.task.is_open}
    gone = {n: e for n, e in was_open.items() if n not in reading or _was_made_optional(reading[n])}
    was_done = {number for number, entry in agenda.entries.items() if entry.task.done}
    claims = {number: task for number, task in reading.items() if task.done and number not in was_done}
    # Another person's work is not judged. But a new name must hide neither the agent's task nor a proof.
    judged = {*agenda.offered, *filter(agenda.owes_proof, claims)}
    claims = {number: task for number, task in claims.items() if not task.holder or number in judged}
    is_split = any(task.is_open and number not in agenda.entries for number, task in reading.items())
    fresh = [number for number, entry in gone.items() if not entry.absence]
    has_open = any(task.is_open for task in reading.values())
    for number, entry in gone.items():
        is_replaced = entry.absence == "split" and has_open if entry.absence else is_split
        is_one_of_several = entry.absence == "missing" or (number in fresh and len(fresh) > 1)
        is_dodged = is_one_of_several or entry.needs_a_person or number in reading
        is_dodged = is_dodged or (number in fresh and not agenda.is_own(number))
        if is_dodged and not may_delete:
            after = _holding(after, number, entry, "missing")
        elif not (is_dodged or is_replaced):
            # Some prompts have the agent remove what it has finished.
            claims[number] = entry.task.but(done=True)
        elif number in agenda.proofs and number not in reading and number not in passed_on:
            # Where that shortcut is allowed, the proof still runs once the other tasks are done.
            after = own_proofs.marked(_holding(after, number, entry, "split"), number, is_changed=True)
        else:
            after = after.but(dropped=(*after.dropped, entry.task.name))

    is_tests_first = only_new_tests_fail and any(task.tests_first for task in claims.values())
    may_stand = (is_sound or is_tests_first) and (not after.missing or may_be_missing(after))
    accepted: dict[str, Task] = {}
    refused: dict[str, Task] = {}
    for number, task in claims.items():
        if may_stand and agenda.is_own(number) and not (number in was_open and was_open[number].is_manual):
            accepted[number] = task
            if number in reading:
                after = after.changed(number, question=None, was_done=True)
            else:
                after = after.but(dropped=(*after.dropped, task.name))
        else:
            refused[number] = task
            if number in reading:
                after = after.changed(number, task=stored(task).but(done=False, awaits=task.holder))
            else:
                after = _holding(after, number, was_open[number], "claimed")
    # A box that arrives already ticked, or is ticked once more, needs some work behind it.
    earned = any(worked or (number in was_open and not was_open[number].was_done) for number in accepted)
    return TaskDecisions(after, accepted, refused, earned, newly_marked(agenda, reading, words))


def count_attempt(
    before: PlanState,
    result: TaskDecisions,
    claim: Claim,
    *,
    progress: bool,
    stalled: int,
    limit: int,
    objections: str = "",
    is_out_of_rounds: bool = False,
    failed_proof: str = "",
    may_escalate: bool = False,
) -> TaskDecisions:
    """Count the iteration against the task in hand, and park that if it is blocked or out of attempts.

    With `may_escalate`, a task first gets one last attempt.
    """
    agenda = result.agenda.but(parked_in_a_row=0) if progress else result.agenda
    given = before.entries.get(before.next_number)
    has_failed_last = bool(
        given and given.is_escalating and before.next_number in agenda.ready and not progress
    )
    if not (number := before.next_number if has_failed_last else _in_hand(before, result, claim)):
        return replace(result, agenda=agenda.but(in_hand=""))
    attempts = agenda.entries[number].attempts + (not progress)
    agenda = agenda.changed(number, attempts=attempts).but(in_hand=number)
    if reason := claim.blocked or result.marked.get(number):
        question, in_a_row = reason, 0
    elif is_out_of_rounds:
        question, in_a_row = f"The reviewer still objects: {objections}", agenda.parked_in_a_row + 1
    elif has_failed_last:
        question = f"{agenda.entries[number].escalated_for} The last attempt got no further."
        question += f" {failed_proof}" * (failed_proof not in question)
        in_a_row = agenda.parked_in_a_row + 1
    elif 0 < limit <= max(attempts, stalled):
        question = f"No progress in {max(attempts, stalled)} attempt(s). How should it be done, or split?"
        question += f" The reviewer objects: {objections}" * bool(objections)
        question += f" {failed_proof}" * bool(failed_proof)
        in_a_row = agenda.parked_in_a_row + 1
    else:
        return replace(result, agenda=agenda)
    is_escalated = may_escalate and not agenda.entries[number].escalated_for
    if NEEDS_INFO in agenda.entries[number].task.labels:
        # The mark must not keep the last attempt away, and holds again after it.
        agenda = agenda.changed(number, released=is_escalated)
    if is_escalated:
        return replace(result, agenda=agenda.changed(number, escalated_for=question, is_escalating=True))
    agenda = agenda.changed(number, question=question, parked_for=question, escalated_for="")
    agenda = agenda.but(in_hand="", parked_in_a_row=in_a_row)
    return replace(result, agenda=agenda, parked=number)


def without_last_attempt(before: PlanState, result: TaskDecisions) -> TaskDecisions:
    """Enter that the task which was due a last attempt has had it, whatever came of that."""
    entry = result.agenda.entries.get(number := before.next_number)
    if not (entry and entry.is_escalating):
        return result
    return replace(result, agenda=result.agenda.changed(number, is_escalating=False))


def _in_hand(before: PlanState, result: TaskDecisions, claim: Claim) -> str:
    """Return the number of the task that the agent worked on, going by the best evidence of its choice."""
    ready = result.agenda.ready | {number: result.agenda.entries[number].task for number in result.marked}
    numbers = {id(task): number for number, task in ready.items()}
    if len(chosen := named(list(ready.values()), claim.task)) == 1:
        return numbers[id(chosen[0])]
    if result.marked:
        return before.next_number if before.next_number in result.marked else next(iter(result.marked))
    if ticked := next((number for number in result.refused if number in ready), ""):
        return ticked
    for words in (claim.blocked or "", "" if result.accepted else claim.words):
        said = f" {plain(words)} "
        mentioned = [
            n for n, task in ready.items() if any(f" {w} " in said for w in _names(task) if len(w) > 2)
        ]
        if len(mentioned) == 1:
            return mentioned[0]
    if result.accepted:
        return ""
    return next((number for number in (before.in_hand, *before.ready, *ready) if number in ready), "")


def _names(task: Task) -> tuple[str, str]:
    return plain(task.id), plain(task.title)


def _was_made_optional(task: Task) -> bool:
    return task.optional and not (task.done or task.holder)


def _holding(agenda: PlanState, number: str, entry: Entry, absence: str) -> PlanState:
    held = entry.but(absence=absence, task=entry.task.but(needs=()))
    return agenda.but(entries=agenda.entries | {number: held})
