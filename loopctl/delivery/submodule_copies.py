"""A worktree's submodules. They are made from the user's own checkouts, so they need no network.

`git submodule` is never run: it would write to the settings that all worktrees share.
"""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from loopctl.delivery.partial_checkouts import NO_DOWNLOADS, fill_in_large_files
from loopctl.errors import LoopctlError
from loopctl.workspace.git import git, split_names, try_git
from loopctl.workspace.git_trees import GITLINK, LINK, Edits, Entry
from loopctl.workspace.head import git_path, head_of, is_ancestor
from loopctl.workspace.snapshots import Snapshots

_FETCH = (
    "-c",
    "protocol.file.allow=always",
    "fetch",
    "--quiet",
    "--no-recurse-submodules",
    "--update-shallow",
)


def check_out_submodules(origin: Path, root: Path) -> None:
    """Give a new worktree each submodule that is checked out in the origin, at the committed pointer."""
    for path, commit in _pointers(root, "HEAD").items():
        if _is_checked_out(origin / path) and (root / path).is_dir():
            _insist_on(commit, origin / path)
            _clone(origin / path, root / path, commit, borrows=True)
            git(root / path, "read-tree", "--reset", "-u", "HEAD", env=NO_DOWNLOADS)
            fill_in_large_files(root / path)
            check_out_submodules(origin / path, root / path)


def changes_in_submodules(snapshots: Snapshots, origin: Path, root: Path, old: str, new: str) -> Edits:
    """Return how the submodules' files differ between two commits, as a snapshot would hold them."""
    edits: Edits = {}
    for path, before, after in _moved(root, old, new):
        places = [place for place in (origin / path, root / path) if _is_checked_out(place)]
        if not places:
            continue
        was = _files(root / path, before) if _is_checked_out(root / path) else {}
        holder = next((place for place in places if _has(place, after)), places[0])
        _insist_on(after, holder)
        files = _files(holder, after)
        edits |= {f"{path}/{name}": None for name in was.keys() - files.keys()}
        for name, (place, inner, entry) in files.items():
            if name not in was or was[name][2] != entry:
                how = ("blob",) if entry.mode == LINK else ("--filters", f"--path={inner}")
                content = git(place, "cat-file", *how, entry.blob)
                edits[f"{path}/{name}"] = Entry(entry.mode, snapshots.store(content))
    return edits


def follow_pointers(origin: Path, root: Path, old: str, new: str, work: Collection[str]) -> None:
    """Put each of a worktree's submodules at the commit that `new` names. No file is changed.

    A submodule with some of the `work` keeps its own commits, unless they lack what has come since `old`.
    """
    before, after = _pointers(root, old), _pointers(root, new)
    for path in before.keys() - after.keys():
        shutil.rmtree(root / path / ".git", ignore_errors=True)
    for path, commit in after.items():
        inner = root / path
        if not _is_checked_out(inner):
            if not _is_checked_out(origin / path):
                continue
            _clone(origin / path, inner, commit, borrows=True)
        own = [name.removeprefix(f"{path}/") for name in work if name.startswith(f"{path}/")]
        if own and (before.get(path) == commit or is_ancestor(inner, commit, "HEAD")):
            continue
        git(inner, "update-ref", "--no-deref", "HEAD", commit)
        git(inner, "read-tree", "--reset", commit)
        follow_pointers(origin / path, inner, before.get(path, ""), commit, own)


def hand_over(root: Path, origin: Path, old: str, new: str) -> None:
    """Fetch into the user's submodules the commits that a worktree's `new` names and `old` does not."""
    for path, before, after in _moved(root, old, new) if _is_checked_out(root) else ():
        if after and _is_checked_out(root / path) and _is_checked_out(origin / path):
            git(origin / path, *_FETCH, "--no-tags", str(root / path), f"+{after}:refs/loopctl/landed")
            hand_over(root / path, origin / path, before, after)


