"""A lane for each job: its slot, stage, agent and task, and what it did last."""

import time
from collections import Counter
from collections.abc import Sequence
from operator import itemgetter

from rich.text import Text

from loopctl.history.live_loops import Followed
from loopctl.messages.line import duration
from loopctl.model.jobs import Job
from loopctl.model.loop import Loop
from loopctl.printing import one_line
from loopctl.views import phrases
from loopctl.views.styles import STAGE_STYLES, clip
from loopctl.views.watch import panels

_WIDEST_AGENT, _WIDEST_TASK = 24, 48
_NARROW = 60


def title(loop: Loop) -> str:
    return f"Jobs: {phrases.jobs_in_brief(loop)}"


def lanes(followed: Followed, width: int, rows: int) -> list[Text]:
    """Fit the jobs into the rows. With two for each, a last action that needs it has a line of its own."""
    loop, jobs = followed.loop, phrases.jobs_of(followed.loop)
    # One that waits for the user is never left out for one that does not.
    shown = jobs if len(jobs) <= rows else sorted(jobs, key=lambda job: not job.held)[: max(0, rows - 1)]
    heads = _columns(loop, shown, width)
    names = [_task(loop, job) for job in shown]
    actions = [_last_action(followed, job) for job in shown]
    left = width - (heads[0].cell_len if heads else 0)
    room = min(_WIDEST_TASK, left * 5 // 9, max((name.cell_len for name in names), default=0))
    has_two = rows >= 2 * len(jobs) and left < 2 * _WIDEST_TASK
    lines: list[Text] = []
    for head, name, action in zip(heads, names, actions, strict=True):
        if has_two:
            lines += [Text.assemble(head, name), Text.assemble(" " * 4, action)]
        elif width < _NARROW:
            lines.append(Text.assemble(head, name))
        else:
            lines.append(Text.assemble(head, clip(name, room, pad=True), "  ", action))
    if rest := Counter(loop.stage_of(job) for job in jobs if job not in shown):
        stages = ", ".join(f"{count} {stage}" for stage, count in rest.items())
        lines.append(Text(f"and {rest.total()} more: {stages}", "dim"))
    return lines


def _task(loop: Loop, job: Job) -> Text:
    last = "last attempt: " * bool(loop.why_escalated(job.number))
    return Text.assemble((last, "yellow"), (one_line(job.name, 200), "bold"))


def _columns(loop: Loop, jobs: Sequence[Job], width: int) -> list[Text]:
    """Return the part of each lane that comes before its task."""
    agents = [Text(phrases.agent_name(job.agent), "dim") for job in jobs]
    most = min(_WIDEST_AGENT, width // 7)
    if any(agent.cell_len > most for agent in agents):
        agents = [Text(phrases.model_name(job.agent), "dim") for job in jobs]
    room = min(most, max((agent.cell_len for agent in agents), default=0))
    lines: list[Text] = []
    for job, agent in zip(jobs, agents, strict=True):
        stage = loop.stage_of(job)
        lasted = duration(time.time() - job.since) * (loop.status.state == "running")
        line = Text.assemble(f"{job.slot:>2} ", (f"{stage:<9}", STAGE_STYLES[stage]), f"{lasted:>7}  ")
        lines.append(Text.assemble(line, clip(agent, room, pad=True), "  ") if width >= _NARROW else line)
    return lines


def _last_action(followed: Followed, job: Job) -> Text:
    if job.held:
        return Text(one_line(job.held, 300), "yellow")
    moments = [(event["at"], panels.action_line(event, followed.loop)) for event in followed.events_of(job)]
    if step := followed.last_step_of(job):
        moments.append((step.at, panels.verdict_line(step)))
    at, line = max(((at, line) for at, line in moments if line), key=itemgetter(0), default=(0, Text()))
    quiet = time.time() - max(at, job.since)
    if line and quiet >= panels.SILENCE and followed.loop.stage_of(job) == "working":
        return Text.assemble((f"{duration(quiet)} ago: ", "yellow"), line)
    return line
