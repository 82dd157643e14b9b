"""A throwaway worktree, in which work is put on the tip, measured and committed, as a job's is."""

from collections.abc import Sequence
from dataclasses import replace

from loopctl.delivery.setup_command import run_setup
from loopctl.delivery.step import deliver
from loopctl.delivery.worktrees import set_up
from loopctl.errors import LoopctlError
from loopctl.landing.copies import worktree_store
from loopctl.landing.merge.origin import read_origin
from loopctl.landing.merge.pieces import Piece
from loopctl.landing.merge.records import Blobs
from loopctl.landing.merge.source import Source
from loopctl.landing.moving import finish_move, plan_move, tree_at
from loopctl.landing.tip import Tip
from loopctl.landing.worktrees import add_worktree, first_copy
from loopctl.loop import copy_transitions, merge_transitions
from loopctl.loop.coverage import coverage_since_start
from loopctl.loop.events import Events
from loopctl.loop.measurement import Measurement
from loopctl.loop.planning import folder_of
from loopctl.loop.proving import failure_of
from loopctl.loop.recording import record
from loopctl.loop.reuse import Servers
from loopctl.loop.scratch_runs import with_variables
from loopctl.loop.transition_parts import with_records
from loopctl.model.jobs import Base, Move
from loopctl.model.outcomes import Outcome
from loopctl.workspace.attributes import ignored_by_git
from loopctl.workspace.copied_packages import copy_packages
from loopctl.workspace.git import join_names
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.head import head_of
from loopctl.workspace.manifests import names_dependencies
from loopctl.workspace.merging import BOTH_CHANGED, Merge, has_markers
from loopctl.workspace.relocation import Relocation
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

BENCH = 0
"""Its number among the worktrees of the loop's jobs, which begin at 1."""
_AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


