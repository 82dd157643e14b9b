"""Shows that a loop's runner is alive, by a lock that the kernel takes back when the runner ends.

A pid cannot: in another container or after a reboot, the same number and start time may be anyone's.
"""

import contextlib
import fcntl
import os
import time

_FILE = "runner.lock"
_PULSE_SECONDS = 5


def announce(folder: os.PathLike[str]) -> None:
    """Take the lock in the loop's folder, for as long as this process lives."""
    # The status line needs the rest of this file, and loads as little as it can.
    import threading

    # Locked before it gets its name, so that nobody finds it there and free.
    scratch = os.path.join(folder, f".{_FILE}.new")
    with contextlib.suppress(FileNotFoundError):
        os.unlink(scratch)
    descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.replace(scratch, os.path.join(folder, _FILE))
    threading.Thread(target=_pulse, args=(descriptor,), daemon=True).start()


def is_present(folder: os.PathLike[str] | str) -> bool | None:
    """Tell whether a runner holds the lock. Return None if none ever took it."""
    try:
        with open(os.path.join(folder, _FILE), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def last_seen(folder: os.PathLike[str] | str) -> float | None:
    """Return when a runner that was killed last showed a sign of life."""
    try:
        return max(os.path.getmtime(os.path.join(folder, name)) for name in (_FILE, "journal.jsonl"))
    except OSError:
        return None


def _pulse(descriptor: int) -> None:
    while True:
        time.sleep(_PULSE_SECONDS)
        with contextlib.suppress(OSError):
            os.utime(descriptor)
