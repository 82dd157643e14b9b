"""Removes the locks that a killed git has left, which would stop every later one."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from loopctl.workspace.head import git_path
from loopctl.workspace.inspection import if_readable

# Editors take git's locks without starting a git, but only for a moment.
_HELD_SECONDS = 2
_ORPHAN_SECONDS = 10
# A process's start is known only to the second.
_SLACK_SECONDS = 2


def unlock_worktree(root: Path) -> None:
    """Remove the locks of a job's worktree. No process may be at work in it."""
    for file in git_path(root, "HEAD").parent.glob("*.lock"):
        file.unlink(missing_ok=True)


def unlock_after_landing(root: Path, branch: str, commit: str) -> None:
    """Wait for the git that lands this commit, which may outlive a kill. Remove its locks if it has died."""
    _wait_while(lambda: any(commit in words for _, words in _programs_in(root)), _ORPHAN_SECONDS)
    files = [git_path(root, f"{name}.lock") for name in ("index", "HEAD", f"refs/heads/{branch}")]
    found = {file: made for file in files if (made := _time_of(file))}
    _wait_while(lambda: any(file.exists() for file in found), _HELD_SECONDS)
    for file, made in found.items():
        # The user's `git commit` holds the index for as long as its editor is open.
        starts = (at for at, words in _programs_in(root) if Path(words[0]).name.startswith("git"))
        if all(at > made + _SLACK_SECONDS for at in starts) and _time_of(file) == made:
            file.unlink(missing_ok=True)


def _programs_in(root: Path) -> Iterator[tuple[float, list[str]]]:
    """Yield when each process in that folder started, and its command line."""
    for pid in psutil.pids():
        with if_readable():
            if (process := psutil.Process(pid)).cwd() == str(root) and (words := process.cmdline()):
                yield process.create_time(), words


def _time_of(file: Path) -> float | None:
    with contextlib.suppress(OSError):
        return file.stat().st_mtime
    return None


def _wait_while(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while condition() and time.monotonic() < deadline:
        time.sleep(0.05)
