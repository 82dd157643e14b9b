"""The lines of a diff, with secrets masked."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from loopctl.history.changes import MOVES, Change, Pair
from loopctl.history.withheld import HOLDS_CREDENTIALS
from loopctl.secrets.files import holds_credentials
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.snapshots import Snapshots

LARGEST = 1 << 20
_NO_FILE = "0" * 40
_FILE = re.compile(rb"^index (\w{40})\.\.(\w{40}).*$", re.MULTILINE)
_HUNK = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


class Line(NamedTuple):
    mark: Literal["+", "-", " ", "@"]
    """The last begins a hunk, and its text says which lines that has."""
    number: int
    text: str


class Patches:
    """Diffs whose lines are taken from the masked files, since a hunk may show only part of a key."""

    def __init__(self, snapshots: Snapshots, pairs: Iterable[Pair], withheld: Mapping[str, str]) -> None:
        """`withheld` gives the reason for each path whose lines may not be shown."""
        self._withheld = withheld
        self._content = functools.lru_cache(maxsize=64)(snapshots.read)
        self._masked = functools.lru_cache(maxsize=64)(self._read)
        text = snapshots.diffs(dict.fromkeys(pairs), "--patch", "--full-index", MOVES, largest=LARGEST)
        _, *parts = _FILE.split(text)
        triples = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        self._bodies = {(old.decode(), new.decode()): body for old, new, body in triples}

    def why_withheld(self, file: Change) -> str:
        """Say why the file's lines may not be shown, or nothing if they may."""
        if reason := self._withheld.get(file.path):
            return reason
        # A private key may have any name.
        blobs = [blob for blob in _blobs(file) if blob != _NO_FILE] if self._has_hunks(file) else []
        return HOLDS_CREDENTIALS * any(holds_credentials(file.path, self._content(blob)) for blob in blobs)

    def lines(self, file: Change) -> Iterator[Line]:
        """Yield the file's diff. One that is binary, too large, withheld or only moved has none."""
        if not self._has_hunks(file) or self.why_withheld(file):
            return
        before, after = _blobs(file)
        old = new = 0
        is_in_hunk = False
        for row in self._bodies[before, after].split(b"\n"):
            if hunk := _HUNK.match(row):
                old, new = int(hunk[1]), int(hunk[2])
                # Without the line that git quotes after it, which is not masked.
                yield Line("@", 0, hunk[0].decode())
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

    def _has_hunks(self, file: Change) -> bool:
        return not file.is_binary and b"\n@@ " in self._bodies.get(_blobs(file), b"")

    def _read(self, blob: str) -> list[str]:
        text = self._content(blob).decode("utf-8-sig", errors="replace")
        return [line.removesuffix("\r") for line in mask_secrets(text, keep_lines=True).split("\n")]


def _blobs(file: Change) -> tuple[str, str]:
    return file.before.blob if file.before else _NO_FILE, file.after.blob if file.after else _NO_FILE
