"""Answers requests for as long as the project has a loop, and then leaves with all its servers."""

import contextlib
import io
import json
import os
import shutil
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

import loopctl
from loopctl import __version__
from loopctl.daemon.client import SOCKET, MeasureAnswer, MeasureRequest
from loopctl.daemon.searching import answer_search
from loopctl.daemon.worker import Worker
from loopctl.loop.edits import Recheck
from loopctl.loop.lifecycle import latest
from loopctl.secrets.local import learn_secrets
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.locks import is_locked, lock
from loopctl.workspace.processes import send
from loopctl.workspace.project import Project
from loopctl.workspace.store import Store
from loopctl.workspace.tree import stamp

_SCRATCH = "daemon-tmp"
_POLL_SECONDS = 0.5
_IDLE_SECONDS = 30 * 60
# Time for whoever started the daemon to put its question.
_GRACE_SECONDS = 1


class Handlers(NamedTuple):
    """A host's answers to its tool hooks. Each takes the hook's input, and returns what the hook prints."""

    before_tool: Callable[[Store, bytes, Mapping[str, str]], bytes]
    after_tool: Callable[[Store, bytes, Recheck], bytes]


def serve(project: Project, handlers: Handlers, on_ready: Callable[[], None]) -> None:
    """Answer requests until the loop ends. The working directory is the project's state folder."""
    sys.stderr = _MaskedLog(sys.stderr.buffer, errors="backslashreplace", line_buffering=True)
    learn_secrets(project.root)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda _number, _frame: sys.exit(0))
    with lock(Path("daemon.lock"), 10), socket.socket(socket.AF_UNIX) as listener:
        Path(SOCKET).unlink(missing_ok=True)
        listener.bind(SOCKET)
        os.chmod(SOCKET, 0o600)
        listener.listen(64)
        listener.settimeout(_POLL_SECONDS)
        # Servers that are killed leave their temporary files behind.
        shutil.rmtree(_SCRATCH, ignore_errors=True)
        os.makedirs(_SCRATCH, exist_ok=True)
        environment = dict(os.environ)
        os.environ["TMPDIR"] = os.path.abspath(_SCRATCH)
        # The thread that talks to a server must not wait long for the one that parses.
        sys.setswitchinterval(0.0005)
        on_ready()
        try:
            _Server(project, handlers, environment).run(listener)
        except Exception:
            traceback.print_exc()
        finally:
            Path(SOCKET).unlink(missing_ok=True)
            _leave()


class _MaskedLog(io.TextIOWrapper):
    """Masks what any thread writes to daemon.log, since a traceback quotes the data that caused it."""

    def write(self, text: str, /) -> int:
        super().write(mask_secrets(text))
        return len(text)


class _Server:
    def __init__(self, project: Project, handlers: Handlers, environment: Mapping[str, str]) -> None:
        self._project, self._handlers, self._environment = project, handlers, environment
        self._worker = Worker(project)
        self._tool_store, self._tool_lock = Store(project), threading.Lock()
        # The guard has its own, so that it never waits for an edit's check.
        self._guard_store, self._guard_lock = Store(project), threading.Lock()
        self._requests: list[threading.Thread] = []
        self._is_leaving = False

    def run(self, listener: socket.socket) -> None:
        store, release = Store(self._project), stamp(loopctl.__file__)
        began = last_busy = checked = time.monotonic()
        while not self._is_leaving:
            with contextlib.suppress(TimeoutError):
                connection, _ = listener.accept()
                self._requests.append(threading.Thread(target=self._respond, args=(connection,), daemon=True))
                self._requests[-1].start()
            now = time.monotonic()
            if self._requests:
                last_busy = now
            self._requests = [thread for thread in self._requests if thread.is_alive()]
            if now - checked >= _POLL_SECONDS and now - began >= _GRACE_SECONDS:
                checked = now
                if now - last_busy > _IDLE_SECONDS or not _is_needed(store):
                    return
                # After an upgrade, its late imports would mix two releases.
                if stamp(loopctl.__file__) != release:
                    return

    def _respond(self, connection: socket.socket) -> None:
        # Without an answer, the client measures by itself.
        with connection, connection.makefile("rb") as stream, contextlib.suppress(ConnectionError):
            verb, _, body = stream.read().partition(b"\n")
            if verb == b"tool":
                connection.sendall(self._after_tool(body))
            elif verb == b"guard":
                # The line break tells "nothing to say" from a daemon that died.
                connection.sendall(self._before_tool(body) + b"\n")
            elif verb == b"measure":
                connection.sendall(self._measure(MeasureRequest.model_validate(json.loads(body))))
            elif verb == b"search":
                connection.sendall(self._worker.aside(partial(answer_search, self._project, body)))
            elif verb == b"discard":
                self._worker.discard()
            elif verb == b"leave":
                self._is_leaving = True

    def _before_tool(self, body: bytes) -> bytes:
        self._worker.expect_edit()
        with self._guard_lock:
            return self._handlers.before_tool(self._guard_store, body, self._environment)

    def _after_tool(self, body: bytes) -> bytes:
        recheck = partial(self._worker.recheck, asked=time.monotonic())
        with self._tool_lock:
            return self._handlers.after_tool(self._tool_store, body, recheck)

    def _measure(self, request: MeasureRequest) -> bytes:
        if request.version != __version__:
            self._is_leaving = True
            return b""
        outcomes = self._worker.measure(request.scope, request.timeout)
        return json.dumps(MeasureAnswer(outcomes=outcomes).model_dump()).encode()


def _is_needed(store: Store) -> bool:
    if not store.project.state.is_dir() or not store.project.root.is_dir():
        return False
    # A start lets go of its lock only once its loop is on record, so the lock is tried first.
    if is_locked(store.starting_lock):
        return True
    loop = latest(store)
    return loop is not None and loop.status.state == "running"


def _leave() -> None:
    """Kill the servers and exit, without waiting for the worker, which may be deep in a request."""
    while children := psutil.Process().children(recursive=True):
        send(children, signal.SIGKILL)
        if psutil.wait_procs(children, timeout=1)[1]:
            break
    shutil.rmtree(_SCRATCH, ignore_errors=True)
    os._exit(0)
