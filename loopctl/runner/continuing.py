"""`loopctl run --continue`: for a supervisor that gives the same command again after every death."""

import hashlib
import math
from collections.abc import Mapping

from loopctl.errors import UsageError
from loopctl.loop import lifecycle, run_transitions
from loopctl.loop.recording import record
from loopctl.messages.status import title
from loopctl.model.loop import Loop
from loopctl.runner.agents import withhold_keys_for
from loopctl.workspace.store import Store

# Any other ending is a verdict on the work, or the user's own word.
_UNFINISHED = ("running", "interrupted", "error")


def job_of(task: str, criteria: Mapping[str, object]) -> str:
    """Return a digest of the task and the criteria, or nothing if the command line gives neither."""
    said = ascii((task, sorted(criteria.items())))
    return hashlib.sha256(said.encode()).hexdigest() if task or criteria else ""


def take_up(store: Store, job: str, limits: Mapping[str, float], subject: str | None) -> Loop | None:
    """Return the project's build loop: running again if it was broken off, and else as it ended."""
    loop = lifecycle.latest(store)
    if loop is None or loop.host.run is None or loop.terms.criteria.draft:
        return None
    if job and job != loop.host.run.job:
        raise UsageError(
            f"{title(loop)} was started with another task or other criteria. "
            "Leave out --continue to start a new loop, or leave those out to go on with it."
        )
    withhold_keys_for(*loop.host.run.agents)
    present = dict(loop.terms.limits)
    higher = {name: new for name, new in limits.items() if 0 < present[name] < (new or math.inf)}
    is_at_limit = loop.status.state in ("max-iterations", "budget")
    if subject:
        loop = record(store, loop, run_transitions.change_commit_subject, subject)
    standing = loop.results.standing
    is_decided = standing.to_undo or (standing.awaits_approval and not standing.undecided)
    has_news = (is_at_limit and higher) or (loop.status.state == "blocked" and (is_decided or loop.jobs))
    if loop.status.state not in _UNFINISHED and not has_news:
        return loop
    try:
        return lifecycle.resume(store, lifecycle.runner(), higher)
    except UsageError:
        # It is still at a limit, though it may have been broken off before it could say so.
        if ended := (loop if is_at_limit else lifecycle.end_at_limit(store)):
            return ended
        raise
