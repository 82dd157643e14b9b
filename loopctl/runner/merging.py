"""`loopctl merge`, from the loop that was found to the removal of its worktree."""

import contextlib

from loopctl.checks.check import Progress
from loopctl.delivery.submodule_copies import follow_landing, hand_over
from loopctl.errors import LoopctlError
from loopctl.landing import worktrees
from loopctl.landing.branch import in_the_way, move_forward
from loopctl.landing.merge.bench import BENCH
from loopctl.landing.merge.clearing import begin_removal, finish_removal, left_over
from loopctl.landing.merge.origin import Merged, change_origin, read_origin
from loopctl.landing.merge.pieces import Branch
from loopctl.landing.merge.records import Records
from loopctl.landing.merge.series import Series
from loopctl.landing.merge.source import (
    Source,
    commit_of,
    read_source,
    refuse_unless_it_can_land,
    refuse_while_loops_run,
    target_of,
)
from loopctl.landing.merge.trial import Trial
from loopctl.landing.stale_locks import unlock_after_landing
from loopctl.loop import transitions
from loopctl.loop.recording import record
from loopctl.messages.merge import WHERE, setback_text
from loopctl.model.merge import LandedCommit, MergeResult
from loopctl.runner import process_cleanup
from loopctl.workspace import processes
from loopctl.workspace.attributes import ignored_by_git
from loopctl.workspace.head import is_ancestor, read_head
from loopctl.workspace.locks import lock
from loopctl.workspace.repository import Repository
from loopctl.workspace.store import Store

_MOST_ROUNDS = 3
# To a loop that is resumed in the user's folder, these must be somebody else's commits.
_IN_THE_REFLOG = "merge by loopctl"


def merge(source: Source, progress: Progress) -> MergeResult:
    """Land all the accepted work, or none of it. After a kill, calling this again finishes the merge."""
    refuse_while_loops_run(source)
    source.users.make_state_folder()
    busy = "a loop is starting in this project, or another merge is under way. Retry in a moment."
    # Whatever the checks start carries the loop's mark, and is ended if this process is killed.
    with (
        lock(Store(source.users).starting_lock, 1, if_busy=busy),
        process_cleanup.watching(source.project, source.loop.id) as dismiss_cleanup,
    ):
        dismiss_cleanup()
        refuse_while_loops_run(source)
        return _Merge(read_source(source.project), progress).run()


class _Merge:
    def __init__(self, source: Source, progress: Progress) -> None:
        self._source, self._progress, self._target = source, progress, target_of(source)
        self._users, self._records = Repository(source.users), Records(source)
        self._result = MergeResult(
            loop=source.loop.id,
            into=self._target or "HEAD",
            branch=source.branch,
            worktree=str(source.project.root),
        )
        self._unaccepted: list[str] = []

    @property
    def _tip(self) -> str:
        return commit_of(self._users.root, self._target)

    @property
    def _is_checked_out(self) -> bool:
        return read_head(self._users.root)[0].branch == self._target

    def run(self) -> MergeResult:
        source, origin = self._source, read_origin(self._source.project)
        if not origin.to_remove:
            worktrees.remove(source.project, BENCH)
            refuse_unless_it_can_land(source)
            if origin.is_moving:
                self._finish_moving(origin.merged[-1])
            change_origin(source.project, is_moving=False, setback=None)
            if not any(self._land() for _ in range(_MOST_ROUNDS)):
                raise LoopctlError("the branch or the plan changed during every measurement. Let them rest.")
            if self._result.state != "merged":
                return self._result
            self._records.carry_ignored()
            if kept := left_over(source, self._unaccepted):
                return self._result.but(kept=tuple(kept))
            note = (
                f"Its branch {source.branch} was merged into {self._result.into}, and its worktree removed."
            )
            record(source.store, source.loop, transitions.add_notes, note, instead_of=WHERE)
            begin_removal(source)
        finish_removal(source)
        return self._result.but(is_removed=True)

    def _land(self) -> bool:
        """Build the commits on the tip, and move the branch. Return False if that must be done again."""
        source, tip = self._source, self._tip
        branch = Branch(source, commit_of(self._users.root, source.branch), tip)
        pieces, self._unaccepted = branch.pieces()
        if not pieces:
            return True
        on_disk = self._records.on_disk() if self._is_checked_out else {}
        if self._is_held(tip, pieces[-1].base, pieces[-1].commit, set(on_disk)):
            return True
        series = Series(source, branch, on_disk, self._progress)
        try:
            if isinstance(commit := series.build(pieces), Trial):
                self._fail(series, commit)
                return True
        finally:
            worktrees.remove(source.project, BENCH)
        refuse_while_loops_run(source)
        if self._tip != tip or on_disk != (self._records.on_disk() if self._is_checked_out else {}):
            return False
        if not self._is_held(tip, tip, commit, set(on_disk)):
            merged = Merged(source=pieces[-1].commit, tip=tip, commit=commit, records=on_disk)
            earlier = read_origin(source.project).merged
            change_origin(source.project, merged=(*earlier, merged), is_moving=True)
            self._move(merged)
        return True

    def _is_held(self, tip: str, old: str, new: str, records: set[str]) -> bool:
        """Tell whether the change from `old` to `new` would overwrite the user's files, and note which."""
        paths = self._users.between(old, new).keys() - records - self._untracked(old, new)
        if files := self._is_checked_out and in_the_way(self._users, tip, paths):
            self._result = self._result.but(state="held", in_the_way=tuple(sorted(files)))
        return bool(files)

    def _untracked(self, old: str, new: str) -> set[str]:
        """Return the files that the work takes out of git and ignores. The user's copies stay."""
        removed = [path for path, (_, entry) in self._users.between(old, new).items() if not entry]
        root = self._source.project.root
        return {path for path in ignored_by_git(root, removed) if (root / path).exists()}

    def _fail(self, series: Series, trial: Trial) -> None:
        state = "conflict" if trial.conflicts else "failed"
        self._result = self._result.but(state=state, conflicts=trial.conflicts, findings=tuple(trial.faults))
        setback = series.setback(setback_text(self._result), f"Merge {self._result.into}")
        change_origin(self._source.project, setback=setback)

    def _finish_moving(self, merged: Merged) -> None:
        """Go on with a move that a kill broke off, unless the branch had not moved yet."""
        unlock_after_landing(self._users.root, self._target, merged.commit)
        if is_ancestor(self._users.root, merged.commit, self._tip):
            self._move(merged)

    def _move(self, merged: Merged) -> None:
        span = self._source.project.root, self._users.root, merged.tip, merged.commit
        hand_over(*span)
        if merged.commit != merged.tip and self._is_checked_out:
            expendable = self._records.unchanged(merged.records)
            untracked = self._untracked(merged.tip, merged.commit)
            with processes.undisturbed():
                move_forward(self._users, merged.tip, merged.commit, expendable, untracked, _IN_THE_REFLOG)
            with contextlib.suppress(LoopctlError):
                follow_landing(*span)
        elif self._tip == merged.tip != merged.commit:
            # Git refuses this if another worktree has the branch checked out.
            self._users.git("branch", "--quiet", "--force", self._target, merged.commit)
        change_origin(self._source.project, is_moving=False)
        names = self._users.git("rev-list", "--reverse", f"{merged.tip}..{merged.commit}").decode().split()
        commits = (LandedCommit(commit=name, subject=self._users.subject_of(name)) for name in names)
        self._result = self._result.but(commits=(*self._result.commits, *commits))
