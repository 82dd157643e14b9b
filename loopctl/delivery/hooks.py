"""Runs `git commit` with the user's hooks, and finds out what those did to the files and to the commit."""

import contextlib
import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.loop import checkpoints, commit_transitions, transitions
from loopctl.loop.ownership import unedited
from loopctl.loop.recording import record
from loopctl.loop.scratch_runs import as_committed, in_scratch_copy, reproduced
from loopctl.model.loop import Loop
from loopctl.model.run import CommitAttempt
from loopctl.printing import some_of
from loopctl.workspace import processes
from loopctl.workspace.git import join_names
from loopctl.workspace.git_files import from_settings
from loopctl.workspace.git_trees import Conflict, Delta, Edits
from loopctl.workspace.head import OWN_ACTION, by_others, git_path, head_of, move_head, read_head
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.revert import plan_revert, replace_file
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true"}
_NOBODY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "loopctl"), ("EMAIL", "loopctl@localhost"))
}
# Whatever a commit leaves running is killed, and git's housekeeping must not be broken off.
_COMMIT = ("git", "-c", "maintenance.auto=false", "commit")
_LOCK_SECONDS = 3


@dataclass(frozen=True)
class Tried:
    ran: processes.Finished
    rewritten: str
    """The snapshot from before, with what the hooks changed in the files."""
    has_passed: bool = False
    """The pre-commit hook let the work through, whether or not it was then committed."""


def commit_with_hooks(
    project: Project, loop: Loop, attempt: CommitAttempt, message: str, *, has_passed: bool
) -> Tried:
    """Commit through an index of its own, so that nothing that the user has staged goes in.

    No commit is made if the pre-commit hook stages something else. With `has_passed`, it is not run again.
    """
    root, timeout = project.root, loop.terms.limits.command_seconds
    repository, snapshots = Repository(project), Snapshots(project)
    with tempfile.TemporaryDirectory(dir=project.state) as folder:
        index, text, stopped = (Path(folder, name) for name in ("index", "message", "stopped"))
        repository.copy_index(attempt.tree, index)
        text.write_bytes(message.replace("\0", "").encode(errors="replace") + b"\n")
        # The editor is the one program that git starts between that hook and the commit.
        gate = f'[ "$(git write-tree)" = {attempt.tree} ] || {{ : >{shlex.quote(str(stopped))}; exit 1; }}; :'
        env = _identity(root) | NO_PROMPT | {"GIT_INDEX_FILE": str(index), "GIT_REFLOG_ACTION": OWN_ACTION}
        # --no-verify would skip this one too.
        if has_passed and os.access(message_hook := git_path(root, "hooks/commit-msg"), os.X_OK):
            command = ["/bin/sh", "-c", '"$0" "$1"', str(message_hook), str(text)]
            if (ran := processes.run(command, root, timeout, env=env, is_patient=True)).code != 0:
                return Tried(replace(ran, code=ran.code and 1), attempt.files)
        command = [*_COMMIT, "--quiet", "--cleanup=whitespace", f"--file={text}"]
        command += ["--no-verify"] if has_passed else ["--edit", "--no-status", "--no-verbose"]
        has_hook = os.access(hook := git_path(root, "hooks/pre-commit"), os.X_OK)
        env["GIT_EDITOR"] = gate if has_hook else ":"
        ran = processes.run(command, root, timeout, env=env, is_patient=True)
        if has_passed or ran.code is None or not has_hook:
            return Tried(ran, attempt.files, ran.code == 0)
        has_passed = ran.code == 0 or stopped.exists()
        in_commit = set(repository.between(attempt.head.commit, attempt.tree))
        _check_out_staged_fixes(project, loop, attempt, in_commit, index)
    now = snapshots.now(loop.terms.scope)
    changed = snapshots.delta(attempt.files, now).keys() - _brought_by_others(project, attempt)
    by_hook, before = changed & in_commit, snapshots.listing(attempt.files)
    # The user may have saved the others just then, so the hook has to show that it writes them.
    others = changed - in_commit
    if others := unedited(project, loop, attempt.files, others) | (others - before.keys()):
        with _after_the_hook(project, loop, attempt.files, hook) as copy:
            by_hook |= others - reproduced(project, copy, attempt.files, others)
    rewritten = snapshots.overlaid(attempt.files, now, by_hook)
    if ran.code == 1 and not changed and not has_passed:
        rewritten = _with_rolled_back_fixes(project, loop, attempt, in_commit, hook)
    return Tried(ran, rewritten, has_passed)


def clear_up(store: Store, loop: Loop, *, undo: bool = False) -> Loop:
    """End the attempt to commit, if there is one, however it went.

    A commit stays only if it is the one that was meant. `undo` takes back even that.
    """
    if not (loop.commits and (attempt := loop.commits.attempt)):
        return loop
    repository = Repository(store.project)
    head, moves = read_head(store.project.root, attempt.head)
    ours = [move for move in moves if move.is_by_loopctl]
    old, new = (ours[0].old, ours[-1].new) if ours else ("", "")
    is_in_place = (old, head.branch) == (attempt.head.commit, attempt.head.branch)
    is_as_meant = is_in_place and repository.tree_of(new) == attempt.tree
    with processes.undisturbed():
        is_undone = attempt.files and old != new and moves[-len(ours) :] == ours and (undo or not is_as_meant)
        if is_undone:
            move_head(store.project.root, new, old, "undo a commit that was changed")
        loop = record(store, loop, commit_transitions.attempt_commit, attempt.but(files=""))
        if old != new and not is_undone:
            _update_index(repository, old, new)
            # On a branch that lacks the commit, the index could not be put right.
            if head.branch != attempt.head.branch:
                return loop
        return record(store, loop, commit_transitions.attempt_commit, None)


