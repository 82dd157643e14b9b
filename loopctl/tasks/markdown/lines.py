"""A page's lines, each with the heading or the item that it is under."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from loopctl.tasks.markdown.boxes import BULLET
from loopctl.tasks.markdown.page import Page
from loopctl.tasks.wording import task_name

HEADING = re.compile(r" *(#{1,6})(?:[ \t]+|(?<=##)|(?=\[)|$)(.*)")
ITEM = re.compile(rf"[ \t>]*{BULLET}(?:[ \t]+|(?=[\[\u2190-\U0001faff]))(.*)")
RULE = re.compile(r"(?:[-*_=] *){3,}")
CAPTION_LEVEL = 7
"""That of a line that serves as a heading, such as a bold one."""
_BOLD = re.compile(r"\*\*[^*]+\*\*")


@dataclass(eq=False)
class Line:
    number: int
    text: str
    start: int
    """The column of its words, after any bullet or #."""
    above: "Line | None" = None
    group: Hashable = None
    """The same for the items of one list, the rows of one table, and like headings of one level."""
    level: int = 0
    """Of a heading."""
    is_item: bool = False
    header: "Line | None" = None
    """Of its table, which is itself for the first row."""

    @property
    def is_row(self) -> bool:
        return self.header is not None

    @property
    def words(self) -> str:
        return self.text[self.start :].rstrip()

    @property
    def ancestors(self) -> Iterator["Line"]:
        line = self
        while line.above:
            yield (line := line.above)


def lines_of(page: Page) -> list[Line]:
    """Return the lines that say something, outside code fences."""
    lines: list[Line] = []
    headings: list[Line] = []
    items: list[tuple[int, Line]] = []
    list_number = 0
    for number, text in enumerate(page.lines):
        words = text.lstrip(" \t>")
        if not words.strip() or number in page.fenced or RULE.fullmatch(words):
            continue
        line = Line(number, text, len(text) - len(words))
        indent = len(text[: line.start].expandtabs(4))
        follows = bool(lines) and lines[-1].number == number - 1
        heading, item = HEADING.match(text), ITEM.match(text)
        if heading and not (items and indent > items[0][0] + 1):
            line.level, line.start = len(heading[1]), heading.start(2)
        elif words.startswith("|") or (number in page.tables and "|" in words):
            line.group = line.header = (lines[-1].header if follows else None) or line
        elif item:
            line.is_item, line.start = True, item.start(1)
        elif not items:
            is_caption = _BOLD.fullmatch(words.rstrip()) and task_name(words)
            line.level = CAPTION_LEVEL if is_caption else page.underlined.get(number, 0)
        runs_on = not (line.is_item or line.is_row) and follows
        while items and (line.level or (not runs_on and items[-1][0] >= indent - line.is_item)):
            items.pop()
        while line.level and headings and headings[-1].level >= line.level:
            headings.pop()
        line.above = items[-1][1] if items else headings[-1] if headings else None
        if line.level:
            line.group = line.level, re.sub(r"[\W\d]", "", task_name(line.words)).lower()
            headings.append(line)
        elif line.is_item:
            line.group = (list_number, line.above)
            items.append((indent, line))
        elif not items:
            list_number += 1
        lines.append(line)
    return lines
