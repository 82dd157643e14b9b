"""Runs `git commit` with the user's hooks, and finds out what those did to the files and to the commit."""

import contextlib
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.judge.running import CommitAttempt
from loopctl.judge.state import Loop
from loopctl.loop import checkpoints
from loopctl.loop.lifecycle import amend
from loopctl.loop.rehearsal import rehearsing, reproduced
from loopctl.workspace import processes
from loopctl.workspace.git import join_names, try_git
from loopctl.workspace.git_trees import Conflict, Edits
from loopctl.workspace.head import OWN_ACTION, git_path, head_of, move_head, read_head
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.revert import plan_revert
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan

NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true"}
_NOBODY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "loopctl"), ("EMAIL", "loopctl@localhost"))
}
_LOCK_SECONDS = 3


@dataclass(frozen=True)
class Tried:
    ran: processes.Finished
    rewritten: str
    """The snapshot from before, with what the hooks changed in the files."""


def commit_with_hooks(project: Project, loop: Loop, attempt: CommitAttempt, message: str) -> Tried:
    """Commit through an index of its own, so that nothing that the user has staged goes in."""
    repository, snapshots = Repository(project), Snapshots(project)
    with tempfile.TemporaryDirectory(dir=project.state) as folder:
        repository.copy_index(attempt.tree, index := Path(folder, "index"))
        Path(folder, "message").write_bytes(message.replace("\0", "").encode(errors="replace"))
        command = ["git", "commit", "--quiet", "--cleanup=whitespace", f"--file={folder}/message"]
        env = (
            identity(project.root)
            | NO_PROMPT
            | {"GIT_INDEX_FILE": str(index), "GIT_REFLOG_ACTION": OWN_ACTION}
        )
        ran = processes.run(command, project.root, loop.limits.command_seconds, env=env, is_patient=True)
        hook = git_path(project.root, "hooks/pre-commit")
        if ran.code is None or not os.access(hook, os.X_OK):
            return Tried(ran, attempt.files)
        in_commit = repository.between(attempt.head.commit, attempt.tree).keys()
        _check_out_staged_fixes(project, loop, attempt, set(in_commit), index)
    now = snapshots.take(scan(loop.scope))
    changed = snapshots.delta(attempt.files, now).keys()
    if read_head(project.root)[0].branch != attempt.head.branch:
        return Tried(ran, attempt.files)
    by_hook = changed & in_commit
    if others := changed - in_commit:
        # The user may have saved those just then.
        with rehearsing(project, loop, attempt.files) as copy, contextlib.suppress(OSError):
            processes.run_shell(
                '"$LOOPCTL_HOOK"', copy, loop.limits.command_seconds, env={"LOOPCTL_HOOK": str(hook)}
            )
            by_hook |= reproduced(project, copy, now, others)
    return Tried(ran, snapshots.overlaid(attempt.files, now, by_hook))


def clear_up(store: Store, loop: Loop, *, undo: bool = False) -> tuple[Loop, str]:
    """End the attempt to commit, if there is one, however it went. Return any commit that was undone.

    A commit stays only if it is the one that was meant. `undo` takes back even that.
    """
    if not (loop.commits and (attempt := loop.commits.attempt)):
        return loop, ""
    repository, undone = Repository(store.project), ""
    head, moves = read_head(store.project.root, attempt.head)
    ours = [move for move in moves if move.is_by_loopctl]
    old, new = (ours[0].old, ours[-1].new) if ours else ("", "")
    is_as_meant = (old, head.branch, repository.tree_of(new)) == (
        attempt.head.commit,
        attempt.head.branch,
        attempt.tree,
    )
    with processes.undisturbed():
        if attempt.files and old != new and moves[-len(ours) :] == ours and (undo or not is_as_meant):
            move_head(store.project.root, undone := new, old, "undo a commit that was changed")
        loop = _with_attempt(store, loop, attempt.but(files=""))
        if old != new and not undone:
            _update_index(repository, old, new)
            # On a branch that lacks the commit, the index could not be put right.
            if head.branch != attempt.head.branch:
                return loop, ""
        return _with_attempt(store, loop, None), undone


def roll_back_files(store: Store, loop: Loop) -> None:
    """Put the files back as they were before hooks that were broken off.

    Such a hook may have been halfway through a fix, or holding the user's unstaged edits aside.
    """
    if not (loop.commits and (attempt := loop.commits.attempt) and attempt.files):
        return
    project, repository = store.project, Repository(store.project)
    head = read_head(project.root)[0]
    if head.branch != attempt.head.branch:
        return
    present = checkpoints.present(store, loop)
    staged, in_commit = (
        repository.listing(attempt.tree),
        repository.between(attempt.head.commit, attempt.tree),
    )
    overtaken = repository.between(attempt.head.commit, head.commit).keys() - in_commit.keys()
    paths = {
        path
        for path, (_, now) in Snapshots(project).delta(attempt.files, present.tree).items()
        if path not in overtaken
        and (path in in_commit or repository.stored(path, now, staged.get(path)) == staged.get(path))
    }
    if paths:
        plan = plan_revert(project, present.but(tree=attempt.files), loop.scope.ignore)
        checkpoints.revert(store, plan.only(paths), "broken-commit")


def refuse_while_locked(root: Path) -> None:
    """A commit that the user's index does not learn of would be undone by their next one."""
    lock, deadline = git_path(root, "index.lock"), time.monotonic() + _LOCK_SECONDS
    while lock.exists():
        if time.monotonic() > deadline:
            raise LoopctlError(
                f"{os.path.relpath(lock, root)} exists. If no git is running, remove that file."
            )
        time.sleep(0.05)


def identity(root: Path) -> dict[str, str]:
    """Return the variables that name a committer where the user has set none."""
    return dict(_NOBODY) if try_git(root, "var", "GIT_COMMITTER_IDENT").returncode else {}


def _with_attempt(store: Store, loop: Loop, attempt: CommitAttempt | None) -> Loop:
    return amend(store, loop, "committing", lambda it: it.with_commits(lambda old: old.but(attempt=attempt)))


def _check_out_staged_fixes(
    project: Project, loop: Loop, attempt: CommitAttempt, paths: set[str], index: Path
) -> None:
    """Some hooks fix only what is staged, and only files can be measured."""
    repository, snapshots = Repository(project), Snapshots(project)
    fixes = repository.delta(attempt.tree, repository.git("write-tree", index=index).decode().strip())
    if fixes := {path: pair for path, pair in fixes.items() if path in paths and pair[1]}:
        now = snapshots.listing(snapshots.take(scan(loop.scope)))
        behind = [
            path for path, (old, _) in fixes.items() if repository.stored(path, now.get(path), old) == old
        ]
        repository.git("checkout-index", "--force", "-z", "--stdin", stdin=join_names(behind), index=index)


def _update_index(repository: Repository, old: str, new: str) -> None:
    """Bring the user's index along from one commit to the next. What they have staged stays staged."""
    staged, edits = repository.staged(head_of(repository.root)), Edits()
    for path, (before, after) in repository.between(old, new).items():
        if path in staged and staged[path][0] == after:
            with contextlib.suppress(Conflict):
                edits[path] = repository.merged(before, staged[path][1], after)
    if edits:
        refuse_while_locked(repository.root)
        repository.restage(edits)
