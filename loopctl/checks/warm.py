"""Keeps a project's servers running and in step with the disk. For use by one thread at a time."""

import itertools
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from loopctl.checks.check import Context, Known, run_checks
from loopctl.checks.choosing import RULES, paths_for
from loopctl.checks.cold import CheckerRun, oversized, rule_scanner, usable_checkers
from loopctl.model.findings import by_file
from loopctl.model.outcomes import Measured, Outcome, Unavailable, findings_of
from loopctl.model.scope import Scope
from loopctl.source.languages import language_of
from loopctl.toolkit.checker import KINDS, Checker, CheckerError, Deferring, Server, unavailable
from loopctl.toolkit.command_server import CommandServer
from loopctl.workspace.inspection import if_readable
from loopctl.workspace.installed import Installed
from loopctl.workspace.tree import Changes, Tree, in_scope, scope_filter
from loopctl.workspace.watcher import Watcher


@dataclass
class _Running:
    server: Server
    dependencies: list[Path]
    shallow: str
    deep: str
    processes: set[psutil.Process]
    files: dict[str, None] | None = None

    def megabytes(self) -> float:
        total = 0
        for process in self.processes:
            with if_readable():
                total += sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
        return total / 1e6


@dataclass(frozen=True)
class Look:
    changes: Changes
    checkers: list[Checker]
    affected: list[Checker]
    """Those whose findings may have changed, in any file."""
    faults: list[Unavailable]


