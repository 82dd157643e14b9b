"""Starts the jobs' processes, passes on their events, and ends them."""

import contextlib
import json
import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO

from loopctl.loop.events import Event
from loopctl.runner.drivers.failures import exited
from loopctl.runner.iteration import Result
from loopctl.runner.jobs.order import Order
from loopctl.runner.process_cleanup import JOB_MODULE
from loopctl.workspace import processes
from loopctl.workspace.keys import withheld_keys

_POLL_SECONDS = 0.1
# A git hook and an agent are each given some time to end.
_STOP_SECONDS = 3 * processes.CLEAN_UP_SECONDS


@dataclass
class _Child:
    order: Order
    process: subprocess.Popen[bytes]
    errors: IO[bytes]
    unread: bytearray = field(default_factory=bytearray)
    result: Result | None = None


class JobProcesses:
    def __init__(self, show: Callable[[Event], None]) -> None:
        self._show, self._selector = show, selectors.DefaultSelector()
        self._children: dict[str, _Child] = {}

    @property
    def running(self) -> dict[str, Order]:
        """By the job's id."""
        return {job: child.order for job, child in self._children.items()}

    def start(self, order: Order) -> None:
        errors = tempfile.TemporaryFile()  # noqa: SIM115
        with processes.undisturbed(), tempfile.TemporaryFile() as given:
            given.write(json.dumps(order.model_dump()).encode())
            given.seek(0)
            process = subprocess.Popen(
                [sys.executable, "-E", "-P", "-m", JOB_MODULE],
                cwd=order.root,
                env={**os.environ, **withheld_keys()},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
            assert process.stdout
            self._children[order.job] = child = _Child(order, process, errors)
            self._selector.register(process.stdout, selectors.EVENT_READ, child)

    def listen(self) -> Iterator[tuple[Order, Result]]:
        """Show the events that come within a moment, and yield each process that has ended."""
        for key, _ in self._selector.select(_POLL_SECONDS):
            child: _Child = key.data
            # `stop` must find neither half a line nor half a child.
            with processes.undisturbed():
                chunk = os.read(key.fd, 1 << 16)
                *lines, child.unread = (child.unread + chunk).split(b"\n")
                result = None if chunk else self._reap(child)
            for line in lines:
                self._take(child, json.loads(line))
            if result:
                yield child.order, result

    def stop(self) -> list[tuple[Order, Result]]:
        """Give every process Ctrl-C, and time to save its work."""
        ended, deadline = list[tuple[Order, Result]](), time.monotonic() + _STOP_SECONDS
        for child in self._children.values():
            child.process.send_signal(signal.SIGINT)
        while self._children and time.monotonic() < deadline:
            ended += self.listen()
        for child in list(self._children.values()):
            child.process.kill()
            self._reap(child)
        return ended

    def _take(self, child: _Child, message: Event) -> None:
        if "event" not in message:
            child.result = Result.model_validate(message["result"])
            return
        with contextlib.suppress(OSError):
            self._show(message)

    def _reap(self, child: _Child) -> Result:
        assert child.process.stdout
        self._selector.unregister(child.process.stdout)
        del self._children[child.order.job]
        with child.process, child.errors as errors:
            code = child.process.wait()
            errors.seek(0)
            failure = exited("A job's process", code, errors.read().decode(errors="replace"))
        return child.result or Result(ending=("error", failure.message))
