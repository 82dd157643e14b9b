"""A loop, as six small records. It changes only through the transitions in `loop/`.

A field may be added, with a default. Anything else needs a new version of the stored format.
"""

from dataclasses import dataclass

from loopctl.model.approvals import Approval
from loopctl.model.durations import seconds_running
from loopctl.model.findings import ByFile
from loopctl.model.jobs import Assignment, Crew, Job, Stage, present_stage
from loopctl.model.judge_state import JudgeState, State
from loopctl.model.outcomes import Measured
from loopctl.model.record import Record
from loopctl.model.run import Agent, Commits, Head, Run
from loopctl.model.scope import Scope
from loopctl.model.steering import Rest, Steering
from loopctl.model.tasks import Task, TaskClaim
from loopctl.model.terms import Adoption, Criteria, Limits, Spend


class Terms(Record):
    """What the user asked for."""

    task: str
    criteria: Criteria
    limits: Limits
    scope: Scope
    blocklist: tuple[str, ...] = ()
    """Commands that the guard denies, besides its own."""
    keep_best: bool = False
    adoptions: tuple[Adoption, ...] = ()
    reviewer: Agent | None = None


class Owner(Record):
    session: str
    pid: int | None = None
    pid_started: float | None = None
    """The client's or the runner's. Its start time tells it from a later process with the same number."""
    turn: str | None = None
    """The prompt that the loop is running under. A different one means that the user broke in."""
    acted: bool = False
    """A tool was called in this iteration."""
    wakeups: tuple[str, ...] = ()
    """The ids of the scheduled wake-ups that were waited for in this iteration."""


class Host(Record):
    """Who drives the loop: a session, or `loopctl run`."""

    interpreter: str
    """The Python that runs loopctl itself, for the hooks."""
    owner: Owner | None = None
    follows_session: bool = False
    """Interrupted by the session's absence alone, so it goes on when that session does."""
    run: Run | None = None
    """None for a loop in a session."""
    crew: Crew | None = None
    """For a run with several jobs."""
    assignment: Assignment | None = None
    """For the working copy of such a loop, in one of its worktrees."""
    steering: Steering = Steering()
    claims: dict[str, TaskClaim] = {}
    """By the task's key."""


class Status(Record):
    """Whether the loop is running, and what it has used up."""

    state: State = "running"
    reason: str = ""
    started_at: float
    running_since: float | None = None
    earlier_seconds: float = 0
    ended_at: float | None = None
    spent: Spend = Spend()

    def elapsed(self, now: float) -> float:
        """Return the time spent running. An interruption stops the clock."""
        return seconds_running(self.earlier_seconds, self.running_since, now)


class Start(Record):
    """The project as the loop found it."""

    tree: str
    """The snapshot that the first measurement left."""
    head: Head | None = None
    """None outside git."""
    ignored_tree: str = ""
    ignored_at: float = 0
    """The snapshot of the files that git ignored, and when it was taken."""
    ignored_settings: dict[str, str] = {}
    unsaved_protected: dict[str, str] = {}
    """What no snapshot holds: the text of the first, and a digest of the second."""
    replaces: str = ""
    """The interrupted loop that was cancelled to start this one."""


class Work(Record):
    """The working tree: the snapshots that the loop may go back to, and what waits to be done to it."""

    tree: str
    """The snapshot that the last measurement left."""
    accepted_tree: str = ""
    accepted_tests: Measured | None = None
    """The last accepted iteration. Its tests are guarded like those of the start."""
    settled_tree: str = ""
    """The files without the work that is under way, which parking sets aside."""
    corrected_tree: str = ""
    """The start's files, with only what changed while the loop had ended. Replay takes its tests here."""
    claimed_tree: str = ""
    """The files when a claim was last accepted. Without a plan, work is settled long before that."""
    users_tree: str = ""
    """The start's files with the user's later changes, and none of the agent's. Empty until there are any."""
    unreviewed_tree: str = ""
    unreviewed_words: tuple[str, ...] = ()
    """The files and the agent's response, from when they go to the reviewer until they have been judged."""
    best_tree: str = ""
    """The files as of the best iteration. Like the settled ones, they follow other people's changes."""
    head: Head | None = None
    """Where HEAD was when it was last looked at. None outside git."""
    settled_terms: Terms | None = None
    """The terms as they were before the work that is under way brought a default into use, if it did."""
    to_park: str = ""
    """The number of a task that was parked, until its edits have been set aside."""
    rejected: str = ""
    """The checkpoint of the work that --keep-best set aside."""
    added_tasks: tuple[Task, ...] = ()
    """Filed during this iteration. They are filed again if the agent writes over them."""


