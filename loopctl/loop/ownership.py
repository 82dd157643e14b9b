"""The one rule of whose a change is, for commits, parking, `run plan` and --keep-best.

A change is the agent's if it appeared while the agent worked and nobody else's commit brought it. Any
other is the user's. The user's go into the snapshots that the loop may go back to, so that going back
keeps them. The agent's go into the snapshots that commits are made from, which get nothing else.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from loopctl.loop import transitions
from loopctl.loop.attribution import Bookkeeper, books_of, with_agents_change
from loopctl.loop.recording import record
from loopctl.loop.switches import before_the_switch, obstacle_to
from loopctl.model.loop import Loop
from loopctl.model.run import Found, Head, Run
from loopctl.model.scope import IgnoreRules
from loopctl.workspace.attributes import are_all_matched
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.git import split_names
from loopctl.workspace.git_files import branches, tracked
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.head import by_others, is_repository, read_head
from loopctl.workspace.ignored_files import is_among, is_tools_file, newly_ignored
from loopctl.workspace.ignores import Ignores
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots, stand_in
from loopctl.workspace.store import Store
from loopctl.workspace.tree import CACHES, Tree, scan


class Obstructed(Exception):
    """A run cannot go on in this working tree. The text is the `obstacle` of a Stock."""


@dataclass(frozen=True)
class Stock:
    """The result of giving each change since the last look to its owner."""

    loop: Loop
    tree: str
    """The snapshot that has been accounted for."""
    by_user: frozenset[str] = frozenset()
    """The files that have changed since the loop let go of them."""
    has_new_commits: bool = False
    obstacle: str = ""
    """Why a run cannot go on in this working tree: the branch was switched, or a merge is under way."""
    files: Tree | None = None
    """The scan that the snapshot was taken of, unless that was given."""

    def unobstructed(self) -> "Stock":
        """Return itself, or raise Obstructed if it has met an obstacle."""
        if self.obstacle:
            raise Obstructed(self.obstacle)
        return self


def take_stock(store: Store, loop: Loop, tree: str = "", since: str = "") -> Stock:
    """Give each change since the last look to its owner, and save that. No file changes.

    `tree` is a snapshot that was just taken. For a loop in a session, `since` is the one that the agent left.
    """
    project, books = store.project, replace(books_of(loop), run=_run_with_missing_fields(loop))
    in_git, run = is_repository(project.root), books.run
    files, rules = None if tree else scan(loop.terms.scope), books.ignore
    if run and in_git and files:
        books = replace(books, ignore=_watching_what_git_no_longer_ignores(project, loop, files.hidden))
    loop = transitions.enter_books(loop, books)
    if files:
        files = files if books.ignore == rules else scan(loop.terms.scope)
        tree = Snapshots(project).take(files)
    head, moves = (
        read_head(project.root, loop.work.head or _last_delivered_head(loop)) if in_git else (None, [])
    )
    obstacle = obstacle_to(project, loop, head, moves) if run and head else ""
    if obstacle and head and run:
        if run.left_tree or not loop.work.head:
            return Stock(record(store, loop, transitions.enter_books, books), tree, obstacle=obstacle)
        head, moves, tree = before_the_switch(project, loop, head, moves, tree)
    keeper = Bookkeeper(project, books, tree)
    by_user = keeper.enter_users_edits(run.left_tree if run else since)
    others = by_others(project.root, moves)
    for move in others:
        keeper.enter_others_commits(move)
    if (run := keeper.books.run) and run.found and not run.left_tree:
        commits = with_agents_change(project, run, run.found.tree, tree)
        keeper.change_run(commits=commits, new_ignored=tuple(newly_ignored(project, loop, files)))
    keeper.change_run(left_tree=tree, **({"left_head": head.commit} if head else {}))
    books = replace(keeper.books, head=head)
    if run and head and loop.work.head and loop.work.head.branch != head.branch:
        note = f"The agent moved to the branch {head.branch}, and the loop has followed it."
        books = replace(books, note=note)
    loop = record(store, loop, transitions.enter_books, books)
    return Stock(loop, tree, by_user, bool(others), obstacle, files)


def as_the_agent_finds_it(project: Project, loop: Loop, files: Tree | None) -> tuple[Found, str]:
    """Describe the project, of which stock has just been taken. Also return the user's ignored files."""
    assert loop.host.run
    found, snapshots = Found(tree=loop.host.run.left_tree, head=loop.work.head), Snapshots(project)
    # An ignored file that has come since the last agent left is the user's, like those of the start.
    theirs = set(newly_ignored(project, loop, files)).difference(loop.host.run.new_ignored)
    if loop.work.head:
        repository = Repository(project)
        unsaved = {path for path, entry in snapshots.listing(found.tree).items() if entry.mode == GITLINK}
        staged = {p: " ".join(new or ()) for p, (_, new) in repository.staged(loop.work.head.commit).items()}
        edited = tuple(sorted(unsaved and unsaved & repository.uncommitted()))
        found = found.but(branches=branches(project.root), staged=staged, edited_unsaved=edited)
    return found, snapshots.edited(loop.start.ignored_tree, dict.fromkeys(theirs, stand_in(None)))


