"""A group as boxes and arrows, from top to bottom as the data flows. A template turns it into SVG."""

import itertools
import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from loopctl.printing import counting
from loopctl.review.model import Group, Role, Status
from loopctl.views.review.arrows import choose_edges
from loopctl.views.review.labels import plain
from loopctl.views.review.layers import Layers, Slot, arrange

WIDEST = 860
CHARACTER = 7.3
_MARGIN = 12
_HEIGHT = 28
_ROW = 72
_PADDING = 10
_LONGEST_LABEL = 32
_MOST_BOXES = (40, 24, 12, 1)
_PORT = 12


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int
    label: str
    """The box has room for the number, a space and this."""
    path: str
    number: int
    role: Role
    status: Status


@dataclass(frozen=True)
class Arrow:
    d: str
    """An SVG path from the importer to the imported file."""
    importer: int
    imported: int
    """The numbers of the two boxes."""
    is_indirect: bool
    """It passes through unchanged files."""


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    boxes: Sequence[Box]
    arrows: Sequence[Arrow]
    left_out: int
    """How many files have no box."""
    note: str
    """What is not drawn, in words. Empty if everything is."""


def draw(group: Group) -> Drawing:
    return next(filter(None, (_try_drawing(group, most) for most in _MOST_BOXES)))


def _try_drawing(group: Group, most: int) -> Drawing | None:
    files, edges = group.files[:most], choose_edges(group, most)
    paths = [plain(file.path) for file in files]
    labels = _labels(paths)
    columns = [_columns(f"{number} {label}") for number, label in enumerate(labels, 1)]
    widths = [math.ceil(count * CHARACTER) + 2 * _PADDING for count in columns]
    # A test, or an import that closes a cycle, is laid out like the rest, and its arrow points up.
    links = [(min(start, end), max(start, end)) for start, end, _ in edges]
    if not (layers := arrange(widths, links, WIDEST - 2 * _MARGIN)):
        return None
    slots = [slot for row in layers.rows for slot in row]
    shift = _MARGIN - min(slot.centre - slot.width / 2 for slot in slots)
    for slot in slots:
        slot.centre += shift
    pitch = _ROW if edges else _HEIGHT + _MARGIN
    boxes: list[Box] = []
    for n, (slot, label, path, file) in enumerate(zip(layers.nodes, labels, paths, files, strict=True), 1):
        x, y = round(slot.centre - slot.width / 2), _MARGIN + slot.row * pitch
        boxes.append(Box(x, y, int(slot.width), _HEIGHT, label, path, n, file.role, file.status))
    arrows = tuple(
        Arrow(_curve(points if start < end else points[::-1]), start + 1, end + 1, bool(edge.through))
        for (start, end, edge), points in zip(edges, _courses(layers), strict=True)
    )
    return Drawing(
        width=round(max(slot.centre + slot.width / 2 for slot in slots)) + _MARGIN,
        height=max(box.y for box in boxes) + _HEIGHT + _MARGIN,
        boxes=boxes,
        arrows=arrows,
        left_out=len(group.files) - len(files),
        note=_note(group, len(files), len(edges)),
    )


def _note(group: Group, boxes: int, arrows: int) -> str:
    drawn = {file.path for file in group.files[:boxes]}
    implied = sum(edge.importer in drawn and edge.imported in drawn for edge in group.edges) - arrows
    parts = [
        *[f"the last {counting(len(group.files) - boxes, 'file')}"] * (len(group.files) > boxes),
        *[f"{counting(implied, 'import')} that a chain of arrows implies"] * bool(implied),
    ]
    return f"Not drawn: {', and '.join(parts)}." if parts else ""


def _labels(paths: Sequence[str]) -> list[str]:
    """Label each path with its folder and name, or its name alone if that is unique and both are too long."""
    names = Counter(path.rpartition("/")[2] for path in paths)
    labels: list[str] = []
    for path in paths:
        name, label = path.rpartition("/")[2], "/".join(path.split("/")[-2:])
        if _columns(label) > _LONGEST_LABEL and names[name] == 1:
            label = name
        if _columns(label) > _LONGEST_LABEL:
            head, tail = label[: _LONGEST_LABEL // 2], label[-(_LONGEST_LABEL // 2) :]
            while _columns(label := f"{head}…{tail}") > _LONGEST_LABEL:
                head, tail = head[:-1], tail[1:]
        labels.append(label)
    return labels


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _courses(layers: Layers) -> list[list[tuple[float, float]]]:
    """Return each link's points from top to bottom. Links meet a box side by side, in their order."""
    starts = _ports([(route[0], route[1]) for route in layers.routes])
    ends = _ports([(route[-1], route[-2]) for route in layers.routes])
    return [
        [
            (start, _top(route[0]) + _HEIGHT),
            *((lane.centre, _top(lane) + down) for lane in route[1:-1] for down in (0, _HEIGHT)),
            (end, _top(route[-1])),
        ]
        for route, start, end in zip(layers.routes, starts, ends, strict=True)
    ]


def _ports(meetings: list[tuple[Slot, Slot]]) -> list[float]:
    places = [0.0] * len(meetings)
    for box in dict.fromkeys(box for box, _ in meetings):
        links = [link for link, (each, _) in enumerate(meetings) if each is box]
        # Links that go on in one lane leave by one port.
        keys = {link: (meetings[link][1].centre, link if meetings[link][1].width else 0) for link in links}
        order = sorted(set(keys.values()))
        step = min(_PORT, (box.width - _PADDING) / len(order))
        for link in links:
            places[link] = box.centre + (order.index(keys[link]) - (len(order) - 1) / 2) * step
    return places


def _top(slot: Slot) -> float:
    return _MARGIN + slot.row * _ROW


def _curve(points: list[tuple[float, float]]) -> str:
    """Return an SVG path that bends only between rows, and ends upright to meet its box squarely."""
    (last_x, last_y), before_y = points[-1], points[-2][1]
    points = [*points[:-1], (last_x, last_y - math.copysign(7, last_y - before_y)), points[-1]]
    steps = [f"M{points[0][0]:.0f} {points[0][1]:.0f}"]
    for (x, y), (next_x, next_y) in itertools.pairwise(points):
        middle = (y + next_y) / 2
        bend = f"C{x:.0f} {middle:.0f} {next_x:.0f} {middle:.0f} " if round(x) != round(next_x) else "L"
        steps.append(f"{bend}{next_x:.0f} {next_y:.0f}")
    return "".join(steps)
