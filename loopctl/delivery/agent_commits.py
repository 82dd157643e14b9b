"""Clears up after an agent that used git: withdraws commits that it should not have made, and unstages."""

import contextlib

from loopctl.delivery.contents import records_of
from loopctl.delivery.privacy import Privacy
from loopctl.errors import LoopctlError
from loopctl.judge.state import Loop
from loopctl.loop.ownership import obstacle_to
from loopctl.workspace.git import split_names
from loopctl.workspace.git_trees import Edits, Entry
from loopctl.workspace.head import head_of, move_head, read_head
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots


def withdraw_private_commits(project: Project, loop: Loop) -> dict[str, str]:
    """Take the agent's commits off the branch from the first that holds a secret or the user's own changes.

    The files stay, and are committed in the usual way once accepted. A commit that has been pushed, or that
    has somebody else's on top, cannot be withdrawn. Return what to tell the user, by commit.
    """
    if not (loop.head and loop.commits):
        return {}
    head, moves = read_head(project.root, loop.head)
    made = {move.new: move for move in moves if move.is_agents_commit}
    # On the user's other branch they wait, and are looked at when the loop is back on its own.
    if not made or not head.commit or obstacle_to(project, loop, head, moves):
        return {}
    repository, privacy, cautions = Repository(project), Privacy(project, loop), dict[str, str]()

    def commits(*which: str) -> set[str]:
        return set(repository.git("rev-list", *which, "--").decode().split())

    for commit, move in made.items():
        leak = privacy.leak_in_commit(commit)
        if not (what := leak or _users_changes(project, loop, move.old, commit)):
            continue
        older = [f"^{move.old}"] * bool(move.old)
        later = commits(head.commit, *older)
        is_local = later == commits(head.commit, *older, "--not", "--remotes")
        if commit in later and later <= made.keys() and is_local:
            move_head(project.root, head.commit, move.old, "withdraw the agent's commit")
            _unstage(repository, loop, set(repository.between(move.old, head.commit)), loop.head.commit)
            cautions[commit[:7]] = (
                f"The agent committed {what}. That commit was withdrawn, and its files kept."
            )
            break
        if repository.git("for-each-ref", "--count=1", "--contains", commit):
            remedy = " Take it out of the history, and replace any credential that was pushed." * bool(leak)
            cautions[commit[:7]] = f"The agent committed {what}, and that could not be withdrawn.{remedy}"
    return cautions


def unstage_agents_files(project: Project, loop: Loop, found_head: str) -> None:
    """Or the user's next commit would take in private files, or work that was never accepted."""
    if not (loop.commits and loop.run and loop.run.found):
        return
    repository, head = Repository(project), head_of(project.root)
    staged = {
        p: pair
        for p, pair in repository.staged(head).items()
        if " ".join(pair[1] or ()) != loop.run.found.staged.get(p)
    }
    if not staged:
        return
    privacy = Privacy(project, loop)
    private = {
        p
        for p, (old, new) in staged.items()
        if new and not old and privacy.kind_of_file(p, repository.content(new))
    }
    # Without its entry, git would ignore such a file again.
    forced = split_names(repository.git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))
    worked_on = Snapshots(project).delta(loop.commits.tree, loop.commits.work).keys() - forced
    _unstage(repository, loop, private | (staged.keys() & worked_on), found_head)


def _unstage(repository: Repository, loop: Loop, paths: set[str], found_head: str) -> None:
    """Put the index's entries back as the user had them when the agent began, at `found_head`."""
    head = head_of(repository.root)
    theirs = loop.run.found.staged if loop.run and loop.run.found else {}
    committed = repository.listing(repository.tree_of(head))
    overtaken = repository.between(found_head, head)
    edits: Edits = {path: committed.get(path) for path in paths}
    edits |= {
        p: Entry(*theirs[p].split()) if theirs[p] else None
        for p in (paths & theirs.keys()) - overtaken.keys()
    }
    # While the index is locked nothing is committed either, and the user is told of that.
    with contextlib.suppress(LoopctlError):
        repository.restage(edits)


def _users_changes(project: Project, loop: Loop, parent: str, commit: str) -> str:
    """Name a file of the commit that had uncommitted changes of the user's when the agent began."""
    assert loop.commits
    repository, snapshots = Repository(project), Snapshots(project)
    if not (loop.run and loop.run.found):
        return ""
    waiting = snapshots.delta(loop.commits.tree, loop.commits.work)
    found, base = (
        snapshots.listing(loop.run.found.tree),
        repository.listing(repository.tree_of(loop.commits.head)),
    )
    for path, (old, _) in repository.between(parent, commit).items():
        before = waiting[path][0] if path in waiting else found.get(path)
        is_known = path in records_of(loop) or (before is None and path not in base)
        if not is_known and all(
            repository.stored(path, before, each) != each for each in (base.get(path), old)
        ):
            return f"your uncommitted changes to {path}"
    return ""
