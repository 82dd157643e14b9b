"""--worktree: a branch and a folder of the loop's own, beside the project."""

import contextlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from loopctl.errors import LoopctlError, UsageError
from loopctl.messages.plan import DECISIONS
from loopctl.model.scope import Scope
from loopctl.toolkit.interpreter import environment_for_copy, project_python, shell_python
from loopctl.workspace import processes
from loopctl.workspace.git import git, split_names, try_git
from loopctl.workspace.head import head_of, is_repository
from loopctl.workspace.project import new_id, worktrees_folder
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
    brought: frozenset[str] = frozenset()
    """The steering files that came along, relative to the root."""

    def remove(self) -> None:
        remove_worktree(self.origin, self.root)
        if self.branch:
            try_git(self.origin, "branch", "-D", self.branch)


def steering_names(plan: str, prompt_file: str) -> list[str]:
    """Return what comes along to a worktree although it is not committed, relative to the loop's folder."""
    return list(
        filter(None, [plan, prompt_file, DECISIONS, "specs", "AGENTS.md", ".claude/settings.local.json"])
    )


def make_worktree(
    origin: Path,
    folder: Path,
    steering: Iterable[str],
    *,
    root: Path | None = None,
    slot: int = 1,
    setup: str = "",
) -> Worktree:
    """Make one from HEAD. The `steering` files, relative to the folder, come along as they are now.

    It gets a new branch and a folder of that name, unless it is a job's, which names its `root`.
    """
    if not is_repository(origin) or not head_of(origin):
        raise UsageError("--worktree needs a git repository with a commit. Make one, or leave the flag out.")
    name = new_id()
    root, branch = (root, "") if root else (worktrees_folder(origin) / name, f"loopctl/{name}")
    scope = Scope(root=str(origin), folder=os.path.relpath(folder, origin), shell_python=shell_python())
    python, inner = project_python(scope), root / scope.folder
    git(
        origin,
        "worktree",
        "add",
        "--quiet",
        *(("-b", branch) if branch else ("--detach",)),
        str(root),
        "HEAD",
    )
    environment = environment_for_copy(scope, root) | {"LOOPCTL_SLOT": str(slot)}
    worktree = Worktree(origin, root, inner, branch, python, environment)
    try:
        inner.mkdir(parents=True, exist_ok=True)
        installed = scan(scope.but(ignore=capture_ignore_rules(origin))).installed
        # Copied, so that the links between a workspace's packages lead to the worktree's own.
        for path in (path for path in installed if path.endswith("node_modules")):
            _copy(origin / path, root / path)
        for path in steering:
            if (source := Path(os.path.normpath(folder / path))).is_relative_to(origin):
                _copy(source, root / source.relative_to(origin))
        listed = split_names(
            git(root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        )
        if setup and (ran := processes.run_shell(setup, inner, 3600, env=environment)).code != 0:
            raise LoopctlError(f"--setup failed in the worktree: {ran.complaint}")
    except BaseException:
        worktree.remove()
        raise
    return replace(worktree, brought=frozenset(row[3:] for row in listed))


def remove_worktree(origin: Path, root: Path) -> None:
    """Remove it, also if a kill or the user has left only a part of it."""
    shutil.rmtree(root, ignore_errors=True)
    try_git(origin, "worktree", "remove", "--force", "--force", str(root))
    with contextlib.suppress(OSError):
        root.parent.rmdir()


def _copy(source: Path, target: Path) -> None:
    def links(folder: str, names: list[str]) -> list[str]:
        # The checkout has made these already, and they cannot be written over.
        return [name for name in names if (target / Path(folder).relative_to(source) / name).is_symlink()]

    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True, ignore=links)
    elif source.is_file() and not target.is_symlink():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target)
