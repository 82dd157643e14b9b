"""Recognises a checkbox, on a line or in a table's cell, and the id and tags that follow it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from loopctl.model.tasks import plain
from loopctl.tasks.statuses import BALLOTS, Said, Status, status_in

BULLET = r"(?>[-*+\u2022\u2013]|\d++(?:\.\d++)*+[.)]|\d++(?:\.\d++)++)"
# Control characters, damaged bytes and emoji must not hide the box that follows them.
_NOISE = r"(?:[ \t\0-\x08]|[^\w\0-\x7f])*+"
_LEAD = re.compile(
    rf"[ \t>]*+{_NOISE}(?P<bullets>(?:{BULLET}[ \t]*)*?)(?:#{{1,6}})?{_NOISE}(?P<bold>\*\*|~~)?(?=\[)"
)
_AFTER_NAME = re.compile(
    rf"[ \t>]*+(?:{BULLET}|#{{1,6}}) +"
    r"(\**(?:Task |Step |Phase )?[A-Z-]{0,10}\d[\d.]*[:.)*]*) +(?=\[[ xX]\])"
)
_ENDING_HEADING = re.compile(r" *+#{1,6} ++(.*\S) +(?=\[[ xX]\]\s*$)")
_BOX = re.compile(r"\[[ \t]*+(?P<mark>[^\[\]]{1,300}?)??[ \t]*+\]")
_SYMBOL = re.compile(r"(?:[xX]|[^\w\s])[\ufe0e\ufe0f]?")
_BALLOT = re.compile(rf"[ \t>]*+(?:{BULLET}[ \t]*|#{{1,6}} )*+(?P<mark>[{BALLOTS}][\ufe0e\ufe0f]?)")
_LINK = re.compile(r"\([^\s()]*(?: \"[^\"]*\")?\)|\[(?!P\]|US\d)[^\[\]]*\]")
_ID = re.compile(
    r"""(?P<open>\*\*|`|\[)?
    (?P<id>T\d+(?:\.\d+)*[a-z]?
      | (?!(?:UTF|SHA|ISO|RFC|AES|GPT|CVE)-)[A-Z]{1,10}-\d+(?:\.\d+)*[a-z]?
      | [A-Z]{1,4}\d+(?:[.-]\d+)*(?=\**:|\**\ [\u2013\u2014-]\ |\])
      | \d+(?:\.\d+)+(?=\.?\**\ [A-Z][a-z]) | \d+(?=\.\ ))
    [:.]?(?P<close>\*\*|`|\](?!\())?[:.]?(?:\s+[\u2013\u2014-])?(?:\s+|$)""",
    re.X,
)
_SPEC_KIT_TAGS = re.compile(r"(?:\[(?:P|US ?\d+(?:[,/+ ]+US ?\d+)*)\](?!\()\s*)*")
_CELL = re.compile(r"(?:\\.|`[^`]*`|[^|])+|(?<=\|)(?=\|)")
TITLE_COLUMNS = ("task", "title", "item", "story", "feature", "name", "description", "step", "work")
_ID_COLUMNS = ("", "id", "no", "task id", "task", "step")


class Form(Enum):
    """How a task's status is written."""

    BOX = auto()
    INLINE = auto()
    """A ballot box, an emoji or a word, before or after the title."""
    CELL = auto()
    LINE = auto()
    """A `Status:` line below the title."""
    NONE = auto()


@dataclass(frozen=True)
class Box:
    said: Said
    column: int
    """Of the mark, or of the place for one."""
    starred: bool
    text: str
    """The rest of the line."""
    form: Form = Form.BOX
    below: int = 0
    """How many lines below the text the mark is."""
    detail: tuple[str, ...] = ()
    """The other cells of its row."""

    @property
    def is_plain(self) -> bool:
        """Whether it is surely a box in a table, where `[]` or `[-]` alone is more often a value."""
        return (
            bool(self.text)
            or self.done
            or self.said.words == " "
            or self.said.mark[:1].isalpha()
            or (self.form is Form.INLINE)
        )

    @property
    def done(self) -> bool:
        return self.said.status is Status.DONE


def box_at(line: str, start: int = 0) -> Box | None:
    """Return the box that a line begins with, or that follows an id, or that ends a heading."""
    if box := _leading_box(line, start):
        return box
    if ballot := _BALLOT.match(line, start):
        return Box(
            status_in(ballot["mark"]), ballot.start("mark"), False, line[ballot.end() :].strip(), Form.INLINE
        )
    late = _AFTER_NAME.match(line, start) or _ENDING_HEADING.match(line, start)
    if late and (box := _leading_box(line, late.end())):
        return replace(box, text=f"{late[1]} {box.text}".strip())
    return None


