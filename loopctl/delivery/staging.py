"""Takes what an agent has staged out of the user's index again."""

import contextlib

from loopctl.delivery.privacy import Privacy
from loopctl.errors import LoopctlError
from loopctl.model.loop import Loop
from loopctl.workspace.git import split_names
from loopctl.workspace.git_trees import Edits, Entry
from loopctl.workspace.head import head_of
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots


def unstage_agents_files(project: Project, loop: Loop, found_head: str) -> None:
    """Unstage private files and the agent's work, which the user's next commit would otherwise take in."""
    if not (loop.commits and loop.host.run and loop.host.run.found):
        return
    repository, head = Repository(project), head_of(project.root)
    theirs, staged = loop.host.run.found.staged, repository.staged(head)
    staged = {path: pair for path, pair in staged.items() if " ".join(pair[1] or ()) != theirs.get(path)}
    if not staged:
        return
    privacy = Privacy(project, loop)
    added = {path: new for path, (old, new) in staged.items() if new and not old}
    private = {path for path, new in added.items() if privacy.kind_of_file(path, repository.content(new))}
    # Without its entry, git would ignore such a file again.
    forced = split_names(repository.git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
    worked_on = Snapshots(project).delta(loop.commits.tree, loop.commits.work).keys() - forced
    unstage(repository, loop, private | (staged.keys() & worked_on), found_head)


def unstage(repository: Repository, loop: Loop, paths: set[str], found_head: str) -> None:
    """Put the index's entries back as the user had them when the agent began, at `found_head`."""
    head = head_of(repository.root)
    theirs = loop.host.run.found.staged if loop.host.run and loop.host.run.found else {}
    committed = repository.files_of(head)
    overtaken = repository.between(found_head, head)
    edits: Edits = {path: committed.get(path) for path in paths}
    for path in (paths & theirs.keys()) - overtaken.keys():
        edits[path] = Entry(*theirs[path].split()) if theirs[path] else None
    # While the index is locked nothing is committed either, and the user is told of that.
    with contextlib.suppress(LoopctlError):
        repository.restage(edits)
