"""Keeps mypy's cache outside the project, and never lets it pass for a file that has changed."""

import contextlib
import json
import shutil
from collections.abc import Generator, Iterable
from pathlib import Path

from loopctl.toolkit.checker import CheckerError
from loopctl.toolkit.tool import Package
from loopctl.workspace.locks import lock
from loopctl.workspace.tree import stamp

_MOST_VERSIONS = 100_000


@contextlib.contextmanager
def sound_cache(package: Package, paths: Iterable[str], timeout: float) -> Generator[Path]:
    """Yield the cache's folder for one process's use.

    mypy knows a file by its size and the whole second of its last change. So every version that it may have
    seen is noted, and the cache is emptied when a new one looks the same.
    """
    scratch, paths = package.scratch("mypy"), list(paths)
    folder, notes = scratch / "cache", scratch / "versions.json"
    try:
        held = lock(scratch / "lock", timeout)
    except TimeoutError as error:
        raise CheckerError("another run of mypy did not finish in time. Raise --command-timeout.") from error
    with held:
        seen, now = _load(notes), _versions(package.root, paths)
        if not seen or len(seen) > _MOST_VERSIONS or any(seen.get(key, at) != at for key, at in now.items()):
            shutil.rmtree(folder, ignore_errors=True)
            seen = {}
        # A run that is broken off leaves no notes, so its cache is not trusted.
        notes.unlink(missing_ok=True)
        yield folder
        if _versions(package.root, paths) == now:
            notes.write_text(json.dumps(seen | now))


def _versions(root: Path, paths: Iterable[str]) -> dict[str, int]:
    """Map each file, as mypy knows it, to the exact time of its last change."""
    stamps = ((path, found) for path in paths if (found := stamp(f"{root}/{path}")))
    return {f"{written // 10**9} {size} {path}": changed for path, (written, changed, size, _) in stamps}


def _load(notes: Path) -> dict[str, int]:
    try:
        return json.loads(notes.read_bytes())
    except (OSError, ValueError):
        return {}
