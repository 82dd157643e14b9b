"""Moves the user's branch and files forward to a commit, without overwriting anything of theirs."""

import os
from collections.abc import Collection

from loopctl.delivery.hooks import refuse_while_locked
from loopctl.errors import LoopctlError
from loopctl.workspace import processes
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.git import join_names, split_names, try_git
from loopctl.workspace.git_trees import GITLINK, Delta, Entry
from loopctl.workspace.head import OWN_ACTION, head_of, is_ancestor, move_head
from loopctl.workspace.paths import parents_of
from loopctl.workspace.repository import Repository

_SECONDS = 600
_REFUSALS = (1, 128)
# One process, which outlives a kill of ours: between the two, the files would look changed by the user.
_FORWARD = 'git update-ref -m "$0" HEAD "$2" "$1" && git read-tree -m -u "$3" "$2"'


def in_the_way(repository: Repository, tip: str, paths: Collection[str]) -> set[str]:
    """Return the user's files that would be lost if these paths changed: edited, new or ignored ones."""
    committed, uncommitted, root = repository.files_of(tip), repository.uncommitted(), repository.root
    # For a file in a submodule, what counts is whether the user has changed that submodule.
    submodules = {path for path, entry in committed.items() if entry.mode == GITLINK}
    paths = {min(submodules & parents_of([path]), default=path) for path in paths} if submodules else paths
    new = {
        path for path in {*paths, *parents_of(paths)} if path not in committed and not is_finder_file(path)
    }
    untracked = {path for path in new if (root / path).is_symlink() or (root / path).is_file()}
    below = {path for path in uncommitted if not parents_of([path]).isdisjoint(paths)}
    return uncommitted.intersection(paths) | untracked | below


def move_forward(
    repository: Repository,
    tip: str,
    commit: str,
    expendable: Collection[str],
    untracked: Collection[str] = (),
    by: str = OWN_ACTION,
) -> None:
    """Move the branch from `tip` to `commit`, or finish doing so. Raises LoopctlError.

    `expendable` are files whose uncommitted changes the commit holds. `untracked` ones leave git, and stay.
    The reflog says that it was moved `by` that.
    """
    root, changed = repository.root, repository.between(tip, commit)
    refuse_while_locked(root)
    behind = set[str]()
    old, new = tip, commit
    if (head := head_of(root)) != tip and is_ancestor(root, commit, head):
        # The user may have committed since, while the files were still the old tip's.
        old = new = head
        behind, written = _left_behind(repository, head, changed, expendable)
        expendable = behind & {*expendable, *written}
    known = [path for path in expendable if path in changed and os.path.lexists(root / path)]
    repository.git("update-index", "--add", "--replace", "-z", "--stdin", stdin=join_names(known))
    try_git(root, "update-index", "-q", "--refresh")
    repository.stage(dict.fromkeys(untracked))
    replaced = behind.union(known, untracked)
    staged = {path: entry for path, (_, entry) in repository.staged(old).items() if path in replaced}
    present = repository.edited(repository.tree_of(old), staged)
    if old != new:
        _clear_finder_files(repository, [path for path, (was, _) in changed.items() if not was])
    ran = processes.run(["/bin/sh", "-c", _FORWARD, f"{by}: land", old, new, present], root, _SECONDS)
    if ran.code == 0:
        return
    # A git that was killed may have written some of the files, so the only way is forward.
    if ran.code in _REFUSALS:
        if head_of(root) == commit:
            move_head(root, commit, tip, "undo a landing that would overwrite a file")
        if not is_ancestor(root, commit, "HEAD"):
            committed = repository.files_of(head_of(root))
            repository.restage({path: committed.get(path) for path in (*known, *untracked)})
    raise LoopctlError(f"git would not move the branch: {ran.complaint}")


def _clear_finder_files(repository: Repository, added: Collection[str]) -> None:
    """Remove macOS's untracked files from where these are to go, since git would refuse to overwrite them."""
    root = repository.root
    if taken := [path for path in added if is_finder_file(path) or (root / path).is_dir()]:
        listed = repository.git("--literal-pathspecs", "ls-files", "-z", "--others", "--", *taken)
        for path in filter(is_finder_file, split_names(listed)):
            (root / path).unlink(missing_ok=True)


def _left_behind(
    repository: Repository, head: str, changed: Delta, expendable: Collection[str]
) -> tuple[set[str], set[str]]:
    """Return the paths whose landing has not reached the index, and those whose file git had begun on."""
    staged = repository.staged(head)
    paths = {path for path in changed.keys() & staged if staged[path][0] == changed[path][1]}
    written = {path for path in paths if _was_being_written(repository, path, changed[path][1])}
    unchanged = {path for path in paths if staged[path][1] == changed[path][0] or path in expendable}
    return unchanged | written, written


def _was_being_written(repository: Repository, path: str, entry: Entry | None) -> bool:
    """Tell whether the file is missing, or holds the committed bytes or the first of them."""
    if not os.path.lexists(file := repository.root / path):
        return True
    if not entry or entry.mode == GITLINK:
        return False
    if file.is_symlink():
        return os.fsencode(os.readlink(file)) == repository.content(entry)
    wanted = repository.git("cat-file", "--filters", f"--path={path}", entry.blob)
    return file.is_file() and wanted.startswith(file.read_bytes())
