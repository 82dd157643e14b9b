"""Plays the recording in a scratch folder, and removes it afterwards."""

import contextlib
import json
import tempfile
import textwrap
import tomllib
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from loopctl.checks.check import Progress
from loopctl.daemon.client import Daemon
from loopctl.hosts.claude.events import on_stop
from loopctl.hosts.claude.payload import Output, Payload
from loopctl.loop import lifecycle
from loopctl.loop.start import start
from loopctl.model.loop import Loop, Owner
from loopctl.settings.loading import validate
from loopctl.views import summaries
from loopctl.views.console import Document
from loopctl.views.documents import loop_document
from loopctl.workspace.locks import lock
from loopctl.workspace.project import Project
from loopctl.workspace.store import Store

_SESSION = "demo"
_INTRODUCTION = (
    "The agent in this demo is a replay of recorded edits: no model is called.\n"
    "The checkers and the judge are the real ones, at work on a scratch project.\n"
)
_INVITATION = "To loop on your own project: `loopctl install`, then /loopctl:start-loop TASK in Claude Code."
Show = Callable[[str], None]


def replay(show: Show, progress: Callable[[], contextlib.AbstractContextManager[Progress]]) -> Document:
    recording = tomllib.loads(files("loopctl.demo").joinpath("recording.toml").read_text("utf-8"))
    show(_INTRODUCTION)
    with tempfile.TemporaryDirectory(prefix="loopctl-demo-", ignore_cleanup_errors=True) as scratch:
        project = Project(Path(scratch).resolve() / "project", Path(scratch).resolve() / "state")
        for name, text in recording["files"].items():
            (project.root / name).parent.mkdir(parents=True, exist_ok=True)
            (project.root / name).write_text(text)
        store, daemon = Store(project), Daemon(project)
        settings = validate(recording["flags"] | {"edit_timeout": "60s"})
        task, owner = recording["task"], Owner(session=_SESSION)
        try:
            with progress() as step:
                loop = start(store, project.root, task, settings, daemon, owner=owner, progress=step)
            show(summaries.start_text(loop))
            for number, response in enumerate(recording["responses"], 1):
                show(f"\n--- Response {number} (replay) ---")
                loop = _play(response, store, daemon, show) or loop
        finally:
            lifecycle.cancel(store)
            # The daemon holds this lock until it has gone.
            with contextlib.suppress(TimeoutError), lock(project.state / "daemon.lock", 10):
                pass
        show(f"\n{_INVITATION}")
        return loop_document(loop, store.folder(loop.id)) | {"replay": True}


def _play(response: dict[str, Any], store: Store, daemon: Daemon, show: Show) -> Loop | None:
    for edit in response["edits"]:
        file = store.project.root / edit["path"]
        file.write_text(file.read_text().replace(edit["old"], edit["new"]))
        show(f"Agent edits {edit['path']}")
        event = Payload(session_id=_SESSION, hook_event_name="PostToolUse", tool_name="Edit")
        told = _context(json.loads(daemon.ask("tool", event.model_dump_json().encode(), 120) or "{}"))
        show(textwrap.indent(told.partition("\n")[2], "  "))
    show(f"Agent says: {response['says']}\n")
    stop = Payload(session_id=_SESSION, hook_event_name="Stop", last_assistant_message=response["says"])
    output = on_stop(store, stop, daemon)
    if told := _context(output):
        show("loopctl sends it back: " + told.partition("\n")[0])
    show(output.get("systemMessage", ""))
    return store.load()


def _context(output: Output) -> str:
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")
