"""Puts a job's worktree back on a detached HEAD, with no merge or rebase under way, once its agent has gone.

The guard denies most of this, but not every agent is guarded. No file changes.
"""

import os
from pathlib import Path

from loopctl.loop import copy_transitions
from loopctl.loop.recording import record
from loopctl.model.jobs import Base
from loopctl.model.loop import Loop
from loopctl.workspace.git import git, try_git
from loopctl.workspace.git_files import branches
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.head import (
    AGENT_ACTION,
    OWN_ACTION,
    Move,
    git_path,
    operation_under_way,
    read_head,
)
from loopctl.workspace.merging import BOTH_CHANGED
from loopctl.workspace.repository import Repository
from loopctl.workspace.store import Store

_GIVING_UP = (
    *((verb, "--quit") for verb in ("rebase", "am", "cherry-pick", "revert", "merge")),
    ("bisect", "reset", "HEAD"),
)


def detach_worktree(store: Store, loop: Loop) -> Loop:
    """Do nothing unless the loop is a worktree's, and its agent's work has not been looked at yet."""
    run, assignment, root = loop.host.run, loop.host.assignment, store.project.root
    if not (assignment and run and run.found) or run.left_tree:
        return loop
    head, moves = read_head(root, run.found.head)
    used = {head.branch, _branch_being_rebased(root)}
    if head.branch:
        commit = head.commit or assignment.base.commit
        git(root, "update-ref", "--no-deref", "-m", f"{OWN_ACTION}: detach", "HEAD", commit)
    if unmerged := _unmerged(root):
        # They go back to the agent as any conflict does, unless their markers have gone.
        conflicts = assignment.conflicts | dict.fromkeys(unmerged, BOTH_CHANGED)
        loop = record(store, loop, copy_transitions.change_assignment, conflicts=conflicts)
        git(root, "read-tree", "--reset", "HEAD")
    for command in _GIVING_UP:
        if operation_under_way(root):
            try_git(root, *command)
    if (commit := _switched_to(moves, assignment.base.commit)) != assignment.base.commit:
        base = _base_at(store, assignment.base, commit)
        loop = record(store, loop, copy_transitions.change_assignment, base=base)
    for branch in used.intersection(run.found.branches):
        _take_back_commits(root, branch, {move.new for move in moves})
    # The user may have made a branch meanwhile, so only one that shows the agent's hand goes.
    commits = {move.new for move in moves if move.is_agents_commit}
    for branch in sorted(set(branches(root)) - set(run.found.branches)):
        commit = try_git(root, "rev-parse", f"refs/heads/{branch}").stdout.decode().strip()
        if branch in used or commit in commits:
            try_git(root, "branch", "-D", branch)
    return loop


def _switched_to(moves: list[Move], base: str) -> str:
    """Return the commit that the agent's present work began at."""
    bases = {move.old: base for move in moves[:1]}
    for move in moves:
        base = bases.setdefault(move.new, move.new if move.message == AGENT_ACTION else base)
    return base


def _base_at(store: Store, base: Base, commit: str) -> Base:
    """Return the base for work that was done on another commit, whose files are no part of that work."""
    repository = Repository(store.project)
    delta = repository.between(base.commit, commit)
    brought = {
        path: new for path, (old, new) in delta.items() if all(e.mode != GITLINK for e in (old, new) if e)
    }
    steering = {path: blob for path, blob in base.steering.items() if path not in delta}
    return Base(commit=commit, tree=repository.checked_out_over(base.tree, brought), steering=steering)


def _take_back_commits(root: Path, branch: str, visited: set[str]) -> None:
    """Put a branch of the user's back where it was before this worktree's agent moved it."""
    ref = f"refs/heads/{branch}"
    log = try_git(root, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ref, "--").stdout
    rows = [row.partition(" ") for row in log.decode(errors="replace").splitlines()]
    earlier = (commit for commit, _, why in rows if not (commit in visited and why.startswith(AGENT_ACTION)))
    if (commit := next(earlier, "")) and commit != rows[0][0]:
        git(root, "update-ref", "-m", f"{OWN_ACTION}: take back a job's commits", ref, commit, rows[0][0])


def _branch_being_rebased(root: Path) -> str:
    folder = git_path(root, "HEAD").parent
    names = (os.fsdecode(file.read_bytes()) for file in folder.glob("rebase-*/head-name"))
    return next(names, "").strip().removeprefix("refs/heads/")


def _unmerged(root: Path) -> set[str]:
    rows = git(root, "ls-files", "--unmerged", "-z").split(b"\0")
    return {os.fsdecode(row.partition(b"\t")[2]) for row in rows if row}
