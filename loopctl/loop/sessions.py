"""Whose loop it is. Each function returns the loop only to the session that owns it."""

import time

from loopctl.loop import transitions
from loopctl.loop.lifecycle import is_gone
from loopctl.loop.recording import record_on_latest
from loopctl.loop.stocktaking import take_in_users_edits
from loopctl.model.loop import Loop, Owner
from loopctl.workspace.store import Store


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
