"""--worktree: a branch and a folder of the loop's own, beside the project."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from loopctl.errors import UsageError
from loopctl.model.scope import Scope
from loopctl.toolkit.interpreter import environment_for_copy, project_python, shell_python
from loopctl.workspace.git import git, try_git
from loopctl.workspace.head import head_of, is_repository
from loopctl.workspace.project import new_id
from loopctl.workspace.tree import capture_ignore_rules, scan


@dataclass(frozen=True)
class Worktree:
    origin: Path
    root: Path
    folder: Path
    branch: str
    python: str
    """The origin's interpreter, since a virtual environment cannot be copied."""
    environment: dict[str, str]

    def remove(self) -> None:
        try_git(self.origin, "worktree", "remove", "--force", str(self.root))
        try_git(self.origin, "branch", "-D", self.branch)
        if not any(self.root.parent.iterdir()):
            self.root.parent.rmdir()


def make_worktree(origin: Path, folder: Path, steering: Iterable[str]) -> Worktree:
    """Make one from HEAD. The `steering` files, relative to the folder, come along as they are now."""
    if not is_repository(origin) or not head_of(origin):
        raise UsageError("--worktree needs a git repository with a commit. Make one, or leave the flag out.")
    name = new_id()
    root, branch = origin.with_name(f"{origin.name}.loopctl") / name, f"loopctl/{name}"
    scope = Scope(root=str(origin), folder=os.path.relpath(folder, origin), shell_python=shell_python())
    python, inner = project_python(scope), root / scope.folder
    git(origin, "worktree", "add", "--quiet", "-b", branch, str(root), "HEAD")
    worktree = Worktree(origin, root, inner, branch, python, environment_for_copy(scope, root))
    try:
        inner.mkdir(parents=True, exist_ok=True)
        installed = scan(scope.but(ignore=capture_ignore_rules(origin))).installed
        # Copied, so that the links between a workspace's packages lead to the worktree's own.
        for path in (path for path in installed if path.endswith("node_modules")):
            _copy(origin / path, root / path)
        for path in steering:
            if (source := Path(os.path.normpath(folder / path))).is_relative_to(origin):
                _copy(source, root / source.relative_to(origin))
    except BaseException:
        worktree.remove()
        raise
    return worktree


def _copy(source: Path, target: Path) -> None:
    def links(folder: str, names: list[str]) -> list[str]:
        # The checkout has made these already, and they cannot be written over.
        return [name for name in names if (target / Path(folder).relative_to(source) / name).is_symlink()]

    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True, ignore=links)
    elif source.is_file() and not target.is_symlink():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target)
