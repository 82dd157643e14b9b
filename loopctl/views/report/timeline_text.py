"""The timeline drawn with characters, which say the same without colour."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from loopctl.history.stages import Span, Stage
from loopctl.messages.line import duration
from loopctl.model.jobs import Outcome
from loopctl.views import phrases
from loopctl.views.report.timeline import SIGNS, STAGES, Row, Timeline
from loopctl.views.styles import STAGE_STYLES, STYLES, clip, justify

_CELLS: dict[Stage, str] = {
    "preparing": "_",
    "working": "█",
    "judging": "▄",
    "reviewing": "▆",
    "landing": "─",
    "queued": "·",
    "waiting": ",",
    "held": "=",
    "resting": "~",
    "limited": "z",
}
_WIDEST_NAME = 32


def timeline_lines(timeline: Timeline, width: int, most_rows: int) -> Iterator[Text]:
    """Yield the rows, the axis and the key."""
    rows = timeline.rows[:most_rows]
    names = min(_WIDEST_NAME, width // 3, max(Text(row.task).cell_len for row in rows))
    room = max(10, width - names - 2)
    for row in rows:
        yield Text.assemble(clip(Text(row.task), names, pad=True), "  ", _bar(row, timeline.seconds, room))
    if len(timeline.rows) > len(rows):
        yield Text(f"and {len(timeline.rows) - len(rows):,} more", "dim")
    end = Text(duration(timeline.seconds))
    yield Text.assemble(" " * (names + 2), justify(Text("0"), end, room), style="dim")
    spent = [
        Text.assemble((_CELLS[stage], STAGE_STYLES[stage]), f" {STAGES[stage]} {duration(seconds)}")
        for stage, seconds in timeline.stages.items()
        if seconds
    ]
    ended = [
        Text.assemble(_sign(outcome), f" {phrases.OUTCOMES[outcome][0]} {count:,}")
        for outcome in SIGNS
        if (count := timeline.outcomes[outcome])
    ]
    yield from (*_flow(spent, width), *_flow(ended, width))


def wait_in_words(row: Row, span: Span) -> str:
    whose = f", {row.task}" * bool(span.slot)
    return f"From {phrases.clock(span.at)} for {duration(span.seconds)}{whose}: {span.why}"


def _bar(row: Row, seconds: float, room: int) -> Text:
    def place(time: float) -> int:
        return round(time / seconds * (room - 1))

    cells = [(" ", "")] * room
    for span in row.spans:
        first, last = place(span.start), place(span.end)
        # A wait that is listed must be there to see.
        last = max(last, first + bool(span.why))
        cells[first:last] = [(_CELLS[span.stage], STAGE_STYLES[span.stage])] * (last - first)
    # From the last, so that the row's ending is where it belongs, and no mark hides another.
    free = room - 1
    for mark in reversed(row.marks):
        if (free := min(free, place(mark.time))) >= 0:
            cells[free], free = _sign(mark.outcome), free - 1
    bar = Text.assemble(*cells)
    bar.rstrip()
    return bar


def _sign(outcome: Outcome) -> tuple[str, str]:
    return SIGNS[outcome], f"bold {STYLES[phrases.OUTCOMES[outcome][1]]}"


def _flow(items: Sequence[Text], width: int) -> list[Text]:
    """Put the items on as few lines as hold them whole."""
    lines: list[Text] = []
    for item in items:
        if lines and lines[-1].cell_len + 3 + item.cell_len <= width:
            lines[-1] = Text.assemble(lines[-1], "   ", item)
        else:
            lines.append(item)
    return lines
