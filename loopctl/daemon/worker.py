"""The one thread that talks to the servers. It checks one file at a time, so that an edit can go first.

A checker with no server runs its command beside this thread. If that is slow, the agent's answer does not
wait for it, and its findings come with the next.
"""

import math
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from loopctl.checks.warm import WarmChecks
from loopctl.daemon.edit_analysis import EditAnalysis
from loopctl.errors import explain
from loopctl.loop.edits import Reach, Rechecked
from loopctl.model.findings import ByFile
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.model.scope import Scope
from loopctl.toolkit.checker import Checker
from loopctl.workspace.project import Project
from loopctl.workspace.tree import Changes, Tree

_REST_SECONDS = 0.1
# A server takes one question at a time, so it is left idle while another edit is likely.
_LULL_SECONDS = 0.25
# An edit that follows another this closely is likely to be followed as closely itself.
_BURST_SECONDS = 1
# Work that no answer needs yet waits for a real pause.
_PAUSE_SECONDS = 3
_WEIGHING_SECONDS = 5
# How long a server's answer may be held back for a command's.
_GRACE_SECONDS = 0.4
Result = TypeVar("Result")
Paths = dict[str, None]
"""An ordered set."""


@dataclass
class Backlog:
    """The files that one checker is still to check, most urgent first."""

    checker: Checker
    edited: Paths = field(default_factory=Paths)
    importing: Paths = field(default_factory=Paths)
    """These two are waited for."""
    rest: Paths = field(default_factory=Paths)
    is_due: bool = False
    """All its other files are to be checked too. Listing them is put off until the agent has its answer."""
    first: Paths = field(default_factory=Paths)

    running: Paths = field(default_factory=Paths)
    """With no server, the edited files are here, and the others wait for the end of the response."""
    may_have_news: bool = False
    seconds: float = 0
    """How long its command took last time."""

    def urge(self, queue: Paths, paths: Iterable[str]) -> None:
        queue.update(dict.fromkeys(path for path in paths if path not in self.edited))

    def list_the_rest(self, files: list[str]) -> None:
        # Those that were left over go before the others, or rapid edits would starve them.
        present = set(files)
        self.rest = dict.fromkeys(path for path in (*self.first, *self.rest, *files) if path in present)
        self.is_due, self.first = False, {}


