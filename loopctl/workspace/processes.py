"""Child processes: each has a deadline, bounded output, and leaves nothing running behind it."""

import contextlib
import hashlib
import os
import resource
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.families import following
from loopctl.workspace.inspection import alive, if_readable

KEPT_BYTES = 1 << 20
_POLL_SECONDS = 0.05
CLEAN_UP_SECONDS = 10
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)
_MARK = "LOOPCTL_RUN_"


@dataclass(frozen=True)
class Finished:
    code: int | None
    """None if the deadline passed, and negative for a signal."""
    output: str
    """The end of standard output, with standard error unless that was kept apart."""
    errors: str = ""

    @property
    def complaint(self) -> str:
        """Why it failed, in its own last words if it had any."""
        said = mask_secrets(self.output.strip())
        if (cut := len(said) - 1500) > 0:
            said = f"({cut:,} earlier characters are left out) {said[cut:]}"
        ending = "it timed out" if self.code is None else "" if said else f"exit code {self.code}"
        return f"{said}\n{ending}".strip()


def run(
    command: Sequence[str],
    cwd: Path,
    timeout: float,
    *,
    env: Mapping[str, str] | None = None,
    keep: int = KEPT_BYTES,
    errors_apart: bool = False,
    is_patient: bool = False,
) -> Finished:
    """Run to the end or the deadline. `env` adds to our own. Raises OSError if it cannot start.

    With `is_patient`, a command that is broken off gets Ctrl-C and time to clean up before it is killed.
    """
    with (
        subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if errors_apart else subprocess.STDOUT,
            start_new_session=True,
        ) as process,
        following(process.pid) as family,
    ):
        try:
            streams = _collect(process, time.monotonic() + timeout, keep)
            code = process.poll()
        finally:
            with undisturbed() if is_patient else contextlib.nullcontext():
                if is_patient and process.poll() is None:
                    _interrupt(process)
                end(process)
                send(family.count(), signal.SIGKILL)
    return Finished(code, *(stream[-keep:].decode("utf-8-sig", "replace") for stream in streams))


def run_shell(
    command: str, cwd: Path, timeout: float, *, env: Mapping[str, str] | None = None, keep: int = KEPT_BYTES
) -> Finished:
    return run(["/bin/sh", "-c", command], cwd, timeout, env=env, keep=keep)


def end(process: subprocess.Popen[bytes]) -> None:
    """Kill a child that was started in its own session, and all that it started."""
    descendants = family_of(process.pid)[1:] if process.poll() is None else []
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    send(descendants, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def undisturbed() -> Generator[None]:
    """Put off signals until the block ends, so that a second Ctrl-C cannot break off the clearing up."""
    caught: list[int] = []
    handlers = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in _STOPPING}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in caught[:1]:
            signal.raise_signal(number)


def family_of(pid: int) -> list[psutil.Process]:
    """Return the process and then its descendants, or none if it has gone."""
    with if_readable():
        return [leader := psutil.Process(pid), *leader.children(recursive=True)]
    return []


def send(processes: Iterable[psutil.Process], number: int) -> None:
    for process in processes:
        with if_readable():
            process.send_signal(number)


def _interrupt(process: subprocess.Popen[bytes]) -> None:
    family = family_of(process.pid)
    for number, seconds in ((signal.SIGINT, CLEAN_UP_SECONDS), (signal.SIGTERM, 2)):
        send(alive(family), number)
        deadline = time.monotonic() + seconds
        while alive(family) and time.monotonic() < deadline:
            # Its output is read on, or a full pipe would hold it up.
            _collect(process, time.monotonic() + _POLL_SECONDS, 1)
            time.sleep(_POLL_SECONDS / 5)
    send(alive(family), signal.SIGKILL)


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
    """Name the variable that every process of a run inherits."""
    return _MARK + loop_id.replace("-", "_")


def without_marks() -> dict[str, str]:
    """Return our environment, for a process that must outlive the agent."""
    return {name: value for name, value in os.environ.items() if not name.startswith(_MARK)}


def limit_of(mark: str) -> int:
    """Return a second form of the mark, for processes that clear their environment.

    They still inherit their resource limits, and Linux has not enforced the one on file locks since 2.4.
    """
    return 1 << 61 | int(hashlib.sha256(mark.encode()).hexdigest()[:14], 16)


def pass_on_limit(mark: str) -> None:
    """Give this process and its later children the mark's limit, or take it away if the mark is empty."""
    if sys.platform == "linux":
        hard = resource.getrlimit(psutil.RLIMIT_LOCKS)[1]
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(psutil.RLIMIT_LOCKS, (limit_of(mark) if mark else hard, hard))


def may_have_mark(pid: int, mark: str) -> bool:
    """Rule out most of the machine's processes at a tenth of the cost of `has_mark`."""
    if sys.platform != "linux":
        return True
    with contextlib.suppress(OSError):
        if resource.prlimit(pid, psutil.RLIMIT_LOCKS)[0] == limit_of(mark):
            return True
        with open(f"/proc/{pid}/environ", "rb", buffering=0) as environment:
            return mark.encode() in environment.read()
    return False


def has_mark(process: psutil.Process, mark: str) -> bool:
    with if_readable():
        is_limited = sys.platform == "linux" and process.rlimit(psutil.RLIMIT_LOCKS)[0] == limit_of(mark)
        return is_limited or mark in process.environ()
    return False
