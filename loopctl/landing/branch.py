"""Moves the user's branch and files forward to a commit, without overwriting anything of theirs."""

import os
from collections.abc import Collection

from loopctl.delivery.hooks import refuse_while_locked
from loopctl.errors import LoopctlError
from loopctl.workspace import processes
from loopctl.workspace.checkpoints import parents_of
from loopctl.workspace.git import join_names, try_git
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.head import OWN_ACTION, head_of, move_head
from loopctl.workspace.repository import Repository

_SECONDS = 600
# One process, which outlives a kill of ours: between the two, the files would look changed by the user.
_FORWARD = 'git update-ref -m "$0" HEAD "$2" "$1" && git read-tree -m -u "$3" "$2"'


def in_the_way(repository: Repository, tip: str, paths: Collection[str]) -> set[str]:
    """Return the user's files that would be lost if these paths changed: edited, new or ignored ones."""
    committed, uncommitted, root = repository.files_of(tip), repository.uncommitted(), repository.root
    new = {path for path in {*paths, *parents_of(paths)} if path not in committed}
    untracked = {path for path in new if (root / path).is_symlink() or (root / path).is_file()}
    below = {path for path in uncommitted if not parents_of([path]).isdisjoint(paths)}
    return uncommitted.intersection(paths) | untracked | below


def move_forward(
    repository: Repository, tip: str, commit: str, expendable: Collection[str], by: str = OWN_ACTION
) -> None:
    """Move the branch from `tip` to `commit`, or finish doing so. Raises LoopctlError, with nothing moved.

    `expendable` are files whose uncommitted changes the commit holds. `by` is for the reflog.
    """
    root, changed = repository.root, repository.between(tip, commit)
    refuse_while_locked(root)
    was_begun = head_of(root) == commit
    if was_begun:
        blobs = {path: new.blob for path, (_, new) in changed.items() if new and new.mode != GITLINK}
        expendable = {*expendable, *(path for path in blobs if repository.hash_on_disk(path) == blobs[path])}
    known = [path for path in expendable if path in changed and os.path.lexists(root / path)]
    repository.git("update-index", "--add", "-z", "--stdin", stdin=join_names(known))
    try_git(root, "update-index", "-q", "--refresh")
    staged = {path: new for path, (_, new) in repository.staged(tip).items() if path in known}
    present = repository.edited(repository.tree_of(tip), staged)
    why = f"{by}: land"
    with processes.undisturbed():
        command = ["/bin/sh", "-c", _FORWARD, why, commit if was_begun else tip, commit, present]
        ran = processes.run(command, root, _SECONDS)
        if ran.code == 0:
            return
        if head_of(root) == commit:
            move_head(root, commit, tip, "undo a landing that would overwrite a file")
        committed = repository.files_of(head_of(root))
        repository.restage({path: committed.get(path) for path in staged})
    raise LoopctlError(f"git would not move the branch: {ran.complaint}")
