"""Removes a merged loop's worktree and branch, unless they hold something that has not landed."""

from collections.abc import Sequence

from loopctl.delivery.worktrees import remove_worktree
from loopctl.landing.merge.origin import change_origin, read_origin
from loopctl.landing.merge.records import Records
from loopctl.landing.merge.series import submodules_moved
from loopctl.landing.merge.source import Source, commit_of
from loopctl.loop.ownership import is_written_by_tools
from loopctl.messages.landing import GIVEN_UP
from loopctl.printing import some_of
from loopctl.workspace.git import git
from loopctl.workspace.head import head_of, is_ancestor
from loopctl.workspace.ignored_files import ignored_changes, newly_ignored
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots, blob_name

_NAMED = 10


def left_over(source: Source, unaccepted: Sequence[str]) -> list[str]:
    """Name what would be lost with the worktree. `unaccepted` are commits on its branch."""
    loop, repository, head = source.loop, Repository(source.project), head_of(source.project.root)
    agenda = loop.results.standing.agenda
    parked = [entry.checkpoint for entry in agenda.open] if agenda else []
    is_on_branch = is_ancestor(repository.root, head, commit_of(repository.root, source.branch))
    groups = {
        "commits that were not accepted": [commit[:7] for commit in unaccepted],
        "commits on another branch": [] if is_on_branch else [head[:7]],
        "files that no commit holds": _own_files(source),
        "work that was set aside, in the checkpoints": list(filter(None, [*parked, loop.work.rejected])),
        "jobs that have not landed": [job.task or "the task" for job in loop.jobs.values()],
        "commits in submodules that your folder lacks": [
            path
            for path in submodules_moved(repository, source.start, head)
            if (repository.root / path / ".git").exists() and not (source.users.root / path / ".git").exists()
        ],
    }
    lines = [f"{what}: {some_of(names, _NAMED)}" for what, names in groups.items() if names]
    return [*lines, *(note for note in loop.notes if note.startswith(GIVEN_UP))]


def begin_removal(source: Source) -> None:
    root, head = source.users.root, commit_of(source.users.root, source.branch)
    names = {source.branch, source.first_branch}
    spent = (name for name in names if is_ancestor(root, f"refs/heads/{name}", head))
    change_origin(source.project, to_remove=tuple(sorted(spent)))


def finish_removal(source: Source) -> None:
    """Remove the worktree and its branches. That can be repeated after a kill."""
    root = source.users.root
    remove_worktree(root, source.project.root)
    for branch in read_origin(source.project).to_remove:
        if commit_of(root, branch):
            git(root, "branch", "--quiet", "-D", branch)
    change_origin(source.project, to_remove=())


def _own_files(source: Source) -> list[str]:
    """Return the files that are neither committed, nor as they came along, nor written by tools."""
    project, loop, first, snapshots = source.project, source.loop, source.loops[0], Snapshots(source.project)
    at_start = snapshots.entries(first.start.tree) if snapshots.present([first.start.tree]) else {}
    repository = Repository(project)
    paths = repository.uncommitted().difference(loop.terms.scope.ignore.outputs)
    # A file that is as at the start is a change all the same, if a commit has changed it since.
    brought = at_start.keys() - repository.between(source.start, head_of(project.root))
    paths -= {path for path in paths & brought if blob_name(project.root / path) == at_start[path].blob}
    if snapshots.present([first.start.ignored_tree or first.start.tree]):
        ignored = {*newly_ignored(project, first), *ignored_changes(project, first)}
        is_carried = not (loop.host.run and loop.host.run.unfinished)
        paths |= ignored - Records(source).paths if is_carried else ignored
    return sorted(path for path in paths if not is_written_by_tools(loop, path))
