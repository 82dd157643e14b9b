"""Tells whether a loop's runner or session still lives. The status line needs this, so it loads little."""

import os
import sys

from loopctl.loop import runner_lock


def start_time(pid: int) -> float | None:
    """Return when the process started, or None if it has ended."""
    if sys.platform == "linux":
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                state, *fields = file.read().rpartition(b")")[2].split()
        except (OSError, ValueError):
            return None
        # It counts from the boot, whose own time shifts whenever the clock is set.
        return None if state == b"Z" else int(fields[18]) / os.sysconf("SC_CLK_TCK")
    import psutil

    from loopctl.workspace.inspection import if_readable

    with if_readable():
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    return None


def has_ended(pid: int | None, started: float | None) -> bool:
    """Tell whether a process is known to have ended. Another may have its number by now."""
    if pid is None or started is None:
        return False
    now = start_time(pid)
    return now is None or abs(now - started) > 2


def driver_has_ended(
    folder: os.PathLike[str] | str, is_run: bool, pid: int | None, started: float | None
) -> bool:
    """Tell whether the runner or the session of the loop in this folder has died."""
    is_present = runner_lock.is_present(folder) if is_run else None
    return has_ended(pid, started) if is_present is None else not is_present


def last_sign_of_life(folder: os.PathLike[str] | str) -> float:
    logs = (os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".jsonl"))
    return runner_lock.last_seen(folder) or max(map(os.path.getmtime, logs), default=0)
