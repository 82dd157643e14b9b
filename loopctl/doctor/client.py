"""Asks the user's own Claude Code what it has loaded, with no request to a model, and reads its settings."""

import json
import os
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from loopctl.errors import LoopctlError
from loopctl.model.record import Record
from loopctl.workspace import processes
from loopctl.workspace.json_values import table
from loopctl.workspace.text import read_text

_SECONDS = 60
_MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
_MANAGED_FILE = Path(_MANAGED, "managed-settings.json")
# A session that is given no input starts, ends and asks nothing. `--init-only` would do as much,
# but it also runs the user's Setup hooks, which install things.
_EMPTY_SESSION = (
    *("--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"),
    *("--no-session-persistence", "--strict-mcp-config"),
)
# Another SessionStart hook can supply a first prompt, which would be paid for.
_NO_PROMPTS = {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}


class Plugin(Record):
    id: str
    version: str = "unknown"
    enabled: bool = False
    errors: tuple[str, ...] = ()
    cached_in: str = Field("", alias="installPath")
    read_from: str = Field("", alias="readFromFolder")
    folder_version: str = Field("", alias="folderVersion")
    """The last two are for a plugin that is run in place, and not from the cache."""

    @property
    def name(self) -> str:
        return self.id.partition("@")[0]

    @property
    def folder(self) -> Path:
        return Path(self.read_from or self.cached_in)


@dataclass(frozen=True)
class Client:
    """The `claude` program. Each method may raise LoopctlError."""

    program: str
    folder: Path

    def version(self) -> tuple[int, ...]:
        if not (found := re.search(r"\d+\.\d+\.\d+", self._ask("--version"))):
            raise LoopctlError(f"{self.program} gave no version. Put Claude Code before it on PATH.")
        return tuple(map(int, found[0].split(".")))

    def plugins(self) -> list[Plugin]:
        try:
            return TypeAdapter(list[Plugin]).validate_json(self._ask("plugin", "list", "--json"))
        except ValidationError as error:
            remedy = "Update Claude Code and loopctl."
            raise LoopctlError(f"`claude plugin list --json` could not be read. {remedy}") from error

    def state_folder_of_hooks(self, plugin: Path | None = None) -> Path | None:
        """Start a real session, and return the folder that hooks/hook.sh reports. None if no hook ran."""
        with tempfile.TemporaryDirectory(prefix="loopctl-doctor-") as scratch:
            answer = Path(scratch, "answer")
            extra = ["--settings", json.dumps(_NO_PROMPTS)]
            extra += ["--plugin-dir", str(plugin)] if plugin else []
            try:
                self._ask(*_EMPTY_SESSION, *extra, env={"LOOPCTL_PROBE": str(answer)})
            except LoopctlError:
                if not answer.exists():
                    raise
            return Path(os.fsdecode(answer.read_bytes())) if answer.exists() else None

    def _ask(self, *arguments: str, env: dict[str, str] | None = None) -> str:
        command = shlex.join(["claude", *arguments[:2]])
        try:
            ran = processes.run([self.program, *arguments], self.folder, _SECONDS, env=env, errors_apart=True)
        except OSError as error:
            raise LoopctlError(f"{self.program} cannot be run ({error.strerror}). Reinstall it.") from error
        if ran.code != 0:
            said = " ".join((ran.errors or ran.output).split())[:300] or "no answer"
            raise LoopctlError(f"`{command}` failed ({said}). Start `claude` here to see why.")
        return ran.output


class ClientSettings:
    """Claude Code's settings files, read only to say which of them is to blame."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.files: dict[Path, object] = {}
        """The one that prevails comes first."""
        self.broken: dict[Path, str] = {}
        user = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"
        local = [place / ".claude/settings.local.json" for place in (folder, root)]
        for file in filter(os.path.exists, [_MANAGED_FILE, *local, folder / ".claude/settings.json", user]):
            try:
                self.files[file] = json.loads(read_text(file).strip() or "{}")
            except (OSError, ValueError, RecursionError) as error:
                self.broken[file] = str(error)

    def source(self, value: object, *keys: str) -> Path | None:
        """Return the file whose word on a setting counts, if it gives this value."""
        for file, document in self.files.items():
            if (found := table(document, *keys[:-1]).get(keys[-1])) is not None:
                return file if found == value else None
        return None
