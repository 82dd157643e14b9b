"""Which files differ between trees, for hundreds of pairs at once."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from loopctl.workspace.git_trees import LINK, REGULAR, Entry
from loopctl.workspace.snapshots import Snapshots

Pair = tuple[str, str]
Status = Literal["added", "modified", "renamed", "deleted"]
SUBMODULE = "160000"
# The limit on renames is given, so that the user's settings do not change the result.
MOVES = "-l5000"
LISTING = ("-z", "--raw", "--numstat", "--no-abbrev", MOVES, "--ignore-submodules=none")
_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
_PAIR = re.compile(r"(\w{40}) (\w{40})\n")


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
    def has_gitlink(self) -> bool:
        return any(entry and entry.mode == SUBMODULE for entry in (self.before, self.after))

    @property
    def is_unsaved(self) -> bool:
        """Tell whether a snapshot has only a stand-in for the file, which was too large or unreadable."""
        return self.is_binary and self.has_gitlink

    @property
    def is_plain_file(self) -> bool:
        return self.is_unsaved or self.mode not in (LINK, SUBMODULE)


def changes_between(snapshots: Snapshots, pairs: Iterable[Pair]) -> dict[Pair, list[Change]]:
    """Return the changed files of each pair of trees. A pair that has been pruned is left out."""
    wanted = dict.fromkeys(pairs)
    present = snapshots.present({tree for pair in wanted for tree in pair})
    found: dict[Pair, list[Change]] = {pair: [] for pair in wanted if present.issuperset(pair)}
    for pair, change in _read(snapshots.diffs((pair for pair in found if pair[0] != pair[1]), *LISTING)):
        # A snapshot has no submodule. There a gitlink stands in for a file, and no object is behind it.
        if change.has_gitlink:
            change = replace(change, added=0, removed=0, is_binary=True)
        found[pair].append(change)
    return found


def changes_in(listing: bytes) -> list[Change]:
    """Parse what `git diff-tree` prints with LISTING."""
    return [change for _, change in _read(listing)]


def _read(listing: bytes) -> Iterator[tuple[Pair, Change]]:
    fields = map(os.fsdecode, listing.split(b"\0")[:-1])
    pair: Pair = ("", "")
    rows: dict[str, tuple[str | None, list[str]]] = {}
    for field in fields:
        # The line that names a pair ends in no NUL, so it leads the pair's first field.
        while named := _PAIR.match(field):
            pair, field = (named[1], named[2]), field[named.end() :]
        # All of a pair's modes and blobs come first, and then its counts.
        if field.startswith(":"):
            head = field[1:].split()
            old_path = next(fields) if head[-1].startswith("R") else None
            rows[next(fields)] = old_path, head
            continue
        added, removed, path = field.split("\t", 2)
        if not path:
            _, path = next(fields), next(fields)
        old_path, (old_mode, new_mode, old_blob, new_blob, letter) = rows.pop(path)
        change = Change(
            path=path,
            old_path=old_path,
            status=_STATUSES.get(letter[0], "modified"),
            before=None if letter == "A" else Entry(old_mode, old_blob),
            after=None if letter == "D" else Entry(new_mode, new_blob),
            added=int(added.replace("-", "0")),
            removed=int(removed.replace("-", "0")),
            is_binary=added == "-",
        )
        yield pair, change
