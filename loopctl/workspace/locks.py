"""Locks between processes. The system lets go of one when its holder dies.

Every Stop hook takes one, so no library is imported for it.
"""

import fcntl
import math
import time
from pathlib import Path
from typing import BinaryIO

from loopctl.errors import LoopctlError

_POLL_SECONDS = 0.005


def lock(file: Path, seconds: float = math.inf, *, if_busy: str = "") -> BinaryIO:
    """Lock a file until the result is closed, as by the end of a `with` block.

    After that many seconds, raise LoopctlError with the words `if_busy`, or TimeoutError if there are none.
    """
    file.parent.mkdir(parents=True, exist_ok=True)
    held, deadline = file.open("ab"), time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return held
        except BlockingIOError:
            if time.monotonic() >= deadline:
                held.close()
                late = TimeoutError(f"The file lock '{file}' could not be acquired.")
                raise (LoopctlError(if_busy) if if_busy else late) from None
            time.sleep(_POLL_SECONDS)


def is_locked(file: Path) -> bool:
    try:
        with lock(file, 0):
            return False
    except TimeoutError:
        return True