class Results(Record):
    """What has been found."""

    standing: JudgeState
    files: ByFile = {}
    """The findings in each file as the agent last heard of them, kept current after every edit."""
    last_tests: Measured | None = None
    last_tests_inputs: str = ""
    """A digest of all that those tests can have read. While it holds, they need not run again."""
    ignored_changes: dict[str, str] = {}
    """What has become of the ignored files that are no longer as they were."""
    cautions: dict[str, str] = {}
    """By path or commit, what the user must know although no accepted work is missing."""
    private_paths: tuple[str, ...] = ()
    """Changed files that git ignored or stored encrypted at the time. No view shows their text."""


@dataclass(frozen=True)
class Loop:
    id: str
    notes: tuple[str, ...]
    """Caveats, shown at the start and at the end."""
    terms: Terms
    host: Host
    status: Status
    start: Start
    work: Work
    results: Results

    @property
    def caveats(self) -> tuple[str, ...]:
        """What is not judged and why, and then the notes."""
        return (*self.terms.criteria.left_out.values(), *self.notes)

    @property
    def users_tree(self) -> str:
        """The files as they would be without any of the agent's work."""
        return self.work.users_tree or self.start.tree

    @property
    def is_watched(self) -> bool:
        """Whether the hooks have anything to do for it."""
        return self.status.state == "running" or self.host.follows_session

    @property
    def is_over(self) -> bool:
        """Whether it has ended for good. After any other ending it can be resumed."""
        return self.status.state in ("complete", "cancelled")

    def belongs_to(self, session: str | None) -> bool:
        return self.host.owner is not None and self.host.owner.session == session

    @property
    def is_unverified(self) -> bool:
        """Whether some or all of the work rests on nothing but the agent's word."""
        standing = self.results.standing
        is_unmeasured = self.terms.criteria.unverified and not standing.rests_on_proofs
        is_trusted = self.status.state == "complete" and bool(standing.refusals or not standing.holds)
        return is_unmeasured or is_trusted or any(each.unchanged for each in standing.accepted_claims)

    @property
    def proof_commands(self) -> list[str]:
        return self.results.standing.agenda.proof_commands if self.results.standing.agenda else []

    @property
    def test_runs(self) -> list[Measured]:
        """The results that are kept: the start's, those of the last accepted work, and the last."""
        runs = (
            self.results.standing.ledger.tests_at_start,
            self.work.accepted_tests,
            self.results.last_tests,
        )
        return [run for run in runs if run]

    @property
    def commits(self) -> Commits | None:
        """None unless it is a run that commits."""
        return self.host.run.commits if self.host.run else None

    @property
    def undelivered(self) -> list[str]:
        """Why accepted work has not got as far as the user asked."""
        held = (
            f'The work on "{job.task}" has NOT landed: {job.held}' for job in self.jobs.values() if job.held
        )
        return [*(self.commits.failures if self.commits else ()), *held]

    @property
    def jobs(self) -> dict[str, Job]:
        return self.host.crew.jobs if self.host.crew else {}

    @property
    def secrets(self) -> tuple[str, ...]:
        return self.host.crew.secrets if self.host.crew else ()

    def stage_of(self, job: Job) -> Stage:
        return present_stage(job.stage, job.since, self.status.running_since)

    @property
    def unsettled(self) -> list[Approval]:
        """The exceptions that are in the files or the commits, and that the user has not allowed."""
        standing, held = self.results.standing, self.commits.held_for if self.commits else ()
        return list({a.id: a for a in (*held, *standing.undecided, *standing.to_undo)}.values())

    def rest_of(self, key: str) -> Rest | None:
        return self.host.steering.rest_of(key, self.status.running_since)

    def why_escalated(self, number: str) -> str:
        """Return why the next attempt at the task with this number is its last, if it is."""
        job = next((job for job in self.jobs.values() if job.number == number), None)
        standing = self.results.standing
        return standing.but(last_attempt=job.memory.last_attempt if job else standing.last_attempt).why_last(
            number
        )

    def limit_reached(self, now: float) -> tuple[State, str] | None:
        """Return the ending and its reason, if the loop has used up its iterations, time or money."""
        status = self.status
        return self.terms.limits.reached(self.results.standing.iteration, status.elapsed(now), status.spent)
