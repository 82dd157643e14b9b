"""The folders outside the project that Claude Code's user has opened to the agent."""

import contextlib
import itertools
import json
import mmap
import re
import time
from pathlib import Path

import psutil

from loopctl.workspace.inspection import if_readable

_SNAPSHOT = b'"additionalWorkingDirectories":'
_ADDED = re.compile(
    rb'"content":"<local-command-stdout>Added (?:\\u001b\[1m)?(/[^"\n]*?)(?:\\u001b\[22m)? as a working dir'
)
_TRANSCRIPT_LAG_SECONDS = 1


def own_notes(transcript: str | None) -> list[Path]:
    """Return where the client has the agent keep its memory and its plans."""
    if not transcript or len(Path(transcript).parents) < 3:
        return []
    project, _, settings = Path(transcript).parents[:3]
    return [project / "memory", settings / "plans", settings / "todos", settings / "agent-memory"]


def added_folders(transcript: str | None, client: int | None) -> list[Path]:
    """Find the added folders in the client's arguments and transcript, since no hook input names them."""
    found = _from_arguments(client) if client else []
    deadline = time.monotonic() + _TRANSCRIPT_LAG_SECONDS * bool(transcript and client)
    while (recorded := _from_transcript(transcript or "")) is None and time.monotonic() < deadline:
        time.sleep(0.05)
    return [*found, *(recorded or ())]


def _from_arguments(client: int) -> list[Path]:
    words, cwd = list[str](), ""
    with if_readable():
        process = psutil.Process(client)
        words, cwd = process.cmdline(), process.cwd()
    folders = [word.partition("=")[2] for word in words if word.startswith("--add-dir=")]
    for at in (at for at, word in enumerate(words) if word == "--add-dir"):
        folders += itertools.takewhile(lambda word: not word.startswith("-"), words[at + 1 :])
    return [Path(cwd, folder) for folder in folders]


def _from_transcript(path: str) -> list[Path] | None:
    """Read the last record of them. What an agent or a tool wrote is escaped, and cannot pass for one."""
    with (
        contextlib.suppress(OSError, ValueError, TypeError),
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        if (start := data.rfind(_SNAPSHOT)) >= 0:
            listed = data[start + len(_SNAPSHOT) : data.find(b"\n", start)].decode()
            later = [json.loads(b'"%b"' % found[1]) for found in _ADDED.finditer(data, start)]
            return [Path(folder) for folder in (*json.JSONDecoder().raw_decode(listed)[0], *later)]
    return None
