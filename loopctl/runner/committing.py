"""Brings accepted work into the user's repository, and keeps the user's own edits out of it."""

from collections.abc import Callable

from loopctl.errors import LoopctlError, explain
from loopctl.judge.running import Commits
from loopctl.judge.state import Loop
from loopctl.loop.lifecycle import update
from loopctl.loop.restoring import steering_files
from loopctl.runner.events import Events
from loopctl.workspace import commits as repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan


def with_commits(loop: Loop, change: Callable[[Commits], Commits]) -> Loop:
    run = loop.run
    return loop.but(run=run.but(commits=change(run.commits))) if run and run.commits else loop


def owing(loop: Loop, message: str) -> Loop:
    return with_commits(loop, lambda commits: commits.but(owed=(*commits.owed, message)))


def commit_what_is_owed(store: Store, loop: Loop, emit: Events) -> Loop:
    """It commits from the snapshot, so it can be made up for after a kill or a refusal."""
    commits = loop.run.commits if loop.run else None
    if not commits or not commits.owed:
        return loop
    root, timeout, message = store.project.root, loop.limits.command_seconds, "\n\n".join(commits.owed)
    try:
        made = repository.commit_between(
            store.project, commits.tree, commits.head, loop.settled_tree, message, timeout
        )
    except LoopctlError as error:
        emit("warning", text=f"Not committed yet: {explain(error)}")
        return _save(store, loop, commits.but(refusal=str(error)), "")
    if made.commit:
        emit("commit", commit=made.commit, subject=message.partition("\n")[0])
    note = ""
    if made.left_out:
        note = f"Left uncommitted, since they also hold your own changes: {', '.join(made.left_out[:10])}"
        emit("warning", text=note)
    head = repository.head_of(root)
    loop = _save(
        store, loop, Commits(tree=loop.settled_tree, head=head, push=commits.push), note, made.commit
    )
    if commits.push and head != commits.head:
        try:
            repository.push(root, timeout)
        except LoopctlError as error:
            emit("warning", text=f"Not pushed: {explain(error)}")
    return loop


def sparing_the_users_edits(store: Store, loop: Loop) -> Loop:
    """For when no agent has run since the last judgement: what changed is neither committed nor set aside."""
    snapshots = Snapshots(store.project)
    now = snapshots.take(scan(loop.scope))
    edited = snapshots.differences(loop.tree, now).paths
    # The plan and the answers go into the commits that they lead to.
    own = edited - {p for p in steering_files(loop, edited) if "specs/" not in p and not _is_prompt(loop, p)}
    own -= snapshots.differences(loop.settled_tree, loop.tree).paths
    loop = loop.but(settled_tree=snapshots.overlaid(loop.settled_tree, now, own))
    head = repository.head_of(store.project.root)

    def rebased(commits: Commits) -> Commits:
        has_moved_alone = not commits.owed and commits.tree == loop.tree
        return commits.but(
            tree=snapshots.overlaid(commits.tree, now, own), head=head if has_moved_alone else commits.head
        )

    return with_commits(loop, rebased)


def _is_prompt(loop: Loop, path: str) -> bool:
    return bool(loop.run and loop.run.prompt_file and path.endswith(loop.run.prompt_file))


def _save(store: Store, loop: Loop, commits: Commits, note: str, commit: str = "") -> Loop:
    def change(fresh: Loop) -> Loop | None:
        notes = tuple(dict.fromkeys([*fresh.notes, *filter(None, [note])]))
        return with_commits(fresh.but(notes=notes), lambda _: commits) if fresh.id == loop.id else None

    return update(store, "committed" if commit else "not-committed", change) or loop
