"""Linux's record of what changed in some folders. Events are queued before the writer's call returns."""

import contextlib
import os
import sys
from typing import Any, NamedTuple

if sys.platform == "linux":
    from inotify_simple import INotify, flags  # pyright: ignore[reportMissingTypeStubs]

    _WRITTEN = flags.MODIFY | flags.MOVED_TO | flags.CREATE
    _ITSELF_GONE = flags.DELETE_SELF | flags.MOVE_SELF
    _WATCHED = _WRITTEN | _ITSELF_GONE | flags.ATTRIB | flags.MOVED_FROM | flags.DELETE
    _LOSES_EVENTS = _ITSELF_GONE | flags.UNMOUNT | flags.Q_OVERFLOW


class Touch(NamedTuple):
    folder: str
    name: str
    is_folder: bool
    is_written: bool


class Inotify:
    """Watches folders. Where it cannot be had, or has run out of watches, it says that it does not know."""

    def __init__(self) -> None:
        self._folders: dict[int, str] = {}
        self._queue: Any = None
        with contextlib.suppress(OSError):
            self._queue = INotify() if sys.platform == "linux" else None

    def watch(self, place: str, folder: str) -> None:
        """Start to watch a place. `folder` is the name that its events come back with."""
        try:
            if self._queue:
                self._folders[self._queue.add_watch(place, _WATCHED)] = folder
        except OSError:
            if os.access(place, os.R_OK):
                self.close()

    def touches(self) -> list[Touch] | None:
        """Return what happened since the last call, or None if some of it may be missing."""
        if not self._queue:
            return None
        found: list[Touch] = []
        # One read takes what is queued now and no more, so a writer that never pauses cannot hold it up.
        events = self._queue.read(timeout=0)
        for number, mask, _, name in events:
            if mask & flags.IGNORED:
                self._folders.pop(number, None)
            elif (folder := self._folders.get(number)) is not None:
                found.append(Touch(folder, name, bool(mask & flags.ISDIR), bool(mask & _WRITTEN)))
        return None if any(event.mask & _LOSES_EVENTS for event in events) else found

    def close(self) -> None:
        if self._queue:
            self._queue.close()
            self._queue = None
