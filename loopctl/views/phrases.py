"""How a loop's state, figures and findings are worded, the same in every view."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from loopctl.history.steps import Step
from loopctl.judge.ledger import Books, books
from loopctl.messages.brief import Tone
from loopctl.messages.status import rule_label
from loopctl.model.findings import Finding
from loopctl.model.jobs import Job, Outcome
from loopctl.model.loop import Loop
from loopctl.printing import one_line

OUTCOMES: dict[Outcome, tuple[str, Tone]] = {
    "landed": ("landed", "good"),
    "conflict": ("conflict", "warn"),
    "failed-on-tip": ("failed (tip moved)", "bad"),
    "sent-back": ("not accepted", "plain"),
    "parked": ("parked", "warn"),
}


def outcome_of(step: Step) -> tuple[str, Tone]:
    if step.score is None:
        return "not measured", "bad"
    if step.task_parked:
        return "parked", "warn"
    if any(finding.kind == "shortcut" for finding in (*step.new, *step.returned)):
        return "shortcut", "bad"
    if step.job_outcome in ("conflict", "failed-on-tip"):
        return OUTCOMES[step.job_outcome]
    if step.job_outcome == "landed":
        return "accepted", "good"
    if step.tasks_refused:
        return "tick refused", "bad"
    if step.false_claim:
        return "claim refused", "bad"
    if step.is_on_the_branch and (step.accepted or step.tasks_accepted):
        return "accepted", "good"
    return ("progress", "busy") if step.progress else ("no progress", "plain")


def jobs_of(loop: Loop) -> list[Job]:
    return sorted(loop.jobs.values(), key=lambda job: (job.slot, not job.held))


def jobs_in_brief(loop: Loop) -> str:
    """Count the jobs that are at work against the slots, and those that are not."""
    stages = Counter(map(loop.stage_of, loop.jobs.values()))
    idle = {stage: stages.pop(stage) for stage in ("waiting", "held") if stage in stages}
    busy = f"{stages.total()} of {loop.host.crew.size if loop.host.crew else 1} busy"
    return ", ".join([busy, *(f"{count} {stage}" for stage, count in idle.items())])


def rests_of(loop: Loop) -> str:
    """Say which agents cannot work for now, and until when."""
    rests = loop.host.steering.rests_at(time.time(), loop.status.running_since).items()
    return one_line("; ".join(f"until {clock(rest.until)}, {rest.describe(key)}" for key, rest in rests), 450)


def agent_name(agent: str) -> str:
    """Shorten an agent's command for a narrow column, by leaving out its folders."""
    return re.sub(r"(?<!\S)[/~.]\S*/(?=\S)", "", one_line(agent, 300))


def model_name(agent: str) -> str:
    """Shorten an agent to what tells it from the loop's others: its model, if it has one."""
    found = re.fullmatch(r"([a-z]+):(?:\1-)?(.+)|.+ \((\S+)\)", agent)
    return one_line((found[2] or found[3]).rpartition("/")[2], 300) if found else agent_name(agent)


def drift_of(loop: Loop) -> str:
    """Say how a file came to differ from what was measured. Jobs see only what is committed."""
    return "uncommitted, or changed since" if loop.host.crew else "changed since"


def project_name(loop: Loop) -> str:
    root = Path(loop.terms.scope.root)
    # A worktree's own folder is only an id.
    name = f"{root.parent.stem}@{root.name[-4:]}" if root.parent.suffix == ".loopctl" else root.name
    return one_line(name or str(root), 60)


def reason_of(loop: Loop) -> str:
    """Return why the loop stopped, with the judge's "1 task(s)" put into plain singular or plural."""
    reason = loop.status.reason
    reason = re.sub(r"\b1 ([a-z ]{1,20})\(s\)( need)?", lambda m: f"1 {m[1]}{' needs' * bool(m[2])}", reason)
    return one_line(re.sub(r"(\d [a-z ]{1,20})\(s\)", r"\1s", reason), 2000)


def task_of(loop: Loop, limit: int = 300) -> str:
    return one_line((loop.host.run and loop.host.run.prompt_file) or loop.terms.task, limit)


def scores_of(loop: Loop, steps: Sequence[Step]) -> list[int | None]:
    return [loop.results.standing.start_score, *(step.score for step in steps)]


def books_of(loop: Loop) -> Books:
    """Return the books as of the last edit, without tasks and notes, which are no faults."""
    entered = books(loop.results.standing.ledger.but(open=loop.results.files))
    groups = (entered.remaining, entered.fixed, entered.new, entered.returned)
    return Books(*([f for f in group if f.kind not in ("task", "note")] for group in groups))


def place_of(finding: Finding) -> str:
    return one_line(finding.path + f":{finding.line}" * bool(finding.path and finding.line), 200)


def rule_of(finding: Finding) -> str:
    return one_line(rule_label(finding), 80)


def message_of(finding: Finding) -> str:
    first, _, rest = finding.message.strip().partition("\n")
    return one_line(f"{first} {'; '.join(rest.splitlines())}" if first.endswith(":") else first, 300)


def clock(moment: float, form: str = "%H:%M:%S") -> str:
    return time.strftime(form, time.localtime(moment))
