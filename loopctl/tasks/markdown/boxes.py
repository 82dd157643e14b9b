"""Recognises a checkbox, on a line or in a table's cell, and the id and tags that follow it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from loopctl.model.tasks import plain
from loopctl.tasks.statuses import Said, Status, status_in

BULLET = r"(?>[-*+\u2022\u2013]|\d++(?:\.\d++)*+[.)]|\d++(?:\.\d++)++)"
# Colour codes, control characters, damaged bytes and emoji must not hide the box that follows them.
_NOISE = r"(?:\x1b\[[\d;]*m|[ \t\0-\x08]|[^\w\0-\x7f])*+"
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
_LINK = re.compile(r"\([^\s()]*(?: \"[^\"]*\")?\)|\[(?!P\]|US\d)[^\[\]]*\]")
_ID = re.compile(
    r"""(?P<open>\*\*|`|\[)?
    (?P<id>T\d+(?:\.\d+)*[a-z]?
      | (?!(?:UTF|SHA|ISO|RFC|AES|GPT|CVE)-)[A-Z]{1,10}-\d+(?:\.\d+)*[a-z]?
      | [A-Z]{1,4}\d+(?:\.\d+)*(?=\**:|\**\ [\u2013\u2014-]\ |\])
      | \d+(?:\.\d+)+(?=\.?\**\ [A-Z][a-z]) | \d+(?=\.\ ))
    [:.]?(?P<close>\*\*|`|\](?!\())?[:.]?(?:\s+[\u2013\u2014-])?(?:\s+|$)""",
    re.X,
)
_SPEC_KIT_TAGS = re.compile(r"(?:\[(?:P|US ?\d+(?:[,/+ ]+US ?\d+)*)\](?!\()\s*)*")
_CELL = re.compile(r"(?:\\.|`[^`]*`|[^|])+")
_TITLE_COLUMNS = ("task", "title", "item", "story", "feature", "name", "description")


@dataclass(frozen=True)
class Box:
    said: Said
    column: int
    """Of the mark, or of the bracket if there is none."""
    starred: bool
    text: str
    """All that follows."""

    @property
    def done(self) -> bool:
        return self.said.status is Status.DONE


def box_at(line: str, start: int = 0) -> Box | None:
    """Return the box that a line begins with, or that follows an id, or that ends a heading."""
    if box := _leading_box(line, start):
        return box
    late = _AFTER_NAME.match(line, start) or _ENDING_HEADING.match(line, start)
    if late and (box := _leading_box(line, late.end())):
        return replace(box, text=f"{late[1]} {box.text}".strip())
    return None


def _leading_box(line: str, start: int) -> Box | None:
    if not (lead := _LEAD.match(line, start)) or not (box := _BOX.match(line, lead.end())):
        return None
    mark, rest = box["mark"] or "", line[box.end() :]
    said = _said_in_box(mark)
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
    return Box(said, box.start("mark") if mark else box.start(), bool(star), rest.removeprefix(":").strip())


def _said_in_box(mark: str) -> Said:
    said = status_in(mark)
    if mark and not _SYMBOL.fullmatch(mark):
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
    return any(box.text or box.done or "[ ]" in cell for row in rows for cell, box in _cells(row) if box)


def row_boxes(row: str, header: str) -> Iterator[tuple[Box, list[str]]]:
    """Yield each box with its title as its text, and the row's other cells as its detail."""
    cells = _cells(row)
    columns = [cell for cell, _ in _cells(header)] + [""] * len(cells)
    others = {n: cell for n, (cell, box) in enumerate(cells) if cell and not box}
    ids = [n for n, cell in others.items() if cell.isdigit() or id_and_title(f"{cell} Some")[1] == "Some"]
    prefix = "" if not ids else others.pop(ids[0])
    prefix += ". " if prefix.isdigit() else " " if prefix else ""
    named = [n for name in _TITLE_COLUMNS for n in others if plain(columns[n]) == name]
    main = next(iter([*named, *others]), None)
    boxes = [(n, box) for n, (_, box) in enumerate(cells) if box]
    for column, box in boxes:
        title = box.text or (others[main] if main is not None else "")
        if not box.text and len(boxes) > 1:
            title += f" ({columns[column] or column + 1})"
        rest = [(columns[n], cell.replace("\\|", "|")) for n, cell in others.items() if box.text or n != main]
        detail = [f"{name}: {cell}" if name else cell for name, cell in rest]
        yield replace(box, text=(prefix + title).strip()), detail


def _cells(row: str) -> list[tuple[str, Box | None]]:
    start = len(row) - len(row.lstrip(" \t>"))
    cells = _CELL.finditer(row.rstrip(), start)
    return [(cell[0].strip(), box_at(row[: cell.end()], cell.start())) for cell in cells]
