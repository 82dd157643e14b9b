"""As much of each diff as a page has room for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from loopctl.history.changes import Change, Pair
from loopctl.history.patches import Line, Patches
from loopctl.printing import counting, one_line, shorten_masked
from loopctl.views.report.content import Report

_LONGEST_LINE = 400
_FEWEST_LINES = 16
_CONTEXT = 6


@dataclass(frozen=True)
class Excerpt:
    path: str
    moved_from: str
    status: str
    added: int
    removed: int
    lines: list[Line]
    is_cut: bool
    gap: str
    """Says what is not shown."""


class Excerpts:
    def __init__(self, report: Report, numbers: Sequence[int], *, with_net: bool = False) -> None:
        """Read the diffs of the iterations with these numbers, and with `with_net` that of the loop."""
        chronicle, wanted = report.chronicle, set(numbers)
        pairs: list[Pair] = [(s.tree_before, s.tree) for s in chronicle.steps if s.number in wanted]
        pairs += [(chronicle.loop.start.tree, chronicle.end_tree)] * with_net
        changed = (pair for pair in pairs if chronicle.changes.get(pair))
        self._patches = Patches(report.snapshots, changed, chronicle.withheld)

    def of(self, files: Sequence[Change], room: int) -> list[Excerpt]:
        """Cut the diffs to `room` lines. Small ones are whole, and large ones share what is left."""
        each = max(_FEWEST_LINES, fair_share([size_of([file]) for file in files], room))
        excerpts: list[Excerpt] = []
        for file in files:
            excerpts.append(self._excerpt(file, each if room > 0 else 0))
            room -= len(excerpts[-1].lines)
        return excerpts

    def _excerpt(self, file: Change, room: int) -> Excerpt:
        # The first hunk has nothing above it to be set apart from.
        shown = islice(islice(self._patches.lines(file), 1, None), room)
        lines = [line._replace(text=shorten_masked(line.text, _LONGEST_LINE)) for line in shown]
        missing = file.lines - sum(line.mark in "+-" for line in lines)
        gap = "No line changed" * (not lines)
        if missing > 0:
            gap = f"{counting(missing, 'more changed line' if lines else 'changed line')} not shown"
        if reason := self._patches.why_withheld(file):
            missing, gap = 0, f"Not shown, because {reason}"
        gap = "Binary" if file.is_binary else gap
        path, moved_from = one_line(file.path, 300), one_line(file.old_path or "", 300)
        return Excerpt(path, moved_from, file.status, file.added, file.removed, lines, missing > 0, gap)


def size_of(files: Sequence[Change]) -> int:
    """Estimate how many lines the files' diffs have."""
    return sum(2 * file.lines + _CONTEXT if file.before and file.after else file.lines for file in files)


def fair_share(sizes: Sequence[int], room: int) -> int:
    """Return the most that any one may take, so that all of them fit."""
    for taken, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - taken) > room:
            return room // (len(sizes) - taken)
        room -= size
    return max(sizes, default=0) + room
