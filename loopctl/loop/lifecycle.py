"""What happens to a loop between iterations: it changes hands, is interrupted, resumed or cancelled."""

import math
import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from loopctl.errors import LoopctlError, UsageError
from loopctl.judge.decision import counted
from loopctl.judge.ledger import without_shortcuts
from loopctl.loop import runner_lock
from loopctl.loop.planning import adopting_plan
from loopctl.loop.stocktaking import take_in_users_edits
from loopctl.messages.status import title
from loopctl.model.findings import flatten
from loopctl.model.judge_state import State
from loopctl.model.loop import Loop, Owner
from loopctl.model.terms import ShortcutKind
from loopctl.workspace.store import Store


def owner_for(session: str, pid: int | None, turn: str | None = None) -> Owner:
    started = _start_time(pid) if pid else None
    return Owner(session=session, pid=None if started is None else pid, pid_started=started, turn=turn)


def runner() -> Owner:
    """This process, before its first agent has a session."""
    return owner_for(f"runner-{os.getpid()}", os.getpid())


def is_gone(owner: Owner | None) -> bool:
    if owner is None or owner.pid is None or owner.pid_started is None:
        return False
    started = _start_time(owner.pid)
    return started is None or abs(started - owner.pid_started) > 2


def is_abandoned(loop: Loop, folder: Path) -> bool:
    """On record as running, though its session or its runner has died. `folder` is the loop's."""
    if loop.state != "running":
        return False
    is_present = runner_lock.is_present(folder) if loop.run else None
    return is_gone(loop.owner) if is_present is None else not is_present


def why_gone(loop: Loop) -> str:
    return f"its {'runner' if loop.run else 'Claude Code session'} went away"


def update(store: Store, event: str, change: Callable[[Loop], Loop | None]) -> Loop | None:
    """Apply a change to the latest loop, under the lock. The change may decline, with None."""
    with store.locked():
        loop = store.load()
        changed = change(loop) if loop else None
        return store.save(event, changed) if changed and changed != loop else changed


def amend(store: Store, loop: Loop, event: str, change: Callable[[Loop], Loop]) -> Loop:
    """Apply a change to this loop as it is stored now. If another has replaced it, nothing changes."""
    return update(store, event, lambda stored: change(stored) if stored.id == loop.id else None) or loop


def latest(store: Store) -> Loop | None:
    """The latest loop, put right if its session died without a word or a kill fell between two writes."""
    loop = store.load()
    if loop and is_abandoned(loop, store.folder(loop.id)):
        # Or the hours for which a killed runner lay dead would come out of its time.
        died = runner_lock.last_seen(store.folder(loop.id))
        loop = interrupt(store, loop.owner, why_gone(loop), follows_session=not loop.run, at=died) or loop
    if store.project.beacon.exists() != bool(loop and loop.is_watched):
        with store.locked():
            store.signal(loop := store.load())
    store.renew_beacon()
    return loop


def interrupt(
    store: Store, owner: Owner | None, reason: str, *, follows_session: bool = False, at: float | None = None
) -> Loop | None:
    def change(loop: Loop) -> Loop | None:
        if loop.state != "running" or not owner or not loop.owner:
            return None
        if (loop.owner.session, loop.owner.pid) != (owner.session, owner.pid):
            return None
        halted = loop.halted("interrupted", reason, min(at or math.inf, time.time()))
        return halted.but(follows_session=follows_session, owner=loop.owner.but(turn=None))

    return update(store, "interrupted", change)


def halt(store: Store, state: State, reason: str) -> Loop | None:
    """An ending that no iteration brought about."""
    return _end(store, state, reason, ("running",))


def fail(store: Store, reason: str) -> Loop | None:
    return halt(store, "error", reason)


def end_at_limit(store: Store) -> Loop | None:
    """For a loop that was broken off with nothing left to spend. None if it has something left."""
    loop = store.load()
    limit = loop and limit_reached(loop)
    return _end(store, *limit, ("interrupted", "error")) if limit else None


def limit_reached(loop: Loop) -> tuple[State, str] | None:
    """Return the ending and its reason, if the loop has used up its iterations, time or money."""
    if 0 < (most := loop.limits.max_iterations) <= loop.standing.iteration:
        return "max-iterations", f"reached the limit of {most} iteration(s)"
    reason = loop.limits.exhausted(loop.elapsed(time.time()), loop.spent)
    return ("budget", reason) if reason else None


def cancel(store: Store, *, ends_response: bool = False) -> Loop | None:
    """None if there was nothing to cancel."""
    if store.load() is None:
        return None
    return _end(store, "cancelled", "the user cancelled it", ("running", "interrupted"), int(ends_response))