class Bench:
    """It is made from the loop's worktree, so it has the packages that were installed there."""

    def __init__(self, source: Source, tip: str) -> None:
        loop, self._setup, self._users = source.loop, read_origin(source.project).setup, source.users.root
        assert loop.host.run
        # This shell's variables lead to the user's folder, and the loop's to the worktree that is copied.
        with with_variables(inherited := loop.host.run.environment):
            worktree = add_worktree(source.project, loop.terms.scope, BENCH, 1, [])
        worktree = replace(worktree, environment=inherited | worktree.environment)
        [worktree] = set_up([worktree], self._setup, loop.terms.limits.command_seconds)
        self._store: Store = worktree_store(source.project, BENCH)
        self._copy = self.loop = first_copy(self._store, loop, BENCH, worktree)
        self._snapshots, self._repository = Snapshots(self._store.project), Repository(self._store.project)
        self._tip, self._environment = tip, worktree.environment
        assert self._copy.host.assignment
        self._last = self._copy.host.assignment.base
        self._installed = self._last.tree
        self._trees: dict[str, str] = {}

    def snapshot_of(self, commit: str) -> str:
        """Return the files that the worktree has at a commit."""
        if commit not in self._trees:
            self._trees[commit] = tree_at(self._store, self._last, Tip(self._copy, commit, {}), {})
        self._last = Base(commit=commit, tree=self._trees[commit])
        return self._last.tree

    def combine(self, piece: Piece, given: Blobs, present: Blobs) -> Merge:
        """Return the tip's files with all the work up to the piece. The blobs are those of the records."""
        at_tip = with_records(self._copy, self._copy.work.but(settled_tree=self.snapshot_of(self._tip)))
        base, work = self.snapshot_of(piece.base), self.snapshot_of(piece.commit)
        self._place(piece.base, work, given)
        move = plan_move(self._store, self._copy, Tip(at_tip, self._tip, present), keeps_work=True)
        if move.refusal:
            raise LoopctlError(
                f"the plan at {piece.commit[:7]} is missing or cannot be read, so it cannot be merged. "
                "Rebase the loop's branch in its worktree, and retry."
            )
        changed = self._snapshots.delta(base, work).items()
        read = self._snapshots.content
        # An agent may have left the markers of an earlier merge.
        marked = (p for p, (old, new) in changed if has_markers(read(new)) and not has_markers(read(old)))
        return Merge(move.after, dict.fromkeys(marked, BOTH_CHANGED) | move.conflicts)

    def measure(self, commit: str, tree: str) -> list[Outcome]:
        """Run the loop's checks on these files, which are a change to that commit. Raises SetupFailed."""
        self._place(commit, tree)
        self._install(tree)
        with with_variables(self._environment):
            # With nothing changed since its start, there is no search for shortcuts. The loop has done that.
            loop = with_records(self._copy, self._copy.start.but(tree=tree))
            (measurement := Measurement(self._store, loop, Servers())).gather()
        if not loop.terms.criteria.changed_coverage:
            return measurement.outcomes
        loop = with_records(loop, loop.start.but(tree=self.snapshot_of(commit)))
        coverage = coverage_since_start(self._store.project, loop, tree, measurement.commands)
        return [*measurement.outcomes, coverage.outcome]

    def prove(self, commit: str, tree: str, proofs: Sequence[str]) -> dict[str, str]:
        """Run proofs on these files, and return why each of those that failed did so."""
        if proofs:
            self._place(commit, tree)
            self._install(tree)
        with with_variables(self._environment):
            return {command: why for command in proofs if (why := failure_of(command, self._copy))}

    def commit(
        self, parent: str, tree: str, pieces: Sequence[Piece], outcomes: Sequence[Outcome]
    ) -> tuple[str, list[str]]:
        """Commit measured files by the delivery step. Return HEAD, and why they are not all in it."""
        added = [p for p, (old, _) in self._repository.between(parent, pieces[-1].commit).items() if not old]
        self._place(parent, tree)
        # The work has these in git although they are ignored.
        if forced := ignored_by_git(self._repository.root, self._snapshots.listing(tree).keys() & added):
            self._repository.git("update-index", "--add", "-z", "--stdin", stdin=join_names(forced))
        messages = tuple(piece.message for piece in pieces if piece.message)
        copy = record(self._store, self._copy, merge_transitions.accept, tree, outcomes, messages)
        author = dict(zip(_AUTHOR, pieces[0].author, strict=True))
        with with_variables(self._environment | author):
            self._copy, _ = deliver(self._store, copy, Servers(), Events(self._store.folder(copy.id), 0))
        return head_of(self._repository.root), self._copy.undelivered

    def merge_commit(self, head: str, tree: str, message: str) -> str:
        """Return a commit of these files that merges the tip into `head`, and is on no branch."""
        repository, committed = self._repository, self._repository.files_of(self._tip)
        edits = {
            path: repository.stored(path, new, committed.get(path), was=old)
            for path, (old, new) in self._snapshots.delta(self.snapshot_of(self._tip), tree).items()
            if not (new and new.mode == GITLINK)
        }
        files = repository.edited(repository.tree_of(self._tip), edits)
        identity = ("-c", "user.name=loopctl", "-c", "user.email=loopctl@localhost")
        arguments = ("commit-tree", files, "-p", head, "-p", self._tip, "-m", message)
        return repository.git(*identity, *arguments).decode().strip()

    def _install(self, tree: str) -> None:
        """Get the packages that these files name, if they are others: by the setup, or from the user."""
        if not names_dependencies(self._snapshots.delta(self._installed, tree)):
            return
        self._installed, terms = tree, self._copy.terms
        if self._setup:
            run_setup(self._setup, terms.limits.command_seconds, {folder_of(terms.scope): self._environment})
        else:
            copy_packages(Relocation(self._users, self._repository.root))

    def _place(self, commit: str, tree: str, steering: Blobs | None = None) -> None:
        """Put HEAD at the commit, with these files as work that is not committed."""
        base = Base(commit=commit, tree=self.snapshot_of(commit), steering=steering or {})
        move = Move(base=base, before=self._snapshots.now(self._copy.terms.scope), after=tree)
        copy = record(self._store, self._copy, copy_transitions.change_assignment, move=move)
        self._copy = finish_move(self._store, copy)
