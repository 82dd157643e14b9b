"""Drives the real Claude Code client, headless or in a terminal."""

import contextlib
import json
import shlex
import subprocess
from dataclasses import dataclass

from tests.support.files import CHECKOUT
from tests.support.model import Model, tool
from tests.support.sandbox import CLIENT, wait_for
from tests.support.tiers import needs_full_tier

PERMISSIONS = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]


@dataclass
class Conversation:
    model: Model
    events: list

    @property
    def notices(self):
        """What the hooks showed to the user."""
        return [e["content"] for e in self.events if e.get("subtype") == "informational"]

    @property
    def session(self):
        return self.events[-1]["session_id"]


def converse(box, script, prompt="Go.", *arguments, side_scripts=None, plugin=CHECKOUT, **env):
    """Runs the client once, and insists that it asked for exactly the script."""
    needs_full_tier("client")
    command = [str(CLIENT), "-p", prompt, *(["--plugin-dir", str(plugin)] if plugin else []), *PERMISSIONS]
    with Model(script, side_scripts) as model:
        arguments = ["--output-format", "stream-json", "--verbose", *arguments]
        result = box.run(*command, *arguments, ANTHROPIC_BASE_URL=model.url, **env)
    conversation = Conversation(model, [json.loads(line) for line in result.stdout.splitlines()])
    assert (len(model.script), model.overrun) == (0, 0), (
        model.script,
        model.overrun,
        conversation.notices,
        result.stderr,
    )
    return conversation


def rewrite(box, name, content):
    """The client lets a model overwrite only a file that it has read."""
    path = str(box.root / name)
    return [tool("Read", file_path=path), tool("Write", file_path=path, content=content)]


class Terminal:
    def __init__(self, box, name="tmux"):
        self._box, self._name = box, name

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", self._box.base / self._name, *arguments]
        return subprocess.run(command, env=self._box.env, capture_output=True, text=True, check=False).stdout

    def screen(self):
        return " ".join(self.tmux("capture-pane", "-p", "-S", "-500").split())

    def expect(self, words, times=1):
        try:
            wait_for(lambda: self.screen().count(words) >= times)
        except AssertionError:
            raise AssertionError(f"{words!r} never showed:\n{self.tmux('capture-pane', '-p')}") from None

    def type(self, words):
        before = self.screen().count(words)
        self.tmux("send-keys", "-l", words + " ")
        self.expect(words, before + 1)
        self.tmux("send-keys", "Enter")


@contextlib.contextmanager
def terminal(box, script):
    onboarded = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(box.root): {"hasTrustDialogAccepted": True}},
    }
    (box.home / ".claude.json").write_text(json.dumps(onboarded))
    window = Terminal(box)
    with Model(script) as model:
        env = box.env | {"ANTHROPIC_BASE_URL": model.url, "TERM": "xterm-256color"}
        command = ["env", "-i", *map("=".join, env.items()), str(CLIENT), "--plugin-dir", str(CHECKOUT)]
        window.tmux("new", "-d", "-x", "120", "-y", "200", "-c", box.root, shlex.join(command + PERMISSIONS))
        try:
            window.expect("accept edits on")
            yield window, model
        finally:
            window.tmux("kill-server")
