"""Reads the project's own credentials, so that they are masked by their value whatever their shape.

A process names its project once with `learn_secrets`. From then on `mask_secrets` masks those values too.
"""

import contextlib
import functools
import json
import os
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from loopctl.secrets.files import holds_credentials
from loopctl.secrets.values import secret_values

_LARGEST_FILE = 256 << 10
# The search below the root is bounded, so that it takes milliseconds in a repository of any size.
_DEPTH = 2
_MOST_FOLDERS = 200
_MOST_ENTRIES = 500
_INSTALLED = ("node_modules", "vendor", "venv", "target", "__pycache__")

_projects: set[tuple[Path, Path]] = set()
_known: set[str] = set()


def local_secrets(root: Path, folder: Path) -> set[str]:
    """Return the secret values in the project's credential files, such as `.env`, as they are now.

    It reads those in `folder`, in each folder above it up to `root`, and in a repository's packages.
    """
    above = [each for each in folder.parents if each.is_relative_to(root)]
    folders = {root, folder, *above, *_packages_with_credentials(root)}
    files = (entry for each in folders for entry in _entries(each) if holds_credentials(entry.name))
    return {value for file in files for value in secret_values(_read(file))}


def learn_secrets(root: Path | str, folder: Path | str = "") -> None:
    """Have this process mask the project's local secrets. `folder` may be relative to `root`."""
    _projects.add(project := (Path(root), Path(root, folder)))
    learn_values(local_secrets(*project))


def learn_values(values: Iterable[str]) -> None:
    """Have this process mask these values."""
    for value in values:
        # Also as a program prints it within JSON or a URL.
        _known.update((value, json.dumps(value)[1:-1], quote(value, safe="")))


def learn_secrets_around(folder: Path) -> None:
    """Learn the secrets of the repository that holds the folder, without asking git which that is."""
    root = next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), folder)
    learn_secrets(root, folder)


def refresh_secrets() -> None:
    """Read the credential files again. A value that has left them is still masked."""
    for project in _projects.copy():
        learn_secrets(*project)


def known_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each place where the text has a value that was learned."""
    # A copy, because another of the daemon's threads may be learning.
    for value in _known.copy():
        start = text.find(value)
        while start >= 0:
            yield start, start + len(value)
            start = text.find(value, start + len(value))


@functools.cache
def _packages_with_credentials(root: Path) -> list[Path]:
    """Find folders such as `backend` and `apps/web` that have a credential file, or a template for one."""
    found: list[Path] = []
    # Outside a repository, the folder may be the user's whole home.
    waiting = deque([(root, 0)] if os.path.exists(root / ".git") else [])
    for _ in range(_MOST_FOLDERS):
        if not waiting:
            break
        folder, depth = waiting.popleft()
        entries = _entries(folder, _MOST_ENTRIES)
        if any(entry.name.startswith(".env") or holds_credentials(entry.name) for entry in entries):
            found.append(folder)
        if depth < _DEPTH:
            names = sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
            own = (name for name in names if name[0] != "." and name not in _INSTALLED)
            waiting += ((folder / name, depth + 1) for name in own)
    return found


def _entries(folder: Path, most: int | None = None) -> list[os.DirEntry[str]]:
    with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
        return list(islice(entries, most))
    return []


def _read(entry: os.DirEntry[str]) -> str:
    with contextlib.suppress(OSError):
        # A password manager may put a named pipe here, and opening that would wait for ever.
        if entry.is_file() and entry.stat().st_size <= _LARGEST_FILE:
            # Without its zero bytes, Latin text in UTF-16 reads as UTF-8.
            data = Path(entry).read_bytes().replace(b"\0", b"").replace(b"\r\n", b"\n")
            return data.decode("utf-8-sig", errors="ignore")
    return ""
