"""JSON messages to and from a server's standard streams, for both LSP and tsserver.

It is synchronous because one thread asks one question at a time, and every wait has a deadline.
"""

import json
import os
import re
import selectors
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from loopctl.toolkit.checker import CheckerError
from loopctl.workspace import processes

Message = dict[str, Any]
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_LONGEST_HEADER = 4096
_LONGEST_WAIT_SECONDS = 120


class Connection:
    def __init__(
        self,
        name: str,
        command: Sequence[str],
        cwd: Path,
        timeout: float,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.name, self._timeout = name, min(timeout, _LONGEST_WAIT_SECONDS)
        try:
            self._process = subprocess.Popen(
                command,
                cwd=cwd,
                env={**os.environ, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise self.fault(f"could not be started ({error})") from error
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        os.set_blocking(self._input.fileno(), False)
        self._received = bytearray()

    def deadline(self) -> float:
        return time.monotonic() + self._timeout

    def fault(self, what: str) -> CheckerError:
        return CheckerError(f"the {self.name} server {what}. It starts again at the next step.")

    def send(self, data: bytes) -> None:
        unsent, deadline = memoryview(data), self.deadline()
        while unsent:
            try:
                unsent = unsent[os.write(self._input.fileno(), unsent) :]
            except BlockingIOError:
                # It may be stuck writing to us.
                self._wait(deadline, writing=True)
            except OSError as error:
                raise self.fault("has exited") from error

    def receive(self, deadline: float) -> Message:
        while (message := self._take()) is None:
            self._wait(deadline, writing=False)
        return message

    def close(self) -> None:
        processes.end(self._process)
        self._input.close()
        self._output.close()

    def _wait(self, deadline: float, *, writing: bool) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._output, selectors.EVENT_READ)
            if writing:
                selector.register(self._input, selectors.EVENT_WRITE)
            left = deadline - time.monotonic()
            ready = selector.select(left) if left > 0 else []
        if not ready:
            raise self.fault("did not answer in time")
        if any(key.fileobj is self._output for key, _ in ready):
            if not (chunk := os.read(self._output.fileno(), 1 << 16)):
                raise self.fault("has exited")
            self._received += chunk

    def _take(self) -> Message | None:
        header_end = self._received.find(b"\r\n\r\n", 0, _LONGEST_HEADER)
        if header_end < 0 and len(self._received) < _LONGEST_HEADER:
            return None
        try:
            if not (length := _LENGTH.search(self._received[: max(0, header_end)])):
                raise ValueError("no length")
            end = header_end + 4 + int(length[1])
            if len(self._received) < end:
                return None
            message: object = json.loads(self._received[header_end + 4 : end].decode(errors="replace"))
            if not isinstance(message, dict):
                raise ValueError("no object")
        except ValueError as error:
            raise self.fault("sent something that is not a message") from error
        del self._received[:end]
        return cast("Message", message)
