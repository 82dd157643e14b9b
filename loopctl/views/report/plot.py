"""The geometry of the score chart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from loopctl.messages.brief import Tone
from loopctl.views.report.work import Iteration

_MOST_DOTS = 80


@dataclass(frozen=True)
class Mark:
    number: int
    x: float
    y: float | None
    tone: Tone
    words: str


class Plot:
    width, height = 860, 236
    left, right, top, floor = 48, 844, 14, 184

    def __init__(self, start: int, iterations: Sequence[Iteration]) -> None:
        highest = max([1, start, *(each.score or 0 for each in iterations)])
        level = _round_step(highest / 4)
        ceiling = level * math.ceil(highest / level)
        last = max([1, *(each.number for each in iterations)])
        pitch = (self.right - self.left) / (last + 1)

        def x(number: int) -> float:
            return round(self.left + pitch * (number + 0.5), 1)

        def y(score: int) -> float:
            return round(self.floor - (self.floor - self.top) * score / ceiling, 1)

        self.marks = [Mark(0, x(0), y(start), "plain", f"The start: score {start:,}")]
        for each in iterations:
            height, score = (None, "") if each.score is None else (y(each.score), f", score {each.score:,}")
            words = f"Iteration {each.number}: {each.outcome}{score}"
            self.marks.append(Mark(each.number, x(each.number), height, each.tone, words))
        # A gap stays where nothing was measured.
        runs = [list(run) for is_gap, run in groupby(self.marks, lambda mark: mark.y is None) if not is_gap]
        paths = [(run[0].x, "L".join(f"{mark.x} {mark.y}" for mark in run)) for run in runs]
        self.line = "".join(f"M{path}" for _, path in paths)
        self.area = "".join(f"M{first} {self.floor}L{path}V{self.floor}Z" for first, path in paths)
        self.pitch = round(pitch, 2)
        """From one iteration to the next."""
        self.has_dots = len(self.marks) <= _MOST_DOTS
        self.levels = [(y(score), f"{score:,}") for score in range(0, ceiling + 1, level)]
        self.ticks = [(x(n), str(n or "start")) for n in range(0, last + 1, _round_step(last / 16))]


def _round_step(least: float) -> int:
    return next(step * 10**power for power in range(20) for step in (1, 2, 5) if step * 10**power >= least)
