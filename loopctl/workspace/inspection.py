"""Looks at other processes, which may vanish or refuse at any moment."""

import contextlib
from collections.abc import Iterable

import psutil


def if_readable() -> contextlib.suppress:
    """Return a context that is left quietly when psutil cannot tell something about a process.

    On macOS, `environ()` and `cmdline()` raise OSError or SystemError too, depending on psutil's version.
    """
    return contextlib.suppress(psutil.Error, OSError, SystemError)


def alive(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    found: list[psutil.Process] = []
    for process in processes:
        with if_readable():
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
