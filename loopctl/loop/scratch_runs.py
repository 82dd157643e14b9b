"""Runs a loop's tests and checks in a scratch copy, where they cannot touch the user's files."""

import contextlib
import os
from collections.abc import Collection, Generator, Iterable, Mapping
from pathlib import Path

from loopctl.checks.check import Context, run_checks
from loopctl.checks.commands import command_checks
from loopctl.checks.suite.run import run_tests
from loopctl.checks.suite.shell import quoted
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Outcome, Unavailable
from loopctl.model.terms import Suite
from loopctl.toolkit.copy_variables import outer_environment, variables_for
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.project import Project
from loopctl.workspace.relocation import Relocation
from loopctl.workspace.repository import Repository
from loopctl.workspace.scratch_copy import scratch_copy
from loopctl.workspace.snapshots import Snapshots, blob_name


@contextlib.contextmanager
def in_scratch_copy(
    project: Project, loop: Loop, tree: str, without: Collection[str] = ()
) -> Generator[Path]:
    """Yield a scratch copy of a snapshot. Until the block ends, child processes import the copy's code."""
    scope = loop.terms.scope
    packages = {scope.folder, *(suite.folder for suite in loop.terms.criteria.suites)}
    with (
        scratch_copy(project, scope, tree, without) as copy,
        with_variables(variables_for(copy, scope, packages)),
    ):
        yield copy.root


@contextlib.contextmanager
def with_variables(variables: Mapping[str, str]) -> Generator[None]:
    """Add to the environment of this process and its children, until the block ends."""
    earlier = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in earlier.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})


def as_committed(project: Project, snapshot: str, tree: str, paths: set[str]) -> str:
    """Return the snapshot with these paths as the repository's tree has them."""
    committed = (repository := Repository(project)).listing(tree)
    files = (path for path in paths if path not in committed or committed[path].mode != GITLINK)
    return repository.checked_out_over(snapshot, {path: committed.get(path) for path in files})


def run_commands_in(copy: Path, loop: Loop) -> list[Outcome]:
    scope, criteria = loop.terms.scope, loop.terms.criteria
    moved = Relocation(Path(scope.root), copy).command
    suites = tuple(suite.but(command=moved(suite.command)) for suite in criteria.suites)
    criteria = criteria.but(suites=suites, checks=tuple(map(moved, criteria.checks)))
    at = Context(scope.but(root=str(copy)), loop.terms.limits.command_seconds, known_failures=())
    return run_checks(command_checks(criteria.but(junit=criteria.junit and moved(criteria.junit))), at)


def run_suites_in(copy: Path, loop: Loop, suites: Iterable[Suite]) -> dict[Suite, Outcome]:
    """Run each of the suites once, in a copy that `in_scratch_copy` gave. No failure is tried again."""
    return {suite: _run_suite_in(copy, loop, suite) for suite in suites}


def _run_suite_in(copy: Path, loop: Loop, suite: Suite) -> Outcome:
    scope, criteria = loop.terms.scope, loop.terms.criteria
    move = Relocation(Path(scope.root), copy)
    command, junit = move.command(suite.command), criteria.junit if suite in criteria.suites[:1] else None
    with with_variables(outer_environment(scope, suite.folder or scope.folder)):
        outcome = run_tests(
            command,
            root=copy,
            folder=copy / scope.folder,
            timeout=loop.terms.limits.command_seconds,
            junit=junit and move.text(junit),
        )
    if isinstance(outcome, Unavailable):
        return outcome
    if any(Path(path).is_relative_to(scope.root) for path in outcome.tests_run):
        reason = f"{quoted(suite.command)} left the copy for the project itself: have it use relative paths."
        return Unavailable(source="tests", kinds=("test",), reason=reason)
    findings = (f.but(subject=suite.command) if f.subject == command else f for f in outcome.findings)
    return outcome.but(findings=tuple(findings))


def reproduced(project: Project, copy: Path, tree: str, paths: set[str]) -> set[str]:
    """Return those of the paths that the copy now has exactly as the snapshot does."""
    files = Snapshots(project).listing(tree)
    return {path for path in paths if blob_name(copy / path) == (files[path].blob if path in files else "")}
