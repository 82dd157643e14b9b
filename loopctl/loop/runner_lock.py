"""Shows that a loop's runner is alive, by a lock that the kernel takes back when the runner ends.

A pid cannot: in another container or after a reboot, the same number and start time may be anyone's.
"""

import contextlib
import fcntl
import os
import threading
import time
from pathlib import Path

_FILE = "runner.lock"
_PULSE_SECONDS = 5


def announce(folder: Path) -> None:
    """Take the lock in the loop's folder, for as long as this process lives."""
    # Locked before it gets its name, so that nobody finds it there and free.
    scratch = folder / f".{_FILE}.new"
    scratch.unlink(missing_ok=True)
    descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    scratch.replace(folder / _FILE)
    threading.Thread(target=_pulse, args=(descriptor,), daemon=True).start()


def is_present(folder: Path) -> bool | None:
    """Tell whether a runner holds the lock. Return None if none ever took it."""
    try:
        with (folder / _FILE).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def last_seen(folder: Path) -> float | None:
    """Return when a runner that was killed last showed a sign of life."""
    try:
        return max((folder / name).stat().st_mtime for name in (_FILE, "journal.jsonl"))
    except OSError:
        return None


def _pulse(descriptor: int) -> None:
    while True:
        time.sleep(_PULSE_SECONDS)
        with contextlib.suppress(OSError):
            os.utime(descriptor)
