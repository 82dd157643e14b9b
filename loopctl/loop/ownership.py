"""The one rule of whose a change is, for commits, parking, `run plan` and --keep-best.

A change is the agent's if it appeared while the agent worked and nobody else's commit brought it. Any
other is the user's. The user's go into the snapshots that the loop may go back to, so that going back
keeps them. The agent's go into the snapshots that commits are made from, which get nothing else.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from loopctl.judge.running import Commits, Found, Head
from loopctl.judge.state import Loop
from loopctl.workspace.git import split_names
from loopctl.workspace.git_trees import GITLINK, Conflict, Delta, Entry
from loopctl.workspace.head import (
    AGENT_ACTION,
    Move,
    branches,
    by_others,
    is_repository,
    operation_under_way,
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
        head, moves, tree = _before_the_switch(project, loop, head, moves, tree)
    books, run = _Books(project, loop, tree), loop.run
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
    books = _Books(project, loop, after)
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


class _Books:
    """A loop's snapshots, while changes are entered in them. `now` is the snapshot of the present files."""

    def __init__(self, project: Project, loop: Loop, now: str) -> None:
        self.loop, self._now = loop, now
        self._project, self._snapshots = project, Snapshots(project)

    def enter_users_edits(self, since: str) -> frozenset[str]:
        if not since or not (delta := self._snapshots.delta(since, self._now)):
            return frozenset()
        self._change_baselines(lambda tree: self._snapshots.carried(tree, delta)[0])
        if commits := self.loop.commits:
            self._weigh_edits_to_work(commits, delta)
        return frozenset(delta)

    def enter_others_commits(self, move: Move) -> None:
        repository, snapshots = Repository(self._project), self._snapshots
        committed = repository.between(move.old, move.new)
        files = {p: pair for p, pair in committed.items() if GITLINK not in (e.mode for e in pair if e)}
        now, known = snapshots.listing(self._now), Delta()

        def in_snapshot_terms(path: str) -> tuple[Entry | None, Entry | None]:
            if path not in known:
                old, new = (repository.checked_out(path, entry, now.get(path)) for entry in files[path])
                known[path] = old, new
            return known[path]

        def follow(tree: str) -> str:
            # Where the file is as the snapshot has it, the commit brought nothing that is there now.
            differing = files.keys() & snapshots.delta(tree, self._now)
            return snapshots.carried(tree, {path: in_snapshot_terms(path) for path in differing}, dict(now))[
                0
            ]

        self._change_baselines(follow)
        if (run := self.loop.run) and run.found and not run.left_tree:
            found = run.found.but(tree=follow(run.found.tree))
            # In these the commit met other changes, and which of those are the agent's is lost.
            before = snapshots.listing(run.found.tree)
            blurred = {
                path
                for path in snapshots.delta(run.found.tree, found.tree)
                if now.get(path) != in_snapshot_terms(path)[1]
                and not self._merges(in_snapshot_terms(path), before.get(path))
            }
            self.loop = self.loop.with_run(found=found).with_commits(lambda it: _mixing(it, blurred))
        if commits := self.loop.commits:
            head = repository.carried(commits.head or repository.tree_of(""), committed)[0]
            waiting = files.keys() & self._waiting(commits)
            taken_over = {path for path in waiting if in_snapshot_terms(path)[1] == now.get(path)}
            self.loop = self.loop.with_commits(lambda it: self._dropping(it.but(head=head), taken_over))

    def add_to_work(self, delta: Delta) -> None:
        if not (commits := self.loop.commits) or not delta:
            return
        snapshots, waiting = self._snapshots, self._waiting(commits)
        found = {path: old for path, (old, _) in delta.items() if path not in waiting}
        base, accepted, work = (
            snapshots.edited(t, found) for t in (commits.tree, commits.accepted, commits.work)
        )
        work, conflicts = snapshots.carried(work, delta)
        unsaved = self.loop.run.found.edited_unsaved if self.loop.run and self.loop.run.found else ()
        changed = commits.but(tree=base, accepted=accepted, work=work)
        self.loop = self.loop.with_commits(lambda _: _mixing(changed, conflicts | (delta.keys() & unsaved)))

    def _weigh_edits_to_work(self, commits: Commits, delta: Delta) -> None:
        """Accepted work is committed as it was judged. Other work is judged with the user's edits in it."""
        snapshots = self._snapshots
        unjudged = snapshots.delta(commits.accepted, commits.work)
        stuck = {
            p: pair for p, pair in snapshots.delta(commits.tree, commits.work).items() if p in commits.missing
        }
        undone, mixed = set[str](), set[str]()
        for path, (old, new) in delta.items():
            if not (work := stuck.get(path) or unjudged.get(path)):
                continue
            if new is None or new == work[0]:
                undone.add(path)
            elif path in stuck or not (self._merges((old, new), work[0]) or self._only_adds(old, new)):
                mixed.add(path)
        # Only the unjudged part goes from a file that also has accepted work waiting.
        partly = (undone - stuck.keys()) & snapshots.delta(commits.tree, commits.accepted).keys()
        commits = commits.but(work=snapshots.overlaid(commits.work, commits.accepted, partly))
        self.loop = self.loop.with_commits(lambda _: _mixing(self._dropping(commits, undone - partly), mixed))

    def _merges(self, change: tuple[Entry | None, Entry | None], entry: Entry | None) -> bool:
        try:
            self._snapshots.merged(change[0], entry, change[1])
        except Conflict:
            return False
        return True

    def _only_adds(self, old: Entry | None, new: Entry) -> bool:
        if not old or GITLINK in (old.mode, new.mode):
            return False
        lines = iter(self._snapshots.content(new).splitlines())
        return all(line in lines for line in self._snapshots.content(old).splitlines())

    def _waiting(self, commits: Commits) -> set[str]:
        """Return the files that have work which is not committed yet."""
        delta = self._snapshots.delta
        return {
            *delta(commits.tree, commits.accepted),
            *delta(commits.accepted, commits.work),
            *commits.mixed,
        }

    def _dropping(self, commits: Commits, paths: set[str]) -> Commits:
        """Return the books without any work in these files, which the user has taken over."""
        accepted, work = (
            self._snapshots.overlaid(t, commits.tree, paths) for t in (commits.accepted, commits.work)
        )
        return commits.but(
            accepted=accepted, work=work, mixed=tuple(p for p in commits.mixed if p not in paths)
        )

    def _change_baselines(self, change: Callable[[str], str]) -> None:
        loop = self.loop
        settled = change(loop.settled_tree)
        best = settled if loop.best_tree == loop.settled_tree else loop.best_tree and change(loop.best_tree)
        self.loop = loop.but(settled_tree=settled, best_tree=best)


