"""What a loop tells the world: one JSON object for each thing that happens."""

import contextlib
import copy
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from loopctl.printing import with_each_text
from loopctl.secrets.local import refresh_secrets
from loopctl.secrets.tokens import mask_secrets

FORMAT_VERSION = 1
FILE = "events.jsonl"
SUBJECTS = (
    *("command", "file_path", "filePath", "notebook_path", "url", "pattern", "query", "path", "dir_path"),
    *("skill", "description"),
)
"""The arguments that say what a tool was called on, the most telling first."""
Event = dict[str, Any]
_LONGEST_TEXT = 8000


class Events:
    def __init__(
        self, folder: Path, iteration: int, show: Callable[[Event], None] = lambda _: None, **about: object
    ) -> None:
        """`about` are fields that every event has: a job's slot and task."""
        self._file, self._show, self._about, self._left_out = folder / FILE, show, about, ""
        self.iteration = iteration

    def without(self, event: str) -> "Events":
        """Return the like, which keeps quiet about that kind of event."""
        other = copy.copy(self)
        other._left_out = event
        return other

    def __call__(self, event: str, **fields: object) -> None:
        if event == self._left_out:
            return
        fields = self._about | fields
        # The agent may have just written the value that it now prints.
        refresh_secrets()
        record = {"version": FORMAT_VERSION, "at": time.time(), "event": event, "iteration": self.iteration}
        record |= with_each_text(fields, lambda text: mask_secrets(text[: 2 * _LONGEST_TEXT])[:_LONGEST_TEXT])
        # Neither a full disk nor a closed terminal may keep the agent from being ended.
        with contextlib.suppress(OSError), self._file.open("ab", buffering=0) as log:
            # In one write, since several jobs share the file.
            log.write(json.dumps(record).encode() + b"\n")
        with contextlib.suppress(OSError):
            self._show(record)
