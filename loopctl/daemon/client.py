"""Asks the project's daemon, and starts it if need be.

A request is a verb, a line break and a body. The answer is all that comes back.
"""

import contextlib
import json
import socket
import subprocess
import sys

from loopctl import __version__
from loopctl.loop.reuse import Servers
from loopctl.model.outcomes import Outcome
from loopctl.model.record import Record
from loopctl.model.scope import Scope
from loopctl.workspace.locks import lock
from loopctl.workspace.project import Project

SOCKET = "daemon.sock"
_START_SECONDS = 30


class MeasureRequest(Record):
    version: str
    scope: Scope
    timeout: float


class MeasureAnswer(Record):
    outcomes: list[Outcome]


class Daemon(Servers):
    def __init__(self, project: Project, *, starts: bool = True) -> None:
        """Without `starts`, a daemon is used only if something else has started it."""
        self._project, self._starts = project, starts
        self._expected: socket.socket | None = None

    def is_running(self) -> bool:
        if connection := self._connect():
            connection.close()
        return connection is not None

    def expect(self, scope: Scope, timeout: float) -> None:
        request = MeasureRequest(version=__version__, scope=scope, timeout=timeout)
        body = json.dumps(request.model_dump()).encode()
        with contextlib.suppress(OSError):
            self._expected = self._send("measure", body, 2 * timeout + _START_SECONDS)

    def measure(self, scope: Scope, timeout: float) -> list[Outcome]:
        if self._expected is None:
            self.expect(scope, timeout)
        connection, self._expected = self._expected, None
        with contextlib.suppress(OSError, ValueError):
            if connection:
                return MeasureAnswer.model_validate(json.loads(_answer(connection))).outcomes
        return super().measure(scope, timeout)

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self.ask("discard", b"", _START_SECONDS)

    def dismiss(self) -> None:
        """Have the daemon leave now, with its servers."""
        with contextlib.suppress(OSError):
            self.ask("leave", b"", _START_SECONDS)

    def ask(self, verb: str, body: bytes, timeout: float) -> bytes:
        """Send a request, and return the answer. Raises OSError if no daemon can be had."""
        return _answer(self._send(verb, body, timeout))

    def _send(self, verb: str, body: bytes, timeout: float) -> socket.socket:
        connection = self._connect() or self._start()
        connection.settimeout(timeout)
        connection.sendall(verb.encode() + b"\n" + body)
        connection.shutdown(socket.SHUT_WR)
        return connection

    def _connect(self) -> socket.socket | None:
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(_START_SECONDS)
        try:
            # A socket's path may be about 100 bytes long, and the folder's may be longer.
            with contextlib.chdir(self._project.state):
                connection.connect(SOCKET)
        except OSError:
            connection.close()
            return None
        return connection

    def _start(self) -> socket.socket:
        project, log_file = self._project, self._project.state / "daemon.log"
        if not self._starts:
            raise OSError(0, "no daemon is running")
        from loopctl.workspace.processes import without_marks  # It brings psutil.

        with lock(project.state / "daemon-start.lock", 2 * _START_SECONDS):
            if connection := self._connect():
                return connection
            # A child that held the hook's own streams would make Claude Code discard the hook's answer.
            with log_file.open("wb") as log, contextlib.suppress(subprocess.TimeoutExpired):
                subprocess.run(
                    [sys.executable, "-E", "-P", "-m", "loopctl.cli.daemon", project.root, project.home],
                    cwd=project.state,
                    env=without_marks(),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    timeout=_START_SECONDS,
                    check=False,
                )
            if connection := self._connect():
                return connection
        raise OSError(0, "the daemon did not start", str(log_file))


def _answer(connection: socket.socket) -> bytes:
    with connection, connection.makefile("rb") as stream:
        return stream.read()
