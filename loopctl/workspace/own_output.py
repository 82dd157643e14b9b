"""Finds the files in the project that loopctl's own output goes to, as under `nohup` or `| tee`."""

import contextlib
import os
import stat
from pathlib import Path

import psutil

from loopctl.workspace.file_names import as_git_names
from loopctl.workspace.inspection import if_readable


def own_output(root: Path) -> tuple[str, ...]:
    """Return their paths, relative to the project."""
    files: set[str] = set()
    with if_readable():
        files = _written_by(psutil.Process(), (1, 2))
        if any(stat.S_ISFIFO(os.fstat(descriptor).st_mode) for descriptor in (1, 2)):
            files |= _written_downstream()
    inside = (file for file in map(Path, files) if file.is_relative_to(root))
    return tuple(sorted(as_git_names(root, file.relative_to(root).as_posix()) for file in inside))


def _written_by(process: psutil.Process, descriptors: tuple[int, ...] | None) -> set[str]:
    return {file.path for file in process.open_files() if descriptors is None or file.fd in descriptors}


def _written_downstream() -> set[str]:
    """Return the files that later commands of our pipeline write."""
    readers: dict[str, psutil.Process] = {}
    files: set[str] = set()
    for process in psutil.process_iter():
        with if_readable():
            if pipe := _pipe_of(process.pid, 0):
                readers[f"{pipe} {process.pid}"] = process
            # Only Linux tells who reads a pipe.
            elif not psutil.LINUX and process.name() == "tee" and os.getpgid(process.pid) == os.getpgrp():
                files |= _written_by(process, None)
    pipes = [_pipe_of(os.getpid(), descriptor) for descriptor in (1, 2)]
    while pipes:
        pipe = pipes.pop()
        for key in [key for key in readers if key.split()[0] == pipe]:
            with if_readable():
                reader = readers.pop(key)
                files |= _written_by(reader, None if reader.name() == "tee" else (1,))
                pipes.append(_pipe_of(reader.pid, 1))
    return files


def _pipe_of(pid: int, descriptor: int) -> str:
    with contextlib.suppress(OSError):
        if (target := os.readlink(f"/proc/{pid}/fd/{descriptor}")).startswith("pipe:"):
            return target
    return ""
