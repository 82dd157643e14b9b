"""Enters each change in those of a loop's snapshots that belong to its owner."""

from collections.abc import Callable
from dataclasses import replace

from loopctl.loop.transitions import Books
from loopctl.model.loop import Loop
from loopctl.model.run import Commits, Run
from loopctl.workspace.git_trees import GITLINK, Conflict, Delta, Entry
from loopctl.workspace.head import Move
from loopctl.workspace.project import Project
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots


def books_of(loop: Loop) -> Books:
    work = loop.work
    trees = work.settled_tree, work.best_tree
    books = Books(loop.terms.scope.ignore, work.head, *trees, loop.host.run)
    return replace(books, users_tree=loop.users_tree, claimed_tree=work.claimed_tree)


def with_agents_change(project: Project, run: Run | None, before: str, after: str) -> Commits | None:
    """Return the run's commits with a change added to the work: the agent's own, or a tool's change to it.

    Where the change meets the user's edits, the file is marked as mixed.
    """
    snapshots = Snapshots(project)
    if not (run and (commits := run.commits) and (delta := snapshots.delta(before, after))):
        return run and run.commits
    waiting = _waiting(snapshots, commits)
    found = {path: old for path, (old, _) in delta.items() if path not in waiting}
    base, accepted = snapshots.edited(commits.tree, found), snapshots.edited(commits.accepted, found)
    work, conflicts = snapshots.carried(snapshots.edited(commits.work, found), delta)
    unsaved = delta.keys() & (run.found.edited_unsaved if run.found else ())
    return _mixing(commits.but(tree=base, accepted=accepted, work=work), conflicts | unsaved)


class Bookkeeper:
    """Enters other people's changes in a loop's books. `now` is the snapshot of the present files."""

    def __init__(self, project: Project, books: Books, now: str) -> None:
        self.books, self._now = books, now
        self._project, self._snapshots = project, Snapshots(project)

    @property
    def _commits(self) -> Commits | None:
        return self.books.run and self.books.run.commits

    def change_run(self, **changes: object) -> None:
        self.books = replace(self.books, run=self.books.run and self.books.run.but(**changes))

    def enter_users_edits(self, since: str) -> frozenset[str]:
        """Enter all that has changed since that snapshot as the user's, and return those files."""
        if not since or not (delta := self._snapshots.delta(since, self._now)):
            return frozenset()
        self._change_baselines(lambda tree: self._snapshots.carried(tree, delta)[0])
        if commits := self._commits:
            self._weigh_edits_to_work(commits, delta)
        return frozenset(delta)

    def enter_others_commits(self, move: Move) -> None:
        """Enter what a commit, a pull or a reset of somebody else's has brought."""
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
            delta = {path: in_snapshot_terms(path) for path in differing}
            return snapshots.carried(tree, delta, fallback=dict(now))[0]

        # In a session, the agent's own commits cannot be told from other people's.
        self._change_baselines(follow, is_users=bool(self.books.run))
        if (run := self.books.run) and run.found and not run.left_tree:
            found = run.found.but(tree=follow(run.found.tree))
            # In these the commit met other changes, and which of those are the agent's is lost.
            before = snapshots.listing(run.found.tree)
            blurred = {
                path
                for path in snapshots.delta(run.found.tree, found.tree)
                if now.get(path) != in_snapshot_terms(path)[1]
                and not self._merges(in_snapshot_terms(path), before.get(path))
            }
            self.change_run(found=found, commits=run.commits and _mixing(run.commits, blurred))
        if commits := self._commits:
            head = repository.carried(commits.head or repository.tree_of(""), committed)[0]
            waiting = files.keys() & _waiting(snapshots, commits)
            taken_over = {path for path in waiting if in_snapshot_terms(path)[1] == now.get(path)}
            self.change_run(commits=self._dropping(commits.but(head=head), taken_over))

    def _weigh_edits_to_work(self, commits: Commits, delta: Delta) -> None:
        """Drop unjudged work that the user has undone, and mark what they have rewritten.

        Accepted work is left alone, since it is committed as it was judged.
        """
        snapshots = self._snapshots
        unjudged = snapshots.delta(commits.accepted, commits.work)
        all_work = snapshots.delta(commits.tree, commits.work)
        stuck = {path: pair for path, pair in all_work.items() if path in commits.missing}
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
        self.change_run(commits=_mixing(self._dropping(commits, undone - partly), mixed))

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

    def _dropping(self, commits: Commits, paths: set[str]) -> Commits:
        """Return the commits without any work in these files, which the user has taken over."""
        accepted = self._snapshots.overlaid(commits.accepted, commits.tree, paths)
        work = self._snapshots.overlaid(commits.work, commits.tree, paths)
        mixed = tuple(path for path in commits.mixed if path not in paths)
        return commits.but(accepted=accepted, work=work, mixed=mixed)

    def _change_baselines(self, change: Callable[[str], str], *, is_users: bool = True) -> None:
        was, best, users = self.books.settled_tree, self.books.best_tree, self.books.users_tree
        settled = change(was)
        best = settled if best == was else best and change(best)
        if is_users:
            users = settled if users == was else change(users)
            claimed = self.books.claimed_tree
            self.books = replace(
                self.books, claimed_tree=settled if claimed == was else claimed and change(claimed)
            )
        self.books = replace(self.books, settled_tree=settled, best_tree=best, users_tree=users)


def _waiting(snapshots: Snapshots, commits: Commits) -> set[str]:
    """Return the files that have work which is not committed yet."""
    accepted = snapshots.delta(commits.tree, commits.accepted)
    return {*accepted, *snapshots.delta(commits.accepted, commits.work), *commits.mixed}


def _mixing(commits: Commits, paths: set[str]) -> Commits:
    return commits.but(mixed=tuple(sorted({*commits.mixed, *paths})))