class Worker:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._changed = threading.Condition()
        self._jobs: deque[Callable[[], None]] = deque()
        self._terms: tuple[Scope, float] | None = None
        self._checks: WarmChecks | None = None
        self._backlogs: list[Backlog] = []
        # Edited files whose server failed. Its successor checks them first.
        self._owed: set[str] = set()
        self._busy_until = self._burst_until = self._edited_at = -math.inf
        self._may_work_ahead = False
        self._weigh_at: float | None = None
        self._reaches_far = self._has_served = False
        # Rules and shortcuts are searched for while the server thinks.
        self._aside, self._unread = ThreadPoolExecutor(1), 0
        self._reading: EditAnalysis | None = None
        self._told: ByFile = {}
        self._news = Rechecked()
        self._last_writer: str | None = None
        self._told_problems: set[str] = set()
        threading.Thread(target=self._work, daemon=True).start()

    def measure(self, scope: Scope, timeout: float) -> list[Outcome]:
        def job() -> list[Outcome]:
            checks = self._checks_for(scope, timeout)
            self._drop_backlog()
            outcomes = checks.measure()
            self.expect_edit()
            return outcomes

        return self._submit(job).result()

    def aside(self, job: Callable[[], Result]) -> Result:
        """Run a job on the thread that reads source, so that its caches have one user at a time."""
        return self._aside.submit(job).result()

    def discard(self) -> None:
        self._submit(self._close)

    def expect_edit(self) -> None:
        self._busy_until = max(time.monotonic() + _LULL_SECONDS, self._burst_until)

    def recheck(self, loop: Loop, reach: Reach, agent: str | None, *, asked: float) -> Rechecked:
        """Check what a tool call changed, and return what is known by the deadline. The rest comes later."""
        deadline, may_have_written = asked + loop.terms.limits.edit_seconds, reach != "nothing"
        with self._changed:
            if not may_have_written and agent != self._last_writer:
                return Rechecked()
            self._told = loop.results.files
            if may_have_written:
                self._last_writer, self._reaches_far, self._has_served = agent, False, False
                self._busy_until = deadline
                self._submit(lambda: self._plan(loop, reach))
            done = self._wait(self._has_edits, deadline)
            if done and self._reaches_far and may_have_written:
                self._wait(self._has_importers, deadline)
                self._busy_until = 0
                self._changed.notify_all()
                soon = min(deadline, time.monotonic() + _REST_SECONDS)
                self._wait(self._has_rest, soon)
            if done and may_have_written:
                end = min(deadline, asked + _GRACE_SECONDS) if self._has_served else deadline
                end = deadline if self._news.deleted else end
                self._wait(partial(self._has_commands, quicker_than=end - asked), end)
            if may_have_written:
                self.expect_edit()
            if self._news.deleted and (not done or self._has_commands()):
                # A moved file must be seen to go and to arrive in one report, or its findings look fixed.
                return Rechecked(pending=True)
            news, self._news = self._news, Rechecked()
            news.pending = not done or (may_have_written and self._has_importers())
            return news

    def _wait(self, is_unfinished: Callable[[], object], deadline: float) -> bool:
        return self._changed.wait_for(lambda: not is_unfinished(), deadline - time.monotonic())

    def _has_edits(self) -> bool:
        return bool(self._jobs or self._unread) or any(b.edited or b.may_have_news for b in self._backlogs)

    def _has_commands(self, quicker_than: float = math.inf) -> bool:
        return any(backlog.running and backlog.seconds < quicker_than for backlog in self._backlogs)

    def _has_rest(self) -> bool:
        return any(backlog.rest or backlog.is_due for backlog in self._backlogs)

    def _has_importers(self) -> bool:
        return any(backlog.importing for backlog in self._backlogs)

    def _submit(self, job: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
                raise
            finally:
                # It stayed in the queue until now, so that nobody took it for finished.
                with self._changed:
                    self._jobs.popleft()

        with self._changed:
            self._jobs.append(run)
            self._changed.notify_all()
        return future

    def _work(self) -> None:
        while True:
            with self._changed:
                while (step := self._next_step()) is None:
                    has_plans = self._weigh_at or self._may_work_ahead or self._has_rest()
                    self._changed.wait(_LULL_SECONDS / 5 if has_plans else None)
            try:
                step()
            except Exception as error:
                traceback.print_exc()
                self._close()
                self._complain(explain(error))
            with self._changed:
                self._changed.notify_all()

    def _next_step(self) -> Callable[[], None] | None:
        if self._jobs:
            return self._jobs[0]
        if woken := next((backlog for backlog in self._backlogs if backlog.may_have_news), None):
            return partial(self._collect, woken)
        queues = [*((b, b.edited) for b in self._backlogs), *((b, b.importing) for b in self._backlogs)]
        if time.monotonic() >= self._busy_until and not any(queue for _, queue in queues):
            if self._checks and self._weigh_at is not None and time.monotonic() > self._weigh_at:
                self._weigh_at = None
                return self._checks.end_swollen_servers
            if due := next((backlog for backlog in self._backlogs if backlog.is_due), None):
                return partial(self._list_the_rest, due)
            is_pause = time.monotonic() >= self._busy_until + _PAUSE_SECONDS
            if self._may_work_ahead and is_pause and not self._has_rest():
                return self._work_ahead
            queues = [(backlog, backlog.rest) for backlog in self._backlogs]
        steps = (partial(self._check, b, queue, next(iter(queue))) for b, queue in queues if queue)
        return next(steps, None)

    def _plan(self, loop: Loop, reach: Reach) -> None:
        checks = self._checks_for(loop.terms.scope, loop.terms.limits.command_seconds)
        look = checks.look(may_have_installed=reach == "anything")
        changes = look.changes
        with self._changed:
            if changes.created or changes.deleted:
                # A daemon that has just started has seen nothing go.
                files, root, news = checks.tree.files, Path(loop.terms.scope.root), self._news
                news.deleted = {p for p in self._told if p and p not in files and not (root / p).exists()}
                news.reports = {k: v for k, v in news.reports.items() if k[1] not in changes.deleted}
            self._backlogs = [backlog for backlog in self._backlogs if backlog.checker in look.checkers]
        for fault in look.faults:
            self._complain(fault.reason)
        written = sorted(filter(checks.is_in_scope, changes.created | changes.modified))
        affected: list[tuple[Backlog, Paths]] = []
        owed, self._owed = [*written, *sorted(self._owed)], set()
        for checker in look.affected:
            if isinstance(files := checks.files(checker), Unavailable):
                self._fail(checker, files)
                self._owed.update(owed)
            elif (seconds := checks.command_seconds(checker)) is None:
                affected.append((self._queue(checker, files, owed), files))
            else:
                self._queue_for_command(checker, files, owed, seconds)
        if changes.paths:
            if (now := time.monotonic()) - self._edited_at < _BURST_SECONDS:
                self._burst_until = now + _BURST_SECONDS
            self._edited_at = now
            with self._changed:
                self._unread += 1
            self._aside.submit(self._read, loop, checks, checks.tree, changes, written, affected)

    def _queue(self, checker: Checker, files: Paths, written: list[str]) -> Backlog:
        with self._changed:
            backlog, untold = self._backlog_of(checker), self._take_back(checker, files)
            backlog.edited = dict.fromkeys(p for p in (*written, *backlog.edited, *untold) if p in files)
            backlog.importing = dict.fromkeys(path for path in backlog.importing if path in files)
            backlog.is_due = True
            self._has_served |= bool(backlog.edited)
            return backlog

    def _queue_for_command(self, checker: Checker, files: Paths, written: list[str], seconds: float) -> None:
        with self._changed:
            backlog, untold = self._backlog_of(checker), self._take_back(checker, files)
            backlog.running = dict.fromkeys(p for p in (*written, *backlog.running, *untold) if p in files)
            backlog.may_have_news, backlog.seconds = bool(backlog.running), seconds

    def _backlog_of(self, checker: Checker) -> Backlog:
        if (backlog := next((each for each in self._backlogs if each.checker == checker), None)) is None:
            self._backlogs.append(backlog := Backlog(checker))
        return backlog

    def _take_back(self, checker: Checker, files: Paths) -> list[str]:
        """Drop the reports that the agent has not heard, which may be out of date. Return their files."""
        kept = [path for source, path in self._news.reports if source == checker.source and path in files]
        # The background check repeats what the last answer said, before that is known to be on record.
        return [path for path in kept if self._is_news(path, self._news.reports.pop((checker.source, path)))]

    def _collect(self, backlog: Backlog) -> None:
        """Keep what a command has found, and start it on the files that are left."""
        assert self._checks

        def wake() -> None:
            with self._changed:
                backlog.may_have_news = True
                self._changed.notify_all()

        # This never waits for the command. The lock keeps a wake from being lost.
        with self._changed:
            backlog.may_have_news = False
            if isinstance(reports := self._checks.ask(backlog.checker, backlog.running, wake), Unavailable):
                return self._fail(backlog.checker, reports)
            for path, report in reports.items():
                self._keep(path, report)
                del backlog.running[path]
            return None

    def _read(
        self,
        loop: Loop,
        checks: WarmChecks,
        tree: Tree,
        changes: Changes,
        written: list[str],
        affected: list[tuple[Backlog, Paths]],
    ) -> None:
        try:
            if isinstance(rules := checks.scan_rules(written), Unavailable):
                self._complain(rules.reason)
            else:
                for path, report in rules.items():
                    self._keep(path, report)
            if self._reading is None or self._reading.made_for != (loop.id, loop.terms.adoptions):
                self._reading = EditAnalysis(self._project, loop)
            names = self._reading.follow(changes)
            for backlog, files in affected:
                relevant = changes.only(backlog.checker.suffixes)
                awaited, likely = self._reading.dependants(relevant, names, files)
                with self._changed:
                    backlog.urge(backlog.importing, awaited)
                    backlog.urge(backlog.first, likely)
                    self._reaches_far |= bool(awaited) or names is None
                    self._changed.notify_all()
            earlier, found = self._reading.shortcuts(loop, tree)
            with self._changed:
                self._news.undone += earlier
                self._news.shortcuts = found
        except Exception as error:
            # The servers are sound, and the search at the end of the response is the one that counts.
            traceback.print_exc()
            self._complain(explain(error))
        finally:
            with self._changed:
                self._unread -= 1
                self._changed.notify_all()

    def _list_the_rest(self, backlog: Backlog) -> None:
        assert self._checks
        if isinstance(files := self._checks.files(backlog.checker, afresh=True), Unavailable):
            return self._fail(backlog.checker, files)
        with self._changed:
            return backlog.list_the_rest(list(files))

    def _work_ahead(self) -> None:
        self._may_work_ahead = bool(self._checks and self._checks.work_ahead())

    def _check(self, backlog: Backlog, queue: Paths, path: str) -> None:
        assert self._checks
        report = self._checks.diagnose(backlog.checker, path, is_awaited=queue is backlog.edited)
        if isinstance(report, Unavailable):
            return self._fail(backlog.checker, report)
        with self._changed:
            self._keep(path, report)
            return queue.pop(path, None)

    def _keep(self, path: str, report: Measured) -> None:
        with self._changed:
            if self._is_news(path, report) or self._news.reports.get((report.source, path)):
                self._news.reports[report.source, path] = report

    def _is_news(self, path: str, report: Measured) -> bool:
        return set(report.findings) != {f for f in self._told.get(path, ()) if f.source == report.source}

    def _fail(self, checker: Checker, fault: Unavailable) -> None:
        self._complain(fault.reason)
        with self._changed:
            own = [backlog for backlog in self._backlogs if backlog.checker == checker]
            self._owed |= {path for backlog in own for path in (*backlog.edited, *backlog.running)}
            self._backlogs = [backlog for backlog in self._backlogs if backlog.checker != checker]

    def _complain(self, reason: str) -> None:
        """Tell the agent of a fault, once in an iteration."""
        with self._changed:
            if reason not in self._told_problems:
                self._told_problems.add(reason)
                self._news.problems.append(reason)

    def _drop_backlog(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._unread)
            self._backlogs, self._news, self._told_problems, self._owed = [], Rechecked(), set(), set()

    def _checks_for(self, scope: Scope, timeout: float) -> WarmChecks:
        self._may_work_ahead = True
        self._weigh_at = self._weigh_at or time.monotonic() + _WEIGHING_SECONDS
        if self._checks is None or self._terms != (scope, timeout):
            self._close()
            self._terms, self._checks = (scope, timeout), WarmChecks(scope, timeout)
        return self._checks

    def _close(self) -> None:
        self._drop_backlog()
        checks, self._checks, self._reading = self._checks, None, None
        self._weigh_at = None
        if checks:
            checks.close()
