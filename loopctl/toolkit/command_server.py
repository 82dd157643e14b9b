"""Feedback after edits from a checker that has no server: its command, run on the edited files."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from os.path import splitext

from loopctl.model.findings import Finding, by_file
from loopctl.model.outcomes import Measured
from loopctl.toolkit.changes_since_run import memory_of
from loopctl.toolkit.command import measure
from loopctl.toolkit.tool import CheckerSpec, Package
from loopctl.workspace.tree import Changes


@dataclass(frozen=True)
class _Run:
    paths: Sequence[str]
    result: Future[Measured]
    changed: set[str] = field(default_factory=set[str])
    """The files that changed while it ran."""


class CommandServer:
    """Stands in for a server. The command runs in a thread of its own, so that it holds up no real server.

    It is given only the files that are asked about. An edit's effect on others waits for Stop.
    """

    def __init__(self, spec: CheckerSpec, package: Package, sources: Sequence[str], timeout: float) -> None:
        self._spec, self._package, self._sources, self._timeout = spec, package, set(sources), timeout
        self._memory = memory_of(spec, package)
        # An earlier run may have had other settings.
        self._memory.measured = None
        self._reports: dict[str, Measured] = {}
        self._passed_over: set[str] = set()
        self._thread, self._run = ThreadPoolExecutor(1), None
        self.seconds = 0.0
        """How long the last run took."""

    def sync(self, changes: Changes) -> None:
        self._take_up_measurement()
        arrived = {p for p in changes.created if p.endswith(self._spec.suffixes) and self._package.owns(p)}
        self._sources = (self._sources - changes.deleted) | arrived
        for path in changes.paths:
            self._reports.pop(path, None)
        if self._run:
            self._run.changed.update(changes.paths)

    def files(self) -> Sequence[str]:
        self._take_up_measurement()
        sources = () if self._spec.is_slow else self._sources
        return sorted(path for path in sources if splitext(path)[1] not in self._passed_over)

    def ask(self, paths: Iterable[str], wake: Callable[[], None] = lambda: None) -> dict[str, Measured]:
        """Return the reports that are ready, without waiting. `wake` is called when there may be more."""
        self._take_up_measurement()
        if (run := self._run) and run.result.done():
            self._run = None
            # A file that vanished under it makes a command fail.
            if not (run.result.exception() and run.changed.intersection(run.paths)):
                self._keep(run.result.result(), set(run.paths) - run.changed)
        ready = {path: self._reports.get(path) for path in paths}
        if waiting := sorted(path for path, report in ready.items() if not report):
            self._run = self._run or _Run(waiting, self._thread.submit(self._measure, waiting))
            self._run.result.add_done_callback(lambda _: wake())
        return {path: report for path, report in ready.items() if report}

    def diagnose(self, path: str) -> Measured:
        while not self.ask([path]) and self._run:
            wait([self._run.result])
        return self._reports[path]

    def matches_command(self, found: Sequence[Finding]) -> bool:
        return False

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def _measure(self, paths: Sequence[str]) -> Measured:
        began = time.monotonic()
        result = measure(self._spec, self._package, paths, self._timeout, lists=False)
        self.seconds = time.monotonic() - began
        return result

    def _take_up_measurement(self) -> None:
        if result := self._memory.measured:
            self._memory.measured = None
            self._keep(result, self._sources)
            # A linter that can read Markdown is not run after each note, if its settings take in none.
            seen = self._sources if result.checked is None else result.checked
            self._passed_over = {splitext(p)[1] for p in self._sources} - {splitext(p)[1] for p in seen}

    def _keep(self, result: Measured, paths: Iterable[str]) -> None:
        files, blind = by_file(result.findings), set(result.blind)
        for path in paths:
            hidden = (path,) if path in blind else ()
            self._reports[path] = result.but(findings=files.get(path, ()), blind=hidden, checked=None)