class WarmChecks:
    def __init__(self, scope: Scope, timeout: float) -> None:
        self._scope, self._timeout = scope, timeout
        self._root = Path(scope.root)
        self._watcher = Watcher(scope)
        self._installed = Installed(self._root)
        self._scanner = rule_scanner(scope)
        self._checkers: list[Checker] = []
        self._faults: list[Unavailable] = []
        self.is_in_scope = scope_filter(scope)
        self._running: dict[Checker, _Running] = {}
        self.paths: list[str] = []

    @property
    def tree(self) -> Tree:
        return self._watcher.tree

    def look(self, *, thorough: bool = False, may_have_installed: bool = True) -> Look:
        """Catch up with the disk. Only a thorough look sees into ignored files and installed packages."""
        changes, self._installed = self._watcher.look(thorough=thorough), Installed(self._root)
        if is_reshaped := bool(changes.created or changes.deleted):
            self.paths = in_scope(self._scope, self._watcher.tree)
        # Servers take up new settings and packages seconds late, so they are started afresh.
        for checker, running in list(self._running.items()) if may_have_installed else ():
            if self._packages_changed(checker, running, thorough):
                self._stop(checker)
        has_grown = bool(oversized(self.tree, (p for p in changes.modified if p in self.tree.files)))
        if thorough or is_reshaped or has_grown or not self._keeps_its_checkers(changes, may_have_installed):
            self._checkers, self._faults = usable_checkers(self._scope, self.tree, self.paths)
        for checker, running in list(self._running.items()):
            if checker not in self._checkers:
                self._stop(checker)
            elif (relevant := changes.only(checker.suffixes)).paths:
                running.files = None if is_reshaped else running.files
                try:
                    running.server.sync(relevant)
                except CheckerError:
                    self._stop(checker)
        affected = [c for c in self._checkers if c not in self._running or changes.only(c.suffixes).paths]
        return Look(changes, self._checkers, affected, self._faults)

    def files(self, checker: Checker, *, afresh: bool = False) -> dict[str, None] | Unavailable:
        """Return the files in scope that it reports on, sorted. An edit can import more: see `afresh`."""
        try:
            server = self._server(checker)
            if afresh or (files := self._running[checker].files) is None:
                files = dict.fromkeys(self._own_files(checker, server))
                self._running[checker].files = files
        except CheckerError as error:
            self._stop(checker)
            return unavailable(checker.source, error)
        return files

    def diagnose(self, checker: Checker, path: str, *, is_awaited: bool = False) -> Outcome:
        """Report on a file. While the agent waits for its edit's answer, that may cover only the edit."""
        try:
            server = self._server(checker)
            return (
                server.glance(path) if is_awaited and isinstance(server, Deferring) else server.diagnose(path)
            )
        except CheckerError as error:
            self._stop(checker)
            return unavailable(checker.source, error)

    def work_ahead(self) -> bool:
        """Have a server do one step of the work that was put off. False if there is none."""
        for checker, running in list(self._running.items()):
            try:
                if isinstance(running.server, Deferring) and running.server.work_ahead():
                    return True
            except CheckerError:
                self._stop(checker)
        return False

    def command_seconds(self, checker: Checker) -> float | None:
        """Return how long the checker's command took for the last edit, or None if it has a real server."""
        server = running.server if (running := self._running.get(checker)) else None
        return server.seconds if isinstance(server, CommandServer) else None

    def ask(
        self, checker: Checker, paths: Collection[str], wake: Callable[[], None] = lambda: None
    ) -> dict[str, Measured] | Unavailable:
        """Start a command on these files together, and return the reports that are ready."""
        try:
            server = self._server(checker)
            return server.ask(paths, wake) if isinstance(server, CommandServer) else {}
        except CheckerError as error:
            self._stop(checker)
            return unavailable(checker.source, error)

    def scan_rules(self, paths: Collection[str]) -> dict[str, Measured] | Unavailable:
        """Return a report for each of the paths."""
        if not self._scanner or not paths:
            return {}
        outcome = self._scanner.scan(self.paths, only=paths)
        if isinstance(outcome, Unavailable):
            return outcome
        files, blind = by_file(outcome.findings), set(outcome.blind)
        clean = Measured(source=RULES, kinds=outcome.kinds)
        return {p: clean.but(findings=files.get(p, ()), blind=(p,) if p in blind else ()) for p in paths}

    def measure(self) -> list[Outcome]:
        """Measure the whole scope, with the result that a cold run would give."""
        faults = self.look(thorough=True).faults
        # Lazily, since a server notes what it says just before its command runs.
        checkers = (Known(swept) if (swept := self._sweep(c)) else CheckerRun(c) for c in self._checkers)
        checks = itertools.chain(map(Known, faults), checkers, filter(None, [self._scanner]))
        return run_checks(checks, Context(self._scope, self._timeout, self.paths))

    def end_swollen_servers(self) -> None:
        """Stop the servers that use too much memory. They start again when they are next needed."""
        given = os.environ.get("LOOPCTL_SERVER_MB", "")
        cap = int(given) if given.isdecimal() else psutil.virtual_memory().total / 2e6
        for checker in [checker for checker, running in self._running.items() if running.megabytes() > cap]:
            self._stop(checker)

    def close(self) -> None:
        for checker in list(self._running):
            self._stop(checker)
        self._watcher.close()

    def _keeps_its_checkers(self, changes: Changes, may_have_installed: bool) -> bool:
        """Tell whether nothing can have happened to the settings, so that they need not be read again."""
        if self._faults or not self._checkers or len(self._running) < len(self._checkers):
            return False
        if not changes.modified:
            return may_have_installed and self._watcher.was_still
        return not may_have_installed and all(map(_is_source, changes.modified))

    def _sweep(self, checker: Checker) -> Measured | None:
        """Measure every file with the server. None if it cannot stand in for the command."""
        try:
            server = self._server(checker)
            if not server.matches_command(()):
                return None
            files = self._own_files(checker, server)
            reports = [server.diagnose(path) for path in files]
            if not server.matches_command(findings := findings_of(reports)):
                return None
        except CheckerError:
            self._stop(checker)
            return None
        return Measured(
            source=checker.source,
            kinds=KINDS,
            findings=tuple(findings),
            blind=tuple(path for report in reports for path in report.blind),
            checked=tuple(files),
        )

    def _own_files(self, checker: Checker, server: Server) -> Sequence[str]:
        return paths_for(self._scope, checker.source, sorted(set(server.files()).intersection(self.paths)))

    def _server(self, checker: Checker) -> Server:
        if checker not in self._running:
            tree = self._watcher.tree
            folders = checker.dependencies(tree)
            shallow, deep = (self._fingerprint(checker, folders, deep) for deep in (False, True))
            others, server = set(psutil.Process().children()), checker.serve(tree, self._timeout)
            processes = set(psutil.Process().children()) - others
            self._running[checker] = _Running(server, folders, shallow, deep, processes)
        return self._running[checker].server

    def _packages_changed(self, checker: Checker, running: _Running, thorough: bool) -> bool:
        folders = checker.dependencies(self._watcher.tree) if thorough else running.dependencies
        known = running.deep if thorough else running.shallow
        return self._fingerprint(checker, folders, thorough) != known

    def _fingerprint(self, checker: Checker, folders: list[Path], deep: bool) -> str:
        return self._installed.fingerprint(folders, deep=deep, suffixes=checker.suffixes)

    def _stop(self, checker: Checker) -> None:
        if running := self._running.pop(checker, None):
            running.server.close()


def _is_source(path: str) -> bool:
    return language_of(path, ()) not in (None, "json", "yaml")
