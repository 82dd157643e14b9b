"""Takes back what a reviewer command has done to the work under review, from outside its copy."""

import contextlib
from collections.abc import Generator

from loopctl.loop import checkpoints, transitions
from loopctl.loop.events import Events
from loopctl.loop.recording import record
from loopctl.loop.restoring import steering_files
from loopctl.loop.reviewing import Submission
from loopctl.model.loop import Loop
from loopctl.model.run import Head
from loopctl.printing import some_of
from loopctl.workspace.git_trees import Delta
from loopctl.workspace.head import is_repository, move_head, read_head
from loopctl.workspace.processes import undisturbed
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.revert import plan_revert
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store


@contextlib.contextmanager
def work_put_back(store: Store, loop: Loop, work: Submission, emit: Events) -> Generator[None]:
    """Put the files under review back if they change in the block, and keep the change in a checkpoint.

    Nothing confines a command, and only a commit shows whether it or the user wrote a file. So other files
    are left as the user's, and named. An agent program cannot write, so beside it every change is the user's.
    """
    if not (loop.terms.reviewer and loop.terms.reviewer.command):
        yield
        return
    snapshots, before = Snapshots(store.project), checkpoints.present(store, loop)
    project = store.project
    head = read_head(project.root)[0] if is_repository(project.root) else None
    staged = Repository(project).staged(head.commit) if head else {}
    try:
        yield
    finally:
        with undisturbed():
            changed = set(snapshots.delta(before.tree, snapshots.now(loop.terms.scope)))
            changed -= steering_files(loop, changed)
            committed = _undo_its_commits(project, head, staged) if head else set[str]()
            notes = ["A commit that the reviewer made was undone."] * bool(committed)
            under_review = changed & {*snapshots.delta(work.base, work.tree), *committed}
            if under_review:
                plan = plan_revert(project, before, loop.terms.scope.ignore).only(under_review)
                saved = checkpoints.revert(store, plan, "reviewer")
                notes.append(
                    f"Changes to {some_of(sorted(under_review), 10)} during the review were put back. If one "
                    f"was yours, `loopctl checkpoint restore {saved.name} PATH` brings it back."
                )
            if others := sorted(changed - under_review):
                notes.append(
                    f"Changes to {some_of(others, 10)} during the review were left in place, as yours."
                )
            record(store, loop, transitions.add_notes, *notes)
            for note in notes:
                emit("warning", text=note)


def _undo_its_commits(project: Project, head: Head, staged: Delta) -> set[str]:
    """Put HEAD and the index back, if the reflog shows that only it has committed. Return those files."""
    now, moves = read_head(project.root, head)
    if not (moves and now.branch == head.branch and all(move.is_agents_commit for move in moves)):
        return set()
    committed = (repository := Repository(project)).between(head.commit, now.commit)
    move_head(project.root, now.commit, head.commit, "undo the reviewer's commit")
    repository.restage(
        {path: staged[path][1] if path in staged else old for path, (old, _) in committed.items()}
    )
    return set(committed)
