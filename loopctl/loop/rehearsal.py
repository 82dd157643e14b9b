"""Runs a loop's tests and checks in a scratch copy, where they cannot touch the user's files."""

import contextlib
import os
from collections.abc import Generator
from pathlib import Path

from loopctl.checks.languages.interpreter import environment_for_copy, project_python
from loopctl.judge.outcomes import Outcome
from loopctl.judge.state import Loop
from loopctl.loop.measuring import run_commands
from loopctl.workspace.project import Project
from loopctl.workspace.scratch_copy import scratch_copy
from loopctl.workspace.snapshots import Snapshots, blob_name


@contextlib.contextmanager
def rehearsing(project: Project, loop: Loop, tree: str) -> Generator[Path]:
    """Yield a scratch copy of a snapshot. Until the block ends, child processes import the copy's code."""
    with scratch_copy(project, loop.scope, tree) as copy:
        # Or `uv run` would point the user's own environment at the copy.
        added = environment_for_copy(project_python(loop.scope), project.root, copy) | {"UV_NO_SYNC": "1"}
        earlier = {name: os.environ.get(name) for name in added}
        os.environ.update(added)
        try:
            yield copy
        finally:
            for name, value in earlier.items():
                os.environ.pop(name) if value is None else os.environ.update({name: value})


def run_commands_in(copy: Path, loop: Loop) -> list[Outcome]:
    return run_commands(loop.criteria, loop.limits, loop.scope.but(root=str(copy)), known_failures=())


def reproduced(project: Project, copy: Path, tree: str, paths: set[str]) -> set[str]:
    """Return those of the paths that the copy now has exactly as the snapshot does."""
    files = Snapshots(project).listing(tree)
    return {path for path in paths if blob_name(copy / path) == (files[path].blob if path in files else "")}
