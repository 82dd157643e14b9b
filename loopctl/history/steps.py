"""A loop's iterations, replayed from its journal."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from loopctl.model.findings import Finding, signature
from loopctl.model.loop import Loop
from loopctl.workspace.journal import Journal, Json


@dataclass(frozen=True)
class Step:
    number: int
    at: float
    seconds: float
    """Like the tokens and the cost, since the step before. An interruption stops the clock."""
    tokens: int
    cost: float
    score: int | None
    """None if something could not be measured."""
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
        self._tree = ""
        self._seconds, self._tokens, self._cost = 0.0, 0, 0.0
        self._fixed: Counter[tuple[str, str]] = Counter()

    def read(self) -> Loop:
        for event, fields in self._journal.replay():
            if event["event"] == "iteration":
                self.steps.append(self._step(event, fields))
            # Between iterations it moves when work is set aside.
            self._tree = fields.get("tree", "")
        return self._journal.replayed()

    def _step(self, event: Json, fields: Json) -> Step:
        standing, spent = fields["standing"], fields["spent"]
        since = fields.get("running_since")
        seconds = fields["earlier_seconds"] + (max(0, event["at"] - since) if since else 0)
        fixed, new = (tuple(map(Finding.model_validate, event[name])) for name in ("fixed", "new"))
        returned = [finding for finding in new if self._has_returned(finding)]
        self._fixed.update((finding.path, signature(finding)) for finding in fixed)
        accepted, refused, parked = event["tasks_accepted"], event["tasks_refused"], event["task_parked"]
        named = [*accepted, *refused, parked]
        worked = dict(zip(event["task_numbers"], named, strict=False)) | _in_hand(standing)
        tasks = {number: name for number, name in worked.items() if name}
        score = None if standing["problems"] else event["score"]
        is_sent_back = score == 0 and bool(standing.get("refusals"))
        step = Step(
            number=event["iteration"],
            at=event["at"],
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
        )
        self._seconds, self._tokens, self._cost = seconds, spent["tokens"], spent["cost"]
        return step

    def _has_returned(self, finding: Finding) -> bool:
        key = (finding.path, signature(finding))
        if was_fixed := self._fixed[key] > 0:
            self._fixed[key] -= 1
        return was_fixed


def change_word(change: str, finding: Finding) -> str:
    return "undone" if (change, finding.kind) == ("fixed", "shortcut") else change


def _in_hand(standing: Json) -> dict[str, str]:
    agenda: Json = standing.get("agenda") or {}
    entry = agenda.get("entries", {}).get(agenda.get("in_hand"))
    return {agenda["in_hand"]: f"{entry['task']['id']} {entry['task']['title']}".strip()} if entry else {}
