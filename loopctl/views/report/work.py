"""The iterations, and the tasks that they went to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from loopctl.history.changes import Change
from loopctl.history.chronicle import Chronicle
from loopctl.history.stages import seconds_at_work
from loopctl.history.steps import Step
from loopctl.messages import brief
from loopctl.messages.brief import Tone
from loopctl.messages.evidence import in_words
from loopctl.messages.line import duration
from loopctl.model.findings import Finding
from loopctl.model.jobs import Job
from loopctl.model.plan_state import PlanState
from loopctl.model.terms import Spend
from loopctl.printing import counting, one_line
from loopctl.views import phrases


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
    added: int | None
    removed: int | None
    """Lines. None if the snapshots were pruned."""

    @property
    def lines(self) -> str:
        return "" if self.added is None else f"+{self.added} -{self.removed}"

    @property
    def time(self) -> str:
        return duration(self.seconds)

    @property
    def spending(self) -> str:
        return brief.spending(self.tokens, self.cost)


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
    agent: str
    slot: int | None
    """Its job's, in a run with several."""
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
    rests_on: str
    """Empty unless this loop accepted its tick."""
    agents: list[str]
    """Those that worked on it, in turn."""

    @property
    def is_begun(self) -> bool:
        return bool(self.iterations or self.agents)

    @property
    def by(self) -> str:
        return ", then ".join(map(phrases.agent_name, self.agents))


@dataclass(frozen=True)
class AgentWork:
    name: str
    iterations: int
    tasks_done: int
    tokens: int
    cost: float

    def describe(self) -> str:
        done = f"{counting(self.tasks_done, 'task')} done" * bool(self.tasks_done)
        facts = [
            counting(self.iterations, "iteration") * bool(self.iterations),
            done,
            brief.spending(self.tokens, self.cost),
        ]
        return ", ".join(filter(None, facts))


def remark(change: str, finding: Finding) -> Remark:
    why_open = "Held open by a shortcut" if finding.hidden_by else "Out of its checker's sight"
    message = f"{why_open}. It was: " * (finding.hidden and change == "open") + phrases.message_of(finding)
    return Remark(change, phrases.place_of(finding), phrases.rule_of(finding), message)


def iterations_of(chronicle: Chronicle, commits: dict[int, str]) -> list[Iteration]:
    return [
        Iteration(
            step.number,
            step.at,
            *phrases.outcome_of(step),
            step.score,
            [one_line(task, 200) for task in step.tasks],
            one_line(step.said, 700),
            one_line(step.commit if step.job else commits.get(step.number, ""), 64),
            one_line(step.agent, 300),
            step.slot,
            _effort(chronicle, [step], is_shared=False),
            [remark(*change) for change in step.findings],
            chronicle.changed_in(step),
        )
        for step in chronicle.steps
    ]


def tasks_of(chronicle: Chronicle) -> list[TaskWork]:
    """List the tasks in the order in which work on them began, and then those that nobody got to."""
    if not (agenda := chronicle.loop.results.standing.agenda):
        return []
    worked: dict[str, list[Step]] = {}
    names: dict[str, str] = {}
    for step in chronicle.steps:
        for number, name in zip(step.task_numbers, step.tasks, strict=True):
            worked.setdefault(number, []).append(step)
            names[number] = name
    for number, entry in sorted(agenda.entries.items(), key=lambda item: item[1].task.line):
        names[number] = entry.task.name
        if entry.task.is_open:
            worked.setdefault(number, [])
    bases = {each.number: in_words(each) for each in chronicle.loop.results.standing.accepted_claims}
    jobs = {job.number: job for job in chronicle.loop.jobs.values()}
    tasks = {
        number: TaskWork(
            one_line(names[number], 200),
            *_outcome(agenda, number, names[number], steps),
            [step.number for step in steps],
            _effort(chronicle, steps, is_shared=True),
            bases.get(number, ""),
            _in_turn([step.agent for step in steps]),
        )
        for number, steps in worked.items()
    }
    return [
        _in_hand(chronicle, task, jobs[number]) if number in jobs else task for number, task in tasks.items()
    ]


def _in_hand(chronicle: Chronicle, task: TaskWork, job: Job) -> TaskWork:
    """Add what a job has done since its last iteration."""
    spans = (span for span in chronicle.spans if span.number == job.number and span.iteration is None)
    effort = replace(
        task.effort,
        seconds=round(task.effort.seconds + seconds_at_work(spans), 1),
        tokens=task.effort.tokens + job.spent.tokens,
        cost=round(task.effort.cost + job.spent.cost, 6),
    )
    effort = effort if task.iterations else replace(effort, added=None, removed=None)
    task = replace(task, effort=effort, agents=_in_turn([*task.agents, job.agent]))
    return replace(task, outcome="held", tone="warn") if job.held else task


def _in_turn(agents: Sequence[str]) -> list[str]:
    return [one_line(agent, 300) for agent, _ in groupby(filter(None, agents))]


def agents_of(chronicle: Chronicle) -> list[AgentWork]:
    worked: dict[str, list[Step]] = {}
    for step in chronicle.steps:
        worked.setdefault(step.agent, []).append(step)
    spent = chronicle.spent_by_agent
    return [
        AgentWork(
            one_line(agent, 300),
            len(steps),
            sum(len(step.tasks_accepted) for step in steps if step.is_on_the_branch),
            spent.get(agent, Spend()).tokens,
            round(spent.get(agent, Spend()).cost, 6),
        )
        for agent, steps in ({agent: list[Step]() for agent in spent} | worked).items()
        if agent
    ]


def _outcome(agenda: PlanState, number: str, name: str, steps: Sequence[Step]) -> tuple[str, Tone]:
    if entry := agenda.entries.get(number):
        if entry.is_open:
            return ("needs you", "warn") if entry.needs_a_person else ("open", "plain")
        if entry.task.done:
            return "done", "good"
        return "gone from the plan", "bad" if entry.absence else "plain"
    # The judge lets a removal pass as a tick, and leaves it to a person to say if it was one.
    if name in agenda.dropped:
        return "gone from the plan", "warn"
    was_ticked = any(number in step.task_numbers[: len(step.tasks_accepted)] for step in steps)
    return ("done", "good") if was_ticked else ("gone from the plan", "plain")


def _effort(chronicle: Chronicle, steps: Sequence[Step], *, is_shared: bool) -> Effort:
    shares = [(step, 1 / len(step.tasks) if is_shared else 1) for step in steps]
    # A job's attempt has the changes of those before it that did not land.
    changing = [step for step in steps if step.is_on_the_branch] or steps[-1:]
    files = [file for step in changing for file in chronicle.changed_in(step) or ()]
    is_known = all(chronicle.changed_in(step) is not None for step in changing)
    return Effort(
        round(sum(step.seconds * share for step, share in shares), 1),
        round(sum(step.tokens * share for step, share in shares)),
        round(sum(step.cost * share for step, share in shares), 6),
        sum(step.fixed_count for step in changing),
        sum(step.new_count for step in changing),
        sum(file.added for file in files) if is_known else None,
        sum(file.removed for file in files) if is_known else None,
    )
