"""Reads a loop's event log: what the agent said and did, and what was committed."""

import contextlib
import json
from pathlib import Path
from typing import cast

from loopctl.loop.events import FILE, FORMAT_VERSION, Event

_RECENT_BYTES = 1 << 20


class Tail:
    """Follows the event log. The first `read` gives the recent events, and each later one the new."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE
        self._offset = 0

    def read(self) -> list[Event]:
        try:
            with self._file.open("rb") as log:
                start = self._offset or max(0, self._file.stat().st_size - _RECENT_BYTES)
                log.seek(start)
                whole, end, _ = log.read().rpartition(b"\n")
        except FileNotFoundError:
            return []
        self._offset = start + len(whole + end)
        return list(filter(None, map(_event, whole.split(b"\n"))))


def commits_by_iteration(folder: Path) -> dict[int, str]:
    with contextlib.suppress(FileNotFoundError), (folder / FILE).open("rb") as log:
        events = (_event(line) for line in log if b'"event": "commit"' in line)
        return {event["iteration"]: event["commit"] for event in events if event and "commit" in event}
    return {}


def _event(line: bytes) -> Event | None:
    """Parse a line, or pass over one that a kill or a full disk has spoiled: the log is no authority."""
    with contextlib.suppress(ValueError):
        event: object = json.loads(line)
        if isinstance(event, dict) and cast("Event", event).get("version") == FORMAT_VERSION:
            return cast("Event", event)
    return None
