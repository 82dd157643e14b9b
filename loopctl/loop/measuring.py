"""Takes the measurements that a loop's criteria need."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Protocol

from loopctl.checks.commands import run_check
from loopctl.model.outcomes import Measured, Outcome
from loopctl.model.scope import Scope
from loopctl.model.terms import Criteria, Limits
from loopctl.toolkit.checker import CheckerError
from loopctl.toolkit.interpreter import import_folders, project_python
from loopctl.workspace.installed import fingerprint
from loopctl.workspace.tree import scan

Progress = Callable[[str], None]


class Servers(Protocol):
    """Warm checkers. They only save time: a loop never ends on their word."""

    def expect(self, scope: Scope, timeout: float) -> None:
        """Lets them begin on the next `measure`, while the caller does something else."""

    def measure(self, scope: Scope, timeout: float) -> list[Outcome]: ...

    def discard(self) -> None:
        """Their answer differed from a cold run's."""


def quietly(_: str) -> None:
    pass


def run_commands(
    criteria: Criteria,
    limits: Limits,
    scope: Scope,
    *,
    known_failures: Collection[tuple[str, str]] | None = None,
    reusable_tests: Measured | None = None,
    progress: Progress = quietly,
) -> list[Outcome]:
    """Tests, checks and schemas. Each library is imported only by a loop that needs it."""
    root, folder, timeout = Path(scope.root), Path(scope.root, scope.folder), limits.command_seconds
    outcomes: list[Outcome] = []
    if reusable_tests:
        outcomes.append(reusable_tests)
    elif command := criteria.test_command:
        from loopctl.checks.suite.run import run_tests

        progress(f"Running {command}")
        tests = run_tests(
            command,
            root=root,
            folder=folder,
            timeout=timeout,
            junit=criteria.junit,
            known_failures=known_failures,
        )
        if criteria.tests_may_be_absent and isinstance(tests, Measured):
            tests = tests.but(findings=tuple(f for f in tests.findings if f.rule != "no-tests"))
        outcomes.append(tests)
    for command in criteria.checks:
        progress(f"Running {command}")
        outcomes.append(run_check(command, folder=folder, timeout=timeout))
    for file, schema in criteria.schemas:
        from loopctl.checks.schemas import check_schema

        outcomes.append(check_schema(file, schema, root=root, folder=folder))
    return outcomes


def suite_inputs(scope: Scope) -> str:
    """Changes with any file, ignored or installed, and with the way in which programs are found."""
    root, tree = Path(scope.root), scan(scope, thorough=True)
    folders = [*(root / path for path in tree.installed), *(place / "node_modules" for place in root.parents)]
    for python in filter(None, {project_python(scope), scope.shell_python}):
        with contextlib.suppress(CheckerError):
            folders += import_folders(python, root, root / scope.folder, tree, {})
    programs = [Path(place) for place in os.get_exec_path()]
    inputs = (
        sorted((tree.files | tree.ignored).items()),
        fingerprint(folders, root, deep=True),
        fingerprint(programs, root, deep=False),
        sorted((name, value) for name, value in os.environ.items() if not name.startswith("CLAUDE")),
    )
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()
