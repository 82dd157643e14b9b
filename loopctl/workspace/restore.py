"""Brings single files back from a checkpoint, among them those that git ignores."""

import os
from dataclasses import dataclass

from loopctl.errors import LoopctlError
from loopctl.workspace.checkpoints import Checkpoint, with_ignored
from loopctl.workspace.git_trees import GITLINK, Entry
from loopctl.workspace.ignored_files import is_among
from loopctl.workspace.project import Project
from loopctl.workspace.revert import replace_file
from loopctl.workspace.snapshots import Snapshots, blob_name
from loopctl.workspace.tree import Tree, stamp


@dataclass(frozen=True)
class SavedFile:
    entry: Entry
    permissions: int


def saved_files(project: Project, sources: list[Checkpoint], path: str) -> dict[str, SavedFile]:
    """Return the file, or the files in the folder, that differ from the first source which has them."""
    snapshots, found, is_unsaved = Snapshots(project), dict[str, SavedFile](), False
    for source in reversed(sources):
        for tree, layout in ((source.tree, source.layout), (source.ignored_tree, source.ignored_layout)):
            files = snapshots.listing(tree)
            is_unsaved |= is_among({p: entry for p, entry in files.items() if entry.mode == GITLINK}, path)
            found |= {
                name: SavedFile(entry, layout.permissions(name, entry.mode))
                for name, entry in files.items()
                if entry.mode != GITLINK and (path == "." or f"{name}/".startswith(f"{path}/"))
            }
    if not found:
        why = "It was too large to save, or is built by tools." if is_unsaved else "Check the path."
        raise LoopctlError(f"checkpoint {sources[0].name} does not hold {path}. {why}")
    for name in found:
        file = project.root / name
        if os.path.realpath(file.parent) != str(file.parent) or (file.is_dir() and not file.is_symlink()):
            raise LoopctlError(
                f"a folder or a link is in the way of {name}. Move it away, and restore again."
            )
    return {name: it for name, it in found.items() if blob_name(project.root / name) != it.entry.blob}


def with_present_versions(project: Project, checkpoint: Checkpoint, paths: list[str]) -> Checkpoint:
    """Return the checkpoint with these files as they are now, whether or not git ignores them."""
    files = {path: found for path in paths if (found := stamp(project.root / path))}
    tree = Snapshots(project).take(Tree(files=files), afresh=True, apart=True, at_any_size=files.keys())
    return with_ignored(project, checkpoint, tree)


def write_back(project: Project, files: dict[str, SavedFile]) -> None:
    snapshots = Snapshots(project)
    for name, saved in files.items():
        (file := project.root / name).parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, saved.entry.mode, snapshots.read(saved.entry.blob), saved.permissions)
