"""What the tests of faults share."""

import contextlib
import json
import subprocess
from pathlib import Path

import psutil

from tests.support.sandbox import command_line, hook_command, wait_for

WRONG, RIGHT = 'export const n: number = "1";\n', "export const n: number = 1;\n"
ENDLESS = ("-m", "0", "--stagnation-limit", "0", "--edit-timeout", "60s")


def begin(box, *flags, **options):
    box.start(*ENDLESS, *flags, CLAUDE_CODE_SESSION_ID="first", **options)
    return Path(box.status()["journal"])


def spawn_hook(box, kind, event, *, prefix=(), **fields):
    payload = {"session_id": "first", "hook_event_name": event, "cwd": str(box.root), **fields}
    hook = subprocess.Popen(
        [*prefix, *hook_command(kind)],
        cwd=box.root if box.root.exists() else box.base,
        env=box.env | {"CLAUDE_CODE_SESSION_ID": "first"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    hook.stdin.write(json.dumps(payload))
    hook.stdin.close()
    return hook


def answer_of(hook):
    with hook:
        output = hook.stdout.read()
    assert hook.returncode == 0, output
    return json.loads(output or "{}")


def servers(box):
    found = []
    for daemon in box.daemons():
        with contextlib.suppress(psutil.Error):
            found += (child for child in daemon.children() if "--lsp" in command_line(child))
    return found


def judged(journal):
    events = map(json.loads, journal.read_text().splitlines())
    return [event["iteration"] for event in events if event["event"] == "iteration"]


def finish(box, journal):
    """The right ending, with every iteration on record and nothing left running."""
    box.write({"a.ts": RIGHT, "b.ts": RIGHT})
    assert "COMPLETE" in box.stop()["systemMessage"]
    assert judged(journal) == list(range(1, box.status()["iteration"] + 1))
    wait_for(lambda: not box.processes(), 10)
