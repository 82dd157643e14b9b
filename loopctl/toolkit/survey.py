"""A project's files, as a test runner looks through them for its suites."""

import os
import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Set
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from loopctl.formats.folders import text_or_empty
from loopctl.model.scope import Scope
from loopctl.source.multimap import multimap
from loopctl.toolkit.environments import WORKTREE_FOLDER
from loopctl.toolkit.folders import is_aside, is_within
from loopctl.toolkit.interpreter import project_python
from loopctl.workspace.paths import folders_above, upwards

if TYPE_CHECKING:
    from loopctl.source.tests.project import Project

# Installed packages, hidden folders, and a template's `{{name}}`.
_FOREIGN = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.[^/]+)/|\{\{")


class Found(NamedTuple):
    """The tests of one language in one package."""

    package: str
    command: str
    """For the package's folder. Empty if nothing shows how they are run."""
    files: Collection[str]


class Survey:
    """Paths are relative to the project. Only those in `top`, the package around the loop, are searched."""

    def __init__(self, scope: Scope, paths: Iterable[str], manifests: Collection[str]) -> None:
        self.scope = scope
        self.root = Path(scope.root)
        self.paths: Set[str] = frozenset(paths)
        self.top = next((each for each in upwards(scope.folder) if self.holds(each, *manifests)), "")
        self._pythons: dict[str, str] = {}

    def holds(self, folder: str, *names: str) -> bool:
        return any(posixpath.join(folder, name) in self.paths for name in names)

    def text(self, path: str) -> str:
        return text_or_empty(self.root / path)

    def read(self, folder: str, name: str) -> str:
        """Return the text of a file in the folder, or nothing."""
        return self.text(posixpath.join(folder, name))

    def named(self, pattern: re.Pattern[str], *, aside: bool = False) -> list[str]:
        """List the paths that match: the project's own, or else its fixtures, examples and vendored code."""
        found = (path for path in self.paths if pattern.search(path) and is_within(path, self.top))
        own = (path for path in found if not _FOREIGN.search(path[len(self.top) :]))
        return sorted(path for path in own if self.is_aside(posixpath.dirname(path)) == aside)

    def is_aside(self, folder: str) -> bool:
        scope = self.scope if is_within(folder, self.scope.folder) else self._from_top
        return is_aside(scope, folder)

    def packages_around(self, path: str, *manifests: str) -> list[str]:
        """List the folders that hold the path and one of these files, nearest first."""
        folders = (folder for folder in folders_above(path) if is_within(folder, self.top))
        return [folder for folder in folders if self.holds(folder, *manifests)]

    def by_package(self, files: Iterable[str], *manifests: str) -> dict[str, list[str]]:
        """Group files by the nearest folder with a manifest. Those that have none are the top's."""
        return multimap(([*self.packages_around(path, *manifests), self.top][0], path) for path in files)

    def has_tests(self, path: str) -> bool:
        """Tell whether a file declares a test. One that does not parse just now may."""
        source = self.sources.source(path)
        return source.broken or any(test.conventional for test in self.sources.tests(path))

    def python(self, package: str) -> str:
        if package not in self._pythons:
            self._pythons[package] = project_python(self.scope, package)
        return self._pythons[package]

    def spell(self, program: Path, package: str) -> str:
        """Return a program's path as a shell word, relative to the package if it is in the project."""
        if WORKTREE_FOLDER in program.parts:
            # The command must also run in the user's folder, and a worktree has these programs on PATH.
            return shlex.quote("python3" if program.name == "python" else program.name)
        # Links stay unresolved: a virtual environment's python is a link out of it.
        if not program.is_relative_to(self.root):
            return shlex.quote(str(program))
        relative = os.path.relpath(program, self.root / package)
        return shlex.quote(relative if "/" in relative else f"./{relative}")

    @cached_property
    def sources(self) -> "Project":
        from loopctl.source.tests.project import Project  # slow to import

        return Project(self)

    @cached_property
    def _from_top(self) -> Scope:
        return self.scope.but(folder=self.top, paths=())


def relative(path: str, folder: str) -> str:
    """Return a path in the project as it is written in the folder."""
    return posixpath.relpath(f"/{path}", f"/{folder}")
