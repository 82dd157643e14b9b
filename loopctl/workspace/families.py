"""Follows what a child has started by process and session ids, since macOS hides some environments.

Only descendants can be in a child's session, and its id is not given out again while it has a member.
"""

import contextlib
import json
import os
import threading
import time
from collections.abc import Generator, Iterable
from pathlib import Path

import psutil

from loopctl.workspace.inspection import alive, if_readable

# Too short for the system to go through all process ids.
_FRESH_SECONDS = 5


class Family:
    """Some processes, their descendants, and all that share a session with one of those."""

    def __init__(self, members: Iterable[psutil.Process] = (), held: Iterable[int] = ()) -> None:
        """`held` are sessions whose leader is a child that is not yet reaped, or was so a moment ago."""
        self.members, self.held = frozenset(members), frozenset(held)
        self._sessions, self._counted = set[int](), 0.0

    def count(self) -> frozenset[psutil.Process]:
        """Find the living members anew, and return them."""
        # After a longer gap, a session is the family's only if a known member is still in it.
        is_fresh = abs(time.time() - self._counted) < _FRESH_SECONDS
        members, searched = set(alive(self.members)), {0, os.getsid(0)}
        sessions = {*self.held, *(self._sessions if is_fresh else ()), *_sessions_of(members)}
        while unsearched := sessions - searched:
            searched |= unsearched
            members |= _with_descendants(_in_sessions(unsearched))
            sessions = _sessions_of(members)
        self._sessions, self._counted = _sessions_of(members), time.time()
        if (found := frozenset(members)) != self.members:
            self.members, self.held = found, self.held & self._sessions
            _ROLL.save()
        return self.members


class _Roll:
    """The families that this process follows, kept in a file for whoever clears up after a kill."""

    def __init__(self) -> None:
        self.families: set[Family] = set()
        self.file: Path | None = None
        self._lock = threading.RLock()

    def save(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if file := self.file:
                rows = [
                    (member.pid, _start_of(member), member.pid in family.held)
                    for family in tuple(self.families)
                    for member in family.members
                ]
                # In one write, which a kill does not split. To replace a file costs ten times as much.
                with open(os.open(file, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as stream:
                    stream.write(json.dumps(rows).encode().ljust(os.fstat(stream.fileno()).st_size))


_ROLL = _Roll()


@contextlib.contextmanager
def following(child: int) -> Generator[Family]:
    """Yield the family of a child that was just started in its own session."""
    family = Family(held=[child])
    with if_readable():
        family.members = frozenset([psutil.Process(child)])
    _ROLL.families.add(family)
    try:
        _ROLL.save()
        yield family
    finally:
        _ROLL.families.discard(family)
        _ROLL.save()


@contextlib.contextmanager
def recording(file: Path) -> Generator[None]:
    """Keep the families that are followed during the block in this file."""
    outer, _ROLL.file = _ROLL.file, file
    try:
        _ROLL.save()
        yield
    finally:
        _ROLL.file = outer


def recorded(file: Path, *, is_fresh: bool) -> Family:
    """Return what is left of a file's families. `is_fresh` says that its writer has ended just now."""
    members: list[psutil.Process] = []
    held: set[int] = set()
    with contextlib.suppress(OSError, ValueError, TypeError):
        for pid, start, is_held in json.loads(file.read_bytes()):
            if is_fresh and is_held:
                held.add(pid)
            with if_readable():
                if (process := psutil.Process(pid)).create_time() == start:
                    members.append(process)
                else:
                    held.discard(pid)
    family = Family(members, held)
    # A run may be started from a terminal that an earlier run's agent has opened.
    return Family() if psutil.Process() in family.count() else family


def _start_of(process: psutil.Process) -> float | None:
    with if_readable():
        return process.create_time()
    return None


def _session_of(pid: int) -> int:
    try:
        return os.getsid(pid)
    except OSError:
        return 0


def _sessions_of(processes: Iterable[psutil.Process]) -> set[int]:
    return {_session_of(process.pid) for process in processes}


def _in_sessions(sessions: set[int]) -> list[psutil.Process]:
    found: list[psutil.Process] = []
    for pid in psutil.pids():
        if _session_of(pid) in sessions:
            with if_readable():
                found.append(psutil.Process(pid))
    return alive(found)


def _with_descendants(processes: list[psutil.Process]) -> set[psutil.Process]:
    found, pids = set(processes), {process.pid for process in processes}
    for process in processes:
        with if_readable():
            # Each search reads the whole process table, so only the topmost are searched.
            if process.ppid() not in pids:
                found.update(alive(process.children(recursive=True)))
    return found
