"""Runs a loop's tests and checks in a scratch copy, where they cannot touch the user's files."""

import contextlib
import os
from collections.abc import Collection, Generator, Iterable
from pathlib import Path

from loopctl.checks.check import Context, run_checks
from loopctl.checks.commands import command_checks
from loopctl.checks.suite.run import run_tests
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Outcome
from loopctl.model.terms import Suite
from loopctl.toolkit.interpreter import environment_for_copy
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.scratch_copy import scratch_copy
from loopctl.workspace.snapshots import Snapshots, blob_name


@contextlib.contextmanager
def in_scratch_copy(
    project: Project, loop: Loop, tree: str, without: Collection[str] = ()
) -> Generator[Path]:
    """Yield a scratch copy of a snapshot. Until the block ends, child processes import the copy's code."""
    with scratch_copy(project, loop.terms.scope, tree, without) as copy:
        # Or `uv run` would point the user's own environment at the copy.
        added = environment_for_copy(loop.terms.scope, copy)
        added["UV_NO_SYNC"] = "1"
        earlier = {name: os.environ.get(name) for name in added}
        os.environ.update(added)
        try:
            yield copy
        finally:
            for name, value in earlier.items():
                os.environ.pop(name) if value is None else os.environ.update({name: value})


def as_committed(project: Project, snapshot: str, tree: str, paths: set[str]) -> str:
    """Return the snapshot with these paths as the repository's tree has them."""
    committed = (repository := Repository(project)).listing(tree)
    files = (path for path in paths if path not in committed or committed[path].mode != GITLINK)
    return repository.checked_out_over(snapshot, {path: committed.get(path) for path in files})


def run_commands_in(copy: Path, loop: Loop) -> list[Outcome]:
    at = Context(loop.terms.scope.but(root=str(copy)), loop.terms.limits.command_seconds, known_failures=())
    return run_checks(command_checks(loop.terms.criteria), at)


def run_suites_in(copy: Path, loop: Loop, suites: Iterable[Suite]) -> dict[Suite, Outcome]:
    """Run each of the suites once, in a copy that `in_scratch_copy` gave. No failure is tried again."""
    scope, criteria = loop.terms.scope, loop.terms.criteria
    return {
        suite: run_tests(
            suite.command,
            root=copy,
            folder=copy / scope.folder,
            timeout=loop.terms.limits.command_seconds,
            junit=criteria.junit if suite in criteria.suites[:1] else None,
        )
        for suite in suites
    }


def reproduced(project: Project, copy: Path, tree: str, paths: set[str]) -> set[str]:
    """Return those of the paths that the copy now has exactly as the snapshot does."""
    files = Snapshots(project).listing(tree)
    return {path for path in paths if blob_name(copy / path) == (files[path].blob if path in files else "")}
