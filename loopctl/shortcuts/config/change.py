"""The two moments side by side, and what a weakening between them is."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from loopctl.shortcuts.comparison import Comparison
from loopctl.source.config.reading import Reader
from loopctl.source.multimap import multimap


@dataclass(frozen=True)
class Weakening:
    path: str
    subject: str
    what: str
    clue: str = ""
    """Text to look for in the file, to find the line."""


class Change:
    def __init__(self, comparison: Comparison) -> None:
        self.before = Reader(comparison.before)
        self.after = Reader(comparison.after)
        self.changed = comparison.changed
        self._moves = comparison.moves

    @cached_property
    def moves(self) -> dict[str, str]:
        """With those that git missed: one file of a name went, and one of that name came."""
        rest = self.changed - {*self._moves, *self._moves.values()}
        before, after = self.before.paths, self.after.paths
        gone = multimap((posixpath.basename(p), p) for p in rest if p in before and p not in after)
        come = multimap((posixpath.basename(p), p) for p in rest if p in after and p not in before)
        pairs = ((paths, come.get(name, [])) for name, paths in gone.items())
        return {old[0]: new[0] for old, new in pairs if len(old) == len(new) == 1} | dict(self._moves)

    @property
    def is_unreadable(self) -> bool:
        """A tool itself reports settings that it cannot parse, and they may be halfway through an edit."""
        return not self.changed.isdisjoint(self.before.broken | self.after.broken)

    def begin(self) -> None:
        """Forget the broken files, so that one tool's cannot hide what happened to another's."""
        self.before.broken.clear()
        self.after.broken.clear()

    def now(self, path: str) -> str:
        return self.moves.get(path, path)

    def sources(self, suffixes: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """Yield each present file, after its path at the start, which is empty if it is new."""
        origins = {new: old for old, new in self.moves.items()}
        for path in sorted(path for path in self.after.paths if path.endswith(suffixes)):
            yield origins.get(path) or (path if path in self.before.paths else ""), path

    def blame(self, *paths: str, names: tuple[str, ...] = ()) -> str:
        """Return the first of these that changed, or else a changed file with one of these names."""
        named = sorted(path for path in self.changed if posixpath.basename(path) in names)
        changed = (path for path in (*paths, *named) if path in self.changed)
        return next(changed, None) or next(filter(None, paths), "")
