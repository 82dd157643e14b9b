"""The one rule of whose a change is, for commits, parking, `run plan` and --keep-best.

A change is the agent's if it appeared while the agent worked and nobody else's commit brought it. Any
other is the user's. The user's go into the snapshots that the loop may go back to, so that going back
keeps them. The agent's go into the snapshots that commits are made from, which get nothing else.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from loopctl.loop.books import Books
from loopctl.loop.switches import before_the_switch, obstacle_to
from loopctl.model.loop import Loop
from loopctl.model.run import Found, Head
from loopctl.workspace.git import split_names
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.head import (
    branches,
    by_others,
    is_repository,
    read_head,
)
from loopctl.workspace.ignored_files import is_among, is_tools_file, newly_ignored
from loopctl.workspace.ignores import Ignores
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots, stand_in
from loopctl.workspace.tree import CACHES, scan

_FOLLOWED = "The agent moved to the branch "


class Obstructed(Exception):
    """A run cannot go on in this working tree. The text is the `obstacle` of a Stock."""


@dataclass(frozen=True)
class Stock:
    loop: Loop
    tree: str
    """The snapshot that has been accounted for."""
    by_user: frozenset[str] = frozenset()
    """The files that have changed since the loop let go of them."""
    has_new_commits: bool = False
    obstacle: str = ""
    """Why a run cannot go on in this working tree: the branch was switched, or a merge is under way."""


def take_stock(project: Project, loop: Loop, tree: str = "", since: str = "") -> Stock:
    """Give each change since the last look to its owner. Nothing is saved, and no file changes.

    `tree` is a snapshot that was just taken. For a loop in a session, `since` is the one that the agent left.
    """
    in_git = is_repository(project.root)
    if loop.run and in_git and not tree:
        loop = _watching_what_git_no_longer_ignores(project, loop)
    tree = tree or Snapshots(project).take(scan(loop.scope))
    head, moves = read_head(project.root, loop.head or _released_head(loop)) if in_git else (None, [])
    loop = _with_released_work(loop)
    obstacle = obstacle_to(project, loop, head, moves) if loop.run and head else ""
    if obstacle and head and loop.run:
        if loop.run.left_tree or not loop.head:
            return Stock(loop, tree, obstacle=obstacle)
        head, moves, tree = before_the_switch(project, loop, head, moves, tree)
    books, run = Books(project, loop, tree), loop.run
    by_user = books.enter_users_edits(run.left_tree if run else since)
    others = by_others(project.root, moves)
    for move in others:
        books.enter_others_commits(move)
    loop = books.loop
    if loop.run and loop.run.found and not loop.run.left_tree:
        loop = crediting(project, loop, loop.run.found.tree, tree)
        loop = loop.with_run(new_ignored=tuple(newly_ignored(project, loop)))
    if loop.run and head:
        loop = _following(loop, head).with_run(left_head=head.commit)
    return Stock(loop.but(head=head).with_run(left_tree=tree), tree, by_user, bool(others), obstacle)


def with_stock(stored: Loop, loop: Loop) -> Loop:
    """Return the stored loop with what `take_stock` has changed, and with nothing else of an older copy."""
    return stored.but(
        scope=loop.scope,
        head=loop.head,
        settled_tree=loop.settled_tree,
        best_tree=loop.best_tree,
        run=loop.run,
        notes=tuple(dict.fromkeys([*stored.notes, *(n for n in loop.notes if n.startswith(_FOLLOWED))])),
    )


def handed_to_agent(project: Project, loop: Loop) -> Loop:
    """Note the project as the next agent finds it. Stock has just been taken."""
    assert loop.run
    found = Found(tree=loop.run.left_tree, head=loop.head)
    # An ignored file that has come since the last agent left is the user's, like those of the start.
    theirs = set(newly_ignored(project, loop)).difference(loop.run.new_ignored)
    loop = loop.but(
        ignored_tree=Snapshots(project).edited(loop.ignored_tree, dict.fromkeys(theirs, stand_in(None)))
    )
    if loop.head:
        repository = Repository(project)
        unsaved = {p for p, entry in Snapshots(project).listing(found.tree).items() if entry.mode == GITLINK}
        found = found.but(
            branches=branches(project.root),
            staged={p: " ".join(new or ()) for p, (_, new) in repository.staged(loop.head.commit).items()},
            edited_unsaved=tuple(sorted(unsaved and unsaved & repository.uncommitted())),
        )
    return loop.with_run(found=found, left_tree="")


def crediting(project: Project, loop: Loop, before: str, after: str) -> Loop:
    """Count a change as part of the agent's work: its own, or one that a check or a hook has made to it."""
    books = Books(project, loop, after)
    books.add_to_work(Snapshots(project).delta(before, after))
    return books.loop


def work_under_way(project: Project, loop: Loop, tree: str) -> set[str]:
    """Return the files of this snapshot in which the agent has work that is not accepted."""
    return set(Snapshots(project).delta(loop.settled_tree, tree))


def unedited(project: Project, loop: Loop, tree: str, paths: Iterable[str]) -> set[str]:
    """Return those of the paths that are committed just as the snapshot has them."""
    if not (loop.commits and loop.head):
        return set()
    repository, files = Repository(project), Snapshots(project).listing(tree)
    committed = repository.listing(repository.tree_of(loop.head.commit))
    return {
        p
        for p in paths
        if p in committed and repository.stored(p, files.get(p), committed[p]) == committed[p]
    }


def is_written_by_tools(loop: Loop, path: str) -> bool:
    """Tell whether the file is a by-product of builds and tests, which is nobody's work."""
    return is_tools_file(path) or bool(loop.run and path in loop.run.by_products)


def _following(loop: Loop, head: Head) -> Loop:
    if loop.head is None or loop.head.branch == head.branch:
        return loop
    return loop.but(notes=(*loop.notes, f"{_FOLLOWED}{head.branch}, and the loop has followed it."))


def _watching_what_git_no_longer_ignores(project: Project, loop: Loop) -> Loop:
    """A file that is new, and that git would now add, is measured although a rule of the start covers it."""
    rules, repository = loop.scope.ignore, Repository(project)
    if not loop.ignored_tree or not (hidden := scan(loop.scope).hidden):
        return loop
    listed = split_names(repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    tops, ignores = tuple(hidden), Ignores(rules)
    exposed = [path for path in listed if path.startswith(tops) and ignores.covers(path)]
    at_start = Snapshots(project).listing(loop.ignored_tree) if exposed else {}
    new = [
        p for p in exposed if not is_among(at_start, p) and {*CACHES, "node_modules"}.isdisjoint(p.split("/"))
    ]
    return loop.but(scope=loop.scope.but(ignore=rules.but(tracked=(*rules.tracked, *new)))) if new else loop


def _released_head(loop: Loop) -> Head | None:
    """A run that was stored without `head` has the commit that it last delivered."""
    return loop.commits and Head(commit=loop.commits.head, branch="", reflog_length=0)


def _with_released_work(loop: Loop) -> Loop:
    """A run that was stored without `accepted` kept its work in the settled and the present files."""
    if (
        not (run := loop.run)
        or run.found
        or (run.left_tree and not (run.commits and not run.commits.accepted))
    ):
        return loop
    work = run.left_tree or loop.settled_tree
    loop = loop.with_commits(lambda commits: commits.but(accepted=loop.settled_tree, work=work))
    return loop.with_run(found=Found(tree=work))
