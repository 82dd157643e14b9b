"""Whose loop it is. Each function returns the loop only to the session that owns it."""

import time

from loopctl.loop.lifecycle import is_gone, update
from loopctl.loop.stocktaking import take_in_users_edits
from loopctl.model.loop import Loop, Owner
from loopctl.workspace.store import Store


def claim_session(
    store: Store, session: Owner, *, may_claim: bool = False, acted: bool = False
) -> Loop | None:
    """The session is at work. This claims a loop that has no owner, and wakes one that waited for it."""

    def change(loop: Loop) -> Loop | None:
        owner = loop.owner or (session if may_claim else None)
        if not loop.is_watched or owner is None or owner.session != session.session:
            return None
        if loop.follows_session:
            loop = loop.restarted(time.time())
        if session.pid and (owner.pid is None or is_gone(owner)):
            owner = owner.but(pid=session.pid, pid_started=session.pid_started)
        return loop.but(owner=owner.but(turn=session.turn, acted=owner.acted or acted))

    waiting = store.load()
    if waiting and waiting.follows_session and waiting.owner and waiting.owner.session == session.session:
        take_in_users_edits(store, waiting)
    return update(store, "session", change)


def note_tool_call(store: Store, session: str, turn: str | None) -> Loop | None:
    """`turn` is None for a subagent, which may outlast the turn that started it."""
    loop = store.load()
    if not loop or not loop.owner or loop.owner.session != session or not loop.is_watched:
        return None
    return claim_session(store, loop.owner.but(turn=turn or loop.owner.turn), acted=True)


def follow_clear(store: Store, session: Owner) -> Loop | None:
    """/clear gives the same client process a new session."""

    def change(loop: Loop) -> Loop | None:
        if loop.is_watched and loop.owner and loop.owner.pid == session.pid:
            return (loop.restarted(time.time()) if loop.follows_session else loop).but(owner=session)
        return None

    return update(store, "session", change)
