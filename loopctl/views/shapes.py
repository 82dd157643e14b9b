"""The shape of `loopctl status --json`, from which its published JSON Schema is made."""

from typing import Literal

from pydantic import ConfigDict

from loopctl.model.findings import Kind
from loopctl.model.jobs import Stage
from loopctl.model.judge_state import State
from loopctl.model.proof import Basis
from loopctl.model.record import Record
from loopctl.model.terms import Criteria, Limits, ShortcutKind

Severity = Literal["error", "warning", "security", "info", "failure"]


class _Shape(Record):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


class Finding(_Shape):
    source: str
    """The checker, or `tests`, `check`, `schema`, `plan` or `shortcuts`."""
    rule: str
    kind: Kind
    path: str
    """Relative to the project. Empty if it belongs to no file."""
    line: int
    """From 1, like the column; 0 if unknown."""
    column: int
    message: str
    hidden: bool
    """Seen earlier, and out of its checker's sight now. It still counts."""
    severity: Severity
    """`failure` for a test, check, schema, task or shortcut."""


class Findings(_Shape):
    errors: int
    warnings: int
    security: int
    failing_tests: int
    failing_checks: int
    schema_violations: int
    coverage_gaps: int
    open_tasks: int
    shortcuts: int
    findings: list[Finding]
    """All that are open, worst first, as of the last edit or response. The fields before count them."""


class Parked(_Shape):
    task: str
    question: str | None
    """Null where a label in the plan holds it for a person."""
    checkpoint: str | None
    """Where its edits were set aside."""


class Approval(_Shape):
    id: str
    """For `loopctl allow` and `loopctl deny`."""
    path: str
    line: int
    kind: ShortcutKind
    what: str
    """The shortcut."""
    reason: str
    """The agent's own words."""


class Evidence(_Shape):
    task: str
    """Empty for the loop's task as a whole."""
    iteration: int
    rests_on: tuple[Basis, ...]
    """With none, there is only the agent's word. `checks` are the criteria other than tests and the plan."""
    unchanged: bool
    """The claim changed nothing, and was repeated. It is unverified."""


class Refusal(_Shape):
    by: Literal["proof", "change", "reviewer", "landing"]
    reason: str
    path: str
    """Like the line, only for a reviewer's objection."""
    line: int


class Job(_Shape):
    id: str
    slot: int
    """Its agent's LOOPCTL_SLOT. A held job's slot may have gone to another."""
    task: str
    """Empty for the work that is left when no task is."""
    stage: Stage
    """`queued` is for a turn at the checks, `held` for you, and `waiting` for its next agent."""
    since: float
    """When it reached that stage, in Unix time."""
    agent: str | None
    """The one that worked on it last."""
    folder: str
    """Its worktree."""
    tokens: int
    """Like the cost, since its last iteration ended."""
    cost: float
    held: str | None
    """Why its accepted work cannot land."""
    in_the_way: tuple[str, ...]
    """Your uncommitted files that it would overwrite."""


class NoLoop(Findings):
    """No loop has run in this project."""

    version: Literal[1] = 1
    state: Literal["none"] = "none"
    reason: str
    iteration: int = 0
    max_iterations: int = 0
    task: str = ""
    jobs: list[Job] = []


class Status(Findings):
    """A loop, ended or not."""

    version: Literal[1] = 1
    id: str
    state: State
    reason: str
    """Why it stopped. Empty while it runs."""
    iteration: int
    """The responses that have ended."""
    max_iterations: int
    """0 for no limit."""
    task: str
    project: str
    """The project's root folder."""
    session: str | None
    """The session that owns it."""
    criteria: Criteria
    limits: Limits
    unverified: bool
    """Some or all of the work rests on nothing but the agent's word."""
    evidence: list[Evidence]
    """What each accepted task rests on."""
    refusals: list[Refusal]
    """Why the last claim was sent back, and the reviewer's objections that still stand."""
    score: int
    """The number of findings that the criteria count, as of the last response."""
    start_score: int
    best_iteration: int
    """The one that the checkpoint `best` names."""
    best_score: int
    rejected_checkpoint: str | None
    """The work that --keep-best set aside."""
    for_review: list[Finding]
    """Allowed shortcuts, doubts, edited tests and tasks that left the plan."""
    no_progress: int
    """Iterations in a row without progress."""
    fixed: int
    """Findings of the start that are gone. Like the next three, as of the last response."""
    new: int
    remaining: int
    returned: int
    """Findings of the start that were fixed, and are back."""
    mode: Literal["session", "build", "plan"]
    agent: str | None
    """The program that `loopctl run` drives."""
    fallback: str | None
    escalate: str | None
    """The agents of --fallback and --escalate, with their models."""
    user_notes: tuple[str, ...]
    """What `loopctl note` was given, oldest first."""
    pausing: bool
    """`loopctl pause` was given, and work is still in hand."""
    max_jobs: int
    """The number that --jobs gave."""
    jobs: list[Job]
    """The tasks in hand, by slot. Empty unless `max_jobs` is over 1."""
    waiting: str | None
    """What a run is waiting for."""
    tokens: int
    """Like the cost, as a run's agent reports it. 0 in a session."""
    cost: float
    """In US dollars."""
    approvals: list[Approval]
    """Exceptions that wait for your decision. One that you have allowed is in `for_review`."""
    parked: list[Parked]
    """Tasks that wait for a person."""
    undelivered: list[str]
    """Why accepted work was not committed, or not pushed."""
    flaky: tuple[str, ...]
    """Tests that failed, and then passed."""
    not_measured: tuple[str, ...]
    """Why a criterion could not be measured in the last iteration."""
    notes: tuple[str, ...]
    started_at: float
    """Unix time, like `ended_at`."""
    ended_at: float | None
    elapsed_seconds: float
    """Spent running: an interruption stops the clock."""
    state_file: str
    journal: str
