"""Merges Markdown. A task and the lines below it are one piece, so that a note stays with its task."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby, pairwise, takewhile

from loopctl.tasks.files import LINE_END
from loopctl.tasks.markdown.boxes import BULLET
from loopctl.tasks.merging.sequences import Keys, merge_order, merge_words, rising
from loopctl.tasks.merging.versions import Version, may_go

_BEGINS_ANEW = re.compile(rf"\s*(?:{BULLET}\s|[#|]|([-*_])\1\1)")
_LABEL = re.compile(r"[^\W\d]+")

Piece = tuple[Hashable | None, list[str]]
"""A task's identity and lines, or None and one line that is no task's."""
Pieces = dict[Hashable, list[str]]


def merge_checklists(base: Version, present: Version, work: Version) -> str:
    def is_kept(key: Hashable) -> bool:
        return key in base.tasks and key in present.tasks and not may_go(base.tasks[key], present.tasks[key])

    lines = _merge(list(_pieces(base)), list(_pieces(present)), list(_pieces(work)), is_kept)
    text = present.source.exact
    ends = LINE_END.findall(text)
    # In a file with mixed line ends, each line keeps its own.
    own, usual = dict(zip(LINE_END.split(text), ends, strict=False)), (ends or ["\n"])[-1]
    merged = "".join(line + own.get(line, usual) for line in lines)
    return merged if text.endswith(("\r", "\n")) else merged.rstrip("\r\n")


def _pieces(version: Version) -> Iterator[Piece]:
    lines = LINE_END.split(version.source.exact)
    lines = lines if lines[-1] else lines[:-1]
    starts = {task.line - 1: key for key, task in reversed(version.tasks.items())}
    for start, stop in pairwise(sorted({0, *starts, len(lines)})):
        end = start + _length(lines[start:stop]) if start in starts else start
        if start in starts:
            yield starts[start], lines[start:end]
        yield from ((None, [line]) for line in lines[end:stop])


def _length(lines: list[str]) -> int:
    """Count the lines that belong to the task on the first."""
    length, is_heading = 1, lines[0].startswith("#")
    for count, line in enumerate(lines[1:], 2):
        if not line.strip():
            continue
        runs_on = count == length + 1 and not _BEGINS_ANEW.match(line)
        if not (runs_on or _indent(line) > _indent(lines[0]) or (is_heading and line[0] != "#")):
            break
        length = count
    return length


def _merge(
    base: list[Piece], present: list[Piece], work: list[Piece], is_kept: Callable[[Hashable], bool]
) -> list[str]:
    old: Pieces = {at if key is None else key: lines for at, (key, lines) in enumerate(base)}
    ours, theirs = _named(base, present), _named(base, work)

    def join(*runs: Keys) -> Keys:
        """Put first what goes on with the task above, and last what opens a section."""
        firsts = [[(key, (ours.get(key) or theirs[key])[0]) for key in run] for run in runs]
        parts = [_in_parts(run) for run in firsts]
        return [key for part in zip(*parts, strict=True) for keys in part for key in keys]

    merged: list[str] = []
    for key in merge_order(list(old), list(ours), list(theirs), join):
        if key not in old or (key not in theirs and is_kept(key)):
            merged += ours.get(key) or theirs[key]
        elif key in ours and key in theirs:
            merged += _merge_piece(old[key], ours[key], theirs[key])
        elif isinstance(key, int) and (left := ours.get(key) or theirs.get(key)) and left != old[key]:
            # One side rewrote the line past recognition, and the other has added to it.
            merged += left
    return merged


def _merge_piece(base: list[str], present: list[str], work: list[str]) -> list[str]:
    if base in (present, work):
        return work if base == present else present
    details: Iterator[list[Piece]] = ([(None, [line]) for line in each[1:]] for each in (base, present, work))
    return [merge_words(base[0], present[0], work[0]), *_merge(*details, is_kept=lambda _: False)]


def _in_parts(run: Sequence[tuple[Hashable, str]]) -> tuple[Keys, Keys, Keys]:
    """Split new pieces where the indented ones end, and where the first heading begins."""
    said = [(at, line) for at, (_, line) in enumerate(run) if line.strip()]
    nested = max((at + 1 for at, _ in takewhile(lambda each: _indent(each[1]), said)), default=0)
    plain = max((at + 1 for at, _ in takewhile(lambda each: each[1][0] != "#", said)), default=0)
    keys = [key for key, _ in run]
    return keys[:nested], keys[nested:plain], keys[plain:]


def _named(base: list[Piece], side: list[Piece]) -> Pieces:
    """Name each piece as the base does. New lines get the same names on both sides only if they agree."""
    places = _places(base, side)
    named: Pieces = {}
    anchor = -1
    for is_known, group in groupby(range(len(side)), places.__contains__):
        run = list(group)
        if is_known:
            named |= {places[at] if side[at][0] is None else side[at][0]: side[at][1] for at in run}
            anchor = places[run[-1]]
            continue
        lines = tuple(side[at][1][0] for at in run)
        # Both may have opened the same section, to add a task each.
        opening = tuple(takewhile(lambda line: not line.strip() or line[0] == "#", lines))
        shared, whole = (hash(opening) if any(opening) else None), hash(lines)
        for count, at in enumerate(run):
            name = (anchor, shared if shared and count < len(opening) else whole, count)
            named[side[at][0] or name] = side[at][1]
    return named


def _places(base: list[Piece], side: list[Piece]) -> dict[int, int]:
    """Map the side's pieces to the base's: tasks and unique lines first, then the lines between those."""
    old, new = ([(key,) if key else lines[0] for key, lines in pieces] for pieces in (base, side))
    counts = Counter(old), Counter(new)
    unique = {name: at for at, name in enumerate(old) if counts[0][name] == 1 == counts[1][name]}
    places = {at: unique[name] for at, name in enumerate(new) if name in unique and str(name).strip()}
    staying, taken = rising(list(places.values())), set(places.values())
    anchors = [(-1, -1), *(pair for pair in places.items() if pair[1] in staying), (len(side), len(base))]
    for (first, start), (last, end) in pairwise(anchors):
        for likeness in (str, _label) if last > first + 1 else ():
            waiting = defaultdict[str, deque[int]](deque)
            for at in range(start + 1, end):
                if base[at][0] is None and at not in taken:
                    waiting[likeness(base[at][1][0])].append(at)
            for at in range(first + 1, last):
                if side[at][0] is None and at not in places and (alike := waiting[likeness(side[at][1][0])]):
                    places[at] = alike.popleft()
                    taken.add(places[at])
    return places


def _label(line: str) -> str:
    """Return the first word, by which a status line is known however it is rewritten."""
    return found[0] if (found := _LABEL.search(line)) else re.sub(r"\d+", "0", line)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
