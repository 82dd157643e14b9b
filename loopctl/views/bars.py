"""The score by iteration, and shares of a limit, drawn with characters."""

import math
from collections.abc import Sequence

Scores = Sequence[int | None]
"""From the start on. None where nothing could be measured."""
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_WIDEST_BAR = 4


def squeeze(scores: Scores, room: int) -> list[int | None]:
    """Fit the scores into the room. The first and last stay, and each between is the worst of several."""
    if len(scores) <= room:
        return list(scores)
    inner, parts = scores[1:-1], max(1, room - 2)
    slices = (inner[len(inner) * at // parts : len(inner) * (at + 1) // parts] for at in range(parts))
    worst = (max((score for score in some if score is not None), default=None) for some in slices)
    return [scores[0], *worst, scores[-1]]


def sparkline(scores: Scores, room: int) -> str:
    top = max(filter(None, scores), default=1)
    return "".join(
        "?" if score is None else _EIGHTHS[math.ceil(8 * score / top)] if score else "_"
        for score in squeeze(scores, room)
    )


def chart(scores: Scores, width: int, height: int) -> list[str]:
    """Draw `height` rows of bars, an axis and its labels."""
    top = max(filter(None, scores), default=1)
    margin = len(str(top))
    room = max(3, width - margin - 2)
    shown = squeeze(scores, room)
    step = min(_WIDEST_BAR, room // len(shown))
    thickness = step - (step > 2)
    rows: list[str] = []
    for row in reversed(range(height)):
        cells = ((_cell(score, top, row, height) * thickness).ljust(step) for score in shown)
        label = f"{top} ┤" if row == height - 1 else "│"
        rows.append(label.rjust(margin + 2) + "".join(cells).rstrip())
    last, reach = str(len(scores) - 1), step * (len(shown) - 1)
    labels = "0" + (last.rjust(max(len(last) + 1, reach + min(len(last), thickness) - 1)) if reach else "")
    return [*rows, "0 └".rjust(margin + 2) + "─" * room, " " * (margin + 2) + labels]


def meter(used: float, limit: float, width: int) -> str:
    """Draw the share of the limit that is used. It is full only at the limit."""
    filled = width if used >= limit else min(width - 1, math.ceil(width * used / limit))
    return "■" * filled + "·" * (width - filled)


def _cell(score: int | None, top: int, row: int, height: int) -> str:
    if score is None:
        return " " if row else "?"
    return _EIGHTHS[max(0, min(8, math.ceil(8 * height * score / top) - 8 * row))]
