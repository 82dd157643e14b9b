"""A project's loops, and the beacon that tells the hooks' shell script when to wake Python."""

import contextlib
import math
import os
import re
from pathlib import Path

import loopctl
from loopctl.errors import LoopctlError
from loopctl.model.loop import Loop
from loopctl.workspace.journal import Journal, write_atomically
from loopctl.workspace.locks import lock
from loopctl.workspace.project import Project

_LOCK_SECONDS = 30
_BEACON_VERSION = "1"
_RELAY = Path(loopctl.__file__).parent / "daemon/relay.py"
_LOOP_ID = re.compile(r"\d{8}-\d{6}-\w{4}")


class Store:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._latest = project.state / "latest"
        self.starting_lock = project.state / "starting.lock"
        self._journal: Journal | None = None

    def locked(self) -> contextlib.AbstractContextManager[object]:
        """Take the lock that is held to load, change and save a loop. Nothing slow runs under it."""
        return self._holding("state.lock")

    def deciding(self) -> contextlib.AbstractContextManager[object]:
        """Take the lock that keeps a verdict apart from an ending, and from changes to the plan or terms.

        It is held from reading the plan until what follows is saved. No edit hook waits for it.
        """
        return self._holding("deciding.lock")

    def starting(self, seconds: float = math.inf) -> contextlib.AbstractContextManager[object]:
        """Take the lock that is held while a loop's baseline is measured."""
        self.project.make_state_folder()
        busy = "another loop is starting in this project. See `loopctl status` in a moment."
        return lock(self.starting_lock, seconds, if_busy=busy)

    def _holding(self, name: str) -> contextlib.AbstractContextManager[object]:
        self.project.make_state_folder()
        file = self.project.state / name
        return lock(file, _LOCK_SECONDS, if_busy=f"another loopctl is holding {file}. End it, and retry.")

    def load(self) -> Loop | None:
        """Return the latest loop, ended or not."""
        try:
            name = self._latest.read_bytes().decode(errors="replace").strip()
        except FileNotFoundError:
            return None
        if not _LOOP_ID.fullmatch(name):
            # A crash can leave the pointer empty. Ids begin with the time.
            name = max((each.name for each in self.project.state.glob("loops/*")), default="none")
        if self._journal is None or self._journal.folder.name != name:
            self._journal = Journal(self.folder(name))
        return self._journal.load() if self._journal.folder.is_dir() else None

    def reload(self, loop: Loop) -> Loop | None:
        """Return this loop as it is stored now, or None if another has replaced it."""
        return stored if (stored := self.load()) and stored.id == loop.id else None

    def load_by_id(self, loop_id: str) -> Loop:
        if "/" in loop_id or not (self.folder(loop_id) / "journal.jsonl").is_file():
            raise LoopctlError(f"this project has no loop {loop_id:.80}. See `loopctl history`.")
        return Journal(self.folder(loop_id)).load()

    def create(self, loop: Loop) -> None:
        folder = self.folder(loop.id)
        folder.mkdir(parents=True)
        self.task_file(loop).write_bytes(loop.terms.task.encode())
        self._journal = Journal(folder)
        self._journal.append("started", loop)
        write_atomically(self._latest, loop.id.encode())
        self.signal(loop)
        # For slash commands that come after the loop has ended.
        (self.project.home / "interpreter").touch(0o600)
        (self.project.home / "interpreter").write_bytes(os.fsencode(loop.host.interpreter) + b"\n")

    def save(self, event: str, loop: Loop, **detail: object) -> Loop:
        """Record a change to the loop that was loaded under the same lock."""
        assert self._journal is not None
        self._journal.append(event, loop, **detail)
        self.signal(loop)
        return loop

    def folder(self, loop_id: str) -> Path:
        return self.project.state / "loops" / loop_id

    def task_file(self, loop: Loop) -> Path:
        return self.folder(loop.id) / "task.md"

    def renew_beacon(self) -> None:
        """Write the beacon again if the relay that it names is gone, as after an upgrade or a reinstall."""
        with contextlib.suppress(FileNotFoundError, IndexError):
            if not os.path.exists(self.project.beacon.read_bytes().split(b"\n")[4]):
                with self.locked():
                    self.signal(self.load())

    def signal(self, loop: Loop | None) -> None:
        """Bring the beacon into line with the loop. hooks/hook.sh reads its lines in this order."""
        beacon = self.project.beacon
        if loop is None or not loop.is_watched:
            beacon.unlink(missing_ok=True)
            return
        paths = map(str, (loop.host.interpreter, _RELAY, self.project.state, self.project.root))
        lines = [
            _BEACON_VERSION,
            loop.status.state,
            loop.host.owner.session if loop.host.owner else "",
            *paths,
        ]
        content = os.fsencode("\n".join(lines) + "\n")
        with contextlib.suppress(FileNotFoundError):
            if beacon.read_bytes() == content:
                return
        write_atomically(beacon, content)


def signalled_projects(home: Path) -> list[tuple[Project, str]]:
    """List each project that has a beacon, with the session that owns its loop, if any does."""
    found: list[tuple[Project, str]] = []
    for beacon in sorted(home.glob("active/[!.]*")):
        with contextlib.suppress(OSError, IndexError):
            lines = os.fsdecode(beacon.read_bytes()).split("\n")
            found.append((Project(Path(lines[6]), home), lines[2]))
    return found