def resume(store: Store, owner: Owner | None, raised: Mapping[str, float] | None = None) -> Loop:
    """With no owner, the next session to take a prompt gets the loop. `raised` has new limits."""

    def change(loop: Loop) -> Loop:
        if loop.state in ("complete", "cancelled"):
            raise LoopctlError(f"{title(loop)} is {loop.state}, so it cannot go on. Start a new one.")
        is_anothers = owner and loop.owner and loop.owner.session != owner.session
        # Runners in two containers may have the same pid, and so the same name.
        if loop.state == "running" and (is_anothers or loop.run):
            where = "terminal" if loop.run else "session"
            raise LoopctlError(f"{title(loop)} is running in another {where}. Go on there, or cancel it.")
        limits = loop.limits.but(**(raised or {}))
        standing, now = loop.standing, time.time()
        if loop.state == "interrupted" and loop.run and loop.run.completion:
            runner_lock.announce(store.folder(loop.id))
            return loop.restarted(now).but(owner=owner, limits=limits, interpreter=sys.executable)
        if 0 < limits.max_iterations <= standing.iteration:
            raise UsageError(
                f"{title(loop)} has used {standing.iteration} iteration(s). Give a higher --max-iterations."
            )
        if 0 < limits.max_seconds <= loop.elapsed(now):
            raise UsageError(f"{title(loop)} has used up its time. Give a higher --max-time.")
        if reason := limits.exhausted(0, loop.spent):
            flag = "--max-cost" if "cost" in reason else "--max-tokens"
            raise UsageError(f"{title(loop)} has {reason}. Give a higher {flag}.")
        if loop.state == "running":
            # Esc alone tells no hook, so the turn on record may be over.
            return loop.but(limits=limits, owner=owner or (loop.owner and loop.owner.but(turn=None)))
        if loop.state != "interrupted":
            agenda = standing.agenda and standing.agenda.but(parked_in_a_row=0)
            loop = loop.but(standing=standing.but(stalled=0, idle=0, unmeasured=0, agenda=agenda))
            # After an interruption, what the plan says may be an agent's claim.
            loop = loop if loop.run else adopting_plan(loop)
        if loop.run:
            runner_lock.announce(store.folder(loop.id))
        loop = loop.with_run(stopped_at=loop.ended_at)
        return loop.restarted(now).but(owner=owner, limits=limits, interpreter=sys.executable)

    if (stopped := latest(store)) and stopped.state not in ("running", "complete", "cancelled"):
        take_in_users_edits(store, stopped)
    if stopped is None or (resumed := update(store, "resumed", change)) is None:
        raise LoopctlError(
            "no loop has run in this project. Start one with `loopctl start-loop --task TEXT`."
        )
    return resumed


def allow(store: Store, kinds: Sequence[ShortcutKind]) -> Loop:
    def change(loop: Loop) -> Loop:
        if loop.state in ("complete", "cancelled"):
            raise LoopctlError(f"{title(loop)} is {loop.state}. Give --allow KIND to the next one.")
        criteria = loop.criteria.but(allow=tuple(dict.fromkeys([*loop.criteria.allow, *kinds])))
        standing = loop.standing
        waived = [f for f in flatten(standing.ledger.open) if f.kind == "shortcut" and f.rule in kinds]
        ledger = standing.ledger.but(open=without_shortcuts(standing.ledger.open, kinds))
        standing = standing.but(
            ledger=ledger,
            score=len(counted(criteria, ledger)),
            for_review=(*standing.for_review, *waived),
            debt={key: n for key, n in standing.debt.items() if key not in map(ledger.identity, waived)},
        )
        return loop.but(criteria=criteria, standing=standing, files=without_shortcuts(loop.files, kinds))

    if latest(store) is None or (changed := update(store, "allowed", change)) is None:
        raise LoopctlError("no loop has run in this project. Start one with --allow KIND.")
    return changed


def _end(
    store: Store, state: State, reason: str, from_states: tuple[State, ...], responses: int = 0
) -> Loop | None:
    def change(loop: Loop) -> Loop | None:
        if loop.state not in from_states:
            return None
        standing = loop.standing.but(iteration=loop.standing.iteration + responses)
        return loop.halted(state, reason, time.time()).but(standing=standing)

    return update(store, state, change)


def _start_time(pid: int) -> float | None:
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Linux derives it from the boot time, which shifts whenever the clock is set.
        return process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)
    except psutil.Error:
        return None
