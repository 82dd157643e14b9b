"""One loop on disk: an append-only journal, and a state file that is only a short cut through it.

Each journal line holds a JSON Merge Patch (RFC 7386) to the state, so replaying it needs none of the
judge's logic and gives the same loop in every later release.
"""

import contextlib
import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

from loopctl.errors import LoopctlError
from loopctl.messages.brief import saved_line
from loopctl.messages.line import PASSING_EVENTS
from loopctl.model.loop import Loop
from loopctl.model.record import Record
from loopctl.workspace.format1 import read_loop, stored_fields

FORMAT_VERSION = 1
Json = dict[str, Any]


def write_atomically(path: Path, data: bytes, *, durable: bool = False) -> None:
    scratch = path.with_name(f".{path.name}.new")
    with scratch.open("wb") as stream:
        stream.write(data)
        if durable:
            stream.flush()
            os.fsync(stream.fileno())
    scratch.replace(path)


class Journal:
    """The caller holds the project's lock while it appends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journal = folder / "journal.jsonl"
        self._state = folder / "state.json"
        self._document: Json = {}
        self._offset = 0
        self._loop: Loop | None = None
        self._encoded: dict[str, str] = {}

    def load(self) -> Loop:
        if self._loop is None:
            self._read_state_file()
        try:
            has_grown = os.stat(self._journal).st_size != self._offset
        except FileNotFoundError as error:
            raise self._damaged() from error
        for _ in self.replay() if has_grown else ():
            pass
        return self.replayed()

    def replay(self) -> Iterator[tuple[Json, Json]]:
        """Yield each event that has not been read yet, with the loop's fields as it left them."""
        for event, end in self._events_from(self._offset):
            self._take(event["patch"])
            self._offset, self._loop = end, None
            yield event, self._document

    def replayed(self) -> Loop:
        if self._loop is None:
            try:
                self._loop = read_loop(self._document)
            except (ValueError, KeyError, TypeError) as error:
                raise self._damaged() from error
        return self._loop

    def append(self, event: str, loop: Loop, **detail: object) -> None:
        patch = _patch(self._loop and stored_fields(self._loop), stored_fields(loop))
        entry = dict(version=FORMAT_VERSION, at=time.time(), event=event, **plain(detail), patch=patch)
        line = json.dumps(entry, separators=(",", ":")).encode() + b"\n"
        with self._journal.open("ab") as journal:
            # Anything past the last whole line is a write that was cut short.
            if journal.tell() != self._offset:
                journal.truncate(self._offset)
            journal.write(line)
            if event != "edit":
                journal.flush()
                os.fsync(journal.fileno())
        self._take(patch)
        self._offset, self._loop = self._offset + len(line), loop
        if event in PASSING_EVENTS and loop.status.state == "running":
            return
        # An edit changes few of the fields, and the others may hold thousands of findings.
        for key in self._document.keys() - self._encoded:
            self._encoded[key] = f"{json.dumps(key)}: {json.dumps(self._document[key])}"
        # A status bar reads only the first line.
        head = f'"version": {FORMAT_VERSION}, "journal_bytes": {self._offset}'
        head += f', "line": {json.dumps(saved_line(loop))}'
        state = f'{{{head},\n"loop": {{{", ".join(self._encoded[key] for key in self._document)}}}}}'
        with contextlib.suppress(OSError):
            write_atomically(self._state, state.encode())

    def events(self) -> Iterator[Json]:
        return (event for event, _ in self._events_from(0))

    def _take(self, patch: Json) -> None:
        _apply(self._document, patch)
        for key in patch:
            self._encoded.pop(key, None)

    def _read_state_file(self) -> None:
        self._document, self._offset, self._encoded = {}, 0, {}
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            state = json.loads(self._state.read_bytes())
            if state["version"] == FORMAT_VERSION and state["journal_bytes"] <= self._journal.stat().st_size:
                self._loop = read_loop(state["loop"])
                self._document, self._offset = state["loop"], state["journal_bytes"]

    def _events_from(self, offset: int) -> Iterator[tuple[Json, int]]:
        try:
            journal = self._journal.open("rb")
        except FileNotFoundError as error:
            raise self._damaged() from error
        with journal:
            journal.seek(offset)
            for line in journal:
                if not line.endswith(b"\n"):
                    return
                try:
                    event = json.loads(line)
                    version, _ = event["version"], event["patch"]
                except (ValueError, KeyError, TypeError) as error:
                    raise self._damaged() from error
                if version != FORMAT_VERSION:
                    raise LoopctlError(f"{self._journal} was written by a newer loopctl. Upgrade this one.")
                offset += len(line)
                yield event, offset

    def _damaged(self) -> LoopctlError:
        return LoopctlError(f"{self._journal} is damaged. Move {self.folder} away, and start a new loop.")


def plain(value: Any) -> Any:
    """Return JSON-ready data. File names that are not UTF-8 rule out pydantic's own JSON mode."""
    if isinstance(value, Record):
        return value.model_dump()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in cast("Json", value).items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in cast("list[Any]", value)]
    return value


def _patch(old: Any, new: Any) -> Any:
    if type(old) is not type(new) or not issubclass(type(new), Record | dict):
        return plain(new)
    before: Json = vars(old) if isinstance(old, Record) else old
    after: Json = vars(new) if isinstance(new, Record) else new
    changed = {
        key: _patch(before.get(key), value)
        for key, value in after.items()
        if key not in before or (before[key] is not value and before[key] != value)
    }
    return dict.fromkeys(before.keys() - after.keys()) | changed


def _apply(document: Json, patch: Json) -> None:
    for key, value in patch.items():
        if value is None:
            document.pop(key, None)
        elif isinstance(value, dict):
            if not isinstance(document.get(key), dict):
                document[key] = {}
            _apply(document[key], cast("Json", value))
        else:
            document[key] = value
