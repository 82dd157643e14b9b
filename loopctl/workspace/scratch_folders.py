"""Gives out the folders that hold scratch copies, and clears away those that a killed process left."""

import contextlib
import fcntl
import hashlib
import itertools
import os
import shutil
import stat
import tempfile
from collections.abc import Generator
from pathlib import Path

from loopctl.workspace.project import Project


@contextlib.contextmanager
def scratch_folder(project: Project) -> Generator[Path]:
    """Yield an empty folder. Its path is the same each time that it is free, since caches go by paths."""
    shelf, key = _shelf(project), hashlib.sha256(os.fsencode(project.state)).hexdigest()[:8]
    with contextlib.ExitStack() as held:
        with _locked(shelf, fcntl.LOCK_EX):
            for other in shelf.iterdir():
                with contextlib.suppress(OSError), _locked(other, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    _remove(other)
            folder = next(f for n in itertools.count() if not (f := shelf / f"{key}-{n}").exists())
            folder.mkdir()
            held.enter_context(_locked(folder, fcntl.LOCK_EX))
        held.callback(_remove, folder)
        yield folder


def _shelf(project: Project) -> Path:
    """Return the user's own folder for copies.

    The state folder is the last resort. It is usually below `.local`, and some tools skip a hidden path.
    """
    shelf = Path(tempfile.gettempdir()).resolve() / f"loopctl-copies-{os.getuid()}"
    with contextlib.suppress(OSError):
        if not shelf.is_relative_to(project.root):
            shelf.mkdir(mode=0o700, exist_ok=True)
            found = shelf.lstat()
            if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
                return shelf
    (shelf := project.state.resolve() / "copies").mkdir(mode=0o700, parents=True, exist_ok=True)
    return shelf


@contextlib.contextmanager
def _locked(folder: Path, how: int) -> Generator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    # What is left is in folders that a test made read-only.
    for place, names, _ in os.walk(folder):
        for inner in (Path(place, name) for name in names):
            with contextlib.suppress(OSError):
                if not inner.is_symlink():
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
