"""Makes a worktree beside the project that is ready to work in, for a job or for --worktree."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from loopctl.delivery.included_files import copy_hooks, copy_included
from loopctl.delivery.partial_checkouts import NO_DOWNLOADS, fill_in_large_files
from loopctl.delivery.setup_command import run_setup
from loopctl.delivery.submodule_copies import check_out_submodules
from loopctl.errors import LoopctlError, UsageError
from loopctl.messages.plan import DECISIONS
from loopctl.model.scope import Scope
from loopctl.settings.loading import Settings
from loopctl.toolkit.worktree_python import prepare_python, redirect_file, with_new_environment
from loopctl.workspace.copied_packages import copy_packages, package_folders
from loopctl.workspace.git import git, split_names, try_git
from loopctl.workspace.head import head_of, is_repository
from loopctl.workspace.project import new_id, users_root, worktrees_folder
from loopctl.workspace.relocation import ORIGIN, Relocation
from loopctl.workspace.repository import without_finder_files


@dataclass(frozen=True)
class Worktree:
    origin: Path
    root: Path
    folder: Path
    branch: str
    python: str | None = None
    """The counterpart of the interpreter that the user chose, if they chose one."""
    environment: dict[str, str] = field(default_factory=dict[str, str])
    brought: frozenset[str] = frozenset()
    """The steering files that came along, relative to the root."""
    prepared: tuple[str, ...] = ()
    """The files that its setup wrote, if git does not ignore them."""

    def adapted(self, settings: Settings) -> Settings:
        """Return the settings with the worktree's interpreter, and its path for the project's in commands."""
        moved = Relocation(self.origin, self.root).command
        commands = {"check": tuple(map(moved, settings.check)), "python": self.python}
        named = {"test_command": settings.test_command and moved(settings.test_command)}
        # A setting that was not given must not count as given.
        changes = {name: new for name, new in (commands | named).items() if new != getattr(settings, name)}
        return settings.model_copy(update=changes)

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
    scope: Scope, steering: Iterable[str], *, root: Path | None = None, slot: int = 1
) -> Worktree:
    """Make one from HEAD. The `steering` files, relative to the scope's folder, come along as they are now.

    It gets a new branch and a folder of that name, unless it is a job's, which names its `root`.
    """
    origin, name = Path(scope.root), new_id()
    if not is_repository(origin) or not head_of(origin):
        raise UsageError("--worktree needs a git repository with a commit. Make one, or leave the flag out.")
    root, branch = (root, "") if root else (worktrees_folder(origin) / name, f"loopctl/{name}")
    worktree = Worktree(origin, root, root / scope.folder, branch)
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LoopctlError(
            f"worktrees go in {root.parent}, which cannot be written ({error.strerror}). "
            "Make that folder with the right to write there, or move the project."
        ) from error
    try:
        return _fill(worktree, scope, steering, slot)
    except BaseException:
        worktree.remove()
        raise


def set_up(worktrees: Sequence[Worktree], command: str, seconds: float) -> list[Worktree]:
    """Run --setup in all of them at once, and return them as it has left them. Raises SetupFailed."""
    if not command:
        return list(worktrees)
    run_setup(command, seconds, {each.folder: each.environment for each in worktrees})
    return list(map(_after_setup, worktrees))


def _after_setup(worktree: Worktree) -> Worktree:
    root = worktree.root
    packages = tuple(f"{folder}/" for folder in package_folders(root))
    written = (path for path in _uncommitted(root) - worktree.brought if not path.startswith(packages))
    environment = with_new_environment(worktree.environment, root, worktree.folder)
    return replace(worktree, environment=environment, prepared=tuple(sorted(written)))


def _uncommitted(root: Path) -> frozenset[str]:
    status = (
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
        "--ignore-submodules=none",
    )
    return frozenset(row[3:] for row in without_finder_files(split_names(git(root, *status))))


def _fill(worktree: Worktree, scope: Scope, steering: Iterable[str], slot: int) -> Worktree:
    origin, root = worktree.origin, worktree.root
    head = ("-b", worktree.branch) if worktree.branch else ("--detach",)
    git(origin, "worktree", "add", "--quiet", *head, str(root), "HEAD", env=NO_DOWNLOADS)
    fill_in_large_files(root)
    check_out_submodules(origin, root)
    worktree.folder.mkdir(parents=True, exist_ok=True)
    sources = (Path(os.path.normpath(origin / scope.folder / path)) for path in steering)
    paths = [source.relative_to(origin).as_posix() for source in sources if source.is_relative_to(origin)]
    for path in paths:
        _copy(origin / path, root / path)
    brought = _uncommitted(root)
    copy_packages(move := Relocation(origin, root))
    copy_included(move)
    copy_hooks(move)
    # A job's commit must pass in the user's folder too, so it gets no import that would fail there.
    python = prepare_python(scope, root, adds_source=bool(worktree.branch))
    environment = python.variables | {"LOOPCTL_SLOT": str(slot), ORIGIN: str(users_root(origin))}
    chosen = scope.python and (python.path or scope.python)
    return replace(worktree, python=chosen, environment=environment, brought=brought)


def remove_worktree(origin: Path, root: Path) -> None:
    """Remove it, also if a kill or the user has left only a part of it."""
    shutil.rmtree(root, ignore_errors=True)
    try_git(origin, "worktree", "remove", "--force", "--force", str(root))
    with contextlib.suppress(OSError):
        redirect_file(root).unlink(missing_ok=True)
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
