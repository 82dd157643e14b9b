"""The run over time: a row for each task, with its stages and what became of each attempt."""

import time
from collections import Counter
from dataclasses import dataclass, field, replace

from loopctl.history.chronicle import Chronicle
from loopctl.history.stages import Span, Stage
from loopctl.history.steps import Step
from loopctl.model.jobs import REST_OF_THE_WORK, Outcome
from loopctl.printing import one_line

STAGES: dict[Stage, str] = {
    "preparing": "preparing",
    "working": "agent",
    "judging": "checks",
    "reviewing": "review",
    "landing": "landing",
    "queued": "waits for the checks",
    "waiting": "waits for an agent",
    "held": "waits for you",
    "resting": "the loop waits",
    "limited": "an agent is out",
}
SIGNS: dict[Outcome, str] = {
    "landed": "✓",
    "conflict": "!",
    "failed-on-tip": "✗",
    "sent-back": "<",
    "parked": "?",
}
_MOMENT = 0.5


@dataclass(frozen=True)
class Mark:
    """The end of an iteration."""

    iteration: int
    outcome: Outcome
    time: float


@dataclass(frozen=True)
class Row:
    task: str
    spans: list[Span] = field(default_factory=list[Span])
    marks: list[Mark] = field(default_factory=list[Mark])


class Timeline:
    def __init__(self, chronicle: Chronicle) -> None:
        loop = chronicle.loop
        self.jobs = loop.host.crew.size if loop.host.crew else 1
        self._nameless = REST_OF_THE_WORK if loop.host.crew else "The work"
        self._rows: dict[str | None, Row] = {}
        # A lone agent's rest is the loop's as soon as that has been announced.
        lasting = (span for span in chronicle.spans if span.stage != "limited" or span.seconds >= _MOMENT)
        for span in sorted(lasting, key=lambda span: span.slot > 0):
            row = self._row(span.number if span.slot else None, span.task)
            row.spans.append(replace(span, why=one_line(span.why, 300)))
        for step in chronicle.steps if chronicle.spans else ():
            mark = Mark(step.number, _outcome(step), step.elapsed)
            self._row(*step.main_task).marks.append(mark)
        self.rows = list(self._rows.values())
        """The waits that are no task's, if any, and then the tasks in the order in which they began."""
        spans = [(row, span) for row in self.rows for span in row.spans]
        self.seconds = max([loop.status.elapsed(time.time()), 0.001, *(span.end for _, span in spans)])
        totals: Counter[Stage] = Counter()
        for _, span in spans:
            totals.update({span.stage: span.seconds})
        self.stages: dict[Stage, float] = {stage: totals[stage] for stage in STAGES}
        """The seconds in each, summed over the jobs."""
        self.outcomes = Counter(mark.outcome for row in self.rows for mark in row.marks)
        self.waits = sorted(((row, span) for row, span in spans if span.why), key=lambda wait: wait[1].start)
        """Those that have a reason."""

    @property
    def is_telling(self) -> bool:
        """Whether it shows more than the list of iterations does."""
        return bool(self.rows) and (self.jobs > 1 or bool(self.waits))

    def _row(self, number: str | None, task: str) -> Row:
        name = "Waits" if number is None else one_line(task, 200) or self._nameless
        return self._rows.setdefault(number, Row(name))


def _outcome(step: Step) -> Outcome:
    if step.job_outcome:
        return step.job_outcome
    return "parked" if step.task_parked else "landed" if step.accepted or step.tasks_accepted else "sent-back"
