"""Puts a job's worktree back on a detached HEAD, with no merge or rebase under way, once its agent has gone.

The guard denies most of this, but not every agent is guarded. No file changes.
"""

import os
from pathlib import Path

from loopctl.loop import copy_transitions, transitions
from loopctl.loop.recording import record
from loopctl.model.loop import Loop
from loopctl.workspace.git import git, try_git
from loopctl.workspace.head import OWN_ACTION, branches, git_path, operation_under_way, read_head
from loopctl.workspace.merging import BOTH_CHANGED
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
    # The user may have made a branch meanwhile, so only one that shows the agent's hand goes.
    commits = {move.new for move in moves if move.is_agents_commit}
    for branch in sorted(set(branches(root)) - set(run.found.branches)):
        commit = try_git(root, "rev-parse", f"refs/heads/{branch}").stdout.decode().strip()
        if (branch in used or commit in commits) and not try_git(root, "branch", "-D", branch).returncode:
            note = f"An agent made the branch {branch} in its worktree. It was deleted at {commit[:12]}."
            loop = record(store, loop, transitions.add_notes, note)
    return loop


def _branch_being_rebased(root: Path) -> str:
    folder = git_path(root, "HEAD").parent
    names = (os.fsdecode(file.read_bytes()) for file in folder.glob("rebase-*/head-name"))
    return next(names, "").strip().removeprefix("refs/heads/")


def _unmerged(root: Path) -> set[str]:
    rows = git(root, "ls-files", "--unmerged", "-z").split(b"\0")
    return {os.fsdecode(row.partition(b"\t")[2]) for row in rows if row}
