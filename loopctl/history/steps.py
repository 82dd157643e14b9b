"""A loop's iterations, replayed from its journal."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from loopctl.history.spenders import Spenders, lone_agent
from loopctl.history.stages import Span, Stages, elapsed_at, seconds_at_work
from loopctl.model.findings import Finding, signature
from loopctl.model.jobs import Outcome
from loopctl.model.loop import Loop
from loopctl.workspace.journal import Journal, Json


@dataclass(frozen=True)
class Step:
    number: int
    at: float
    elapsed: float
    """The loop's own time at its end. An interruption stops that clock."""
    seconds: float
    """Like the tokens and the cost, since the step before, or for a job what that job took."""
    tokens: int
    cost: float
    score: int | None
    """None if something could not be measured. With jobs it is the branch's, whatever the work had."""
    progress: bool
    accepted: bool
    false_claim: bool
    """The agent said that it was done, and the criteria did not hold or the claim was sent back."""
    said: str
    fixed_count: int
    new_count: int
    fixed: tuple[Finding, ...]
    new: tuple[Finding, ...]
    returned: tuple[Finding, ...]
    """The journal lists a hundred of each at most. One that returned is counted as new, and listed here."""
    tasks: tuple[str, ...]
    """All that it worked on. Those that were accepted come first."""
    task_numbers: tuple[str, ...]
    """The agenda's, for each of them. Titles repeat, and are reworded."""
    tasks_accepted: tuple[str, ...]
    tasks_refused: tuple[str, ...]
    task_parked: str | None
    tree_before: str
    tree: str
    agent: str
    """Empty in a session."""
    main_task: tuple[str, str]
    """The number and name of its job's task, or else of the first that it worked on."""
    job: str = ""
    slot: int | None = None
    job_outcome: Outcome | None = None
    commit: str = ""
    """These four are only known for a job."""

    @property
    def is_on_the_branch(self) -> bool:
        """Whether it changed the user's files. Else the job's next step has its changes again."""
        return self.job_outcome in (None, "landed")

    @property
    def findings(self) -> list[tuple[str, Finding]]:
        """Each with what became of it, the worst news first."""
        changes = {"returned": self.returned, "new": self.new, "fixed": self.fixed}
        return [(change_word(change, each), each) for change, found in changes.items() for each in found]


class Steps:
    """Replays a journal. Each `read` takes in only what is new, so that it can follow a running loop."""

    def __init__(self, folder: Path) -> None:
        self._journal = Journal(folder)
        self.steps: list[Step] = []
        self.stages, self.spenders = Stages(), Spenders()
        self._tree = ""
        self._seconds, self._tokens, self._cost = 0.0, 0, 0.0
        self._fixed: Counter[tuple[str, str]] = Counter()

    def read(self) -> Loop:
        for event, fields in self._journal.replay():
            if event["event"] == "iteration":
                self.steps.append(self._step(event, fields))
            self.stages.take(event, fields)
            self.spenders.take(event, fields)
            # Between iterations it moves when work is set aside.
            self._tree = fields.get("tree", "")
        return self._journal.replayed()

    def _step(self, event: Json, fields: Json) -> Step:
        standing, spent, seconds = fields["standing"], fields["spent"], elapsed_at(event, fields)
        job: Json = event.get("job", {})
        fixed, new = (tuple(map(Finding.model_validate, event[name])) for name in ("fixed", "new"))
        returned = self._returned(fixed, new, is_kept=job.get("outcome", "landed") == "landed")
        accepted, refused, parked = event["tasks_accepted"], event["tasks_refused"], event["task_parked"]
        # A job may have ticked another's task, and has not worked on it for that.
        named = accepted if job else [*accepted, *refused, parked]
        in_hand = {job["number"]: job["task"]} if job else _in_hand(standing)
        worked = dict(zip(event["task_numbers"], named, strict=False)) | in_hand
        tasks = {number: name for number, name in worked.items() if name}
        main_task = next(iter((in_hand if job else tasks).items()), ("", ""))
        spans = self.stages.judged(event, fields, *main_task)
        score = None if standing["problems"] else event["score"]
        is_sent_back = score == 0 and bool(standing.get("refusals"))
        step = Step(
            number=event["iteration"],
            at=event["at"],
            elapsed=seconds,
            seconds=max(0, seconds - self._seconds),
            tokens=spent["tokens"] - self._tokens,
            cost=spent["cost"] - self._cost,
            score=score,
            progress=event["progress"],
            accepted=event["accepted"],
            false_claim=not accepted and (is_sent_back or (event["claimed_done"] and score != 0)),
            said=event.get("said", ""),
            fixed_count=event["fixed_count"],
            new_count=event["new_count"],
            fixed=fixed,
            new=tuple(finding for finding in new if finding not in returned),
            returned=tuple(returned),
            tasks=tuple(tasks.values()),
            task_numbers=tuple(tasks),
            tasks_accepted=tuple(accepted),
            tasks_refused=tuple(refused),
            task_parked=parked,
            tree_before=self._tree,
            tree=fields["tree"],
            agent=event.get("agent") or lone_agent(fields),
            main_task=main_task,
        )
        self._seconds, self._tokens, self._cost = seconds, spent["tokens"], spent["cost"]
        return _as_the_job_had_it(step, job, spans, standing["score"]) if job else step

    def _returned(self, fixed: Sequence[Finding], new: Sequence[Finding], *, is_kept: bool) -> list[Finding]:
        """Return the new findings that had been fixed. Only work that is kept changes what has been."""
        taken: Counter[tuple[str, str]] = Counter()
        returned: list[Finding] = []
        for finding in new:
            if taken[key := (finding.path, signature(finding))] < self._fixed[key]:
                taken[key] += 1
                returned.append(finding)
        if is_kept:
            self._fixed.subtract(taken)
            self._fixed.update((finding.path, signature(finding)) for finding in fixed)
        return returned


def _as_the_job_had_it(step: Step, job: Json, spans: Sequence[Span], score: int) -> Step:
    """Put in a job's own figures, since other jobs have worked and spent since the step before."""
    return replace(
        step,
        **{name: job[name] for name in ("tokens", "cost", "tree_before", "tree", "slot", "commit")},
        seconds=seconds_at_work(spans),
        score=None if step.score is None else score,
        job=job["id"],
        job_outcome=job["outcome"],
    )


def change_word(change: str, finding: Finding) -> str:
    return "undone" if (change, finding.kind) == ("fixed", "shortcut") else change


def _in_hand(standing: Json) -> dict[str, str]:
    agenda: Json = standing.get("agenda") or {}
    entry = agenda.get("entries", {}).get(agenda.get("in_hand"))
    return {agenda["in_hand"]: f"{entry['task']['id']} {entry['task']['title']}".strip()} if entry else {}
