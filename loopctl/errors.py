"""Faults that the user can put right. Each message is one line: the cause, then the remedy."""


class LoopctlError(Exception):
    exit_code = 1


class UsageError(LoopctlError):
    """A wrong flag or setting."""

    exit_code = 2
