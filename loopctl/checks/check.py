"""The one interface of all that measures a project, and the one function that runs them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Outcome
from loopctl.model.scope import Scope

Progress = Callable[[str], None]


def quietly(_: str) -> None:
    pass


@dataclass(frozen=True)
class Context:
    """Where and how checks run. The scope's root may be a worktree or a scratch copy."""

    scope: Scope
    timeout: float
    paths: Sequence[str] = ()
    """The files in scope, for the checks that read source."""
    known_failures: Collection[tuple[str, str]] | None = None
    """The path and name of each test that failed last time. None at the start, when none is run twice."""
    progress: Progress = quietly
    tested: Collection[str] = ()
    """The test files that the loop's suites have reported on before."""
    earlier: Sequence[Finding] = ()
    """The findings that were open after the last measurement."""
    measures_coverage: bool = False

    @property
    def root(self) -> Path:
        return Path(self.scope.root)

    @property
    def folder(self) -> Path:
        return Path(self.scope.root, self.scope.folder)


class Check(Protocol):
    """A checker, a test suite, a --check, a schema or a scan with rules."""

    def run(self, at: Context) -> Outcome:
        """Return what was found, or why that is not known. A check that fails never looks clean."""
        ...


@dataclass(frozen=True)
class Known:
    """A check whose outcome is there already: a result that still holds, or why it cannot run."""

    outcome: Outcome

    def run(self, at: Context) -> Outcome:
        return self.outcome


def run_checks(checks: Iterable[Check], at: Context) -> list[Outcome]:
    return [check.run(at) for check in checks]
