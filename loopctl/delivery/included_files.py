"""Copies to a worktree what git does not check out: the files that .worktreeinclude names, and git hooks."""

import os
import shutil
from pathlib import Path

from loopctl.workspace.attributes import ignored_by_git
from loopctl.workspace.copied_packages import copy_link
from loopctl.workspace.git import git, split_names, try_git
from loopctl.workspace.paths import parents_of
from loopctl.workspace.project import users_root
from loopctl.workspace.relocation import Relocation

INCLUDE = ".worktreeinclude"


def copy_included(move: Relocation) -> None:
    """Copy the files that git ignores and that .worktreeinclude matches."""
    # The origin may be a worktree itself, which lacks a list that is not committed.
    if not (listed := users_root(move.origin) / INCLUDE).is_file():
        return
    named = git(move.origin, "ls-files", "-z", "--others", "--ignored", f"--exclude-from={listed}")
    paths = ignored_by_git(move.origin, split_names(named))
    for path in sorted(paths):
        _copy_missing(move.origin / path, move)
    # The rule that keeps a file private may not be committed yet.
    exposed = paths - ignored_by_git(move.copy, paths)
    for folder in {"", *parents_of(exposed)} if exposed else ():
        if (rules := move.origin / folder / ".gitignore").is_file():
            (move.copy / folder / ".gitignore").unlink(missing_ok=True)
            _copy_missing(rules, move)


def copy_hooks(move: Relocation) -> None:
    """Copy the hooks that git looks for inside each working tree, as it does husky's."""
    named = os.fsdecode(try_git(move.origin, "config", "--path", "core.hooksPath").stdout.rstrip(b"\n"))
    folder = Path(os.path.normpath(move.origin / named))
    if not os.path.isabs(named) and move.origin in folder.parents:
        _copy_missing(folder, move)


def _copy_missing(source: Path, move: Relocation) -> None:
    """Copy a file, link or folder with its permissions. Nothing is replaced, or written through a link."""
    target = move.copy / (path := source.relative_to(move.origin))
    for folder in reversed(path.parents):
        if not os.path.lexists(move.copy / folder):
            (move.copy / folder).mkdir((move.origin / folder).stat().st_mode | 0o700)
        elif (move.copy / folder).is_symlink() or not (move.copy / folder).is_dir():
            return
    if source.is_dir() and not source.is_symlink():
        for inner in source.iterdir():
            _copy_missing(inner, move)
    elif os.path.lexists(target):
        return
    elif source.is_symlink():
        copy_link(source, target, move)
    elif source.is_file():
        shutil.copy2(source, target)