def _leading_box(line: str, start: int) -> Box | None:
    if not (lead := _LEAD.match(line, start)) or not (box := _BOX.match(line, lead.end())):
        return None
    mark, rest = box["mark"] or "", line[box.end() :]
    said = _said_in_box(mark) if mark else Said(Status.OPEN, box[0][1:-1])
    if said.status is Status.UNKNOWN or (not lead["bullets"] and said.status is Status.BY_HAND):
        return None
    if (link := _LINK.match(rest)) and (mark or re.match(r"\(.*[./#]", link[0])):
        return None
    if box[0] == "[]" and rest[:1].strip(" \t*"):
        return None  # A type, such as []string.
    if not lead["bullets"] and rest.startswith(":"):
        return None  # The definition of a link.
    star = re.match(r"\\?\*(?=\s|[^*]*$)", rest)
    rest = rest[star.end() :] if star else rest
    if bold := lead["bold"]:
        rest = rest.removeprefix(bold) if rest.startswith(bold) else bold + rest.lstrip()
    return Box(
        said, box.start("mark") if mark else box.start() + 1, bool(star), rest.removeprefix(":").strip()
    )


def _said_in_box(mark: str) -> Said:
    said = status_in(mark)
    if not _SYMBOL.fullmatch(mark):
        return said
    # Symbols such as [~] and [!] have no agreed meaning.
    status = Status.DONE if mark[:1] in ("x", "X") else said.status
    return Said(Status.STARTED if status is Status.UNKNOWN else status, mark, len(mark))


def id_and_title(text: str) -> tuple[str, str]:
    name, title = "", _SPEC_KIT_TAGS.sub("", text, count=1)
    if (found := _ID.match(title)) and (found["open"] != "[" or found["close"]):
        name, title = found["id"], _SPEC_KIT_TAGS.sub("", title[found.end() :], count=1)
        if title and found["open"] and not found["close"]:
            title = found["open"] + title
    return (name, title) if title else ("", text)


def is_marked_parallel(text: str) -> bool:
    """Tell whether a task has Spec Kit's `[P]` before its title."""
    return "[P]" in text.removesuffix(id_and_title(text)[1].lstrip("*`"))


def is_checklist(rows: list[str]) -> bool:
    """Tell whether a table has boxes. `[]` or `[-]` alone in a cell is more often a value than a box."""
    return any(box.is_plain for row in rows for box in _boxes_in(row).values())


def row_boxes(row: str, header: str) -> Iterator[tuple[Box, list[str]]]:
    """Yield each box with its title as its text, and the row's other cells as its detail."""
    boxes = _boxes_in(row)
    columns = dict(enumerate(cell for cell, _ in cells_of(header)))
    for column, box in boxes.items():
        title, detail = row_title(row, header, boxes.keys(), box.text)
        if not box.text and len(boxes) > 1:
            title += f" ({columns.get(column) or column + 1})"
        yield replace(box, text=title.strip()), detail


def row_title(row: str, header: str, statuses: Collection[int], title: str = "") -> tuple[str, list[str]]:
    """Return a row's id and title, and its other cells, leaving out the columns that give its status."""
    cells = cells_of(row)
    columns = [cell for cell, _ in cells_of(header)] + [""] * len(cells)
    others = {n: cell for n, (cell, _) in enumerate(cells) if cell and n not in statuses}
    ids = [n for n, cell in others.items() if _is_id(cell, columns[n], is_first=n == min(others))]
    prefix = others.pop(ids[0]).strip("*") if ids and (title or len(others) > 1) else ""
    prefix += ". " if prefix.isdigit() else ": " if prefix[:1].isalpha() else " " if prefix else ""
    named = [n for name in TITLE_COLUMNS for n in others if plain(columns[n]) == name]
    if not title and others:
        title = others.pop(next(iter([*named, *others])))
    rest = [(columns[n], cell.replace("\\|", "|")) for n, cell in others.items()]
    return prefix + title, [f"{name}: {cell}" if name else cell for name, cell in rest]


def cells_of(row: str) -> list[tuple[str, int]]:
    """Return each cell's text, and the column at which that begins."""
    cells = _CELL.finditer(row.rstrip(), len(row) - len(row.lstrip(" \t>")))
    return [
        (c[0].strip(), c.end() - len(c[0].lstrip()) if c[0].strip() else c.start() + bool(c[0]))
        for c in cells
    ]


def _is_id(cell: str, column: str, *, is_first: bool) -> bool:
    is_id = cell.isdigit() or id_and_title(f"{cell.strip('*')}: Some")[1] == "Some"
    is_id = is_id or bool(re.fullmatch(r"\d+(?:\.\d+)+", cell))
    return is_id and (plain(column) in _ID_COLUMNS or (is_first and plain(column) not in TITLE_COLUMNS))


def _boxes_in(row: str) -> dict[int, Box]:
    cells = enumerate(cells_of(row))
    return {n: box for n, (cell, at) in cells if cell and (box := _box_in_cell(cell, at))}


def _box_in_cell(cell: str, column: int) -> Box | None:
    return (box := box_at(cell)) and replace(box, column=box.column + column)
