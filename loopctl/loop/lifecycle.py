"""What happens to a loop between iterations: it changes hands, is interrupted, resumed or cancelled."""

import math
import os
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from loopctl.errors import LoopctlError, UsageError
from loopctl.loop import runner_lock, transitions
from loopctl.loop.liveness import driver_has_ended, has_ended, start_time
from loopctl.loop.moved_plan import follow_moved_plan
from loopctl.loop.planning import note_agents_proofs, read_plan
from loopctl.loop.recording import record_on_latest, save
from loopctl.loop.stocktaking import take_in_corrections, take_in_users_edits
from loopctl.loop.task_claims import release_claims
from loopctl.messages.status import title
from loopctl.model.judge_state import State
from loopctl.model.loop import Loop, Owner
from loopctl.model.terms import Limits
from loopctl.workspace.store import Store


def owner_for(session: str, pid: int | None, turn: str | None = None) -> Owner:
    started = start_time(pid) if pid else None
    return Owner(session=session, pid=None if started is None else pid, pid_started=started, turn=turn)


def runner() -> Owner:
    """Return this process as an owner, for the time before its first agent has a session."""
    return owner_for(f"runner-{os.getpid()}", os.getpid())


def is_gone(owner: Owner | None) -> bool:
    return owner is not None and has_ended(owner.pid, owner.pid_started)


def is_abandoned(loop: Loop, folder: Path) -> bool:
    """Tell whether the loop is on record as running, though its session or its runner has died."""
    process = (owner.pid, owner.pid_started) if (owner := loop.host.owner) else (None, None)
    return loop.status.state == "running" and driver_has_ended(folder, bool(loop.host.run), *process)


def why_gone(loop: Loop) -> str:
    return f"its {'runner' if loop.host.run else 'Claude Code session'} went away"


def latest(store: Store) -> Loop | None:
    """Return the latest loop, put right if its session has died or a kill fell between two writes."""
    loop = store.load()
    if loop and is_abandoned(loop, store.folder(loop.id)):
        # Or the hours for which a killed runner lay dead would come out of its time.
        died = runner_lock.last_seen(store.folder(loop.id))
        owner, in_session = loop.host.owner, not loop.host.run
        loop = interrupt(store, owner, why_gone(loop), follows_session=in_session, at=died) or loop
    if store.project.beacon.exists() != bool(loop and loop.is_watched):
        with store.locked():
            store.signal(loop := store.load())
    store.renew_beacon()
    return loop


def interrupt(
    store: Store, owner: Owner | None, reason: str, *, follows_session: bool = False, at: float | None = None
) -> Loop | None:
    when = min(at or math.inf, time.time())
    with store.deciding():
        loop = record_on_latest(store, transitions.interrupt, owner, reason, when, follows_session)
        return note_agents_proofs(store, loop) if loop and not loop.host.run else loop


def halt(
    store: Store, state: State, reason: str, only_from: Sequence[State] = ("running",), responses: int = 0
) -> Loop | None:
    """End the loop for a reason that no iteration gave. A verdict that is being reached is saved first."""
    with store.deciding():
        loop = record_on_latest(store, transitions.halt, state, reason, time.time(), only_from, responses)
    return loop and release_claims(store, loop)


def end_at_limit(store: Store) -> Loop | None:
    """End a loop that was broken off with nothing left to spend. Return None if it has something left."""
    limit = (loop := store.load()) and loop.limit_reached(time.time())
    return limit and halt(store, *limit, ["interrupted", "error"])


def cancel(store: Store, *, ends_response: bool = False) -> Loop | None:
    """Cancel the loop. Return None if there was nothing to cancel."""
    reason = "the user cancelled it"
    if (loop := store.load()) is None:
        return None
    # However it stopped, exceptions to settle stand in the way of the next loop, and jobs keep worktrees.
    stopped: list[State] = [loop.status.state] if (loop.unsettled or loop.jobs) and not loop.is_over else []
    return halt(store, "cancelled", reason, ["running", "interrupted", *stopped], int(ends_response))


def resume(store: Store, owner: Owner | None, raised: Mapping[str, float] | None = None) -> Loop:
    """Let the latest loop go on, or say why it cannot. `raised` has new limits."""
    if not (stopped := latest(store)):
        raise LoopctlError(
            "no loop has run in this project. Start one with `loopctl start-loop --task TEXT`."
        )
    if stopped.status.state not in ("running", "complete", "cancelled"):
        stopped = follow_moved_plan(store, stopped)
        take_in_users_edits(store, stopped)
        take_in_corrections(store, stopped)
    with store.deciding():
        # After an interruption, what the plan says may be an agent's claim. A runner reads it itself.
        is_trusted = not stopped.host.run and stopped.status.state not in ("running", "interrupted")
        plan = read_plan(stopped) if is_trusted and not stopped.work.unreviewed_tree else None
        with store.locked():
            loop = store.load() or stopped
            limits = loop.terms.limits.but(**(raised or {}))
            _refuse_unless_it_can_go_on(loop, owner, limits)
            if loop.host.run:
                runner_lock.announce(store.folder(loop.id))
            loop = transitions.resume(loop, owner, limits, sys.executable, plan, time.time())
            save(store, transitions.resume, loop)
    return loop


def _refuse_unless_it_can_go_on(loop: Loop, owner: Owner | None, limits: Limits) -> None:
    state, iteration = loop.status.state, loop.results.standing.iteration
    if loop.is_over:
        raise LoopctlError(f"{title(loop)} is {state}, so it cannot go on. Start a new one.")
    is_anothers = owner and loop.host.owner and loop.host.owner.session != owner.session
    # Runners in two containers may have the same pid, and so the same name.
    if state == "running" and (is_anothers or loop.host.run):
        where = "terminal" if loop.host.run else "session"
        raise LoopctlError(f"{title(loop)} is running in another {where}. Go on there, or cancel it.")
    if transitions.only_delivers(loop) or loop.results.standing.needs_no_agent:
        return
    if 0 < limits.max_iterations <= iteration:
        raise UsageError(f"{title(loop)} has used {iteration} iteration(s). Give a higher --max-iterations.")
    if 0 < limits.max_seconds <= loop.status.elapsed(time.time()):
        raise UsageError(f"{title(loop)} has used up its time. Give a higher --max-time.")
    if reason := limits.exhausted(0, loop.status.spent):
        flag = "--max-cost" if "cost" in reason else "--max-tokens"
        raise UsageError(f"{title(loop)} has {reason}. Give a higher {flag}.")


def claim_session(
    store: Store, session: Owner, *, may_claim: bool = False, acted: bool = False
) -> Loop | None:
    """Note that the session is at work, and return the loop if it is this session's."""
    if (loop := store.load()) is None:
        return None
    if loop.host.follows_session and loop.belongs_to(session.session):
        take_in_users_edits(store, loop)
    facts = {"may_claim": may_claim, "acted": acted, "client_is_gone": is_gone(loop.host.owner)}
    return record_on_latest(store, transitions.claim_session, session, time.time(), **facts)


def note_tool_call(store: Store, session: str, turn: str | None) -> Loop | None:
    """Note that the agent has acted. `turn` is None for a subagent, which may outlast its turn."""
    loop = store.load()
    if not loop or not loop.host.owner or loop.host.owner.session != session or not loop.is_watched:
        return None
    return claim_session(store, loop.host.owner.but(turn=turn or loop.host.owner.turn), acted=True)


def follow_clear(store: Store, session: Owner) -> Loop | None:
    return record_on_latest(store, transitions.follow_clear, session, time.time())
