"""Finds loops, in this project or in any. It writes nothing."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.loop import transitions
from loopctl.loop.lifecycle import is_abandoned, why_gone
from loopctl.loop.liveness import last_sign_of_life
from loopctl.model.loop import Loop
from loopctl.secrets.local import learn_secrets
from loopctl.workspace.journal import Journal
from loopctl.workspace.project import Project, worktree_projects
from loopctl.workspace.store import Store


@dataclass(frozen=True)
class Unreadable:
    id: str
    reason: str


def as_it_stands(loop: Loop, folder: Path) -> Loop:
    """Make a loop ready to be shown. One whose session or runner was killed is still on record as running."""
    # It may belong to another project than the one that the command was given in.
    learn_secrets(loop.terms.scope.root, loop.terms.scope.folder)
    if not is_abandoned(loop, folder):
        return loop
    return transitions.end(loop, "interrupted", why_gone(loop), last_sign_of_life(folder))


def loop_folders(home: Path, project: Project | None = None) -> list[Path]:
    """Return the folders of one project's loops, or of all, newest first."""
    journals = home.glob(f"projects/{project.key if project else '*'}/loops/*/journal.jsonl")
    # Ids tell the time only to the second.
    return sorted((journal.parent for journal in journals), key=_began, reverse=True)


def folders_with_worktrees(project: Project) -> list[Path]:
    """Return the folders of a project's loops, with those that ran in its worktrees, newest first."""
    projects = (project, *worktree_projects(project))
    return sorted(
        (f for each in projects for f in loop_folders(project.home, each)), key=_began, reverse=True
    )


def latest_folders(home: Path, project: Project | None = None) -> list[Path]:
    """Return the folder of each project's latest loop."""
    return list({folder.parent: folder for folder in reversed(loop_folders(home, project))}.values())


def read_loops(folders: list[Path]) -> Iterator[tuple[Path, Loop | Unreadable]]:
    for folder in folders:
        try:
            yield folder, as_it_stands(Journal(folder).load(), folder)
        except LoopctlError as error:
            yield folder, Unreadable(folder.name, str(error))


def find_loop(store: Store, name: str | None) -> tuple[Store, Loop]:
    """Return the project's latest loop, or the loop of any project whose id is, or ends in, `name`."""
    if name is None:
        if (loop := store.load()) is None and (others := folders_with_worktrees(store.project)):
            return find_loop(store, others[0].name)
        if loop is None:
            raise LoopctlError("no loop has run in this project. `loopctl history --all` lists the others.")
        return store, as_it_stands(loop, store.folder(loop.id))
    home = store.project.home
    found = [folder for folder in loop_folders(home) if f"-{folder.name}".endswith(f"-{name}")]
    if len(found) != 1:
        count = "several loops end in" if found else "there is no loop"
        raise LoopctlError(f"{count} {name:.80}. Give an id from `loopctl history --all`.")
    loop = as_it_stands(Journal(found[0]).load(), found[0])
    return Store(Project(Path(loop.terms.scope.root), home)), loop


def _began(folder: Path) -> tuple[str, float]:
    with contextlib.suppress(OSError):
        return folder.name[:15], (folder / "task.md").stat().st_mtime
    return folder.name[:15], 0
