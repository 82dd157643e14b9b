"""The agent's sessions on disk: a folder each, with the session, its log and its archive."""

import contextlib
import json
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from loopctl.errors import LoopctlError
from loopctl.model.record import Record
from loopctl.workspace.journal import write_atomically
from loopctl.workspace.keys import without_keys
from loopctl.workspace.locks import is_locked, lock

FORMAT_VERSION = 1
Message = dict[str, Any]
"""As pydantic-ai writes it, which keeps each provider's reasoning and signatures."""


class Session(Record):
    version: int = FORMAT_VERSION
    id: str
    workspace: str
    prompt: str
    brief: str = ""
    """What compaction keeps word for word: every prompt so far, and AGENTS.md."""
    provider: str
    model: str
    base_url: str | None = None
    has_key: bool = True
    loop: str = ""
    """The loop that ran it. Such a session is never offered for resuming."""
    status: Literal["in_progress", "done", "failed", "interrupted"] = "in_progress"
    summary: str = ""
    started_at: float
    updated_at: float = 0
    turns: int = 0
    tokens: int = 0
    cost: float = 0
    compactions: int = 0
    messages: list[Message] = []


class Corrupt(LoopctlError):
    pass


class Sessions:
    def __init__(self, home: Path) -> None:
        self._home, self._folder = home, home / "sessions"

    def folder(self, name: str) -> Path:
        return self._folder / name

    def create(self, session: Session) -> None:
        for folder in (self._home, self._folder, self.folder(session.id)):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Apart from the session, so that a damaged one can still be told from other workspaces'.
        workspace = "" if session.loop else session.workspace
        (self.folder(session.id) / "workspace").write_text(json.dumps(workspace))

    def lock(self, name: str) -> contextlib.AbstractContextManager[object]:
        """Lock the session until the end of a `with` block. The system lets go if the process dies."""
        busy = f"session {name} is in use by another loopctl. Wait for it, or give --new-session."
        return lock(self.folder(name) / "lock", 0.3, if_busy=busy)

    def is_in_use(self, name: str) -> bool:
        return is_locked(self.folder(name) / "lock")

    def save(self, session: Session) -> None:
        text = without_keys(json.dumps(session.but(updated_at=time.time()).model_dump()))
        write_atomically(self.folder(session.id) / "session.json", text.encode(), durable=True)

    def archive(self, name: str, messages: Sequence[Message]) -> None:
        with (self.folder(name) / "archive.jsonl").open("a") as archive:
            entry = {"version": FORMAT_VERSION, "at": time.time(), "messages": messages}
            archive.write(without_keys(json.dumps(entry)) + "\n")

    def load(self, name: str) -> Session:
        try:
            document = json.loads((self.folder(name) / "session.json").read_bytes())
            if isinstance(document["version"], int) and document["version"] > FORMAT_VERSION:
                raise LoopctlError(f"session {name} was written by a newer loopctl. Upgrade this one.")
            return Session.model_validate(document)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise Corrupt(
                f"session {name} is damaged. `loopctl agent --resume {name}` sets it aside."
            ) from error

    def find(self, name: str) -> Session | None:
        """Load the session, unless it is missing or cannot be read."""
        with contextlib.suppress(LoopctlError, FileNotFoundError):
            return self.load(name)

    def names(self, workspace: Path | None = None) -> list[str]:
        """List the ids of all sessions, or of one workspace's. The latest in use comes first."""
        files = sorted(self._folder.glob("*/session.json"), key=lambda f: f.stat().st_mtime_ns, reverse=True)
        names, wanted = [file.parent.name for file in files], json.dumps(str(workspace))
        return [n for n in names if workspace is None or _read(self.folder(n) / "workspace") == wanted]

    def named(self, part: str) -> str:
        """Return the one id that is this, or begins or ends with it."""
        found = [name for name in self.names() if part and (name.startswith(part) or name.endswith(part))]
        if len(found) != 1:
            amount = "several sessions match" if found else "there is no session"
            raise LoopctlError(f"{amount} {part:.80}. See `loopctl sessions list --all`.")
        return found[0]

    def set_aside(self, name: str) -> Path:
        file = self.folder(name) / "session.json"
        return file.rename(file.with_name("session.corrupt"))

    def clean(self, older_than_days: float, *, unfinished_too: bool) -> list[str]:
        removed: list[str] = []
        for file in [*self._folder.glob("*/session.json"), *self._folder.glob("*/session.corrupt")]:
            name = file.parent.name
            if time.time() - file.stat().st_mtime < older_than_days * 86400 or self.is_in_use(name):
                continue
            if unfinished_too or not self._may_go_on(name):
                shutil.rmtree(file.parent)
                removed.append(name)
        return removed

    def _may_go_on(self, name: str) -> bool:
        try:
            session = self.load(name)
        except (Corrupt, FileNotFoundError):
            return False
        except LoopctlError:
            return True
        return session.status in ("in_progress", "interrupted") and not session.loop


def _read(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""
