"""Linux's record of what changed in some folders. Events are queued before the writer's call returns."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from typing import NamedTuple

_WRITTEN = 0x2 | 0x80 | 0x100  # MODIFY, MOVED_TO, CREATE
_ITSELF_GONE = 0x400 | 0x800 | 0x2000  # DELETE_SELF, MOVE_SELF, UNMOUNT
_MASK = _WRITTEN | 0x4 | 0x40 | 0x200 | 0x400 | 0x800  # ATTRIB, MOVED_FROM, DELETE, and the folder's own end
_OVERFLOW, _UNWATCHED, _IS_FOLDER = 0x4000, 0x8000, 0x40000000
_HEADER = struct.Struct("iIII")


class Touch(NamedTuple):
    folder: str
    name: str
    is_folder: bool
    is_written: bool


class Inotify:
    """Where it cannot be had, or has run out of watches, it only ever says that it does not know."""

    def __init__(self) -> None:
        self._folders: dict[int, str] = {}
        self._descriptor = -1
        if sys.platform == "linux":
            self._libc = ctypes.CDLL(None)
            self._descriptor = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def watch(self, place: str, folder: str) -> None:
        """`folder` is the name that its events come back with."""
        if self._descriptor >= 0:
            number = self._libc.inotify_add_watch(self._descriptor, os.fsencode(place), _MASK)
            if number >= 0:
                self._folders[number] = folder
            elif os.access(place, os.R_OK):
                self.close()

    def touches(self) -> list[Touch] | None:
        """Since the last call. None if some may be missing."""
        if self._descriptor < 0:
            return None
        found: list[Touch] = []
        is_whole = True
        for number, mask, name in self._events():
            is_whole &= not mask & (_OVERFLOW | _ITSELF_GONE)
            if mask & _UNWATCHED:
                self._folders.pop(number, None)
            elif number in self._folders:
                found.append(
                    Touch(self._folders[number], name, bool(mask & _IS_FOLDER), bool(mask & _WRITTEN))
                )
        return found if is_whole else None

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def _events(self) -> Iterator[tuple[int, int, str]]:
        # Bounded, since a writer may never pause. What is left is read next time.
        for _ in range(8):
            try:
                data = os.read(self._descriptor, 1 << 19)
            except BlockingIOError:
                return
            at = 0
            while at < len(data):
                number, mask, _, length = _HEADER.unpack_from(data, at)
                at += _HEADER.size + length
                yield number, mask, os.fsdecode(data[at - length : at].rstrip(b"\0"))
        yield -1, _OVERFLOW, ""