def _mixing(commits: Commits, paths: set[str]) -> Commits:
    return commits.but(mixed=tuple(sorted({*commits.mixed, *paths})))


def obstacle_to(project: Project, loop: Loop, head: Head, moves: list[Move]) -> str:
    """Return why a run cannot go on with HEAD where it is, and what to do about it."""
    if operation := operation_under_way(project.root):
        return f"a {operation} is under way in the repository. Finish or abort it"
    if loop.head is None or head.branch == loop.head.branch:
        return ""
    found = loop.run.found if loop.run and not loop.run.left_tree else None
    switches = [move for move in moves if move.left_branch or move.message == AGENT_ACTION]
    if found and head.branch and switches and not any(move.left_branch for move in switches):
        is_the_loops = loop.start_head is not None and head.branch == loop.start_head.branch
        if is_the_loops or head.branch not in found.branches:
            return ""
    was, now = (
        f"the branch {each.branch}" if each.branch else "a detached HEAD" for each in (loop.head, head)
    )
    return f"the repository was switched from {was} to {now}. The files are kept uncommitted. Switch back"


def _before_the_switch(
    project: Project, loop: Loop, head: Head, moves: list[Move], tree: str
) -> tuple[Head, list[Move], str]:
    """Return HEAD, its moves and the snapshot as they would be if the agent's branch had not been left."""
    assert loop.head
    assert loop.run
    cut = next((at for at, move in enumerate(moves) if move.left_branch or "(start)" in move.message), None)
    branch = moves[cut].left_branch if cut is not None else ""
    if not branch or not loop.run.found or branch in loop.run.found.branches:
        # It is none of the agent's making, so the loop stays with its own.
        agents = (at for at, move in enumerate(moves[:cut]) if move.message == AGENT_ACTION)
        cut, branch = (
            next(agents, cut if cut is not None or head.branch == loop.head.branch else 0),
            loop.head.branch,
        )
    moves = moves[:cut]
    length = head.reflog_length if cut is None else loop.head.reflog_length + len(moves)
    tip = Head(commit=moves[-1].new if moves else loop.head.commit, branch=branch, reflog_length=length)
    repository, snapshots = Repository(project), Snapshots(project)
    delta, now = repository.between(head.commit, tip.commit), snapshots.listing(tree)
    brought = (
        p for p in delta.keys() - repository.uncommitted() if GITLINK not in (e.mode for e in delta[p] if e)
    )
    return (
        tip,
        moves,
        snapshots.edited(tree, {p: repository.checked_out(p, delta[p][1], now.get(p)) for p in brought}),
    )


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
