"""Merges two changes to one list, or to one line of words."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher

_WORD = re.compile(r"\[.?\]|[^\s\[]+|\s+|\[")
_MOST_WORDS = 1000

Keys = Sequence[Hashable]


def merge_order(
    base: Keys,
    present: Keys,
    work: Keys,
    join: Callable[[Keys, Keys], Keys] = lambda first, second: [*first, *second],
) -> list[Hashable]:
    """Return every key of the three, with both sides' moves and insertions. None may repeat a key.

    `join` orders what the two sides have put in the same place.
    """
    places = {key: place for place, key in enumerate(base)}
    ours, theirs = _insertions(places, present), _insertions(places, work)
    moved = {key for runs in (ours, theirs) for run in runs.values() for key in run}
    order: list[Hashable] = []
    for place in range(len(base) + 1):
        order += join(ours[place], theirs[place]) if place in ours or place in theirs else ()
        order += (key for key in base[place : place + 1] if key not in moved)
    return list(dict.fromkeys(order))


def merge_words(base: str, present: str, work: str) -> str:
    """Return the text with both changes. Where they overlap, the present one holds."""
    if base in (present, work) or present == work:
        return work if base == present else present
    words, *sides = (_WORD.findall(text) for text in (base, present, work))
    if max(map(len, (words, *sides))) > _MOST_WORDS:
        return present + work.removeprefix(base) * work.startswith(base)
    ours, theirs = (_changes(words, side) for side in sides)
    free = (
        new for new in theirs if not any(new == old or (old[0] < new[1] and new[0] < old[1]) for old in ours)
    )
    parts, position = list[str](), 0
    for start, end, text in sorted([*ours, *free], key=lambda change: change[:2]):
        parts += [*words[position:start], text]
        position = end
    return "".join([*parts, *words[position:]])


def rising(numbers: Sequence[int]) -> set[int]:
    """Return as many of the distinct numbers as are in order among themselves."""
    ends: list[int] = []
    before: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        before[number] = ends[length - 1] if length else None
        ends[length : length + 1] = [number]
    chain, last = set[int](), ends[-1] if ends else None
    while last is not None:
        chain.add(last)
        last = before[last]
    return chain


def _insertions(places: dict[Hashable, int], side: Keys) -> defaultdict[int, list[Hashable]]:
    """Return the keys that are new or have moved, by how many of the base's come before them."""
    staying = rising([places[key] for key in side if key in places])
    runs, gap = defaultdict[int, list[Hashable]](list), 0
    for key in side:
        if places.get(key) in staying:
            gap = places[key] + 1
        else:
            runs[gap].append(key)
    return runs


def _changes(base: list[str], side: list[str]) -> list[tuple[int, int, str]]:
    steps = SequenceMatcher(None, base, side, autojunk=False).get_opcodes()
    return [(start, end, "".join(side[a:b])) for tag, start, end, a, b in steps if tag != "equal"]
