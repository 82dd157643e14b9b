"""A plan as the judge holds it: a task is done only once its tick has been accepted."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial

from loopctl.model.findings import Finding
from loopctl.model.record import Record
from loopctl.model.shortcuts import shortcut
from loopctl.model.tasks import MANUAL, NEEDS_INFO, Task, in_order, plain, without_blocked_tag

SOURCE = "plan"
_PROOF = "proof of task "
_ALIKE = 0.75
_MOST_COMPARISONS = 20_000


class Entry(Record):
    task: Task
    absence: str = ""
    """Why it is held although the plan has it no more: `claimed` as done, `missing` with others, or `split`
    into tasks that lack its proof."""
    attempts: int = 0
    was_done: bool = False
    question: str | None = None
    """Set while it is parked."""
    checkpoint: str = ""
    """Where its edits were set aside."""
    parked_for: str = ""
    """The question with which it was last parked. It stays after the answer, for the next agent."""
    answer: str = ""
    """What a person last answered."""
    released: bool = False
    """A person has answered, so a label no longer holds it back."""
    escalated_for: str = ""
    """The question with which it would have been parked, but for --escalate."""
    is_escalating: bool = False
    """That agent's one attempt is still to come."""

    @property
    def is_open(self) -> bool:
        return self.task.is_open and self.absence != "missing"

    @property
    def is_manual(self) -> bool:
        return MANUAL in self.task.labels and not self.released

    @property
    def needs_a_person(self) -> bool:
        is_labelled = NEEDS_INFO in self.task.labels and not self.released
        return self.question is not None or self.is_manual or is_labelled

    @property
    def question_put(self) -> str:
        usual = "for manual testing" if self.is_manual else "needs information"
        return self.question or self.task.reason or usual

    def updated(self, task: Task) -> "Entry":
        """Return it with a new reading of its task."""
        if task.holder and self.task.is_open and not task.done:
            # An agent can put any name on a task, so to hand one over must not finish the loop.
            task = task.but(optional=False, awaits=task.holder)
        task = stored(task)
        # An entry that stays the same object is quick to compare and to save.
        return self.but(task=task, absence="") if self.absence or task != self.task else self


class OwnProof(Record):
    """The commands that the user gave to a task. Only these are run."""

    task: str
    commands: tuple[str, ...]
    is_changed: bool = False
    """An agent has changed or removed one in the plan."""


class Given(Record):
    """The one task that a job may do. The tasks that its agents add are its own too."""

    number: str
    last_number: int
    """The plan's, before they added any."""


