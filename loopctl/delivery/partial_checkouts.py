"""Files that a checkout does not have just as they are committed: those in Git LFS, and sparse ones."""

import contextlib
import glob
from pathlib import Path

from loopctl.workspace.file_names import is_switched_on
from loopctl.workspace.git import git, split_names, try_git

NO_DOWNLOADS = {"GIT_LFS_SKIP_SMUDGE": "1"}
_POINTER = b"version https://git-lfs"
_AT_ONCE = 500


def fill_in_large_files(root: Path) -> bool:
    """Replace the pointers of Git LFS with the files that are downloaded. Tell whether there were any."""
    paths = split_names(git(root, "ls-files", "-z", ":(attr:filter=lfs)"))
    pointers = [glob.escape(path) for path in paths if _is_pointer(root / path)]
    for start in range(0, len(pointers), _AT_ONCE):
        try_git(root, "lfs", "checkout", "--", *pointers[start : start + _AT_ONCE])
    return bool(pointers)


def keep_sparse(root: Path) -> bool:
    """Remove the unchanged files that a sparse checkout leaves out. Tell whether it is sparse."""
    if is_sparse := is_switched_on(root, "core.sparseCheckout"):
        try_git(root, "update-index", "-q", "--refresh")
        try_git(root, "sparse-checkout", "reapply")
    return is_sparse


def _is_pointer(file: Path) -> bool:
    with contextlib.suppress(OSError), file.open("rb") as stream:
        return stream.read(len(_POINTER)) == _POINTER
    return False
