"""The geometry of the score chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from loopctl.views.phrases import Tone
from loopctl.views.report.work import Iteration

WIDTH, HEIGHT = 860, 236
_LEFT, _RIGHT, _TOP, _FLOOR = 48, 844, 14, 184
_MOST_DOTS = 80


@dataclass(frozen=True)
class Mark:
    number: int
    x: float
    y: float | None
    tone: Tone
    words: str


@dataclass(frozen=True)
class Plot:
    line: str
    area: str
    marks: list[Mark]
    pitch: float
    """From one iteration to the next."""
    has_dots: bool
    levels: list[tuple[float, str]]
    ticks: list[tuple[float, str]]
    width: int = WIDTH
    height: int = HEIGHT
    left: int = _LEFT
    right: int = _RIGHT
    top: int = _TOP
    floor: int = _FLOOR


def plot(start: int, iterations: Sequence[Iteration]) -> Plot:
    highest = max([1, start, *(each.score or 0 for each in iterations)])
    level = _round_step(highest / 4)
    top = level * math.ceil(highest / level)
    last = max([1, *(each.number for each in iterations)])
    pitch = (_RIGHT - _LEFT) / (last + 1)

    def x(number: int) -> float:
        return round(_LEFT + pitch * (number + 0.5), 1)

    def y(score: int) -> float:
        return round(_FLOOR - (_FLOOR - _TOP) * score / top, 1)

    marks = [Mark(0, x(0), y(start), "plain", f"The start: score {start:,}")]
    for each in iterations:
        words = f"Iteration {each.number}: {each.outcome}"
        words += "" if each.score is None else f", score {each.score:,}"
        marks.append(
            Mark(each.number, x(each.number), None if each.score is None else y(each.score), each.tone, words)
        )
    # A gap stays where nothing was measured.
    runs: list[list[Mark]] = [[]]
    for mark in marks:
        runs.append([]) if mark.y is None else runs[-1].append(mark)
    paths = [(run, "L".join(f"{mark.x} {mark.y}" for mark in run)) for run in runs if run]
    return Plot(
        line="".join(f"M{path}" for _, path in paths),
        area="".join(f"M{run[0].x} {_FLOOR}L{path}V{_FLOOR}Z" for run, path in paths),
        marks=marks,
        pitch=round(pitch, 2),
        has_dots=len(marks) <= _MOST_DOTS,
        levels=[(y(score), f"{score:,}") for score in range(0, top + 1, level)],
        ticks=[(x(n), str(n or "start")) for n in range(0, last + 1, _round_step(last / 16))],
    )


def _round_step(least: float) -> int:
    return next(step * 10**power for power in range(20) for step in (1, 2, 5) if step * 10**power >= least)
