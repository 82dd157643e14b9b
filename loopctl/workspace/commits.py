"""Commits the difference between two snapshots to the user's repository, and nothing of the user's own."""

import os
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.workspace import processes
from loopctl.workspace.checkpoints import parents_of
from loopctl.workspace.git import git, join_names, merge_texts, split_names, try_git
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import LINK, REGULAR, Entry, Snapshots

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true"}
_NOBODY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "loopctl"), ("EMAIL", "loopctl@localhost"))
}
Changes = dict[str, Entry | None]


@dataclass
class Committed:
    commit: str = ""
    """Empty if there was nothing to commit."""
    left_out: list[str] = field(default_factory=list[str])
    """Files in which the changes cannot be told from the user's uncommitted ones."""
    taken: list[str] = field(default_factory=list[str])
    """Files whose uncommitted changes the agent has itself committed or thrown away."""


def head_of(root: Path) -> str:
    """Empty before the first commit."""
    return try_git(root, "rev-parse", "--quiet", "--verify", "HEAD").stdout.decode().strip()


def commit_between(
    project: Project,
    base: str,
    base_head: str,
    target: str,
    message: str,
    timeout: float,
    whole: Collection[str] = (),
) -> Committed:
    """`base` and `target` are snapshots, and `base_head` was HEAD when the first was taken.

    Commits made since then stay. What they have that the target has not is taken back.
    The `whole` files go in as the target has them, whoever changed them.
    """
    root, repository = project.root, _Repository(project)
    for name in _UNDER_WAY:
        if (root / os.fsdecode(git(root, "rev-parse", "--git-path", name).rstrip(b"\n"))).exists():
            raise LoopctlError("a merge or rebase is under way. Finish or abort it.")
    snapshots = Snapshots(project)
    old, new = snapshots.entries(base), snapshots.entries(target)
    then, now = repository.entries(base_head), repository.entries(head_of(root))
    edited = {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}
    committed = {path for path in then.keys() | now.keys() if then.get(path) != now.get(path)}
    result, changes, shared = Committed(), Changes(), set[str]()
    saved = {path for path in committed if _is_saved(root, path, old, new)}
    moved_drafts = {old[path].blob for path in edited - new.keys() - then.keys()}
    for path in repository.committable(edited | saved | (new.keys() & whole)):
        before = repository.stored(path, old.get(path), then.get(path))
        after = repository.stored(path, new.get(path), now.get(path), was=old.get(path))
        if path not in old and path in new and new[path].blob in moved_drafts:
            result.left_out.append(path)
        elif before == then.get(path) or path in whole:
            changes[path] = after
        elif after == now.get(path):
            result.taken.append(path)
        elif path in edited:
            shared.add(path)
            try:
                changes[path] = repository.merged(before, now.get(path), after)
            except ValueError:
                result.left_out.append(path)
    if changes := {path: entry for path, entry in changes.items() if entry != now.get(path)}:
        repository.commit(changes, message, timeout)
        result.commit = head_of(root)
        repository.update_index(changes, now, shared)
    return result


def push(root: Path, timeout: float) -> None:
    has_upstream = try_git(root, "rev-parse", "--verify", "--quiet", "@{upstream}").returncode == 0
    remotes = git(root, "remote").decode().split()
    if not remotes:
        raise LoopctlError("the repository has no remote. Add one with `git remote add`.")
    remote = "origin" if "origin" in remotes else remotes[0]
    _run(root, ["push", *([] if has_upstream else ["--set-upstream", remote, "HEAD"])], timeout, _NO_PROMPT)


def _is_saved(root: Path, path: str, old: dict[str, Entry], new: dict[str, Entry]) -> bool:
    """A file that no snapshot holds, such as a very large one, has not been deleted."""
    return path in old or path in new or not os.path.lexists(root / path)


def _run(root: Path, arguments: list[str], timeout: float, env: dict[str, str]) -> None:
    """For the commands that run the user's hooks, which may hang or leave processes."""
    ran = processes.run(["git", *arguments], root, timeout, env=env)
    if ran.code != 0:
        said = ran.output.strip()[-1500:] or ("it timed out" if ran.code is None else f"exit code {ran.code}")
        raise LoopctlError(f"git {arguments[0]} failed: {said}")


