"""Reads the end of a session's transcript, for what the Stop hook's input leaves out.

The format is Claude Code's own and may change, so whatever is not understood is passed over.
"""

import contextlib
import itertools
import json
import mmap
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from loopctl.workspace.json_values import table, tables

_MOST_BYTES = 64 << 20
_MOST_TEXT = 1 << 20
# A command typed while a Stop hook ran lies before that Stop's record.
_RESPONSES_SEARCHED = 3
_SCHEDULERS = ("ScheduleWakeup", "CronCreate")
Entry = dict[str, Any]


@dataclass
class Ending:
    messages: list[str] = field(default_factory=list[str])
    used_tools: bool = False
    scheduled: list[str] = field(default_factory=list[str])
    """The prompts that the agent has asked to be sent later."""
    queued: list[str] = field(default_factory=list[str])
    """What the user has typed meanwhile. Slash commands wait until the turn ends, and a loop is one turn."""

    def arguments_of(self, command: str) -> list[str]:
        """Return what follows this slash command of loopctl's, for each time that it is queued."""
        typed = (words.strip().split(maxsplit=1) for words in self.queued)
        return ["".join(words[1:]) for words in typed if words[:1] == [f"/loopctl:{command}"]]

    @property
    def cancel_queued(self) -> bool:
        return bool(self.arguments_of("cancel-loop"))


def read_ending(path: str | None, last_block: str | None, since: float) -> Ending:
    """Read the response that has just ended. The hook's input has only its last block of text."""
    ending = Ending()
    blocks: list[tuple[object, str]] = []
    queue_events: list[Entry] = []
    boundaries, room = 0, _MOST_TEXT
    for entry in _entries_backwards(path) if path else ():
        if entry.get("type") == "queue-operation":
            queue_events.append(entry)
        elif _is_boundary(entry):
            boundaries += 1
            if boundaries == _RESPONSES_SEARCHED:
                break
        elif entry.get("type") == "assistant" and not boundaries and not entry.get("isSidechain"):
            for block in reversed(_blocks(entry)):
                ending.used_tools |= block.get("type") == "tool_use"
                if block.get("name") in _SCHEDULERS and (prompt := table(block, "input").get("prompt")):
                    ending.scheduled.append(str(prompt))
                if block.get("type") == "text" and room > 0:
                    blocks.append((entry["message"].get("id"), str(block.get("text", ""))))
                    room -= len(blocks[-1][1])
    for _, group in itertools.groupby(reversed(blocks), key=lambda block: block[0]):
        ending.messages.append("\n".join(text for _, text in group))
    if last_block and not (ending.messages and ending.messages[-1].rstrip().endswith(last_block.strip())):
        # The transcript is absent or behind, so what it has may be an earlier response.
        ending.messages = [last_block]
    ending.queued = _still_queued(queue_events[::-1], since)
    return ending


def _still_queued(events: list[Entry], since: float) -> list[str]:
    queue: list[Entry] = []
    for event in events:
        match event.get("operation"):
            case "enqueue":
                queue.append(event)
            case "dequeue":
                queue = queue[1:]
            case _:
                queue = [entry for entry in queue if event.get("content") not in (None, entry.get("content"))]
    return [str(entry.get("content")) for entry in queue if not _is_before(entry, since)]


def _is_before(entry: Entry, moment: float) -> bool:
    try:
        return datetime.fromisoformat(entry["timestamp"]).timestamp() < moment
    except (KeyError, TypeError, ValueError):
        return False


def _is_boundary(entry: Entry) -> bool:
    """Tell whether a response begins after this entry: a prompt, or the last Stop."""
    if entry.get("type") == "user" and not entry.get("isMeta") and not entry.get("isSidechain"):
        return not any(block.get("type") == "tool_result" for block in _blocks(entry))
    return entry.get("subtype") == "stop_hook_summary"


def _blocks(entry: Entry) -> list[Entry]:
    return tables(table(entry, "message").get("content"))


def _entries_backwards(path: str) -> Iterator[Entry]:
    with (
        contextlib.suppress(OSError, ValueError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        end, floor = len(data), max(0, len(data) - _MOST_BYTES)
        while end > floor:
            start = max(floor, data.rfind(b"\n", floor, end - 1) + 1)
            with contextlib.suppress(ValueError, RecursionError):
                if isinstance(entry := json.loads(data[start:end]), dict):
                    yield entry
            end = start
