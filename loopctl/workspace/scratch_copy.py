"""A throwaway copy of the project, in which a command can be run without changing the user's files."""

import contextlib
import shutil
import tempfile
from collections.abc import Collection, Generator
from pathlib import Path

from loopctl.model.scope import Scope
from loopctl.workspace.git import git, try_git
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.head import head_of, is_repository
from loopctl.workspace.ignored_files import LARGEST_IGNORED, ignored_in
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import scan


@contextlib.contextmanager
def scratch_copy(project: Project, scope: Scope, tree: str, without: Collection[str] = ()) -> Generator[Path]:
    """Yield a folder with a snapshot's files, the small ignored ones, and links to the dependencies.

    If the project is a repository then so is the copy, with the same HEAD and every file staged.
    `without` are ignored files to leave out.
    """
    root, snapshots, present = project.root, Snapshots(project), scan(scope)
    with tempfile.TemporaryDirectory(dir=project.state, ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, root.name).resolve()
        copy.mkdir()
        if is_repository(root) and (head := head_of(root)):
            git(copy, "clone", "--quiet", "--shared", "--no-checkout", "--template=", str(root), ".")
            git(copy, "update-ref", "--no-deref", "HEAD", head)
        unsaved = [path for path, entry in snapshots.listing(tree).items() if entry.mode == GITLINK]
        snapshots.unpack(snapshots.without(tree, unsaved), copy)
        if is_repository(copy):
            try_git(copy, "add", "--all")
        small = [path for path, info in ignored_in(root, present) if info and info[2] <= LARGEST_IGNORED]
        for path in {*small, *unsaved, *present.installed}.difference(without):
            with contextlib.suppress(OSError):
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                if path in present.installed:
                    (copy / path).symlink_to(root / path)
                else:
                    shutil.copy2(root / path, copy / path, follow_symlinks=False)
        yield copy
