"""What a run with --jobs stores. A job is one task, from its first agent until its work has landed.

The user's loop holds the plan, the budget and the measurement of the branch's tip. Each worktree has a
working copy of that loop, which is made anew from it before every judgement.
"""

from typing import Literal

from loopctl.model.approvals import Approval
from loopctl.model.proof import Refusal
from loopctl.model.record import Record
from loopctl.model.terms import Spend

Stage = Literal["preparing", "working", "queued", "judging", "reviewing", "landing", "held", "waiting"]
"""`queued` is for a turn at the checks, `held` for the user's files, and `waiting` for its next agent."""
Outcome = Literal["landed", "conflict", "failed-on-tip", "sent-back", "parked"]
"""`failed-on-tip` has new findings on a tip that its agent did not see. It may have had them alone too."""
REST_OF_THE_WORK = "The remaining findings"
"""What a job is called that has no task."""


def present_stage(stage: Stage, since: float, running_since: float | None) -> Stage:
    """Return a job's stage. The one on record is over if the loop has stopped since it began."""
    return stage if stage == "held" or (running_since and since >= running_since) else "waiting"


class Memory(Record):
    """What the judge must remember of a job's earlier iterations. The fields are named as the judge's are."""

    stalled: int = 0
    idle: int = 0
    unmeasured: int = 0
    refusals: tuple[Refusal, ...] = ()
    sent_back: tuple[str, ...] = ()
    review_rounds: dict[str, int] = {}
    objected_tree: str = ""
    last_attempt: str = ""
    approvals: tuple[Approval, ...] = ()
    trees: dict[str, int] = {}
    fewest: dict[str, int] = {}
    cleared: dict[str, bool] = {}
    gain: int = 0
    """How many findings fewer than the tip its best iteration had."""
    history: tuple[str, ...] = ()
    had_conflict: bool = False


class Job(Record):
    id: str
    number: str
    """Its task's, in the plan. Empty for the work that is left when no task is."""
    task: str
    title: str
    """The task's name with and without its id."""
    slot: int
    worktree: int
    """The number of its worktree. That is the slot's, unless a held job is still in that one."""
    folder: str = ""
    """That worktree's root."""
    stage: Stage = "preparing"
    since: float
    agent: str = ""
    """Who worked on it last."""
    spent: Spend = Spend()
    """Since its last iteration."""
    has_answered: bool = False
    """An agent's work waits to be judged, or to land."""
    is_reviewed: bool = False
    held: str = ""
    """Why its accepted work cannot land, with the remedy."""
    in_the_way: tuple[str, ...] = ()
    """The user's uncommitted files that it would overwrite."""
    memory: Memory = Memory()

    @property
    def name(self) -> str:
        return self.task or REST_OF_THE_WORK


class Landing(Record):
    """A commit that is being put on the user's branch. With this, that can be finished after a kill."""

    job: str
    tip: str
    commit: str
    records: dict[str, str]
    """The plan and the answers as the job was given them: a blob for each path."""
    secrets: dict[str, str] = {}
    """The same for the crew's files of credentials."""
    untracked: tuple[str, ...] = ()
    """Files that the commit only takes out of git. The user's stay."""
    report: str
    """What the journal is to say of the iteration, as JSON."""


class Crew(Record):
    size: int
    setup: str = ""
    jobs: dict[str, Job] = {}
    """By id."""
    landing: Landing | None = None
    secrets: tuple[str, ...] = ()
    """The files of credentials that landed work has made. Every job is given them, since no commit can."""

    @property
    def held(self) -> list[Job]:
        return [job for job in self.jobs.values() if job.held]


class Base(Record):
    """The tip that a worktree's work lies on."""

    commit: str
    tree: str
    """The snapshot of the worktree without that work."""
    steering: dict[str, str] = {}
    """The plan and the other steering files as they were in the user's folder: a blob for each path."""


class Move(Record):
    """A change of a worktree to another tip. With this, that can be finished after a kill."""

    base: Base
    before: str
    after: str
    """The snapshots of the worktree."""
    unseen: dict[str, str] = {}
    """Blobs for the steering files that git ignores, which no snapshot holds."""
    tracking: dict[str, bool] = {}
    """Whether the agent has git track a file, for the ignored ones that it added to the index or took out."""
    conflicts: dict[str, str] = {}
    refusal: str = ""
    """Why the job's version of the plan was not taken."""


class Assignment(Record):
    """What makes a loop the working copy of another."""

    origin: str
    loop: str
    """The user's project, and the loop in it."""
    job: str = ""
    began_after: int | None = None
    """The loop's last iteration when that job began."""
    base: Base
    move: Move | None = None
    words: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    used_tools: bool = True
    """The last agent's response."""
    conflicts: dict[str, str] = {}
    """By path, how the work and the tip disagree."""
    installed: str = ""
    """The snapshot whose dependencies were last installed. Empty after a setup that did not finish."""
    refusal: str = ""
    """Why the work could not be committed."""
    arrivals: tuple[str, ...] = ()
    """The subjects of the commits that have come under the work since its last agent began."""
