"""`loopctl history`: loops at one line each."""

import time
from collections.abc import Sequence

from rich.text import Text

from loopctl.history.loops import Unreadable
from loopctl.messages import brief
from loopctl.messages.line import duration
from loopctl.model.loop import Loop
from loopctl.printing import one_line
from loopctl.views import phrases
from loopctl.views.styles import STYLES, clip

_HEADINGS = ("Loop", "Project", "State", "Iter", "Score", "Time", "Cost", "Task")
_FIGURES = ("Iter", "Time", "Cost")
_LEAST_TASK = 10


def history_lines(loops: Sequence[Loop | Unreadable], width: int, *, everywhere: bool) -> list[Text]:
    rows = [{name: Text(name, "bold") for name in _HEADINGS}, *map(_cells, loops)]
    filled = {name for row in rows[1:] for name in row}
    names = [name for name in _HEADINGS[:-1] if name in filled and (everywhere or name != "Project")]
    widths = {name: max(row.get(name, Text()).cell_len for row in rows) for name in names}
    for name in ("Time", "Score", "Iter"):
        if sum(widths.values()) + 2 * len(widths) + _LEAST_TASK > width:
            widths.pop(name, None)
    lines: list[Text] = []
    for row in rows:
        cells = {name: row.get(name, Text()) for name in widths}
        for name, cell in cells.items():
            cell.align("right" if name in _FIGURES else "left", widths[name])
        lines.append(clip(Text("  ").join([*cells.values(), row["Task"]]), width))
    return lines


def _cells(loop: Loop | Unreadable) -> dict[str, Text]:
    if isinstance(loop, Unreadable):
        reason = Text(f"see `loopctl report {one_line(loop.id, 40)}`")
        return {"Loop": Text(one_line(loop.id, 40)), "State": Text("Unreadable", "red"), "Task": reason}
    (word, tone), standing = brief.state_of(loop), loop.results.standing
    spent = brief.spending(loop.status.spent.tokens, loop.status.spent.cost)
    return {
        "Loop": Text(loop.id),
        "Project": clip(Text(phrases.project_name(loop)), 16),
        "State": Text(word.removeprefix("Complete, ").capitalize(), STYLES[tone]),
        "Iter": Text(str(standing.iteration)),
        "Score": Text(f"{standing.start_score}→{'?' if standing.problems else standing.score}"),
        "Time": Text(duration(loop.status.elapsed(time.time()))),
        "Task": Text(phrases.task_of(loop)),
    } | ({"Cost": Text(spent)} if spent else {})
