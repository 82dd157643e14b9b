"""The project's files as the detectors read them: from a snapshot, or from the disk."""

import os
import posixpath
from collections.abc import Mapping, Set
from pathlib import Path

from loopctl.workspace.git_trees import LINK
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.text import as_text

_LARGEST_TEXT = 8 << 20
_MOST_LINKS = 8


class DiskFiles:
    """Each file is read once, so that all detectors see the same text."""

    def __init__(self, root: Path, paths: Set[str]) -> None:
        self._root, self.paths = root, paths
        self._texts: dict[str, str | None] = {}

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            is_readable = path in self.paths or _is_foreign(path)
            self._texts[path] = read_disk(self._root / path) if is_readable else None
        return self._texts[path]


class SnapshotFiles:
    def __init__(self, root: Path, snapshots: Snapshots, tree: str, ignored: Mapping[str, str]) -> None:
        """`ignored` has the text of files that matter although the snapshot does not hold them."""
        self._root, self._snapshots = root, snapshots
        self.entries = snapshots.entries(tree)
        self.paths = self.entries.keys() | ignored.keys()
        self._texts: dict[str, str | None] = dict(ignored)

    def text(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path] = self._read(path)
        return self._texts[path]

    def _read(self, path: str) -> str | None:
        for _ in range(_MOST_LINKS):
            if (entry := self.entries.get(path)) is None:
                return read_disk(self._root / path) if _is_foreign(path) else None
            data = self._snapshots.read(entry.blob)
            if entry.mode != LINK:
                return _text(data)
            place = posixpath.normpath((self._root / path).parent / os.fsdecode(data))
            path = posixpath.relpath(place, self._root)
        return None


def read_disk(file: Path) -> str | None:
    try:
        return _text(file.read_bytes()) if file.is_file() and file.stat().st_size <= _LARGEST_TEXT else None
    except (OSError, ValueError):
        return None


def _is_foreign(path: str) -> bool:
    """Tell whether it is outside every snapshot. Settings may extend such a file, taken to be unchanged."""
    return path.startswith("../") or "node_modules" in path.split("/")


def _text(data: bytes) -> str | None:
    text = as_text(data) if len(data) <= _LARGEST_TEXT else "\0"
    return None if "\0" in text else text
