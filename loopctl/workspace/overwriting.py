"""Writes a snapshot's files into a folder of loopctl's own. The user's is changed only by `revert.py`."""

import contextlib
import shutil
from pathlib import Path

from loopctl.workspace.checkpoints import Layout
from loopctl.workspace.git import git, join_names
from loopctl.workspace.git_trees import GITLINK, Edits
from loopctl.workspace.paths import parents_of
from loopctl.workspace.revert import replace_file
from loopctl.workspace.snapshots import Snapshots


def overwrite(root: Path, snapshots: Snapshots, edits: Edits) -> None:
    """Give a worktree's files these contents. Whatever is in their way there is nobody's work."""
    for path in (path for path, entry in edits.items() if entry is None):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
            (root / path).unlink()
    for folder in sorted(parents_of(path for path, entry in edits.items() if entry is None), reverse=True):
        with contextlib.suppress(OSError):
            (root / folder).rmdir()
    writes = {path: entry for path, entry in edits.items() if entry}
    for folder in (root / path for path in sorted(parents_of(writes))):
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)
    for path, entry in writes.items():
        if (file := root / path).is_dir() and not file.is_symlink():
            shutil.rmtree(file)
        if entry.mode != GITLINK:
            replace_file(file, entry.mode, snapshots.read(entry.blob), Layout().permissions(path, entry.mode))
    # A snapshot lacks the bytes of a huge file.
    if huge := [path for path, entry in writes.items() if entry.mode == GITLINK]:
        git(root, "checkout-index", "--force", "--quiet", "-z", "--stdin", stdin=join_names(huge))
