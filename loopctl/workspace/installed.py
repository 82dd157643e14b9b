"""Notices when installed dependencies change."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from loopctl.workspace.tree import CACHES, stamp

# Running a project writes to these, and changes nothing that is installed.
_SCRATCH = CACHES | {".cache", ".tmp", ".vite", ".vite-temp", ".vitest", ".vitest-cache"}


def fingerprint(folders: Iterable[Path], root: Path, *, deep: bool, suffixes: tuple[str, ...] = ("",)) -> str:
    """Digest the folders. That sees packages come and go, and with `deep`, a file edited in place."""
    digest = hashlib.sha256()
    seen: set[str] = set()
    for folder in sorted(set(folders)):
        for entry in _entries(os.path.realpath(folder), f"{root}/", seen, deep):
            mark = stamp(entry) if entry.name.endswith(suffixes) else None
            digest.update(os.fsencode(f"{entry.path}\0{mark}\0"))
    return digest.hexdigest()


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
