"""How a loop's state, figures and findings are worded, the same in every view."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from loopctl.history.steps import Step
from loopctl.judge.ledger import Books, books
from loopctl.messages.status import rule_label
from loopctl.model.durations import format_duration
from loopctl.model.findings import Finding
from loopctl.model.jobs import Job, Outcome
from loopctl.model.loop import Loop
from loopctl.printing import counting, one_line

Tone = Literal["good", "warn", "bad", "busy", "plain"]
_STATES: dict[str, tuple[str, Tone]] = {
    "running": ("Running", "busy"),
    "complete": ("Complete", "good"),
    "interrupted": ("Interrupted", "warn"),
    "cancelled": ("Cancelled", "warn"),
    "blocked": ("Blocked", "warn"),
    "max-iterations": ("Out of iterations", "warn"),
    "budget": ("Out of budget", "warn"),
    "stagnated": ("Stagnated", "bad"),
    "error": ("Error", "bad"),
}
OUTCOMES: dict[Outcome, tuple[str, Tone]] = {
    "landed": ("landed", "good"),
    "conflict": ("conflict", "warn"),
    "failed-on-tip": ("failed (tip moved)", "bad"),
    "sent-back": ("not accepted", "plain"),
    "parked": ("parked", "warn"),
}


def state_of(loop: Loop) -> tuple[str, Tone]:
    if loop.status.state == "complete" and loop.is_unverified and not loop.terms.criteria.draft:
        return "Complete, unverified", "warn"
    if loop.status.state == "complete" and loop.undelivered:
        return "Complete, undelivered", "warn"
    if loop.status.state == "running" and loop.host.run and loop.host.run.activity:
        return "Waiting", "warn"
    return _STATES[loop.status.state]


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


def status_line(loop: Loop) -> str:
    standing, (done, tasks) = loop.results.standing, tasks_done(loop)
    waiting = len(standing.agenda.for_a_person) if standing.agenda else 0
    waiting += len(loop.host.crew.held) if loop.host.crew else 0
    is_scored = not tasks and not loop.terms.criteria.unverified
    parts = [
        f"loop {state_of(loop)[0].lower()} {iterations_of(loop)}",
        f"{done}/{tasks} tasks" * bool(tasks),
        f"score {standing.start_score}→{standing.score}" * is_scored,
        counting(len(loop.jobs), "job") * bool(loop.jobs and loop.status.state == "running"),
        "not measured" * bool(standing.problems),
        f"{waiting} for you" * bool(waiting),
        duration(loop.status.elapsed(time.time())),
        spending(loop.status.spent.tokens, loop.status.spent.cost),
    ]
    return " · ".join(filter(None, parts))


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


def iterations_of(loop: Loop) -> str:
    return f"{loop.results.standing.iteration}/{loop.terms.limits.max_iterations or '∞'}"


def scores_of(loop: Loop, steps: Sequence[Step]) -> list[int | None]:
    return [loop.results.standing.start_score, *(step.score for step in steps)]


def books_of(loop: Loop) -> Books:
    """Return the books as of the last edit, without tasks and notes, which are no faults."""
    entered = books(loop.results.standing.ledger.but(open=loop.results.files))
    groups = (entered.remaining, entered.fixed, entered.new, entered.returned)
    return Books(*([f for f in group if f.kind not in ("task", "note")] for group in groups))


def tasks_done(loop: Loop) -> tuple[int, int]:
    """Return how many tasks are done, and how many there are."""
    if not (agenda := loop.results.standing.agenda):
        return 0, 0
    done = sum(entry.task.done for entry in agenda.entries.values())
    return done, done + len(agenda.open) + len(agenda.missing)


def place_of(finding: Finding) -> str:
    return one_line(finding.path + f":{finding.line}" * bool(finding.path and finding.line), 200)


def rule_of(finding: Finding) -> str:
    return one_line(rule_label(finding), 80)


def message_of(finding: Finding) -> str:
    first, _, rest = finding.message.strip().partition("\n")
    return one_line(f"{first} {'; '.join(rest.splitlines())}" if first.endswith(":") else first, 300)


def duration(seconds: float) -> str:
    """Format a time to its two largest units."""
    return format_duration(max(1, round(seconds / 60) * 60 if seconds >= 3600 else round(seconds)))


def money(dollars: float) -> str:
    return "<$0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}"


def amount(tokens: int) -> str:
    if tokens >= 999_500:
        return f"{tokens / 1e6:.1f}M"
    return f"{tokens / 1e3:.0f}k" if tokens >= 1000 else str(tokens)


def spending(tokens: int, cost: float) -> str:
    """Format the cost, or else the tokens. With neither, as in a session, it is empty: that is not free."""
    return money(cost) if cost > 0 else f"{amount(tokens)} tokens" * (tokens > 0)


def clock(moment: float, form: str = "%H:%M:%S") -> str:
    return time.strftime(form, time.localtime(moment))
