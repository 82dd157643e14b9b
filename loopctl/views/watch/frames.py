"""Lays the panels out on a screen of any size."""

import time
from collections.abc import Sequence
from itertools import zip_longest

from rich.text import Text

from loopctl.history.live_loops import Followed
from loopctl.messages import brief
from loopctl.messages.line import duration
from loopctl.messages.status import refusal_in_brief
from loopctl.model.loop import Loop
from loopctl.printing import counting, one_line
from loopctl.views import phrases
from loopctl.views.bars import chart, sparkline
from loopctl.views.styles import STYLES, badge, clip, heading, justify, paint
from loopctl.views.watch import lanes, panels

_GAUGES = 38
_SIDE_BY_SIDE = 70
_ROOMY, _TALL = 28, 36
_FEWEST_ACTIONS = 3
_LANES_AMONG_LOOPS = 4


class Frames:
    def __init__(self) -> None:
        self._findings: tuple[Loop, Text, list[Text]] | None = None

    def one(self, followed: Followed, width: int, height: int) -> list[Text]:
        loop = followed.loop
        # Going through thousands of findings twice a second would take a core from the agent.
        if not self._findings or self._findings[0] is not loop:
            self._findings = (loop, panels.totals(phrases.books_of(loop)), panels.findings(followed))
        _, totals, findings = self._findings
        questions, actions = panels.questions(loop), panels.actions(followed)
        gap = [Text()] * (height >= _ROOMY)
        headings = (2 + bool(questions)) * (1 + len(gap))
        head = _head(followed, width)
        lines = [*head, Text(), *_figures(followed, width, 7 if height >= _TALL else 4)]
        if loop.jobs:
            # The lanes come first. For them the chart gives way, and then all that is below.
            below = headings + len(questions[:2]) + _FEWEST_ACTIONS
            if len(lines) + len(gap) + 1 + len(loop.jobs) + below > height:
                lines = [*head, Text(brief.status_line(loop, time.time()).partition(" ")[2], "dim")]
            lines += [*gap, heading(lanes.title(loop), width)]
            left = height - len(lines)
            lines += lanes.lanes(followed, width, max(left - below, min(left, len(loop.jobs))))
        asked, found, done = _deal_rows(height - len(lines) - headings, questions, findings, actions)
        if questions:
            title = f"Needs you ({len(questions)}): loopctl tasks answer TASK TEXT"
            lines += [*gap, heading(title, width, "bold yellow"), *questions[:asked]]
        lines += [*gap, Text.assemble(("Findings ", "bold"), totals, " ")]
        lines[-1].append("─" * (width - lines[-1].cell_len), "dim")
        lines += [*(row.copy() for row in findings[:found]), *gap, heading(_agent(followed), width)]
        lines += actions[len(actions) - done :]
        return [clip(line, width) for line in lines[:height]]

    def every(self, loops: Sequence[Followed], width: int, height: int) -> list[Text]:
        running = sum(followed.loop.status.state == "running" for followed in loops)
        lines = [Text(f"{running} running, in {counting(len(loops), 'project')}", "bold")]
        for place, followed in enumerate(loops):
            block = [Text(), *_block(followed, width)]
            if len(lines) + len(block) + (place < len(loops) - 1) > height:
                lines.append(Text(f"and {len(loops) - place} more: loopctl history --all", "dim"))
                break
            lines += block
        return [clip(line, width) for line in lines]


def _head(followed: Followed, width: int) -> list[Text]:
    loop = followed.loop
    name = Text.assemble(badge(*brief.state_of(loop)), " ", (phrases.project_name(loop), "bold"))
    rows = {
        "Task": phrases.task_of(loop),
        "Until": one_line(", ".join(loop.terms.criteria.describe()), 300) or "the agent says so (unverified)",
    }
    if situation := _situation(followed):
        rows[situation[0]] = situation[1]
    return [
        justify(name, Text(f"loop {loop.id}", "dim"), width) if width >= _SIDE_BY_SIDE else name,
        *(Text.assemble((f"{label:<8}", "dim"), value) for label, value in rows.items()),
    ]


