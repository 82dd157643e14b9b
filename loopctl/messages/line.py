"""Puts the time into a status line. It is apart from `brief.py`, so that a status bar loads no model."""

from loopctl.model.durations import format_duration, seconds_running

PASSING_EVENTS = ("stock", "vetted", "committing")
"""Bookkeeping that changes no running loop's line, so the state file waits for the next event."""


def duration(seconds: float) -> str:
    """Format a time to its two largest units."""
    return format_duration(max(1, round(seconds / 60) * 60 if seconds >= 3600 else round(seconds)))


def line_at(
    now: float, standing: str, earlier_seconds: float, running_since: float | None, spent: str
) -> str:
    elapsed = seconds_running(earlier_seconds, running_since, now)
    return " · ".join(filter(None, [standing, duration(elapsed), spent]))
