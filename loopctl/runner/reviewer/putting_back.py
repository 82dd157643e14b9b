"""Takes back what a reviewer command has done to the work under review, from outside its copy."""

import contextlib
from collections.abc import Generator

from loopctl.loop import checkpoints, transitions
from loopctl.loop.events import Events
from loopctl.loop.recording import record
from loopctl.loop.restoring import steering_files
from loopctl.loop.reviewing import Submission
from loopctl.model.loop import Loop
from loopctl.printing import some_of
from loopctl.workspace.processes import undisturbed
from loopctl.workspace.revert import plan_revert
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store


@contextlib.contextmanager
def work_put_back(store: Store, loop: Loop, work: Submission, emit: Events) -> Generator[None]:
    """Put the files under review back if they change in the block, and keep the change in a checkpoint.

    Nothing confines a command, and nothing shows whether it or the user wrote a file. So other files are
    left as the user's, and named. An agent program cannot write, so beside it every change is the user's.
    """
    if not (loop.terms.reviewer and loop.terms.reviewer.command):
        yield
        return
    snapshots, before = Snapshots(store.project), checkpoints.present(store, loop)
    try:
        yield
    finally:
        with undisturbed():
            changed = set(snapshots.delta(before.tree, snapshots.now(loop.terms.scope)))
            changed -= steering_files(loop, changed)
            under_review, notes = changed & snapshots.delta(work.base, work.tree).keys(), list[str]()
            if under_review:
                plan = plan_revert(store.project, before, loop.terms.scope.ignore).only(under_review)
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
