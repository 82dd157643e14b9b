"""Pairs each suppression with the one that it was at the start, through edits and moves."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from loopctl.shortcuts.suppressions.changes import Changes, Version
from loopctl.shortcuts.suppressions.marks import Mark, Site
from loopctl.shortcuts.suppressions.words import Words, likeness
from loopctl.source.multimap import multimap

# The further code has gone, the more alike it must be to count as the same.
_IN_SCOPE, _IN_FILE, _ELSEWHERE = 0.3, 0.5, 0.6
_REACH = 8  # How many candidates are tried on each side of a place.


@dataclass(frozen=True, eq=False)
class Placed:
    path: str
    mark: Mark


def pair(changes: Changes, olds: list[Placed], news: list[Placed]) -> dict[Placed, Placed]:
    """Map each new one to an old one. An old one serves once, unless its own line or file was split."""
    pairs: dict[Placed, Placed] = {}

    def unpaired() -> tuple[list[Placed], list[Placed]]:
        taken = set(pairs.values())
        return [old for old in olds if old not in taken], [new for new in news if new not in pairs]

    def pair_equal(key: Callable[[str, Site], Hashable], *, has_moved: bool = False) -> None:
        left, waiting = unpaired()
        groups = multimap((key(old.path, old.mark.site), old) for old in left)
        for new in waiting:
            group = groups.get(key(new.path, new.mark.site))
            if group and not (has_moved and _stood_bare(changes, new)):
                pairs[new] = next((old for old in group if old.mark.rules == new.mark.rules), group[0])
                group.remove(pairs[new])

    pair_equal(lambda path, site: (path, site.scope, _code(site), site.neighbours))
    pair_equal(lambda path, site: (path, site.scope, _code(site)))
    pair_equal(lambda _, site: (site.scope, _code(site)), has_moved=True)
    pair_equal(lambda _, site: _code(site), has_moved=True)

    taken: set[Placed] = set()
    only_in = cache(_bare_only_in)
    for _, old, new in sorted(_candidates(*unpaired()), key=lambda each: -each[0]):
        if new not in pairs and old not in taken and not _has_rival(changes, old, new, only_in):
            pairs[new] = old
            taken.add(old)

    by_statement = multimap((old.mark.site.statement, old) for old in olds)
    served = {(old, new.path) for new, old in pairs.items()}
    for new in unpaired()[1]:
        for old in by_statement.get(new.mark.site.statement, ()):
            if _is_rewrapped(old, new) or ((old, new.path) not in served and _is_split(changes, old, new)):
                pairs[new] = old
                served.add((old, new.path))
                break
    return pairs


def _code(site: Site) -> Hashable:
    return site.words, site.statement, site.value


def _alike(old: Site, new: Site) -> float:
    return max(likeness(old.words, new.words), likeness(old.statement, new.statement))


def _is_another_value(old: Site, new: Site) -> bool:
    """Tell whether the value was replaced. A long function or table that is only edited is the same one."""
    is_long = not Counter(old.value) <= Counter(old.statement)
    return old.value != new.value and not (is_long and likeness(old.value, new.value) >= _ELSEWHERE)


def _shortlists(olds: list[Placed], news: list[Placed]) -> Iterator[tuple[Placed, Iterable[Placed]]]:
    """Yield each new one with a few likely old ones. To compare all with all could take seconds."""

    def clues(placed: Placed) -> list[Hashable]:
        path, site = placed.path, placed.mark.site
        words = dict.fromkeys((*site.statement, *site.value))
        return [(path, site.neighbours), (path, site.scope), (path,), *words, *((path, w) for w in words)]

    index = multimap((clue, old) for old in olds for clue in clues(old))
    for new in news:
        shortlist: dict[Placed, None] = {}
        for group in sorted((index.get(clue, []) for clue in clues(new)), key=len):
            middle = bisect_left(group, (new.path, new.mark.line), key=lambda old: (old.path, old.mark.line))
            shortlist |= dict.fromkeys(group[max(0, middle - _REACH) : middle + _REACH])
            if len(shortlist) >= 2 * _REACH:
                break
        yield new, shortlist


def _candidates(olds: list[Placed], news: list[Placed]) -> Iterator[tuple[float, Placed, Placed]]:
    for new, shortlist in _shortlists(olds, news):
        site = new.mark.site
        for old in shortlist:
            was = old.mark.site
            if was.statement == site.statement and _is_another_value(was, site):
                continue
            score = _alike(was, site)
            if site.value:
                score = (score + likeness(was.value, site.value)) / 2
            is_in_file, is_in_scope = old.path == new.path, was.scope == site.scope
            if is_in_file and was.neighbours == site.neighbours:
                yield score + 1, old, new
            elif is_in_scope and (is_in_file or site.scope):
                yield from [(score + 0.2, old, new)] * (score >= _IN_SCOPE)
            elif score >= (_IN_FILE if is_in_file else _ELSEWHERE):
                yield score + 0.1 * is_in_file, old, new


def _has_rival(changes: Changes, old: Placed, new: Placed, only_in: Callable[..., set[Words]]) -> bool:
    """Tell whether an unsuppressed line that came or went explains one of the two better."""
    was, site = old.mark.site, new.mark.site
    gone = only_in(changes.before[new.path], changes.after[new.path])
    if site.words in gone and site.words != was.words and site.statement != was.statement:
        return True
    come = only_in(changes.after[old.path], changes.before[old.path])
    score = _alike(was, site)
    return (
        any(likeness(line, site.words) > score for line in gone)
        or any(likeness(line, was.words) > score for line in come)
        or _stood_bare(changes, new)
    )


def _bare_only_in(version: Version, other: Version) -> set[Words]:
    own, others = version.bare_lines, other.bare_lines
    return {words for words in own if len(own[words]) > len(others.get(words, ()))}


def _stood_bare(changes: Changes, new: Placed) -> bool:
    """Tell whether this very line was in its place at the start, with no suppression."""
    before, site = changes.before[new.path], new.mark.site
    if not site.words:
        return False
    around = changes.after[new.path].lines.neighbours(site.line, site.line)
    return any(before.lines.neighbours(at, at) == around for at in before.bare_lines.get(site.words, ()))


def _is_rewrapped(old: Placed, new: Placed) -> bool:
    """Tell whether it is on a piece of a line that a formatter broke up. Each piece may need the comment."""
    was, site = old.mark.site, new.mark.site
    is_same_place = (old.path, was.scope, was.neighbours) == (new.path, site.scope, site.neighbours)
    return new.mark.family == "line" and is_same_place and Counter(site.words) < Counter(was.words)


def _is_split(changes: Changes, old: Placed, new: Placed) -> bool:
    """Tell whether it was copied as its file was split. Each half may need the same suppressed import."""
    is_same = _code(old.mark.site) == _code(new.mark.site)
    return is_same and changes.came_from(new.path, old.path) and not _stood_bare(changes, new)