class _Repository:
    def __init__(self, project: Project) -> None:
        self._root, self._scratch, self._snapshots = project.root, project.state, Snapshots(project)
        self._has_modes = try_git(self._root, "config", "--bool", "core.fileMode").stdout.strip() != b"false"

    def entries(self, commit: str) -> dict[str, Entry]:
        listing = git(self._root, "ls-tree", "-r", "-z", "--full-tree", commit) if commit else b""
        rows = (row.partition("\t") for row in split_names(listing))
        return {path: Entry(head[:6], head.split()[2]) for head, _, path in rows if " blob " in head}

    def committable(self, paths: set[str]) -> list[str]:
        """Less what git ignores by now, and what belongs to a repository inside this one."""
        nested = tuple(f"{f}/" for f in parents_of(paths) if os.path.lexists(self._root / f / ".git"))
        own = {path for path in paths if not path.startswith(nested)}
        asked = join_names(f"./{path}" for path in own if os.path.lexists(self._root / path))
        ignored = try_git(self._root, "check-ignore", "-z", "--stdin", stdin=asked).stdout
        return sorted(own - {path.removeprefix("./") for path in split_names(ignored)})

    def stored(
        self, path: str, saved: Entry | None, like: Entry | None, was: Entry | None = None
    ) -> Entry | None:
        """A snapshot's file as `git add` would store it, through the repository's filters."""
        if saved is None or saved == like:
            return saved
        if like and saved.blob == like.blob:
            blob = like.blob
        else:
            where = "--no-filters" if saved.mode == LINK else f"--path={path}"
            blob = self._store(self._snapshots.read(saved.blob), where)
        if LINK in (saved.mode, like and like.mode):
            return Entry(saved.mode, blob)
        keeps_mode = not self._has_modes or bool(like and was and was.mode == saved.mode)
        return Entry((like.mode if like else REGULAR) if keeps_mode else saved.mode, blob)

    def merged(self, base: Entry | None, ours: Entry | None, theirs: Entry | None) -> Entry | None:
        """Ours, with the change from base to theirs. Raises ValueError on a conflict."""
        if ours in (base, theirs):
            return theirs
        if base is None or ours is None or theirs is None or LINK in (base.mode, ours.mode, theirs.mode):
            raise ValueError
        texts = (git(self._root, "cat-file", "blob", entry.blob) for entry in (ours, base, theirs))
        if (merged := merge_texts(self._scratch, *texts)) is None:
            raise ValueError
        mode = ours.mode if base.mode == theirs.mode else theirs.mode
        return Entry(mode, self._store(merged, "--no-filters"))

    def commit(self, changes: Changes, message: str, timeout: float) -> None:
        """Through an index of its own, so that nothing that the user has staged goes in."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            env = {"GIT_INDEX_FILE": f"{folder}/index"}
            git(self._root, "read-tree", head_of(self._root) or "--empty", env=env)
            self._stage(changes, env)
            Path(folder, "message").write_bytes(message.replace("\0", "").encode(errors="replace"))
            nobody = _NOBODY if try_git(self._root, "var", "GIT_COMMITTER_IDENT").returncode else {}
            arguments = ["commit", "--quiet", "--cleanup=whitespace", f"--file={folder}/message"]
            _run(self._root, arguments, timeout, env | _NO_PROMPT | nobody)

    def update_index(self, changes: Changes, before: dict[str, Entry], shared: set[str]) -> None:
        """Or the user's index would seem to undo the commit. What they staged stays staged."""
        rows = (row.partition("\t") for row in split_names(git(self._root, "ls-files", "--stage", "-z")))
        staged = {path: Entry(*head.split()[:2]) for head, _, path in rows}
        # A hook may have changed what was committed.
        after = self.entries("HEAD")
        wanted: Changes = {}
        for path in {*changes, *(p for p in after if after[p] != before.get(p) == staged.get(p))}:
            try:
                own = (
                    self.merged(before.get(path), staged.get(path), after.get(path))
                    if path in shared
                    else None
                )
                wanted[path] = own or after.get(path)
            except ValueError:
                continue
        self._stage(wanted, {})

    def _stage(self, changes: Changes, env: dict[str, str]) -> None:
        gone = join_names(path for path, entry in changes.items() if entry is None)
        rows = join_names(f"{entry.mode} {entry.blob}\t{path}" for path, entry in changes.items() if entry)
        git(self._root, "update-index", "--force-remove", "-z", "--stdin", stdin=gone, env=env)
        git(self._root, "update-index", "--add", "--replace", "-z", "--index-info", stdin=rows, env=env)

    def _store(self, content: bytes, how: str) -> str:
        return git(self._root, "hash-object", "-w", "--stdin", how, stdin=content).decode().strip()
