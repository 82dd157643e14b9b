"""Work inside a submodule, which a clone gets only through a commit on the submodule's own remote."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.workspace.git import git, split_names, try_git
from loopctl.workspace.git_trees import GITLINK, Entry
from loopctl.workspace.head import head_of
from loopctl.workspace.paths import parents_of
from loopctl.workspace.repository import without_finder_files


def nested_repository(root: Path, path: str, committed: Mapping[str, Entry], folders: Collection[str]) -> str:
    """Return the outermost nested repository that holds the path. `folders` are those in `committed`."""
    for folder in sorted(parents_of([path])):
        is_submodule = folder in committed and committed[folder].mode == GITLINK
        if is_submodule or (folder not in folders and os.path.lexists(root / folder / ".git")):
            return folder
    return ""


def pointer_for(root: Path, folder: str, paths: Collection[str], committed: Entry | None) -> Entry | None:
    """Return the entry by which a clone gets these files as they are. Raises LoopctlError if none does."""
    inner = root / folder
    if not os.path.lexists(inner / ".git") and not any(os.path.lexists(root / path) for path in paths):
        return None
    listed = try_git(root, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$").stdout
    submodules = [row.partition("\n")[2] for row in split_names(listed)]
    if not os.path.lexists(inner / ".git") or folder not in submodules:
        raise LoopctlError(f"{folder} is a repository of its own. Make it a submodule, or remove its .git.")
    status = git(inner, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    changed = {f"{folder}/{row[3:]}".rstrip("/") for row in without_finder_files(split_names(status))}
    pointer = Entry(GITLINK, head_of(inner))
    if changed.isdisjoint({*paths, *parents_of(paths)}) and (
        pointer == committed or not git(inner, "rev-list", "-1", "HEAD", "--not", "--remotes")
    ):
        return pointer
    raise LoopctlError(f"it is in the submodule {folder}. Commit it there, and push that.")
