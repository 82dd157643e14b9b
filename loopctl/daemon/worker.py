"""The one thread that talks to the servers. It checks one file at a time, so that an edit can go first."""

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from loopctl.checks.languages.checker import Checker
from loopctl.checks.warm import WarmChecks
from loopctl.daemon.importers import Importers
from loopctl.errors import explain
from loopctl.judge.findings import ByFile, Finding
from loopctl.judge.outcomes import Measured, Outcome, Unavailable
from loopctl.judge.state import Loop, Scope
from loopctl.loop.edits import Rechecked
from loopctl.shortcuts.find import Search
from loopctl.workspace.project import Project
from loopctl.workspace.tree import Tree

_MOST_AWAITED_IMPORTERS = 20
_REST_SECONDS = 0.1
Result = TypeVar("Result")
Item = tuple[Checker, str]


class Worker:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._search: Search | None = None
        self._shortcuts: list[Finding] = []
        self._changed = threading.Condition()
        self._jobs: deque[Callable[[], None]] = deque()
        self._terms: tuple[Scope, float] | None = None
        self._checks: WarmChecks | None = None
        self._importers = Importers(Path())
        # Files still to check, most urgent first. Dictionaries serve as ordered sets.
        self._edited: dict[Item, None] = {}
        self._importing: dict[Item, None] = {}
        self._rest: dict[Item, None] = {}
        self._told: ByFile = {}
        self._news = Rechecked()
        self._last_writer: str | None = None
        self._told_problems: set[str] = set()
        threading.Thread(target=self._work, daemon=True).start()

    def measure(self, scope: Scope, timeout: float) -> list[Outcome]:
        def job() -> list[Outcome]:
            checks = self._checks_for(scope, timeout)
            self._drop_backlog()
            return checks.measure()

        return self._submit(job).result()

    def discard(self) -> None:
        self._submit(self._close)

    def recheck(self, loop: Loop, may_have_written: bool, agent: str | None, *, asked: float) -> Rechecked:
        """What is known by the deadline. The rest waits for the next call."""
        deadline = asked + loop.limits.edit_seconds
        with self._changed:
            if not may_have_written and agent != self._last_writer:
                return Rechecked()
            self._told = loop.files
            if may_have_written:
                self._last_writer = agent
                self._submit(lambda: self._plan(loop))
            done = self._changed.wait_for(
                lambda: not (self._jobs or self._edited), deadline - time.monotonic()
            )
            if done and may_have_written:
                self._changed.wait_for(lambda: not self._importing, deadline - time.monotonic())
                self._changed.wait_for(
                    lambda: not self._rest, min(_REST_SECONDS, deadline - time.monotonic())
                )
            if not done and self._news.deleted:
                # A moved file must be seen to go and to arrive in one report, or its findings look fixed.
                return Rechecked(pending=True)
            news, self._news = self._news, Rechecked()
            news.pending = not done or bool(may_have_written and self._importing)
            return news

    def _submit(self, job: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
                raise

        with self._changed:
            self._jobs.append(run)
            self._changed.notify_all()
        return future

    def _work(self) -> None:
        while True:
            with self._changed:
                queue: Any = self._changed.wait_for(
                    lambda: self._jobs or self._edited or self._importing or self._rest
                )
                first = next(iter(queue))
            try:
                if queue is self._jobs:
                    first()
                else:
                    self._check(*first)
            except Exception as error:
                traceback.print_exc()
                self._close()
                self._complain(explain(error))
            with self._changed:
                # It stayed in its queue until now, so that nobody took it for finished.
                if queue is self._jobs:
                    self._jobs.popleft()
                else:
                    queue.pop(first, None)
                self._changed.notify_all()

    def _plan(self, loop: Loop) -> None:
        checks = self._checks_for(loop.scope, loop.limits.command_seconds)
        look = checks.look()
        changes = look.changes
        written = (changes.created | changes.modified).intersection(checks.paths)
        self._importers.forget(changes.paths)
        with self._changed:
            # A daemon that has just started has seen nothing go.
            self._news.deleted = {
                path for path in self._told if path and not Path(loop.scope.root, path).exists()
            }
            self._news.reports = {k: v for k, v in self._news.reports.items() if k[1] not in changes.deleted}
            self._forget(lambda checker: checker not in look.checkers)
        for fault in look.faults:
            self._complain(fault.reason)
        if changes.paths:
            self._find_shortcuts(loop, checks.tree)
        rules = checks.scan_rules(written)
        if isinstance(rules, Unavailable):
            self._complain(rules.reason)
        else:
            for path, report in rules.items():
                self._keep(path, report)
        for checker in look.affected:
            files = checks.files(checker)
            if isinstance(files, Unavailable):
                self._fail(checker, files)
            else:
                self._queue(
                    checker, files, written, self._importers.of(changes.only(checker.suffixes).paths, files)
                )

    def _find_shortcuts(self, loop: Loop, tree: Tree) -> None:
        try:
            if self._search is None or self._search.loop_id != loop.id:
                self._search, self._shortcuts = Search(self._project, loop), []
            found = self._search.after_edit(loop, tree)
        except Exception as error:
            # The servers are sound, and the search at the end of the response is the one that counts.
            traceback.print_exc()
            return self._complain(explain(error))
        with self._changed:
            self._news.undone += self._shortcuts
            self._news.shortcuts = self._shortcuts = found
        return None

    def _queue(
        self, checker: Checker, files: list[str], written: frozenset[str], importers: list[str]
    ) -> None:
        with self._changed:
            present = set(files)
            # What the agent has not heard yet may no longer be true.
            untold = [
                path for source, path in self._news.reports if source == checker.source and path in present
            ]
            for path in untold:
                del self._news.reports[checker.source, path]
            edited = [*sorted(written), *(path for c, path in self._edited if c == checker), *untold]
            importing = [
                *importers[:_MOST_AWAITED_IMPORTERS],
                *(path for c, path in self._importing if c == checker),
            ]
            # Those that were left over go before the others, or rapid edits would starve them.
            rest = [*importers, *(path for c, path in self._rest if c == checker), *files]
            self._forget(lambda other: other == checker)
            for queue, paths in ((self._edited, edited), (self._importing, importing), (self._rest, rest)):
                queue.update(dict.fromkeys((checker, path) for path in paths if path in present))
                present.difference_update(paths)

    def _check(self, checker: Checker, path: str) -> None:
        assert self._checks
        report = self._checks.diagnose(checker, path)
        if isinstance(report, Unavailable):
            self._fail(checker, report)
        else:
            self._keep(path, report)

    def _keep(self, path: str, report: Measured) -> None:
        with self._changed:
            told: set[Finding] = {f for f in self._told.get(path, ()) if f.source == report.source}
            if told != set(report.findings) or self._news.reports.get((report.source, path)):
                self._news.reports[report.source, path] = report

    def _fail(self, checker: Checker, fault: Unavailable) -> None:
        self._complain(fault.reason)
        with self._changed:
            self._forget(lambda other: other == checker)

    def _complain(self, reason: str) -> None:
        """Once in an iteration is enough."""
        with self._changed:
            if reason not in self._told_problems:
                self._told_problems.add(reason)
                self._news.problems.append(reason)

    def _forget(self, is_dropped: Callable[[Checker], bool]) -> None:
        for queue in (self._edited, self._importing, self._rest):
            for item in [item for item in queue if is_dropped(item[0])]:
                del queue[item]

    def _drop_backlog(self) -> None:
        with self._changed:
            self._forget(lambda _: True)
            self._news, self._told_problems = Rechecked(), set()

    def _checks_for(self, scope: Scope, timeout: float) -> WarmChecks:
        if self._checks is None or self._terms != (scope, timeout):
            self._close()
            self._terms, self._checks = (scope, timeout), WarmChecks(scope, timeout)
            self._importers = Importers(Path(scope.root))
        return self._checks

    def _close(self) -> None:
        self._drop_backlog()
        checks, self._checks = self._checks, None
        if checks:
            checks.close()