def work_under_way(project: Project, loop: Loop, tree: str) -> set[str]:
    """Return the files of this snapshot in which the agent has work that is not accepted."""
    return set(Snapshots(project).delta(loop.work.settled_tree, tree))


def unedited(project: Project, loop: Loop, tree: str, paths: Iterable[str]) -> set[str]:
    """Return those of the paths that are committed just as the snapshot has them."""
    if not (loop.commits and loop.work.head):
        return set()
    repository, files = Repository(project), Snapshots(project).listing(tree)
    committed = repository.files_of(loop.work.head.commit)
    return {p for p in paths if p in committed and repository.is_unchanged(p, files.get(p), committed[p])}


def is_written_by_tools(loop: Loop, path: str) -> bool:
    """Tell whether the file is a by-product of builds and tests, which is nobody's work."""
    return is_tools_file(path) or bool(loop.host.run and path in loop.host.run.by_products)


def _watching_what_git_no_longer_ignores(project: Project, loop: Loop, hidden: list[str]) -> IgnoreRules:
    """Return the start's ignore rules, with an exception for each new file that git would now add."""
    rules, repository = loop.terms.scope.ignore, Repository(project)
    if not loop.start.ignored_tree or not hidden:
        return rules
    if are_all_matched(project.root, [path for path in hidden if not is_finder_file(path)]):
        listed = tracked(project.root)
    else:
        listed = split_names(repository.git("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    tops, ignores = tuple(hidden), Ignores(rules)
    exposed = [p for p in listed if p.startswith(tops) and ignores.covers(p) and not is_finder_file(p)]
    at_start = Snapshots(project).listing(loop.start.ignored_tree) if exposed else {}
    by_tools = {*CACHES, "node_modules"}
    new = [path for path in exposed if not is_among(at_start, path) and by_tools.isdisjoint(path.split("/"))]
    return rules.but(tracked=(*rules.tracked, *new))


def _last_delivered_head(loop: Loop) -> Head | None:
    """Return the commit that a run last delivered, for one that was stored without `head`."""
    return loop.commits and Head(commit=loop.commits.head, branch="", reflog_length=0)


def _run_with_missing_fields(loop: Loop) -> Run | None:
    """Return the run. One stored without `accepted` had its work in the settled and present files."""
    run, commits = loop.host.run, loop.commits
    if not run or run.found or (run.left_tree and not (commits and not commits.accepted)):
        return run
    work = run.left_tree or loop.work.settled_tree
    commits = commits and commits.but(accepted=loop.work.settled_tree, work=work)
    return run.but(commits=commits, found=Found(tree=work))
