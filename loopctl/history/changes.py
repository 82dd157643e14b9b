"""Which files differ between snapshots, for hundreds of pairs at once."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from loopctl.workspace.snapshots import Snapshots

Pair = tuple[str, str]
Status = Literal["added", "deleted", "renamed", "modified"]
_STATUS: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
_PAIR_LINE = 82


@dataclass(frozen=True)
class Changed:
    path: str
    old_path: str
    status: Status
    blobs: Pair
    """Before and after. All zeros where there is no file."""
    added: int = 0
    removed: int = 0
    is_binary: bool = False


def changes_between(snapshots: Snapshots, pairs: Iterable[Pair]) -> dict[Pair, list[Changed]]:
    """A pair whose snapshots have been pruned is left out."""
    wanted = dict.fromkeys(pairs)
    present = snapshots.present({tree for pair in wanted for tree in pair})
    found: dict[Pair, list[Changed]] = {pair: [] for pair in wanted if present.issuperset(pair)}
    listing = snapshots.diffs((pair for pair in found if pair[0] != pair[1]), "-z", "--raw", "--numstat")
    fields = iter(listing.split(b"\0")[:-1])
    files: list[Changed] = []
    counted = 0
    for field in fields:
        # The line that names a pair ends in no NUL, so it leads the pair's first field.
        while field[_PAIR_LINE - 1 : _PAIR_LINE] == b"\n" and b"\t" not in field[:_PAIR_LINE]:
            old, new = field[:_PAIR_LINE].decode().split()
            files, counted, field = found[old, new], 0, field[_PAIR_LINE:]
        if field.startswith(b":"):
            files.append(_raw(field.decode(), fields))
        else:
            files[counted] = _with_counts(files[counted], field, fields)
            counted += 1
    return found


def _raw(field: str, rest: Iterator[bytes]) -> Changed:
    _, _, old, new, letter = field.split()
    old_path = os.fsdecode(next(rest))
    path = os.fsdecode(next(rest)) if letter[0] == "R" else old_path
    return Changed(path, old_path, _STATUS.get(letter[0], "modified"), (old, new))


def _with_counts(file: Changed, field: bytes, rest: Iterator[bytes]) -> Changed:
    added, removed, path = field.split(b"\t", 2)
    if not path:
        # A move gives both paths as fields of their own.
        next(rest)
        next(rest)
    if added == b"-":
        return replace(file, is_binary=True)
    return replace(file, added=int(added), removed=int(removed))
