"""Keeps Python's caches from deciding a result, and from being left behind."""

import contextlib
import os
import shutil
from collections.abc import Generator
from pathlib import Path

from loopctl.formats.folders import own_folders

_CACHES = ("__pycache__", ".pytest_cache")


@contextlib.contextmanager
def fresh_caches(top: Path) -> Generator[None]:
    """Drop the project's outdated bytecode before a command, and the cache folders that it made after it."""
    prefix = os.environ.get("PYTHONPYCACHEPREFIX")
    before: set[Path] = set()
    for folder, names in own_folders(top):
        before.update(folder / cache for cache in _CACHES if cache in names)
        if "__pycache__" in names:
            _drop_outdated(folder / "__pycache__", folder)
        if prefix:
            _drop_outdated(Path(prefix, *folder.parts[1:]), folder)
    try:
        yield
    finally:
        for folder, names in own_folders(top):
            for cache in _CACHES:
                if cache in names and folder / cache not in before:
                    shutil.rmtree(folder / cache, ignore_errors=True)


def _drop_outdated(cache: Path, sources: Path) -> None:
    # Python trusts a .pyc if the source's size and whole second match. The change time is finer than
    # that, and also moves when a file is swapped for an older one.
    for compiled in cache.glob("*.pyc"):
        source = sources / f"{compiled.name.partition('.')[0]}.py"
        with contextlib.suppress(OSError):
            if source.stat().st_ctime_ns >= compiled.stat().st_mtime_ns:
                compiled.unlink()
