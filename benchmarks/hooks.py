"""A loop on a real project, whose hooks are run from hooks.json exactly as Claude Code runs them."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import psutil

CHECKOUT = Path(__file__).resolve().parent.parent
_HOOKS: dict[str, Any] = json.loads((CHECKOUT / "hooks/hooks.json").read_text())["hooks"]
# The daemon has begun its last background work by then.
_PAUSE_SECONDS = 4.3


class Project:
    def __init__(self, base: Path) -> None:
        self.root = base / "project"
        self.root.mkdir()
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(base),
            "LOOPCTL_HOME": str(base / "state"),
            "CLAUDE_PLUGIN_ROOT": str(CHECKOUT),
            "CLAUDE_PROJECT_DIR": str(self.root),
            "CLAUDE_CODE_SESSION_ID": "benchmark",
        }

    def timed(self, command: Sequence[str], stdin: str = "") -> tuple[float, str]:
        began = time.perf_counter()
        ran = subprocess.run(command, cwd=self.root, env=self.env, input=stdin.encode(), capture_output=True)
        return time.perf_counter() - began, ran.stdout.decode()

    def hook(self, event: str, expected: str = "", **fields: object) -> float:
        """Its time. Its answer must match `expected`, or be empty, since a wrong answer can be fast."""
        command = ["/bin/sh", "-c", _HOOKS[event][0]["hooks"][0]["command"]]
        payload = {"session_id": "benchmark", "hook_event_name": event, "cwd": str(self.root), **fields}
        seconds, answer = self.timed(command, json.dumps(payload))
        if not (re.search(expected, answer) if expected else not answer):
            raise SystemExit(f"{event} should have answered {expected!r}, and said: {answer[:2000]}")
        return seconds

    def start(self, *flags: str) -> None:
        commit = (
            "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm start"
        )
        subprocess.run(commit, shell=True, cwd=self.root, env=self.env, check=True)
        limits = ["--max-iterations", "0", "--stagnation-limit", "0", "--edit-timeout", "60s"]
        command = [sys.executable, "-m", "loopctl", "start-loop", "--task", "Work.", *limits, *flags]
        subprocess.run(command, cwd=self.root, env=self.env, check=True, stdout=subprocess.DEVNULL)

    def judged(self, path: str) -> str:
        """Return the findings that the loop has on record for a file, as JSON."""
        [state] = Path(self.env["LOOPCTL_HOME"]).glob("projects/*/loops/*/state.json")
        return json.dumps(json.loads(state.read_text())["loop"]["files"].get(path))

    def processes(self) -> list[psutil.Process]:
        found: list[psutil.Process] = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                found += [process] * (process.environ().get("LOOPCTL_HOME") == self.env["LOOPCTL_HOME"])
        return found

    def daemon(self) -> psutil.Process:
        return next(process for process in self.processes() if "loopctl.cli.daemon" in process.cmdline())

    def settle(self) -> None:
        """Wait until the daemon has done all that it put off, so that it slows no alternative."""
        family = [daemon := self.daemon(), *daemon.children(recursive=True)]
        time.sleep(_PAUSE_SECONDS)
        spent = -1.0
        while (now := sum(sum(each.cpu_times()[:2]) for each in family if each.is_running())) > spent + 0.011:
            spent = now
            time.sleep(0.1)


@contextlib.contextmanager
def project() -> Generator[Project]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        made = Project(Path(scratch).resolve())
        try:
            yield made
        finally:
            made.timed([sys.executable, "-m", "loopctl", "cancel-loop"])
            psutil.wait_procs(made.processes(), 10)
