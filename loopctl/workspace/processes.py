"""Child processes: each has a deadline, bounded output, and leaves nothing running behind it."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from loopctl.workspace.text import decode

KEPT_BYTES = 1 << 20
_POLL_SECONDS = 0.05
_MARK = "LOOPCTL_RUN_"


@dataclass(frozen=True)
class Finished:
    code: int | None
    """None if the deadline passed, and negative for a signal."""
    output: str
    """The end of standard output, with standard error unless that was kept apart."""
    errors: str = ""


def run(
    command: Sequence[str],
    cwd: Path,
    timeout: float,
    *,
    env: Mapping[str, str] | None = None,
    keep: int = KEPT_BYTES,
    errors_apart: bool = False,
) -> Finished:
    """Run to the end or the deadline. `env` adds to our own. Raises OSError if it cannot start."""
    with subprocess.Popen(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if errors_apart else subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            streams = _collect(process, time.monotonic() + timeout, keep)
            code = process.poll()
        finally:
            end(process)
    return Finished(code, *(decode(bytes(stream[-keep:])) for stream in streams))


def run_shell(command: str, cwd: Path, timeout: float, *, env: Mapping[str, str] | None = None) -> Finished:
    return run(["/bin/sh", "-c", command], cwd, timeout, env=env)


def end(process: subprocess.Popen[bytes]) -> None:
    """Kill a child that was started in its own session, and all that it started."""
    descendants: list[psutil.Process] = []
    if process.poll() is None:
        with contextlib.suppress(psutil.Error):
            descendants = psutil.Process(process.pid).children(recursive=True)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for descendant in descendants:
        with contextlib.suppress(psutil.Error):
            descendant.kill()
    process.wait()


def _collect(process: subprocess.Popen[bytes], deadline: float, keep: int) -> list[bytearray]:
    buffers = {pipe.fileno(): bytearray() for pipe in (process.stdout, process.stderr) if pipe}
    with selectors.DefaultSelector() as selector:
        for descriptor in buffers:
            selector.register(descriptor, selectors.EVENT_READ)
        while selector.get_map() and time.monotonic() < deadline:
            if process.poll() is not None:
                # What it left in the background may hold the pipe open for ever.
                deadline = min(deadline, time.monotonic() + 4 * _POLL_SECONDS)
            for key, _ in selector.select(_POLL_SECONDS):
                buffer = buffers[key.fd]
                if chunk := os.read(key.fd, 1 << 16):
                    buffer += chunk
                    del buffer[:-keep]
                else:
                    selector.unregister(key.fd)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(max(0, deadline - time.monotonic()))
    return list(buffers.values())


def mark_of(loop_id: str) -> str:
    """The variable that every process of a run inherits."""
    return _MARK + loop_id.replace("-", "_")


def without_marks() -> dict[str, str]:
    """Our environment, for a process that must outlive the agent."""
    return {name: value for name, value in os.environ.items() if not name.startswith(_MARK)}
