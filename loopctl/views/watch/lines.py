"""For a pipe or a log: a line for each thing that happens, until no loop is running."""

import time
from collections.abc import Callable, Iterator

from loopctl.history.live_loops import Followed, Following
from loopctl.messages import brief
from loopctl.model.jobs import Job
from loopctl.model.loop import Loop
from loopctl.printing import one_line
from loopctl.views import phrases
from loopctl.views.job_labels import label_in_a_log
from loopctl.views.styles import finding_row
from loopctl.views.watch import panels
from loopctl.views.watch.live import PAUSE_SECONDS

_LISTED = 10


def stream(following: Following, write: Callable[[str], None], *, everywhere: bool) -> None:
    reporters: dict[Followed, _Reporter] = {}
    has_run = False
    while True:
        loops = following.refresh()
        for followed in loops:
            name = f"{phrases.project_name(followed.loop)}: " * everywhere
            for at, line in reporters.setdefault(followed, _Reporter()).news(followed):
                write(f"{phrases.clock(at)} {name}{line}")
        is_running = any(followed.loop.status.state == "running" for followed in loops)
        if not is_running and not has_run:
            break
        # One more look after the end, for the commit that follows it.
        has_run = is_running
        time.sleep(PAUSE_SECONDS)
    for line in following.faults or ([] if reporters else ["No loop has run yet."]):
        write(one_line(line, 2000))


class _Reporter:
    def __init__(self) -> None:
        self._steps: int | None = None
        self._said: set[str] = set()
        self._standing: object = None

    def news(self, followed: Followed) -> Iterator[tuple[float, str]]:
        loop, now = followed.loop, time.time()
        if self._steps is None:
            yield now, f"Loop {loop.id}: {phrases.task_of(loop)}"
        else:
            yield from sorted(self._happenings(followed), key=lambda moment: moment[0])
        self._steps = len(followed.steps)
        if self._standing != (standing := (loop.status.state, loop.results.standing.iteration)):
            self._standing = standing
            yield (
                now,
                f"{brief.status_line(loop, time.time())} · {panels.totals(phrases.books_of(loop)).plain}",
            )
            if loop.status.state != "running":
                yield now, f"{brief.state_of(loop)[0]}: {phrases.reason_of(loop)}"
        task = followed.task_in_hand()
        current = [
            *(f"Needs you: {question.plain}" for question in panels.questions(loop)),
            *([f"{task[0]}: {one_line(task[1], 300)}"] if task else []),
            *(_job_line(loop, job) for job in phrases.jobs_of(loop)),
        ]
        yield from ((now, line) for line in current if line not in self._said)
        self._said = set(current)

    def _happenings(self, followed: Followed) -> Iterator[tuple[float, str]]:
        for event in followed.news:
            if line := panels.action_line(event, followed.loop):
                yield event["at"], label_in_a_log(event) + line.plain
        for step in followed.steps[self._steps :]:
            label = label_in_a_log({"slot": step.slot, "task": step.main_task[1]} if step.job else {})
            yield step.at, label + (panels.verdict_line if label else panels.step_line)(step).plain
            for change in step.findings[:_LISTED]:
                yield step.at, f"{label}  {finding_row(*change).plain}"


def _job_line(loop: Loop, job: Job) -> str:
    stage = loop.stage_of(job)
    more = {"working": job.agent, "held": job.held}.get(stage)
    label = label_in_a_log({"slot": job.slot, "task": job.task})
    return label + stage.capitalize() + (f": {one_line(more, 300)}" if more else "")
