"""Arranges numbered nodes in rows, so that links run downwards and seldom cross."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

GAP = 18
LANE = 8
_SWEEPS = 8


@dataclass(eq=False)
class Slot:
    """A place in a row: a node's, or a lane that keeps the row clear for a passing link."""

    width: float
    row: int
    centre: float = 0
    above: list["Slot"] = field(default_factory=list["Slot"])
    below: list["Slot"] = field(default_factory=list["Slot"])


@dataclass(frozen=True)
class Layers:
    rows: list[list[Slot]]
    nodes: list[Slot]
    routes: list[list[Slot]]
    """For each link, the slots that it passes from top to bottom."""


def arrange(widths: Sequence[float], links: Sequence[tuple[int, int]], limit: float) -> Layers | None:
    """Lay out nodes whose links go from lower numbers to higher. None if no rows are narrow enough."""
    for share in (1, 0.85, 0.7, 0.55, 0.4):
        layers = _with_lanes(widths, links, _rows_of(widths, links, limit * share))
        if all(_width(row) <= limit for row in layers.rows):
            _untangle(layers.rows)
            _place(layers.rows, limit)
            return layers
    return None


def _rows_of(widths: Sequence[float], links: Sequence[tuple[int, int]], limit: float) -> list[int]:
    """Put each node in the first row that is below all that leads to it, and that has room."""
    linked = {node for link in links for node in link}
    rows: dict[int, int] = {}
    used = [0.0] * (len(widths) + 1)
    for node, width in enumerate(widths):
        row = max((rows[start] + 1 for start, end in links if end == node), default=0)
        if node not in linked and node:
            # With no arrow to follow, the eye goes by the numbers.
            row = rows[node - 1]
        while used[row] and used[row] + width > limit:
            row += 1
        rows[node] = row
        used[row] += width + GAP
    return list(rows.values())


def _with_lanes(widths: Sequence[float], links: Sequence[tuple[int, int]], rows: list[int]) -> Layers:
    nodes = [Slot(width, rows[node]) for node, width in enumerate(widths)]
    lanes: dict[tuple[int, int], Slot] = {}
    routes: list[list[Slot]] = []
    for start, end in links:
        # The links of one node share their lanes, and part where each must.
        between = [lanes.setdefault((start, row), Slot(0, row)) for row in range(rows[start] + 1, rows[end])]
        routes.append([nodes[start], *between, nodes[end]])
        for upper, lower in itertools.pairwise(routes[-1]):
            if lower not in upper.below:
                upper.below.append(lower)
                lower.above.append(upper)
    slots = [*nodes, *lanes.values()]
    return Layers([[s for s in slots if s.row == row] for row in range(max(rows) + 1)], nodes, routes)


def _untangle(rows: list[list[Slot]]) -> None:
    """Sorts each row by where its neighbours are, downwards and upwards in turn, and keeps the best."""
    best, fewest = [list(row) for row in rows], _crossings(rows)
    for sweep in range(_SWEEPS):
        is_down = sweep % 2 == 0
        for fixed, row in itertools.pairwise(rows if is_down else rows[::-1]):
            pulls = {slot: [fixed.index(s) for s in (slot.above if is_down else slot.below)] for slot in row}
            moving = iter(sorted((s for s in row if pulls[s]), key=lambda s: sum(pulls[s]) / len(pulls[s])))
            row[:] = [next(moving) if pulls[slot] else slot for slot in row]
        if (crossings := _crossings(rows)) < fewest:
            best, fewest = [list(row) for row in rows], crossings
    rows[:] = best


def _crossings(rows: list[list[Slot]]) -> int:
    total = 0
    for upper, lower in itertools.pairwise(rows):
        ends = [(place, lower.index(end)) for place, slot in enumerate(upper) for end in slot.below]
        total += sum((a - c) * (b - d) < 0 for (a, b), (c, d) in itertools.combinations(ends, 2))
    return total


def _place(rows: list[list[Slot]], limit: float) -> None:
    for row in rows:
        _settle(row, [limit / 2] * len(row), limit)
    for sweep in range(_SWEEPS + 1):
        for row in rows if sweep % 2 == 0 else rows[::-1]:
            pulls = [(slot.above if sweep % 2 == 0 else slot.below) or [slot] for slot in row]
            _settle(row, [sum(each.centre for each in pull) / len(pull) for pull in pulls], limit)


def _settle(row: list[Slot], wishes: list[float], limit: float) -> None:
    """Puts slots as near their wishes as their order allows. Those that collide move as one block."""
    offsets = _offsets(row)
    blocks: list[list[float]] = []
    for wish, offset in zip(wishes, offsets, strict=True):
        blocks.append([wish - offset])
        while len(blocks) > 1 and _mean(blocks[-2]) > _mean(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    shifts = [min(max(_mean(block), 0), limit - _width(row)) for block in blocks for _ in block]
    for slot, offset, shift in zip(row, offsets, shifts, strict=True):
        slot.centre = offset + shift


def _offsets(row: list[Slot]) -> list[float]:
    """Return the centres, with the row packed to the left."""
    steps = (
        (left.width + right.width) / 2 + (GAP if left.width or right.width else LANE)
        for left, right in itertools.pairwise(row)
    )
    return list(itertools.accumulate(steps, initial=row[0].width / 2))


def _width(row: list[Slot]) -> float:
    return _offsets(row)[-1] + row[-1].width / 2


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)
