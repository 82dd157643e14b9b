"""Keeps the server's reports across edits that cannot have changed them.

After any edit, pyright checks every file that imports the edited one again, however indirectly.
"""

import contextlib
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

from loopctl.model.outcomes import Measured
from loopctl.tools.pyright.excerpts import Excerpt, excerpt_of
from loopctl.tools.pyright.outline import have_same_outline
from loopctl.workspace.tree import Stamp, stamp

_LARGEST_FILE = 1 << 20
_MOST_UNCOMPARED = 100


class KeptReports:
    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        """Make it before the server is told to read the files."""
        self._root = root
        self._reports: dict[str, Measured] = {}
        self._announced: dict[str, Stamp | None] = {path: stamp(root / path) for path in paths}
        # Compressed, and only where the server is known to have read that very text.
        self._texts: dict[str, bytes] = {}
        # Comparing is put off until the edited file has its answer.
        self._uncompared: list[tuple[bytes, bytes]] = []
        self._carried_over: set[str] = set()
        self._from_excerpts: set[str] = set()
        self.excerpts: dict[str, Excerpt] = {}
        """For the last edit, if it changed nothing but one private body."""

    def note_edits(self, paths: Collection[str]) -> None:
        """Take note of modified files, before the server is told of them."""
        self.excerpts = {}
        for path in paths:
            self._announced[path] = stamp(self._root / path)
            earlier = self._still_holding(path) if len(paths) == 1 else None
            self._reports.pop(path, None)
            before, after = self._texts.pop(path, None), self._read(path)
            if before is None or after is None or len(self._uncompared) >= _MOST_UNCOMPARED:
                self._forget_reports()
            elif earlier and (excerpt := excerpt_of(zlib.decompress(before), after, earlier.findings)):
                self.excerpts[path] = excerpt
            elif self._reports:
                self._uncompared.append((before, after))
        self._carried_over = set(self._reports)

    def keep(self, path: str, report: Measured, *, is_from_excerpt: bool = False) -> None:
        """Keep what the server has just said of a file."""
        self._reports[path] = report
        self._carried_over.discard(path)
        self._from_excerpts.discard(path)
        self.excerpts.pop(path, None)
        # The server reads those from the disk whenever it needs them, so it may just have seen a later text.
        for other in self._from_excerpts:
            if stamp(self._root / other) != self._announced[other]:
                self._texts.pop(other, None)
        if is_from_excerpt:
            self._from_excerpts.add(path)
        if path not in self._texts and (text := self._read(path)) is not None:
            self._texts[path] = zlib.compress(text, 1)

    def recall(self, path: str) -> Measured | None:
        """Return the last report on the whole file, if it still holds."""
        return None if path in self._from_excerpts else self._still_holding(path)

    def carried_over(self) -> str | None:
        """Return a file whose report still holds, and that the server has not checked since the last edit."""
        self._compare()
        return next(iter(self._carried_over), None)

    def _still_holding(self, path: str) -> Measured | None:
        if path in self._carried_over:
            self._compare()
        return self._reports.get(path)

    def _compare(self) -> None:
        if not all(have_same_outline(zlib.decompress(old), new) for old, new in self._uncompared):
            self._reports = {p: r for p, r in self._reports.items() if p not in self._carried_over}
            self._carried_over.clear()
        self._uncompared.clear()

    def _forget_reports(self) -> None:
        self._reports.clear()
        self._uncompared.clear()

    def _read(self, path: str) -> bytes | None:
        """Return the file's text, unless it has changed since the server was told of it."""
        announced, file = self._announced.get(path), self._root / path
        with contextlib.suppress(OSError):
            if announced and announced[2] <= _LARGEST_FILE:
                text = file.read_bytes()
                return text if stamp(file) == announced else None
        return None
