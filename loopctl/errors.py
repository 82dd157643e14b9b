"""Faults, and how they are put to the user: one line, with the cause and then the remedy."""

import os
import sys
import traceback

from loopctl.printing import printable, shorten


class LoopctlError(Exception):
    """Something that the user can put right."""

    exit_code = 1


class UsageError(LoopctlError):
    """A wrong flag or setting."""

    exit_code = 2


def explain(error: Exception) -> str:
    if os.environ.get("LOOPCTL_DEBUG"):
        sys.stderr.write(printable("".join(traceback.format_exception(error))))
    if isinstance(error, LoopctlError):
        text = str(error)
    elif isinstance(error, OSError):
        where = f" ({error.filename})" if error.filename else ""
        text = f"{error.strerror or error}{where}. Check the path, its permissions and the free disk space."
    else:
        text = (
            f"internal fault, {type(error).__name__}: {error}. LOOPCTL_DEBUG=1 prints a traceback to report."
        )
    return shorten(" ".join(text.split("\n")), 2000)
