"""Brings accepted work into the user's repository, and keeps the user's own edits out of it."""

from collections.abc import Callable

from loopctl.errors import LoopctlError, explain
from loopctl.judge.handover import DECISIONS
from loopctl.judge.running import Commits
from loopctl.judge.state import Loop
from loopctl.loop.events import Events
from loopctl.loop.lifecycle import amend
from loopctl.loop.planning import plan_path
from loopctl.workspace import commits as repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan


def with_run(loop: Loop, **changes: object) -> Loop:
    return loop.but(run=loop.run and loop.run.but(**changes))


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
    names = filter(None, (loop.criteria.plan, loop.criteria.draft, loop.criteria.plan and DECISIONS))
    records = {plan_path(loop.scope, name) for name in names}
    try:
        made = repository.commit_between(
            store.project, commits.tree, commits.head, loop.settled_tree, message, timeout, records
        )
    except LoopctlError as error:
        emit("warning", text=f"Not committed yet: {explain(error)}")
        return _save(store, loop, commits.but(refusal=str(error)), [])
    if made.commit:
        emit("commit", commit=made.commit, subject=message.partition("\n")[0])
    caveats = {
        "Left uncommitted, since they also hold your own changes": made.left_out,
        "The agent committed or undid your own changes (see `loopctl checkpoint list`) to": made.taken,
    }
    notes = [f"{text}: {', '.join(paths[:10])}" for text, paths in caveats.items() if paths]
    for note in notes:
        emit("warning", text=note)
    head = repository.head_of(root)
    loop = _save(
        store, loop, commits.but(tree=loop.settled_tree, head=head, owed=(), refusal=""), notes, made.commit
    )
    return _push(store, loop, emit) if commits.push and head != commits.head else loop


def catch_up(store: Store, loop: Loop, emit: Events) -> Loop:
    """Makes the commit or the push that an earlier runner was kept from."""
    commits = loop.run.commits if loop.run else None
    if commits and commits.unpushed:
        loop = _push(store, loop, emit)
    if not commits or not commits.owed:
        return loop
    now = Snapshots(store.project).take(scan(loop.scope))
    loop = amend(store, loop, "user-edits", lambda it: sparing_the_users_edits(store, it, now))
    return commit_what_is_owed(store, loop, emit)


def letting_go(store: Store, loop: Loop, tree: str = "") -> Loop:
    """Notes how the loop leaves the project."""
    tree = tree or Snapshots(store.project).take(scan(loop.scope))
    return with_run(loop, left_tree=tree, left_head=repository.head_of(store.project.root))


def sparing_the_users_edits(store: Store, loop: Loop, now: str) -> Loop:
    """What changed since the loop let go is neither committed nor set aside. `now` is a snapshot."""
    if not (run := loop.run) or not run.left_tree:
        return loop
    snapshots, head = Snapshots(store.project), repository.head_of(store.project.root)

    def rebased(commits: Commits) -> Commits:
        tree = snapshots.rebased(commits.tree, run.left_tree, now)
        return commits.but(tree=tree, head=commits.head if head == run.left_head else head)

    loop = loop.but(settled_tree=snapshots.rebased(loop.settled_tree, run.left_tree, now))
    return with_run(with_commits(loop, rebased), left_tree=now, left_head=head)


def _push(store: Store, loop: Loop, emit: Events) -> Loop:
    fault = ""
    try:
        repository.push(store.project.root, loop.limits.command_seconds)
    except LoopctlError as error:
        emit("warning", text=f"Not pushed: {(fault := explain(error))}")
    event = "not-pushed" if fault else "pushed"
    return amend(store, loop, event, lambda it: with_commits(it, lambda commits: commits.but(unpushed=fault)))


def _save(store: Store, loop: Loop, commits: Commits, added: list[str], commit: str = "") -> Loop:
    def change(fresh: Loop) -> Loop:
        notes = tuple(dict.fromkeys([*fresh.notes, *added]))
        fresh = with_commits(fresh.but(notes=notes), lambda _: commits)
        return with_run(fresh, left_head=commits.head) if commit else fresh

    return amend(store, loop, "committed" if commit else "not-committed", change)