def _situation(followed: Followed) -> tuple[str, str] | None:
    loop = followed.loop
    if loop.status.state != "running":
        return "Why", phrases.reason_of(loop)
    if loop.host.run and loop.host.run.activity:
        return "Now", one_line(loop.host.run.activity, 300)
    if loop.host.steering.is_pausing:
        return "Now", "pausing, once the work in hand is judged"
    if rests := phrases.rests_of(loop):
        return "Now", rests
    if not loop.host.owner:
        return "Now", "waiting for a Claude Code session to take the loop"
    if loop.results.standing.problems:
        return "Fault", one_line(f"not measured: {loop.results.standing.problems[0]}", 300)
    if refusals := loop.results.standing.refusals:
        return "Refused", one_line(refusal_in_brief(refusals[0]), 300)
    task = followed.task_in_hand()
    return task and (task[0], one_line(task[1], 300))


def _figures(followed: Followed, width: int, rows: int) -> list[Text]:
    loop = followed.loop
    scores, gauges = phrases.scores_of(loop, followed.steps), panels.gauges(loop)
    title = Text.assemble(("Score ", "dim"), (f"{scores[0]:,} → {loop.results.standing.score:,}", "bold"))
    if width < _SIDE_BY_SIDE:
        return [Text.assemble(title, " ", paint(sparkline(scores, width - title.cell_len - 1))), *gauges]
    room = width - _GAUGES - 2
    left = [title, *map(paint, chart(scores, room, rows))]
    return [
        Text.assemble(clip(bars or Text(), room + 2, pad=True), gauge or "")
        for bars, gauge in zip_longest(left, gauges)
    ]


def _agent(followed: Followed) -> str:
    loop = followed.loop
    last_event = followed.events[-1]["at"] if followed.events else 0
    quiet = time.time() - max(last_event, loop.status.running_since or 0)
    is_silent = loop.status.state == "running" and loop.host.owner and quiet >= panels.SILENCE
    who = "Agents" if loop.host.crew else "Agent"
    return f"{who}, last heard {duration(quiet)} ago" if is_silent else who


def _deal_rows(rows: int, *sections: Sequence[Text]) -> list[int]:
    """Deal the rows out to the sections in turn, so what one does not need goes to the others."""
    shares = [0] * len(sections)
    while rows > 0 and (wanting := [at for at, lines in enumerate(sections) if shares[at] < len(lines)]):
        for at in [*wanting, wanting[-1]]:
            if rows > 0 and shares[at] < len(sections[at]):
                shares[at], rows = shares[at] + 1, rows - 1
    return shares


def _block(followed: Followed, width: int) -> list[Text]:
    loop = followed.loop
    word, tone = brief.state_of(loop)
    scores, limits = phrases.scores_of(loop, followed.steps), loop.terms.limits
    name = Text.assemble((phrases.project_name(loop), "bold"), "  ", (word, STYLES[tone]))
    change = f" score {scores[0]:,} → {loop.results.standing.score:,}"
    score = Text.assemble(paint(sparkline(scores, 20)), change)
    elapsed = loop.status.elapsed(time.time())
    spent = brief.spending(loop.status.spent.tokens, loop.status.spent.cost)
    figures = [
        f"iteration {brief.iterations_of(loop)}",
        duration(elapsed) + f" of {duration(limits.max_seconds)}" * bool(limits.max_seconds),
        spent and spent + f" of {brief.money(limits.max_cost)}" * bool(limits.max_cost),
    ]
    label, words = _situation(followed) or ("Task", phrases.task_of(loop))
    latest = panels.actions(followed)[-1:] if loop.status.state == "running" else []
    if loop.jobs:
        figures.append(f"jobs: {phrases.jobs_in_brief(loop)}")
        latest = lanes.lanes(followed, width - 2, min(len(loop.jobs), _LANES_AMONG_LOOPS))
    rows = [
        Text(" · ".join(filter(None, figures)), "dim"),
        Text(f"{label}: {words}"),
        *(Text.assemble(("Needs you: ", "yellow"), question) for question in panels.questions(loop)[:2]),
        *latest,
    ]
    return [justify(name, score, width), *(Text.assemble("  ", row) for row in rows)]
