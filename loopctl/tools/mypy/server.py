"""Feedback after edits, from mypy's fine-grained server."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from loopctl.formats.folders import text_or_empty
from loopctl.model.findings import ByFile, Finding, by_file
from loopctl.model.outcomes import Measured
from loopctl.source.languages import PYTHON
from loopctl.toolkit.checker import CheckerError, measured
from loopctl.toolkit.connection import Connection
from loopctl.toolkit.tool import Package
from loopctl.tools.mypy.command import Job
from loopctl.workspace.processes import Finished
from loopctl.workspace.tree import Changes

_SCRIPT = Path(__file__).with_name("loopctl_mypy_server.py")
_MOST_FAULTS = 2
# The server gives these only for a file that it has just read.
_FLEETING = ("unused-ignore", "ignore-without-code", "possibly-undefined", "used-before-def")


class WarmMypy:
    """Checks the package's first batch after each change. If the server fails, the command answers."""

    def __init__(
        self, package: Package, paths: Iterable[str], is_measured: Callable[[str], bool], timeout: float
    ) -> None:
        self._package, self._is_measured, self._timeout = package, is_measured, timeout
        self._sources = self._own(paths)
        self._connection: Connection | None = None
        self._launch: object = None
        self._faults = self._generation = 0
        self._unread = set(self._sources)
        self._fleeting: list[Finding] = []
        self._view: tuple[ByFile, frozenset[str], frozenset[str]] | None = None

    def sync(self, changes: Changes) -> None:
        self._sources = (self._sources - changes.deleted) | self._own(changes.created)
        self._generation += bool(changes.created or changes.deleted)
        self._unread |= changes.paths
        self._view = None

    def files(self) -> Sequence[str]:
        return sorted(self._sources)

    def diagnose(self, path: str) -> Measured:
        if self._view is None:
            result = self._steadied(self._check())
            self._view = by_file(result.findings), frozenset(result.blind), frozenset(result.checked or ())
        findings, blind, checked = self._view
        report = measured("mypy", findings.get(path, ()), blind & {path})
        return report.but(checked=tuple(checked & {path}))

    def sweep(self) -> dict[str, Measured]:
        return {path: self.diagnose(path) for path in self.files()}

    def stands_alone(self, path: str) -> bool:
        return True  # An error that hides others stops the whole run, and every file is then blind.

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _own(self, paths: Iterable[str]) -> set[str]:
        return {p for p in paths if p.endswith(PYTHON) and self._package.owns(p) and self._is_measured(p)}

    def _steadied(self, result: Measured) -> Measured:
        """Keep the findings that the server forgets, in the files that have not changed."""
        if result.blind:
            return result
        fresh = (f for f in result.findings if f.rule in _FLEETING and f.path in self._unread)
        self._fleeting = [*(f for f in self._fleeting if f.path not in self._unread), *fresh]
        self._unread.clear()
        return result.but(
            findings=(*(f for f in result.findings if f.rule not in _FLEETING), *self._fleeting)
        )

    def _check(self) -> Measured:
        job = Job(self._package, self.files())
        if job.batches and self._faults < _MOST_FAULTS:
            try:
                return job.verdict([(job.batches[0], self._ask(job))])
            except (CheckerError, KeyError):
                self._faults += 1
                self.close()
        try:
            return job.run(job.batches[:1], self._timeout)
        except OSError as error:
            raise CheckerError(f"mypy failed ({error}). Check the disk and retry.") from error

    def _ask(self, job: Job) -> Finished:
        batch = job.batches[0]
        variables = job.variables(batch)
        if self._connection is None or self._launch != batch.bases:
            self.close()
            command, self._launch = [_interpreter_of(job.program), str(_SCRIPT)], batch.bases
            self._connection = Connection("mypy", command, self._package.folder, self._timeout, variables)
        # The server lists the files anew for a request that differs from the last.
        request = {"arguments": job.arguments(batch), "generation": self._generation}
        self._connection.send(json.dumps(request).encode() + b"\n")
        answer = self._connection.receive(self._connection.deadline())
        said = answer["out"] + answer["err"]
        # Its status does not tell notes from errors, nor, after the first run, an error that stops it.
        has_stopped = answer["status"] == 2 or "  [syntax]\n" in said
        return Finished(2 if has_stopped else int(": error: " in said), said)


def _interpreter_of(program: str) -> str:
    """Return the Python that a script runs with: the one in its first line, or else the one beside it."""
    script = Path(os.path.realpath(program))
    named = re.match(r"#!(/\S*/python[\d.]*)\s", text_or_empty(script))
    return named[1] if named else str(script.with_name("python"))