def roll_back_files(store: Store, loop: Loop) -> None:
    """Put the files back as they were before hooks that were broken off.

    Such a hook may have been halfway through a fix, or holding the user's unstaged edits aside.
    """
    if not (loop.commits and (attempt := loop.commits.attempt) and attempt.files):
        return
    project, repository = store.project, Repository(store.project)
    present = checkpoints.present(store, loop)
    staged, delta = repository.listing(attempt.tree), Snapshots(project).delta(attempt.files, present.tree)
    in_commit = repository.between(attempt.head.commit, attempt.tree)
    changed = delta.keys() - _brought_by_others(project, attempt)
    paths = {p for p in changed if p in in_commit or repository.is_unchanged(p, delta[p][1], staged.get(p))}
    if paths:
        plan = plan_revert(project, present.but(tree=attempt.files), loop.terms.scope.ignore)
        saved = checkpoints.revert(store, plan.only(paths), "broken-commit")
        note = (
            f"A commit was broken off, so {some_of(sorted(paths), 10)} went back to how it found them. "
            f"If you had just saved one, `loopctl checkpoint restore {saved.name} PATH` brings that back."
        )
        record(store, loop, transitions.add_notes, note)


def refuse_while_locked(root: Path) -> None:
    """Wait briefly for the user's index, or raise. Their next commit would undo one that it missed."""
    lock, deadline = git_path(root, "index.lock"), time.monotonic() + _LOCK_SECONDS
    while lock.exists():
        if time.monotonic() > deadline:
            raise LoopctlError(
                f"{os.path.relpath(lock, root)} exists. If no git is running, remove that file."
            )
        time.sleep(0.05)


def _identity(root: Path) -> dict[str, str]:
    """Return the variables that name a committer where the user has set none."""
    return dict(_NOBODY) if from_settings(root, "var", "GIT_COMMITTER_IDENT").returncode else {}


def _brought_by_others(project: Project, attempt: CommitAttempt) -> set[str]:
    """Return the files that a commit, pull or switch of the user's has changed since the attempt began."""
    moves = by_others(project.root, read_head(project.root, attempt.head)[1])
    return {path for move in moves for path in Repository(project).between(move.old, move.new)}


@contextlib.contextmanager
def _after_the_hook(project: Project, loop: Loop, tree: str, hook: Path) -> Generator[Path]:
    """Yield a scratch copy of a snapshot, in which the pre-commit hook has run."""
    with in_scratch_copy(project, loop, tree) as copy:
        with contextlib.suppress(OSError):
            # A hook may find the project by its own path.
            if hook.is_relative_to(project.root):
                hook, folder = copy / hook.relative_to(project.root), hook.parent
                shutil.copytree(folder, hook.parent, dirs_exist_ok=True)
            env = {"LOOPCTL_HOOK": str(hook)}
            processes.run_shell('"$LOOPCTL_HOOK"', copy, loop.terms.limits.command_seconds, env=env)
        yield copy


def _with_rolled_back_fixes(
    project: Project, loop: Loop, attempt: CommitAttempt, paths: set[str], hook: Path
) -> str:
    """Make the fixes that pre-commit gives up near the user's unstaged edits. Return the new snapshot."""
    snapshots = Snapshots(project)
    clean = as_committed(project, attempt.files, attempt.tree, paths)
    if clean == attempt.files:
        return attempt.files
    files, fixes = snapshots.entries(clean), Delta()
    with _after_the_hook(project, loop, clean, hook) as copy:
        for path in paths - reproduced(project, copy, clean, paths):
            if path in files and (copy / path).is_file():
                blob = snapshots.store((copy / path).read_bytes())
                fixes[path] = files[path], files[path]._replace(blob=blob)
    fixed, conflicts = snapshots.carried(attempt.files, fixes)
    if conflicts or snapshots.now(loop.terms.scope) != attempt.files:
        return attempt.files
    for path, (_, new) in snapshots.delta(attempt.files, fixed).items():
        if new:
            file = project.root / path
            replace_file(file, new.mode, snapshots.read(new.blob), file.stat().st_mode)
    return fixed


def _check_out_staged_fixes(
    project: Project, loop: Loop, attempt: CommitAttempt, paths: set[str], index: Path
) -> None:
    """Write to the files what a hook fixed only in the index, since only files can be measured."""
    repository, snapshots = Repository(project), Snapshots(project)
    fixes = repository.delta(attempt.tree, repository.git("write-tree", index=index).decode().strip())
    if fixes := {path: pair for path, pair in fixes.items() if path in paths and pair[1]}:
        now = snapshots.listing(snapshots.now(loop.terms.scope))
        behind = [
            path for path, (old, _) in fixes.items() if repository.is_unchanged(path, now.get(path), old)
        ]
        repository.git("checkout-index", "--force", "-z", "--stdin", stdin=join_names(behind), index=index)


def _update_index(repository: Repository, old: str, new: str) -> None:
    """Bring the user's index along from one commit to the next. What they have staged stays staged."""
    staged, edits = repository.staged(head_of(repository.root)), Edits()
    for path, (before, after) in repository.delta(repository.tree_of(old), repository.tree_of(new)).items():
        if path in staged and staged[path][0] == after:
            with contextlib.suppress(Conflict):
                edits[path] = repository.merged(before, staged[path][1], after)
    if edits:
        refuse_while_locked(repository.root)
        repository.restage(edits)
