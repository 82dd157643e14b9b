"""Claude Code's settings files, read only to say which of them is to blame."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from loopctl.workspace.json_values import table
from loopctl.workspace.text import read_text

_MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"


@dataclass(frozen=True)
class ClientSettings:
    files: dict[Path, object]
    """The one that prevails comes first."""
    broken: dict[Path, str]

    def source(self, value: object, *keys: str) -> Path | None:
        """The file whose word on a setting counts, if it gives this value."""
        for file, document in self.files.items():
            if (found := table(document, *keys[:-1]).get(keys[-1])) is not None:
                return file if found == value else None
        return None


def read_client_settings(root: Path, folder: Path) -> ClientSettings:
    user = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    places = [
        Path(_MANAGED, "managed-settings.json"),
        *(place / ".claude/settings.local.json" for place in (folder, root)),
        folder / ".claude/settings.json",
        user / "settings.json",
    ]
    settings = ClientSettings({}, {})
    for file in filter(os.path.exists, places):
        try:
            settings.files[file] = json.loads(read_text(file).strip() or "{}")
        except (OSError, ValueError, RecursionError) as error:
            settings.broken[file] = str(error)
    return settings
