"""A user's machine in miniature: a project, an empty home folder, and an environment built from nothing."""

import contextlib
import json
import os
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import psutil

from tests.support.contracts import check_status
from tests.support.files import CHECKOUT, write
from tests.support.forking import run_forked
from tests.support.tiers import in_quick_test

CLIENT = Path(sysconfig.get_path("purelib"), "claude_agent_sdk/_bundled/claude")
_NO_CLIENT = Path(__file__).with_name("no_client")
_FOR_SPEED = ("NODE_COMPILE_CACHE", "PYTEST_DISABLE_PLUGIN_AUTOLOAD")
BAD, GOOD = 'count: int = "one"\n', "count: int = 1\n"
TYPED = {"a.py": GOOD, "pyrightconfig.json": "{}\n"}
"""A project that has chosen a type checker, so that BAD fails the standing checks."""
DONE = "<loopctl:done />"
HOOKS = [
    hook
    for groups in json.loads((CHECKOUT / "hooks/hooks.json").read_text())["hooks"].values()
    for group in groups
    for hook in group["hooks"]
]


def hook_command(kind):
    """The line from hooks.json, in the shell and with the variable that the client gives it."""
    [line] = {hook["command"] for hook in HOOKS if hook["command"].endswith(f" {kind}")}
    return ["/usr/bin/env", f"CLAUDE_PLUGIN_ROOT={CHECKOUT}", "/bin/sh", "-c", line]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


class Sandbox:
    def __init__(self, base):
        self.base = base
        self.root, self.home, temp = base / "my projé", base / "home", base / "t"
        for folder in (self.root, self.home, temp):
            folder.mkdir(mode=0o700)
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
        self.state = self.home / "loop state"
        clients = _NO_CLIENT if in_quick_test() else CLIENT.parent
        self.env = {
            "HOME": str(self.home),
            "LOOPCTL_HOME": str(self.state),
            "PATH": os.pathsep.join([str(clients), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "LANG": "C.UTF-8",
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(temp)),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": "http://127.0.0.1:9",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            **{name: os.environ[name] for name in _FOR_SPEED if name in os.environ},
        }

    def write(self, files):
        write(self.root, files)

    def commit(self, files):
        self.write({".gitignore": "__pycache__/\nnode_modules\n", **files})
        self.run("sh", "-c", "git init -q && git add -A && git commit -qm start").check_returncode()

    def run(self, *command, stdin="", cwd=None, **env):
        options = {"capture_output": True, "text": True, "timeout": 600, "check": False}
        return subprocess.run(command, cwd=cwd or self.root, env=self.env | env, input=stdin, **options)

    def loopctl(self, *arguments, stdin="", cwd=None, **env):
        forked = run_forked(arguments, cwd or self.root, self.env | env, stdin)
        return forked or self.run("loopctl", *arguments, stdin=stdin, cwd=cwd, **env)

    def start(self, *flags, task="Fix all errors.", **options):
        result = self.loopctl("start-loop", "--task", task, *flags, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def status(self, **options):
        return check_status(json.loads(self.loopctl("status", "--json", **options).stdout))

    def ending(self):
        status = self.status()
        return status["state"], status["iteration"]

    def hook(self, kind, event, session="first", raw=None, env=None, **fields):
        """Runs the plugin's hook command as the client does, and returns its answer."""
        payload = {"session_id": session, "hook_event_name": event, "cwd": str(self.root), "prompt_id": "p1"}
        stdin = json.dumps(payload | fields) if raw is None else raw
        env = {"CLAUDE_CODE_SESSION_ID": session, "CLAUDE_PROJECT_DIR": str(self.root), **(env or {})}
        result = self.run(*hook_command(kind), stdin=stdin, **env)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout or "{}")

    def prompt(self, words="Go.", **fields):
        return self.hook("turn", "UserPromptSubmit", prompt=words, **fields)

    def edit(self, files, tool="Bash", **fields):
        """Changes files as a tool would, and returns what the agent is told."""
        self.write(files)
        return told(self.hook("tool", "PostToolUse", tool_name=tool, **fields))

    def stop(self, words="Made some changes.", **fields):
        return self.hook("turn", "Stop", last_assistant_message=words, **fields)

    def processes(self):
        """Whatever was started from this sandbox and is still running."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home):
                    found.append(process)
        return found

    def daemons(self):
        return [process for process in self.processes() if "loopctl.cli.daemon" in command_line(process)]

    def close(self):
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()


def told(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def command_line(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []
