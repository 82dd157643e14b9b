"""The throwaway folder in which a reviewer command works."""

import contextlib
from collections.abc import Generator
from pathlib import Path

from loopctl.judge.review_answers import defused
from loopctl.loop.reviewing import Submission
from loopctl.loop.scratch_runs import in_scratch_copy
from loopctl.model.loop import Loop
from loopctl.runner.reviewer.parts import is_authors_record
from loopctl.runner.reviewer.reading_copy import instructs_agents
from loopctl.workspace.git import try_git
from loopctl.workspace.git_trees import Edits, Entry
from loopctl.workspace.head import is_repository
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots


@contextlib.contextmanager
def command_copy(project: Project, loop: Loop, work: Submission) -> Generator[Path]:
    """Yield the loop's folder in a full copy, since a command may need git, scripts and ignored programs."""
    with in_scratch_copy(project, loop, _without_the_authors_say(Snapshots(project), loop, work)) as copy:
        if is_repository(copy):
            # So that a plain `git diff` shows the work, with its new files.
            try_git(copy, "reset", "--quiet", "--intent-to-add")
        (folder := copy / loop.terms.scope.folder).mkdir(parents=True, exist_ok=True)
        yield folder


def _without_the_authors_say(snapshots: Snapshots, loop: Loop, work: Submission) -> str:
    """Return the work without its changes to notes and instructions, and with its markers defused."""
    edits: Edits = {}
    for path, (old, new) in snapshots.delta(work.base, work.tree).items():
        if is_authors_record(loop, path) or any(map(instructs_agents, path.split("/"))):
            edits[path] = old
        elif new and (safe := defused(data := snapshots.content(new))) != data:
            edits[path] = Entry(new.mode, snapshots.store(safe))
    return snapshots.edited(work.tree, edits)
