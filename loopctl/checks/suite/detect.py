"""Works out the command that runs a project's tests."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loopctl.formats.folders import holds, text_or_empty
from loopctl.model.scope import Scope
from loopctl.model.terms import Suite
from loopctl.toolkit.interpreter import project_python
from loopctl.toolkit.runner import Lookup
from loopctl.tools import index
from loopctl.workspace.paths import folders_up_to

_AGENTS_FILES = ("AGENTS.md", ".ralph/AGENT.md")


@dataclass(frozen=True)
class Candidate:
    """A suite that the project seems to have."""

    suite: Suite
    files: frozenset[str] = frozenset()
    """Its test files. If an earlier suite has reported on any of them, it has run these tests already."""


def detect_suites(scope: Scope, paths: Sequence[str]) -> list[Candidate]:
    """List the suites, given all files of the project. One that may run the tests of others comes first."""
    root = Path(scope.root)
    command = detect_test_command(root, root / scope.folder, project_python(scope))
    return [Candidate(Suite(command=command, name="tests", folder=scope.folder))] if command else []


def detect_test_command(root: Path, folder: Path, python: str) -> str | None:
    """Return a shell command that tests the project from `folder`. `python` is the project's interpreter."""
    runners, places = index.runners(), folders_up_to(folder, root)
    manifests = [name for runner in runners for name in runner.manifests]
    # A package within a larger repository is tested by its own command.
    package = next((place for place in places if holds(place, *manifests)), places[-1])
    at = Lookup(root, folder, package, python)
    for place in places[: places.index(package) + 1]:
        if command := _from_agents_file(place):
            return at.run_in(place, _with_local_program(command, at, place))
    finders = (*(runner.detect for runner in runners), *(runner.guess for runner in runners))
    return next(filter(None, (find(at) for find in finders)), None)


def _from_agents_file(place: Path) -> str | None:
    for text in filter(None, (text_or_empty(place / name) for name in _AGENTS_FILES)):
        from loopctl.checks.suite.agents_file import named_test_command  # markdown_it is slow to import

        if command := named_test_command(text, place):
            return command
    return None


def _with_local_program(command: str, at: Lookup, place: Path) -> str:
    """Give the path of the project's own copy of a bare program, which a hook's PATH may not have."""
    program, space, rest = command.partition(" ")
    if not re.fullmatch(r"[\w.-]+", program):
        return command
    on_path = shutil.which(program) is not None
    in_project = Path(at.python).is_relative_to(at.root)
    for programs in (Path(at.python).parent, place / "node_modules" / ".bin"):
        if (in_project or not on_path) and os.path.isfile(programs / program):
            return f"{at.spell(programs / program, place)}{space}{rest}"
    return command
