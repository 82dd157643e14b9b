"""The iterations, and the tasks that they went to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from loopctl.history.changes import Change
from loopctl.history.chronicle import Chronicle
from loopctl.history.steps import Step
from loopctl.judge.findings import Finding
from loopctl.views import phrases
from loopctl.views.phrases import Tone
from loopctl.views.safety import one_line


@dataclass(frozen=True)
class Remark:
    change: str
    place: str
    rule: str
    message: str


@dataclass(frozen=True)
class Effort:
    seconds: float
    tokens: int
    cost: float
    fixed: int
    new: int
    """Findings, with those that returned."""
    added: int
    removed: int
    """Lines."""

    @property
    def time(self) -> str:
        return phrases.duration(self.seconds)

    @property
    def spending(self) -> str:
        return phrases.spending(self.tokens, self.cost)


@dataclass(frozen=True)
class Iteration:
    number: int
    at: float
    outcome: str
    tone: Tone
    score: int | None
    tasks: list[str]
    said: str
    commit: str
    effort: Effort
    findings: list[Remark]
    files: list[Change] | None = field(repr=False)
    """None if its snapshots were pruned."""

    @property
    def subject(self) -> str:
        return "; ".join(self.tasks) or self.said


@dataclass(frozen=True)
class TaskWork:
    name: str
    outcome: str
    tone: Tone
    iterations: list[int]
    effort: Effort
    """An iteration that went to several tasks has its time and cost shared evenly among them."""


def remark(change: str, finding: Finding) -> Remark:
    return Remark(change, phrases.place_of(finding), phrases.rule_of(finding), phrases.message_of(finding))


def iterations_of(chronicle: Chronicle, commits: dict[int, str]) -> list[Iteration]:
    return [
        Iteration(
            step.number,
            step.at,
            *phrases.outcome_of(step),
            step.score,
            [one_line(task, 200) for task in step.tasks],
            one_line(step.said, 700),
            one_line(commits.get(step.number, ""), 64),
            _effort(chronicle, [step], is_shared=False),
            [remark(*change) for change in step.findings],
            chronicle.changed_in(step),
        )
        for step in chronicle.steps
    ]


def tasks_of(chronicle: Chronicle) -> list[TaskWork]:
    """In the order in which work on them began, and then those that nobody got to."""
    agenda = chronicle.loop.standing.agenda
    worked: dict[str, list[Step]] = {}
    for step in chronicle.steps:
        for name in step.tasks:
            worked.setdefault(name, []).append(step)
    still_open = {entry.task.name: entry for entry in agenda.open} if agenda else {}
    tasks: list[TaskWork] = []
    for name, steps in (worked | {name: [] for name in still_open if name not in worked}).items():
        outcome: tuple[str, Tone] = ("gone from the plan", "plain")
        if entry := still_open.get(name):
            outcome = ("needs you", "warn") if entry.needs_a_person else ("open", "plain")
        elif any(name in step.tasks_accepted for step in steps):
            outcome = ("done", "good")
        numbers = [step.number for step in steps]
        tasks.append(
            TaskWork(one_line(name, 200), *outcome, numbers, _effort(chronicle, steps, is_shared=True))
        )
    return tasks


def _effort(chronicle: Chronicle, steps: Sequence[Step], *, is_shared: bool) -> Effort:
    shares = [(step, 1 / len(step.tasks) if is_shared else 1) for step in steps]
    files = [file for step in steps for file in chronicle.changed_in(step) or ()]
    return Effort(
        round(sum(step.seconds * share for step, share in shares), 1),
        round(sum(step.tokens * share for step, share in shares)),
        round(sum(step.cost * share for step, share in shares), 6),
        sum(step.fixed_count for step in steps),
        sum(step.new_count for step in steps),
        sum(file.added for file in files),
        sum(file.removed for file in files),
    )
