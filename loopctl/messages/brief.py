"""A loop in a few words: its state, its counts and the status line."""

from dataclasses import replace
from typing import Literal

from loopctl import __version__
from loopctl.messages.line import line_at
from loopctl.model.loop import Loop
from loopctl.printing import counting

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


def state_of(loop: Loop) -> tuple[str, Tone]:
    if loop.status.state == "complete" and loop.is_unverified and not loop.terms.criteria.draft:
        return "Complete, unverified", "warn"
    if loop.status.state == "complete" and loop.undelivered:
        return "Complete, undelivered", "warn"
    if loop.status.state == "running" and loop.host.run and loop.host.run.activity:
        return "Waiting", "warn"
    return _STATES[loop.status.state]


def iterations_of(loop: Loop) -> str:
    return f"{loop.results.standing.iteration}/{loop.terms.limits.max_iterations or '∞'}"


def tasks_done(loop: Loop) -> tuple[int, int]:
    """Return how many tasks are done, and how many there are."""
    if not (agenda := loop.results.standing.agenda):
        return 0, 0
    done = sum(entry.task.done for entry in agenda.entries.values())
    return done, done + len(agenda.open) + len(agenda.missing)


def money(dollars: float) -> str:
    return "<$0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}"


def amount(tokens: int) -> str:
    if tokens >= 999_500:
        return f"{tokens / 1e6:.1f}M"
    return f"{tokens / 1e3:.0f}k" if tokens >= 1000 else str(tokens)


def spending(tokens: int, cost: float) -> str:
    """Format the cost, or else the tokens. With neither, as in a session, it is empty: that is not free."""
    return money(cost) if cost > 0 else f"{amount(tokens)} tokens" * (tokens > 0)


def status_line(loop: Loop, now: float) -> str:
    status = loop.status
    spent = spending(status.spent.tokens, status.spent.cost)
    return line_at(now, _standing(loop), status.earlier_seconds, status.running_since, spent)


def saved_line(loop: Loop) -> dict[str, object]:
    """Return all that `cli/quick_line.py` needs to give the status line at any later time."""
    status, owner = loop.status, loop.host.owner
    interrupted = replace(loop, status=status.but(state="interrupted"))
    return {
        "release": __version__,
        "standing": _standing(loop),
        "if_abandoned": _standing(interrupted) if status.state == "running" else "",
        "driver": [bool(loop.host.run), owner and owner.pid, owner and owner.pid_started],
        "clock": [status.earlier_seconds, status.running_since],
        "spent": spending(status.spent.tokens, status.spent.cost),
    }


def _standing(loop: Loop) -> str:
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
    ]
    return " · ".join(filter(None, parts))
