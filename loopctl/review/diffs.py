"""The difference between two trees, whether git's or a loop's snapshots."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from loopctl.review.model import Status
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import EXECUTABLE, LINK, REGULAR, Entry, Snapshots
from loopctl.workspace.text import as_text

LARGEST_TEXT = 1_000_000
SUBMODULE = "160000"
# The limit on renames is given, so that the user's settings do not change the result.
LISTING = ("-z", "--raw", "--numstat", "--no-abbrev", "-l5000", "--ignore-submodules=none")
_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}


@dataclass(frozen=True)
class Change:
    path: str
    old_path: str | None
    status: Status
    before: Entry | None
    after: Entry | None
    added: int
    removed: int
    is_binary: bool

    @property
    def lines(self) -> int:
        return self.added + self.removed

    @property
    def mode(self) -> str:
        entry = self.after or self.before
        return entry.mode if entry else REGULAR

    @property
    def is_plain_file(self) -> bool:
        return self.mode not in (LINK, SUBMODULE)


@dataclass(frozen=True)
class Diff:
    changes: Mapping[str, Change]
    files: Mapping[str, Entry]
    """Every file of the newer tree, and the deleted ones as they last were."""
    read: Callable[[str], bytes | None]
    """A blob's content. It may give None for one that is too large."""

    def text(self, path: str) -> str | None:
        """None for what is missing, binary, too large, or no plain file."""
        return self._text(self.files.get(path))

    def earlier_text(self, path: str) -> str | None:
        return self._text(self.changes[path].before)

    def _text(self, entry: Entry | None) -> str | None:
        data = self.read(entry.blob) if entry and entry.mode in (REGULAR, EXECUTABLE) else None
        if data is None or len(data) > LARGEST_TEXT:
            return None
        return None if "\0" in (text := as_text(data)) else text


def read_diff(listing: bytes, entries: Mapping[str, Entry], read: Callable[[str], bytes | None]) -> Diff:
    """`listing` is what `git diff-tree` prints with LISTING, and `entries` are the newer tree's."""
    changes = {change.path: change for change in sorted(_changes(listing), key=lambda change: change.path)}
    deleted = {path: change.before for path, change in changes.items() if change.before and not change.after}
    return Diff(changes, {**entries, **deleted}, read)


def snapshot_diff(project: Project, old: str, new: str) -> Diff:
    snapshots = Snapshots(project)
    entries = snapshots.entries(new)
    return read_diff(snapshots.diff(old, new, *LISTING), entries, snapshots.read)


def _changes(listing: bytes) -> Iterator[Change]:
    fields = map(os.fsdecode, listing.split(b"\0")[:-1])
    rows: dict[str, tuple[str | None, list[str]]] = {}
    counts: dict[str, tuple[str, str]] = {}
    for field in fields:
        if field.startswith(":"):
            head = field[1:].split()
            old_path = next(fields) if head[-1].startswith("R") else None
            rows[next(fields)] = old_path, head
        else:
            added, removed, path = field.split("\t", 2)
            if not path:
                _, path = next(fields), next(fields)
            counts[path] = added, removed
    for path, (old_path, (old_mode, new_mode, old_blob, new_blob, letter)) in rows.items():
        added, removed = counts.get(path, ("0", "0"))
        yield Change(
            path=path,
            old_path=old_path,
            status=_STATUSES.get(letter[0], "modified"),
            before=None if letter == "A" else Entry(old_mode, old_blob),
            after=None if letter == "D" else Entry(new_mode, new_blob),
            added=int(added.replace("-", "0")),
            removed=int(removed.replace("-", "0")),
            is_binary=added == "-",
        )
