"""Ends what a run started, even when the runner is killed.

Every such process inherits a mark in its environment, which outlasts a new session or a lost parent.
As a program, this waits for the runner's end of a pipe to close, and then ends all that have the mark.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Generator, Iterable
from pathlib import Path

import psutil

from loopctl.workspace.processes import mark_of, without_marks
from loopctl.workspace.project import Project

_TERM_SECONDS = 2


def marked(mark: str) -> list[psutil.Process]:
    own = psutil.Process()
    spared = {own.pid, *(parent.pid for parent in own.parents())}
    found: list[psutil.Process] = []
    for pid in set(psutil.pids()) - spared:
        with contextlib.suppress(psutil.Error, OSError):
            if mark in (process := psutil.Process(pid)).environ():
                found.append(process)
    return found


def end_all(mark: str, others: Collection[psutil.Process] = (), grace: float = _TERM_SECONDS) -> None:
    """TERM first, and then KILL until none is left, since one may start another as it goes."""
    if doomed := _alive({*marked(mark), *others}):
        _signal(doomed, signal.SIGTERM)
        deadline = time.monotonic() + grace
        while _alive(doomed) and time.monotonic() < deadline:
            time.sleep(0.02)
        deadline = time.monotonic() + _TERM_SECONDS
        while (doomed := _alive({*marked(mark), *doomed})) and time.monotonic() < deadline:
            _signal(doomed, signal.SIGKILL)
            time.sleep(0.02)


@contextlib.contextmanager
def watching(project: Project, loop_id: str) -> Generator[None]:
    end_all(mark := mark_of(loop_id))
    with subprocess.Popen(
        [sys.executable, "-E", "-P", "-m", __name__, project.root, project.home, loop_id, str(os.getpid())],
        cwd="/",
        env=without_marks(),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ):
        os.environ[mark] = "1"
        try:
            yield
        finally:
            del os.environ[mark]


def _note_what_was_left(project: Project, loop_id: str, runner: int) -> None:
    """Or the user's edits from now on could not be told from the broken-off agent's."""
    from loopctl.judge.state import Loop
    from loopctl.loop.lifecycle import update
    from loopctl.runner.committing import letting_go
    from loopctl.workspace.store import Store

    def change(loop: Loop) -> Loop | None:
        is_ours = loop.id == loop_id and loop.owner is not None and loop.owner.pid == runner
        return letting_go(store, loop) if is_ours and loop.run and not loop.run.left_tree else None

    if project.state.is_dir():
        update(store := Store(project), "let-go", change)


def _alive(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    alive: list[psutil.Process] = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def _signal(processes: Iterable[psutil.Process], number: int) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    end_all(mark_of(sys.argv[3]))
    _note_what_was_left(Project(Path(sys.argv[1]), Path(sys.argv[2])), sys.argv[3], int(sys.argv[4]))
