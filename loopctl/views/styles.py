"""Lines with colour, which say the same without it."""

import os
import sys
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from loopctl.history.stages import Stage
from loopctl.messages.brief import Tone
from loopctl.model.findings import Finding
from loopctl.views.console import for_this_terminal
from loopctl.views.phrases import message_of, place_of, rule_of

STYLES: dict[Tone, str] = {"good": "green", "warn": "yellow", "bad": "red", "busy": "cyan", "plain": ""}
CHANGES = {"fixed": "green", "undone": "green", "new": "red", "returned": "magenta", "open": "yellow"}
STAGE_STYLES: dict[Stage, str] = {
    "preparing": "dim",
    "working": "cyan",
    "judging": "blue",
    "reviewing": "magenta",
    "landing": "green",
    "queued": "yellow",
    "waiting": "dim",
    "held": "bold yellow",
    "resting": "yellow",
    "limited": "magenta",
}

_PIPED_WIDTH = 100


def terminal() -> Console:
    width = None if sys.stdout.isatty() or "COLUMNS" in os.environ else _PIPED_WIDTH
    return Console(highlight=False, markup=False, emoji=False, width=width)


def encodable(line: Text) -> Text:
    line.plain = for_this_terminal(line.plain)
    return line


def show(console: Console, lines: Iterable[Text]) -> None:
    console.print(Text("\n").join(map(encodable, lines)), soft_wrap=True)


def clip(line: Text, width: int, *, pad: bool = False) -> Text:
    line.truncate(max(1, width), overflow="ellipsis", pad=pad)
    return line


def justify(left: Text, right: Text, width: int) -> Text:
    return clip(Text.assemble(clip(left, width - right.cell_len - 1, pad=True), " ", right), width)


def heading(words: str, width: int, style: str = "bold") -> Text:
    return clip(Text.assemble((words, style), " ", ("─" * (width - len(words) - 1), "dim")), width)


def badge(word: str, tone: Tone) -> Text:
    return Text(f" {word.upper()} ", style=f"bold reverse {STYLES[tone]} on black")


def finding_row(change: str, finding: Finding) -> Text:
    place, rule = f"{place_of(finding)} ".lstrip(), (rule_of(finding), "dim")
    return Text.assemble((f"{change:<9}", CHANGES[change]), place, rule, f" {message_of(finding)}")


def paint(row: str, style: str = "cyan") -> Text:
    """Colour a row of a chart."""
    line = Text(row)
    line.highlight_regex("[▁-█]+", style)
    line.highlight_regex("[^▁-█]+", "dim")
    return line
