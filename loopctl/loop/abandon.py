"""Breaks off a measurement whose loop has been cancelled, so that nobody waits for its tests."""

import contextlib
import signal
import threading
from collections.abc import Generator

from loopctl.workspace.project import Project

_POLL_SECONDS = 0.25


class Abandoned(BaseException):
    """Like KeyboardInterrupt, it passes every handler of faults, and child processes are ended on the way."""


@contextlib.contextmanager
def abandoned_when_loop_ends(project: Project) -> Generator[None]:
    """Raise Abandoned in the block once the loop has ended. It uses a signal, so only in the main thread."""
    finished, main = threading.Event(), threading.get_ident()

    def watch() -> None:
        while not finished.wait(_POLL_SECONDS):
            if not project.beacon.exists():
                return signal.pthread_kill(main, signal.SIGUSR1)
        return None

    def abandon(_number: int, _frame: object) -> None:
        if not finished.is_set():
            raise Abandoned

    previous = signal.signal(signal.SIGUSR1, abandon)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
        signal.signal(signal.SIGUSR1, previous)