class PlanState(Record):
    path: str
    """The plan's file, relative to the project, or `beads`."""
    tag: str = ""
    """Task Master's list when the loop started. To switch lists meanwhile does not change the loop's plan."""
    former_paths: tuple[str, ...] = ()
    """Where it was before it was moved, the latest first."""
    entries: dict[str, Entry] = {}
    """By a number that stays with a task however it is moved or reworded."""
    last_number: int = 0
    in_hand: str = ""
    parked_in_a_row: int = 0
    """For lack of progress."""
    dropped: tuple[str, ...] = ()
    """Open tasks that left the plan unticked, to be named for review."""
    not_understood: tuple[str, ...] = ()
    """Notes on the lines that, when the plan was last read, may not have been read as they were meant."""
    proofs: dict[str, OwnProof] = {}
    """By the task's number."""
    unjudged_proofs: tuple[str, ...] = ()
    """Those of the tasks that an agent has added since the last judgement."""
    given: Given | None = None
    is_side_by_side: bool = False
    """Several jobs take its tasks, so a later phase waits for an earlier one."""
    is_shared: bool = False
    """All those jobs write to the one plan, as in beads, and not each to a copy."""
    has_unjudged_writes: bool = False
    """An agent may have written to the shared plan since that was last read."""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, *self.former_paths)

    @property
    def open(self) -> list[Entry]:
        return sorted((e for e in self.entries.values() if e.is_open), key=lambda entry: entry.task.line)

    @property
    def for_a_person(self) -> list[Entry]:
        return [entry for entry in self.open if entry.needs_a_person]

    @property
    def held_up(self) -> list[Task]:
        """The open tasks that wait for something outside the loop."""
        return [entry.task for entry in self.open if entry.task.awaits]

    @property
    def left_to_others(self) -> list[Task]:
        return in_order(e.task for e in self.entries.values() if e.task.holder and not e.task.done)

    @property
    def missing(self) -> list[Task]:
        return in_order(entry.task for entry in self.entries.values() if entry.absence == "missing")

    @property
    def ready(self) -> dict[str, Task]:
        """Most urgent first."""
        waited_for = {e.task.key for e in self.entries.values() if not e.task.done and not e.absence}
        free = {
            number: entry.task
            for number, entry in self.entries.items()
            if entry.is_open
            and not (entry.needs_a_person or entry.task.awaits)
            and waited_for.isdisjoint(self.awaited(entry.task))
        }
        if given := self.given:
            free = {n: task for n, task in free.items() if n == given.number} or free
        numbers = {id(task): number for number, task in free.items() if self.is_own(number)}
        return {numbers[id(task)]: task for task in in_order(free.values()) if id(task) in numbers}

    @property
    def next_number(self) -> str:
        """That of the task in hand, or else of the most urgent that is ready. Empty if none is."""
        ready = self.ready
        return self.in_hand if self.in_hand in ready else next(iter(ready), "")

    @property
    def offered(self) -> list[str]:
        """The numbers of the tasks that the agent is pointed to: the most urgent, and the one begun."""
        return [number for at, number in enumerate(self.ready) if at == 0 or number == self.in_hand]

    def awaited(self, task: Task) -> tuple[str, ...]:
        """Return the keys of what the task waits for. Once a job has it, its turn has come."""
        is_early = task.after and self.is_side_by_side and not self.given
        return tuple(dict.fromkeys([*task.needs, task.after])) if is_early else task.needs

    def has_landed_parts(self, number: str) -> bool:
        """Tell whether it is a job's task, and its parts were done in this loop. It may need no more."""
        if not (self.given and (whole := self.entries.get(number))):
            return False
        parts = [entry for entry in self.entries.values() if entry.task.parent == whole.task.key]
        return any(part.was_done for part in parts) and not any(part.is_open for part in parts)

    def is_own(self, number: str) -> bool:
        """Tell whether the agent may do the task. With several jobs, most are another's."""
        return not self.given or number == self.given.number or int(number) > self.given.last_number

    @property
    def is_stuck(self) -> bool:
        if self.given and not any(self.is_own(number) for number, e in self.entries.items() if e.is_open):
            return False
        return bool(self.open) and not self.ready

    @property
    def proof_commands(self) -> list[str]:
        """The user's proofs, but for those of tasks that were done without this loop."""
        old = {number for number, entry in self.entries.items() if entry.task.done and not entry.was_done}
        commands = (each for number in self.proofs if number not in old for each in self.proofs_of(number))
        return list(dict.fromkeys(commands))

    def proofs_of(self, number: str) -> tuple[str, ...]:
        return self.proofs[number].commands if number in self.proofs else ()

    def owes_proof(self, number: str) -> bool:
        """Tell whether the loop may not end before the user's proof of the task has passed."""
        return number in self.proofs and (number not in self.entries or self.entries[number].task.is_open)

    def with_proof(self, number: str, task: Task, commands: Sequence[str]) -> "PlanState":
        """Return it with exactly these commands as the user's proof of the task."""
        proofs = self.proofs | {number: OwnProof(task=task.name, commands=tuple(commands))}
        return self.but(proofs={number: proof for number, proof in proofs.items() if proof.commands})

    def with_entry(self, task: Task, absence: str = "") -> "PlanState":
        """Return it with one more task, which has the last number."""
        number, entry = self.last_number + 1, Entry(task=stored(task), absence=absence)
        return self.but(entries=self.entries | {str(number): entry}, last_number=number)

    def changed(self, number: str, **changes: object) -> "PlanState":
        return self.but(entries=self.entries | {number: self.entries[number].but(**changes)})

    def follow(self, tasks: Sequence[Task]) -> dict[str, Task]:
        """Number a new reading of the plan. Known tasks keep their numbers, and new ones get new ones."""
        known = {number: entry.task for number, entry in self.entries.items()}
        found, fresh = _pair(known, tasks)
        return found | {str(self.last_number + at): task for at, task in enumerate(fresh, 1)}

    def adopting(self, reading: Mapping[str, Task]) -> "PlanState":
        """Return it with the plan taken at its word, as when only a person can have changed that."""
        entries = {
            number: (self.entries.get(number) or Entry(task=task)).updated(task)
            for number, task in reading.items()
        }
        last_number = max([self.last_number, *map(int, reading)])
        return self.but(entries=entries, last_number=last_number, unjudged_proofs=())

    def findings(self) -> list[Finding]:
        finding = partial(Finding, kind="task", source=SOURCE, rule="open-task", path=self.path)
        tasks = {number: entry.task for number, entry in self.entries.items() if entry.is_open}
        return [finding(message=task.name, subject=number, line=task.line) for number, task in tasks.items()]

    def shortcuts(self) -> list[Finding]:
        found = [
            shortcut("dropped-task", self.path, name, f"Left the plan unticked: {name}", reach="nothing")
            for name in self.dropped
        ]
        if missing := self.missing:
            lines = [f"{len(missing)} open task(s) were removed or made optional. Put them back:"]
            lines += (task.name for task in missing)
            gone = shortcut("deletions", self.path, "tasks", "\n".join(lines), reach="nothing")
            found.append(
                gone.but(version=" ".join(n for n, e in self.entries.items() if e.absence == "missing"))
            )
        for number, proof in self.proofs.items():
            if proof.is_changed:
                lines = [f'The proof of "{proof.task[:100]}" was changed or removed. Put it back:']
                lines += proof.commands
                found.append(
                    shortcut("config", self.path, _PROOF + number, "\n".join(lines), reach="nothing")
                )
        return found


