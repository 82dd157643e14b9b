"""Ends what a run started, even when the runner is killed.

Every such process inherits a mark, which outlasts a new session or a lost parent. The mark may be hidden,
so their ids are recorded too. As a program, this waits for the runner's end of a pipe to close, ends them
all, and takes stock of what they left.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Generator
from pathlib import Path

import psutil

from loopctl.workspace import processes
from loopctl.workspace.families import Family, recorded, recording
from loopctl.workspace.inspection import alive, if_readable
from loopctl.workspace.locks import lock
from loopctl.workspace.processes import has_mark, mark_of, pass_on_limit, send, without_marks
from loopctl.workspace.project import Project

JOB_MODULE = "loopctl.runner.jobs.process"
_ROLL = "processes.json"
_TERM_SECONDS = 2
_JOB_SECONDS = processes.CLEAN_UP_SECONDS + 2 * _TERM_SECONDS
_HANDOVER_SECONDS = 30


def marked(mark: str) -> list[psutil.Process]:
    found: list[psutil.Process] = []
    for pid in set(psutil.pids()) - {os.getpid()}:
        with if_readable():
            if processes.may_have_mark(pid, mark) and has_mark(process := psutil.Process(pid), mark):
                found.append(process)
    spared = {parent.pid for parent in psutil.Process().parents()} if found else set[int]()
    return [process for process in found if process.pid not in spared]


def end_all(mark: str, family: Family, interrupted: int | None = None) -> None:
    """TERM first, and then KILL until none is left, since one may start another as it goes.

    Git hooks get Ctrl-C and more time before that, because pre-commit may be holding the user's unstaged
    edits. `interrupted` is a process group that has had its Ctrl-C.
    """
    doomed = alive({*marked(mark), *family.count()})
    # A job ends its own agent and finishes its landing, if nothing is killed under it.
    if jobs := [process for process in doomed if _is_job(process)]:
        send(jobs, signal.SIGINT)
        _wait_for(jobs, _JOB_SECONDS)
        doomed = alive({*marked(mark), *family.count(), *doomed})
    if hooks := [process for process in doomed if _is_git_hook(process)]:
        send((process for process in hooks if _group_of(process) != interrupted), signal.SIGINT)
        _wait_for(hooks, processes.CLEAN_UP_SECONDS)
    if doomed:
        send(doomed, signal.SIGTERM)
        _wait_for(doomed, _TERM_SECONDS)
        deadline = time.monotonic() + _TERM_SECONDS
        while (doomed := alive({*marked(mark), *family.count(), *doomed})) and time.monotonic() < deadline:
            send(doomed, signal.SIGKILL)
            time.sleep(0.02)


@contextlib.contextmanager
def watching(project: Project, loop_id: str) -> Generator[Callable[[], None]]:
    """Mark every process that is started in the block, and end them all after it.

    Yield a function by which the runner says that it has taken stock itself.
    """
    project.make_state_folder()
    busy = "another `loopctl run` is still at work in this project. Wait for it, and retry."
    # The cleanup process inherits the lock, so that the next runner waits for it too.
    with lock(project.state / "warden.lock", _HANDOVER_SECONDS, if_busy=busy) as held:
        end_all(mark := mark_of(loop_id), recorded(roll := project.state / _ROLL, is_fresh=False))
        with (
            recording(roll),
            subprocess.Popen(
                [sys.executable, "-E", "-P", "-m", __name__, project.root, project.home, loop_id],
                cwd="/",
                env=without_marks(),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                pass_fds=[held.fileno()],
            ) as cleaner,
        ):

            def relieve() -> None:
                if cleaner.stdin:
                    with contextlib.suppress(OSError):
                        os.write(cleaner.stdin.fileno(), b"done")

            os.environ[mark] = "1"
            pass_on_limit(mark)
            try:
                yield relieve
            finally:
                del os.environ[mark]
                pass_on_limit("")


def _is_job(process: psutil.Process) -> bool:
    with if_readable():
        return process.cmdline()[-2:] == ["-m", JOB_MODULE]
    return False


def _is_git_hook(process: psutil.Process) -> bool:
    with if_readable():
        return "GIT_INDEX_FILE" in process.environ()
    return False


def _group_of(process: psutil.Process) -> int:
    with contextlib.suppress(OSError):
        return os.getpgid(process.pid)
    return 0


def _wait_for(doomed: Collection[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while alive(doomed) and time.monotonic() < deadline:
        time.sleep(0.02)


def _take_stock(project: Project, loop_id: str) -> None:
    """Take stock for a runner that died, or the user's later edits would pass for its agent's.

    A landing that was broken off is finished, worktrees that no job needs go, and claims are given back.
    """
    from loopctl.delivery.release import release_files
    from loopctl.landing.worktrees import clear_worktrees
    from loopctl.loop.task_claims import release_claims
    from loopctl.workspace.store import Store

    if not project.state.is_dir():
        return
    if (loop := (store := Store(project)).load()) and loop.id == loop_id:
        release_files(store, loop)
    clear_worktrees(store, loop)
    if (loop := store.load()) and loop.id == loop_id:
        release_claims(store, loop)


if __name__ == "__main__":
    is_relieved = sys.stdin.buffer.read()
    watched = Project(Path(sys.argv[1]), Path(sys.argv[2]))
    end_all(mark_of(sys.argv[3]), recorded(watched.state / _ROLL, is_fresh=True))
    if not is_relieved:
        _take_stock(watched, sys.argv[3])
