"""The lines of a diff, with secrets masked."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from loopctl.history.changes import MOVES, Change, Pair
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.snapshots import Snapshots

LARGEST = 1 << 20
_NO_FILE = "0" * 40
_FILE = re.compile(rb"^index (\w{40})\.\.(\w{40}).*$", re.MULTILINE)
_HUNK = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)")


class Line(NamedTuple):
    mark: Literal["+", "-", " ", "@"]
    """The last stands for lines that are passed over."""
    number: int
    text: str


class Patches:
    """Git says which lines, and they are taken from the masked files: a hunk may show only part of a key."""

    def __init__(self, snapshots: Snapshots, pairs: Iterable[Pair]) -> None:
        self._snapshots = snapshots
        self._masked = functools.lru_cache(maxsize=64)(self._read)
        text = snapshots.diffs(dict.fromkeys(pairs), "--patch", "--full-index", MOVES, largest=LARGEST)
        _, *parts = _FILE.split(text)
        triples = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        self._bodies = {(old.decode(), new.decode()): body for old, new, body in triples}

    def lines(self, file: Change) -> Iterator[Line]:
        """There are none for a file that is binary or too large, or whose content is unchanged."""
        before, after = (entry.blob if entry else _NO_FILE for entry in (file.before, file.after))
        old = new = 0
        is_in_hunk = False
        for row in self._bodies.get((before, after), b"").split(b"\n"):
            if hunk := _HUNK.match(row):
                old, new = int(hunk[1]), int(hunk[2])
                if is_in_hunk:
                    yield Line("@", 0, "")
                is_in_hunk = True
            elif not is_in_hunk or row[:1] == b"\\":
                continue
            elif row[:1] == b"-":
                yield Line("-", old, self._masked(before)[old - 1])
                old += 1
            elif row[:1] in (b"+", b" "):
                yield Line("+" if row[:1] == b"+" else " ", new, self._masked(after)[new - 1])
                old, new = old + (row[:1] == b" "), new + 1
            else:
                return

    def _read(self, blob: str) -> list[str]:
        text = self._snapshots.read(blob).decode("utf-8-sig", errors="replace")
        return [line.removesuffix("\r") for line in mask_secrets(text, keep_lines=True).split("\n")]
