"""Runs one agent process: passes on what it does, and ends it when it stalls, lingers or must stop."""

import contextlib
import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from loopctl.errors import LoopctlError
from loopctl.model.durations import format_duration
from loopctl.printing import without_escapes
from loopctl.runner.drivers.driver import Called, Driver, Ended, Event, Failed, Invocation, Said
from loopctl.runner.process_cleanup import end_all
from loopctl.workspace.families import Family, following
from loopctl.workspace.head import AGENT_ACTION
from loopctl.workspace.processes import undisturbed

_POLL_SECONDS = 0.1
_CENSUS_SECONDS = 1
_LINGER_SECONDS = 5
_INTERRUPT_SECONDS = 2
_LONGEST_LINE = 16 << 20
_KEPT_ERRORS = 8000


@dataclass(frozen=True)
class Bounds:
    idle_seconds: float
    iteration_seconds: float
    exhausted: Callable[[], str]
    """Why the loop's budget allows no more, if it does not."""
    last_edit: Callable[[], float]
    """When a file last changed, which is the only sign of life that some programs give."""
    flag: str = "--iteration-timeout"
    """The one that sets `iteration_seconds`."""


@dataclass
class Attempt:
    messages: list[str] = field(default_factory=list[str])
    used_tools: bool = False
    is_reported: bool = True
    """If not, its program tells of no tool calls, and `used_tools` is taken for granted."""
    failure: Failed | None = None
    cut_short: str = ""
    """Why it was ended before its result."""
    errors: str = ""
    """The end of its standard error."""

    @property
    def has_only_complained(self) -> bool:
        """It wrote to standard error, and shows no answer, tool call or other reason for its end."""
        has_acted = self.messages or (self.used_tools and self.is_reported)
        return bool(self.errors.strip()) and not (has_acted or self.failure or self.cut_short)

    @property
    def is_locked_out(self) -> bool:
        return bool(self.failure and self.failure.kind == "account")


def supervise(
    driver: Driver, invocation: Invocation, mark: str, bounds: Bounds, hear: Callable[[Event], None]
) -> Attempt:
    """Run the agent to its end. However this returns, no process of the agent's is left."""
    request = driver.request
    env = {**os.environ, "PWD": str(request.folder), "GIT_REFLOG_ACTION": AGENT_ACTION}
    # A file, so that a program that never reads its input blocks nothing.
    with tempfile.TemporaryFile(dir=request.scratch) as prompt:
        prompt.write(request.prompt.encode(errors="replace"))
        prompt.seek(0)
        try:
            process = subprocess.Popen(
                invocation.argv,
                cwd=request.folder,
                env={**env, **invocation.env, **invocation.secrets},
                stdin=prompt,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise LoopctlError(
                f"{invocation.argv[0]} could not be started ({error.strerror}). Check PATH and the folder."
            ) from error
    with process, following(process.pid) as family:
        return _Supervisor(process, family, driver, hear).run(mark, bounds)


class _Supervisor:
    def __init__(
        self, process: subprocess.Popen[bytes], family: Family, driver: Driver, hear: Callable[[Event], None]
    ) -> None:
        self._process, self._driver, self._hear = process, driver, hear
        self._selector = selectors.DefaultSelector()
        self._attempt = Attempt(used_tools=not driver.reports_activity, is_reported=driver.reports_activity)
        self._line, self._errors = bytearray(), bytearray()
        self._began = self._active = self._counted = time.monotonic()
        self._ended: float | None = None
        self._family = family

    def run(self, mark: str, bounds: Bounds) -> Attempt:
        try:
            for stream in filter(None, [self._process.stdout, self._process.stderr]):
                self._selector.register(stream, selectors.EVENT_READ)
            while self._process.poll() is None and not self._is_over(bounds):
                self._listen(_POLL_SECONDS)
        finally:
            with self._selector, undisturbed():
                self._stop(mark)
        self._attempt.messages = self._driver.messages()
        return self._attempt

    def _is_over(self, bounds: Bounds) -> bool:
        now, attempt = time.monotonic(), self._attempt
        if now - self._counted > _CENSUS_SECONDS:
            self._count_family()
        if attempt.is_locked_out:
            return True
        if self._ended is not None:
            return now - self._ended > _LINGER_SECONDS
        if 0 < bounds.idle_seconds < now - self._active and not self._driver.reports_activity:
            self._active = max(self._active, now - max(0, time.time() - bounds.last_edit()))
        if 0 < bounds.idle_seconds < now - self._active:
            attempt.cut_short = f"it was silent for {format_duration(bounds.idle_seconds)} (--idle-timeout)"
        elif 0 < bounds.iteration_seconds < now - self._began:
            attempt.cut_short = f"it ran for {format_duration(bounds.iteration_seconds)} ({bounds.flag})"
        elif reason := bounds.exhausted():
            attempt.cut_short = f"the loop {reason}"
        return bool(attempt.cut_short)

    def _count_family(self) -> None:
        """Note the agent's descendants, since the mark in their environment may be cleared or hidden."""
        self._counted = time.monotonic()
        self._family.count()

    def _stop(self, mark: str) -> None:
        code = self._process.poll()
        try:
            if code is None:
                self._count_family()
                # On SIGINT, Claude Code still reports what it has spent.
                self._signal_group(signal.SIGINT)
                deadline = time.monotonic() + _INTERRUPT_SECONDS
                while self._process.poll() is None and time.monotonic() < deadline:
                    self._listen(_POLL_SECONDS)
        finally:
            end_all(mark, self._family, interrupted=self._process.pid if code is None else None)
            self._signal_group(signal.SIGKILL)
            self._process.wait()
        deadline = time.monotonic() + _INTERRUPT_SECONDS
        while self._selector.get_map() and self._listen(0) and time.monotonic() < deadline:
            pass
        self._take(self._driver.read(self._line.decode(errors="replace")) if self._line else ())
        self._attempt.errors = without_escapes(self._errors.decode(errors="replace"))
        self._take(self._driver.close(code, self._attempt.errors))

    def _signal_group(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def _listen(self, seconds: float) -> bool:
        if not self._selector.get_map():
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)
            return False
        ready = self._selector.select(seconds)
        for key, _ in ready:
            if not (chunk := os.read(key.fd, 1 << 16)):
                self._selector.unregister(key.fileobj)
            elif key.fileobj is self._process.stderr:
                self._errors = (self._errors + chunk)[-_KEPT_ERRORS:]
            else:
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    line, self._line = self._line + end, bytearray()
                    self._take(self._driver.read(line.decode(errors="replace").removesuffix("\r")))
                self._line += rest
                del self._line[:-_LONGEST_LINE]
            self._active = time.monotonic()
        return bool(ready)

    def _take(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Said | Called | Ended):
                self._ended = time.monotonic() if isinstance(event, Ended) else None
            self._attempt.used_tools |= isinstance(event, Called)
            # What a program says of being ended is no failure of its own.
            is_being_ended = self._attempt.cut_short or self._attempt.is_locked_out
            if isinstance(event, Failed) and not (event.kind == "other" and is_being_ended):
                self._attempt.failure = event
            self._hear(event)
