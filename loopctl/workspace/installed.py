"""Notices when installed dependencies change."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from loopctl.workspace.tree import CACHES, stamp

# Running a project writes to these, and changes nothing that is installed.
_SCRATCH = CACHES | {".cache", ".tmp", ".vite", ".vite-temp", ".vitest", ".vitest-cache"}


class Installed:
    """One look at the installed packages. Checkers that share folders share the walk through them."""

    def __init__(self, root: Path) -> None:
        self._project = f"{root}/"
        self._walks: dict[tuple[frozenset[Path], bool], list[str]] = {}
        self._stamp = cache(stamp)

    def fingerprint(self, folders: Iterable[Path], *, deep: bool, suffixes: tuple[str, ...] = ("",)) -> str:
        """Digest the folders. That sees packages come and go, and with `deep`, a file edited in place."""
        if (key := (frozenset(folders), deep)) not in self._walks:
            seen: set[str] = set()
            starts = map(os.path.realpath, sorted(key[0]))
            self._walks[key] = [
                e.path for start in starts for e in _entries(start, self._project, seen, deep)
            ]
        paths = self._walks[key]
        stamps = [self._stamp(path) for path in paths if path.endswith(suffixes)]
        return hashlib.sha256(os.fsencode("\0".join([*paths, str(stamps)]))).hexdigest()


def _entries(start: str, project: str, seen: set[str], deep: bool) -> Iterator[os.DirEntry[str]]:
    waiting = [start]
    while waiting:
        if (folder := waiting.pop()) in seen:
            continue
        seen.add(folder)
        try:
            with os.scandir(folder) as listing:
                entries = sorted((e for e in listing if e.name not in _SCRATCH), key=lambda e: e.name)
        except OSError:
            continue
        yield from entries
        for entry in entries:
            if not deep and not entry.name.startswith("@"):
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            # A link into the project is a workspace package, which is watched as source.
            elif entry.is_symlink() and not f"{(target := os.path.realpath(entry))}/".startswith(project):
                waiting.append(target)