def follow_landing(root: Path, origin: Path, old: str, new: str) -> None:
    """Check out in the user's submodules what a worktree has landed, unless they have changes there."""
    for path, before, after in _moved(root, old, new):
        inner = origin / path
        if after and not before and _is_checked_out(root / path) and inner.is_dir() and not os.listdir(inner):
            _clone(root / path, inner, after, borrows=False)
            try_git(inner, "read-tree", "-m", "-u", "HEAD")
        elif not (after and _is_checked_out(inner) and _is_checked_out(root / path)):
            continue
        elif head_of(inner) == before and not git(inner, "status", "--porcelain", "--untracked-files=no"):
            try_git(inner, "checkout", "--quiet", "--no-overwrite-ignore", "--detach", after)
        if head_of(inner) == after:
            follow_landing(root / path, inner, before, after)


def _is_checked_out(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _has(repository: Path, commit: str) -> bool:
    return not commit or not try_git(repository, "cat-file", "-e", commit).returncode


def _insist_on(commit: str, repository: Path) -> None:
    if not _has(repository, commit):
        raise LoopctlError(
            f"the submodule {repository} lacks the commit {commit[:12]}, which the branch names. "
            "Give `git submodule update --recursive`, and retry."
        )


def _entries(repository: Path, commit: str) -> dict[str, Entry]:
    rows = split_names(try_git(repository, "ls-tree", "-r", "-z", commit).stdout) if commit else []
    return {row.partition("\t")[2]: Entry(*row.split(maxsplit=3)[:3:2]) for row in rows}


def _pointers(repository: Path, commit: str) -> dict[str, str]:
    # Most projects have no submodule, and are not listed for nothing.
    if not commit or not _has(repository, f"{commit}:.gitmodules"):
        return {}
    return {path: entry.blob for path, entry in _entries(repository, commit).items() if entry.mode == GITLINK}


def _moved(repository: Path, old: str, new: str) -> Iterator[tuple[str, str, str]]:
    """Yield each submodule whose pointer differs, with both pointers. One that is not there is empty."""
    before, after = (_pointers(repository, commit) if old != new else {} for commit in (old, new))
    for path in sorted(before.keys() | after.keys()):
        if before.get(path) != after.get(path):
            yield path, before.get(path, ""), after.get(path, "")


def _files(repository: Path, commit: str) -> dict[str, tuple[Path, str, Entry]]:
    """List a commit's files and its submodules', each with the repository that has it, and its path there."""
    files: dict[str, tuple[Path, str, Entry]] = {}
    for path, entry in _entries(repository, commit).items():
        if entry.mode != GITLINK:
            files[path] = repository, path, entry
        elif _is_checked_out(repository / path):
            files |= {f"{path}/{name}": file for name, file in _files(repository / path, entry.blob).items()}
    return files


def _clone(source: Path, target: Path, commit: str, *, borrows: bool) -> None:
    """Make a repository with the source's settings and remotes, at the commit. No file is checked out.

    With `borrows`, it reads the source's objects where they are.
    """
    target.mkdir(parents=True, exist_ok=True)
    form = git(source, "rev-parse", "--show-object-format").decode().strip()
    git(target, "init", "--quiet", f"--object-format={form}")
    shutil.copyfile(git_path(source, "config"), settings := target / ".git/config")
    try_git(source, "config", "--file", str(settings), "--unset-all", "core.worktree")
    if (hooks := git_path(source, "hooks")).is_dir():
        shutil.copytree(hooks, target / ".git/hooks", dirs_exist_ok=True, ignore_dangling_symlinks=True)
    if borrows:
        (target / ".git/objects/info/alternates").write_bytes(
            os.fsencode(git_path(source, "objects")) + b"\n"
        )
        git(target, "config", "lfs.storage", str(git_path(source, "lfs")))
        if (shallow := git_path(source, "shallow")).exists():
            shutil.copyfile(shallow, target / ".git/shallow")
    wanted = ["+refs/remotes/*:refs/remotes/*", "+refs/tags/*:refs/tags/*", *[commit] * (not borrows)]
    git(target, *_FETCH, str(source), *wanted)
    git(target, "update-ref", "--no-deref", "HEAD", commit)
