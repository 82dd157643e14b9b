"""A loop as it is stored. Fields may be added, with a default; anything else needs a new format version."""

from collections.abc import Callable

from loopctl.model.findings import ByFile
from loopctl.model.judge_state import JudgeState, State
from loopctl.model.outcomes import Measured
from loopctl.model.record import Record
from loopctl.model.run import Commits, Head, Run
from loopctl.model.scope import Scope
from loopctl.model.tasks import Task
from loopctl.model.terms import Criteria, Limits, Spend


class Owner(Record):
    session: str
    pid: int | None = None
    pid_started: float | None = None
    """The client's or the runner's. Its start time tells it from a later process with the same number."""
    turn: str | None = None
    """The prompt that the loop is running under. A different one means that the user broke in."""
    acted: bool = False
    """A tool was called in this iteration."""


class Loop(Record):
    id: str
    task: str
    criteria: Criteria
    limits: Limits
    scope: Scope
    interpreter: str
    """The Python that runs loopctl itself, for the hooks."""
    blocklist: tuple[str, ...] = ()
    """Commands that the guard denies, besides its own."""
    keep_best: bool = False
    notes: tuple[str, ...] = ()
    """Caveats, shown at the start and at the end."""
    replaces: str = ""
    """The interrupted loop that was cancelled to start this one."""

    run: Run | None = None
    """None for a loop in a Claude Code session."""

    state: State = "running"
    reason: str = ""
    owner: Owner | None = None
    follows_session: bool = False
    """Interrupted by the session's absence alone, so it goes on when that session does."""
    started_at: float
    running_since: float | None = None
    earlier_seconds: float = 0
    ended_at: float | None = None
    spent: Spend = Spend()

    standing: JudgeState
    files: ByFile = {}
    """The findings in each file as the agent last heard of them, kept current after every edit."""
    start_tree: str
    tree: str
    """The snapshots that the first and the last measurement left."""
    accepted_tree: str = ""
    accepted_tests: Measured | None = None
    """The last accepted iteration. Its tests are guarded like those of the start."""
    settled_tree: str = ""
    """The files without the work that is under way, which parking sets aside."""
    best_tree: str = ""
    """The files as of the best iteration. Like the settled ones, they follow other people's changes."""
    to_park: str = ""
    """The number of a task that was parked, until its edits have been set aside."""
    start_head: Head | None = None
    head: Head | None = None
    """Where HEAD was at the start, and when it was last looked at. None outside git."""
    ignored_tree: str = ""
    ignored_at: float = 0
    """The snapshot of the files that git ignored at the start, and when it was taken."""
    ignored_changes: dict[str, str] = {}
    """What has become of those that are no longer as they were."""
    cautions: dict[str, str] = {}
    """By path or commit, what the user must know although no accepted work is missing."""
    added_tasks: tuple[Task, ...] = ()
    """Filed during this iteration. They are filed again if the agent writes over them."""
    ignored_settings: dict[str, str] = {}
    unsaved_protected: dict[str, str] = {}
    """What no snapshot holds of the start: the text of the first, and a digest of the second."""
    private_paths: tuple[str, ...] = ()
    """Changed files that git ignored or stored encrypted at the time. No view shows their text."""
    rejected: str = ""
    """The checkpoint of the work that --keep-best set aside."""
    last_tests: Measured | None = None
    last_tests_inputs: str = ""

    @property
    def is_watched(self) -> bool:
        """Whether the hooks have anything to do for it."""
        return self.state == "running" or self.follows_session

    @property
    def is_unverified(self) -> bool:
        return self.criteria.unverified or (self.state == "complete" and not self.standing.holds)

    @property
    def commits(self) -> Commits | None:
        """None unless it is a run that commits."""
        return self.run.commits if self.run else None

    @property
    def undelivered(self) -> list[str]:
        """Why accepted work has not got as far as the user asked."""
        return self.commits.failures if self.commits else []

    def with_run(self, **changes: object) -> "Loop":
        return self.but(run=self.run and self.run.but(**changes))

    def with_commits(self, change: Callable[[Commits], Commits]) -> "Loop":
        return self.with_run(commits=change(self.commits)) if self.commits else self

    def elapsed(self, now: float) -> float:
        """Time spent running. An interruption stops the clock."""
        return self.earlier_seconds + (0 if self.running_since is None else max(0, now - self.running_since))

    def halted(self, state: State, reason: str, now: float) -> "Loop":
        return self.but(
            state=state,
            reason=reason,
            follows_session=False,
            earlier_seconds=self.elapsed(now),
            running_since=None,
            ended_at=now,
        )

    def restarted(self, now: float) -> "Loop":
        return self.but(
            state="running", reason="", follows_session=False, running_since=now, ended_at=None, rejected=""
        )
