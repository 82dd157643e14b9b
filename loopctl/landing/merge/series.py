"""Builds on the tip the series of commits that is to land. The user's branch and files stay as they are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from loopctl.checks.check import Progress
from loopctl.errors import LoopctlError
from loopctl.landing.merge.bench import Bench
from loopctl.landing.merge.origin import Setback
from loopctl.landing.merge.pieces import Branch, Piece
from loopctl.landing.merge.records import Blobs, Records
from loopctl.landing.merge.source import Source
from loopctl.landing.merge.trial import Examiner, Trial
from loopctl.printing import some_of
from loopctl.workspace.git_trees import GITLINK
from loopctl.workspace.repository import Repository


class Series:
    def __init__(self, source: Source, branch: Branch, on_disk: Blobs, progress: Progress) -> None:
        """`on_disk` has the user's plan and answers, whose changes the commits take in."""
        self._source, self._branch, self._tip = source, branch, branch.tip
        self._on_disk, self._progress = on_disk, progress
        self._records, self._repository = Records(source), Repository(source.project)

    @cached_property
    def _bench(self) -> Bench:
        self._progress("Preparing a worktree to measure in")
        return Bench(self._source, self._tip)

    @cached_property
    def _examiner(self) -> Examiner:
        return Examiner(self._bench, self._tip, is_complete=self._source.loop.status.state == "complete")

    def build(self, pieces: Sequence[Piece]) -> str | Trial:
        """Return the series' last commit, or why there is none.

        A piece that fails on the tip shares its commit with the next, so that each commit has passed.
        """
        # This comes first, since nothing lands if it fails.
        whole = self._try(pieces, is_last=True)
        if whole and not whole.holds:
            return whole
        head, waiting = self._tip, list[Piece]()
        for piece in pieces:
            waiting.append(piece)
            trial = whole if piece is pieces[-1] else self._try(waiting, is_last=False)
            if trial and not trial.holds:
                continue
            given, present = self._versions(piece)
            if piece.parent == head and given == present:
                head = piece.commit
            else:
                trial = trial or Trial(self._bench.combine(piece, given, present).tree)
                self._progress(f"Committing {self._repository.subject_of(waiting[0].commit)}")
                head, failures = self._bench.commit(head, trial.tree, waiting, trial.outcomes)
                if failures:
                    return replace(trial, faults=failures)
                self._refuse_lost_submodules(piece, head)
            waiting = []
        return head

    def setback(self, reason: str, message: str) -> Setback:
        """Prepare what an agent needs to put a failure right: its branch with the tip merged in."""
        all_work = Piece(self._branch.head, self._branch.base_of(self._branch.head))
        versions = self._records.versions(all_work.base, all_work.commit, self._tip, {})
        tree = self._bench.combine(all_work, *versions).tree
        commit = self._bench.merge_commit(all_work.commit, tree, message)
        return Setback(reason=reason, commit=commit, tolerated=tuple(self._examiner.tips_own))

    def _try(self, pieces: Sequence[Piece], *, is_last: bool) -> Trial | None:
        """Measure the work up to the last of these on the tip. Return None if the loop has done just that."""
        piece = pieces[-1]
        arrived = self._repository.between(piece.base, self._tip).keys()
        if piece.judged == piece.commit and arrived <= self._records.paths:
            return None
        merge = self._bench.combine(piece, *self._versions(piece))
        if merge.conflicts:
            return Trial(merge.tree, conflicts=merge.conflicts)
        self._progress(f"Measuring {self._repository.subject_of(piece.commit)} on the tip")
        proofs = [command for each in pieces for command in each.proofs]
        loop = self._source.loop
        if is_last and loop.status.state == "complete":
            # After a rebase, no piece is known as a task's.
            proofs += loop.proof_commands
        return self._examiner.examine(piece, merge.tree, proofs, is_last=is_last)

    def _versions(self, piece: Piece) -> tuple[Blobs, Blobs]:
        return self._records.versions(piece.base, piece.commit, self._tip, self._on_disk)

    def _refuse_lost_submodules(self, piece: Piece, head: str) -> None:
        files = self._repository.files_of(head)
        moved = submodules_moved(self._repository, piece.base, piece.commit)
        wanted = self._repository.files_of(piece.commit)
        if lost := [path for path in moved if files.get(path) != wanted.get(path)]:
            raise LoopctlError(
                f"the work moves the submodule {some_of(lost)}, which loopctl cannot put on another tip. "
                f"Commit your plan, rebase {self._source.branch} in {self._source.project.root}, and retry."
            )


def submodules_moved(repository: Repository, old: str, new: str) -> list[str]:
    changes = repository.between(old, new).items()
    return sorted(path for path, pair in changes if any(entry and entry.mode == GITLINK for entry in pair))