def stored(task: Task) -> Task:
    """Return the task as it is stored: no detail, and one dependency, which is enough to hold it back."""
    return task.but(detail="", needs=task.needs[:1], places=())


def is_about_missing_tasks(finding: Finding) -> bool:
    return (finding.rule, finding.subject) == ("deletions", "tasks")


def is_about_a_proof(finding: Finding) -> bool:
    return finding.rule == "config" and finding.subject.startswith(_PROOF)


def first_plan_state(path: str, tasks: Sequence[Task]) -> PlanState:
    empty = PlanState(path=path)
    reading = empty.follow(tasks)
    return empty.adopting(reading).but(proofs=own_proofs_of(reading))


def own_proofs_of(reading: Mapping[str, Task]) -> dict[str, OwnProof]:
    """Take every proof of a reading as the user's."""
    return {n: OwnProof(task=task.name, commands=task.proofs) for n, task in reading.items() if task.proofs}


def _pair(known: Mapping[str, Task], tasks: Sequence[Task]) -> tuple[dict[str, Task], list[Task]]:
    """Return the tasks that are known, and the others."""
    found: dict[str, Task] = {}
    rest = list(tasks)
    # Titles such as "Write tests" repeat, so the surest likeness goes first.
    for fields in ("id title section proofs", "id title section"):
        found |= _pair_in_order({n: task for n, task in known.items() if n not in found}, rest, fields)
        paired = set(map(id, found.values()))
        rest = [task for task in rest if id(task) not in paired]
    for fields in ("id title section done", "id title section", "id title", "id") if rest else ():
        waiting: dict[tuple[object, ...], list[str]] = {}
        for number in sorted(known.keys() - found, key=lambda number: -known[number].line):
            waiting.setdefault(_values(known[number], fields), []).append(number)
        unpaired: list[Task] = []
        for task in rest:
            if (task.id or fields != "id") and (numbers := waiting.get(_values(task, fields))):
                found[numbers.pop()] = task
            else:
                unpaired.append(task)
        rest = unpaired
    lost = sorted(known.keys() - found)
    if len(lost) * len(rest) <= _MOST_COMPARISONS:
        scores = ((_likeness(known[n], task), n, at) for n in lost for at, task in enumerate(rest))
        taken: set[int] = set()
        for score, number, at in sorted(scores, key=lambda row: -row[0]):
            if score >= _ALIKE and number not in found and at not in taken:
                found[number] = rest[at]
                taken.add(at)
        rest = [task for at, task in enumerate(rest) if at not in taken]
    return found, rest


def _pair_in_order(known: Mapping[str, Task], tasks: Sequence[Task], fields: str) -> dict[str, Task]:
    """Pair namesakes by their order, where there are as many as before and none would lose its tick."""
    groups: dict[tuple[object, ...], tuple[list[str], list[Task]]] = {}
    for number in sorted(known, key=lambda number: known[number].line):
        groups.setdefault(_values(known[number], fields), ([], []))[0].append(number)
    for task in tasks:
        groups.setdefault(_values(task, fields), ([], []))[1].append(task)
    found: dict[str, Task] = {}
    for numbers, namesakes in groups.values():
        pairs = dict(zip(numbers, namesakes, strict=False))
        if len(numbers) == len(namesakes) and all(now.done >= known[n].done for n, now in pairs.items()):
            found |= pairs
    return found


def _values(task: Task, fields: str) -> tuple[object, ...]:
    return tuple(getattr(task, name) for name in fields.split())


def _likeness(old: Task, new: Task) -> float:
    before, after = plain(without_blocked_tag(old.title))[:300], plain(new.title)[:600]
    if old.id and new.id and before != after:
        return 0
    # Agents add a note to the line that they tick.
    if before and f" {before} " in f" {after} ":
        return 0.9 + len(before) / len(after) / 10
    matcher = SequenceMatcher(None, before, after)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() * 0.9 + 0.075
