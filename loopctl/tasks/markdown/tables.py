"""Boxes in the cells of a table."""

import re
from collections.abc import Iterator
from dataclasses import replace

from loopctl.model.tasks import plain
from loopctl.tasks.markdown.boxes import Box, box_at, id_and_title

_CELL = re.compile(r"(?:\\.|`[^`]*`|[^|])+")
_TITLE_COLUMNS = ("task", "title", "item", "story", "feature", "name", "description")


def is_checklist(rows: list[str]) -> bool:
    """`[]` or `[-]` alone in a cell is more often a value than a box."""
    return any(
        box.text or box.done or "[ ]" in cell for row in rows for cell, box in _cells(row) if box is not None
    )


def row_boxes(row: str, header: str) -> Iterator[tuple[Box, list[str]]]:
    """Each box with its title as its text, and the row's other cells as its detail."""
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
        rest = [(columns[n], cell) for n, cell in others.items() if box.text or n != main]
        detail = [f"{name}: {cell}" if name else cell for name, cell in rest]
        yield replace(box, text=(prefix + title).strip()), detail


def _cells(row: str) -> list[tuple[str, Box | None]]:
    start = len(row) - len(row.lstrip(" \t>"))
    return [
        (cell[0].strip(), box_at(row[: cell.end()], cell.start()))
        for cell in _CELL.finditer(row.rstrip(), start)
    ]
