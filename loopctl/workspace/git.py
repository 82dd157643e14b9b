"""Runs git."""

import os
import signal
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from loopctl.errors import LoopctlError

_DEADLINE_SECONDS = 600
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A git hook sets these, and they would point every command at its repository.
_SET_BY_HOOKS = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}


def try_git(
    cwd: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    env = {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS} | dict(env or {})
    try:
        result = subprocess.run(
            ["git", *arguments], cwd=cwd, env=env, input=stdin, capture_output=True, timeout=_DEADLINE_SECONDS
        )
    except FileNotFoundError as error:
        if not cwd.is_dir():
            raise LoopctlError(f"the folder {cwd} is gone. Put it back, or work in its new place.") from error
        raise LoopctlError("git was not found. Install it and put it on PATH.") from error
    except subprocess.TimeoutExpired as error:
        raise LoopctlError(
            f"git {arguments[0]} did not finish in {cwd}. Check the disk, and retry."
        ) from error
    # Its failure would be taken for an answer, such as that a commit is not on the branch.
    if -result.returncode in _STOPS:
        raise LoopctlError(f"git {arguments[0]} was stopped in {cwd} before it had finished. Retry.")
    return result


def git(cwd: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    result = try_git(cwd, *arguments, stdin=stdin, env=env)
    if result.returncode:
        said = " ".join(result.stderr.decode(errors="replace").split())[:300]
        cause = said or f"exit code {result.returncode}"
        raise LoopctlError(f"git {arguments[0]} failed in {cwd} ({cause}). Put that right, and retry.")
    return result.stdout


def split_names(output: bytes) -> list[str]:
    """Return the fields of output made with -z."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def join_names(names: Iterable[str]) -> bytes:
    """Return the input for a command that is given -z."""
    return b"".join(os.fsencode(name) + b"\0" for name in sorted(names))
