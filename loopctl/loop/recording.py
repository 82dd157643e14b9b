"""Applies a transition to the stored loop, and saves the result. Nothing else changes a stored loop."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec

from loopctl.loop.transition_parts import EVENTS
from loopctl.model.loop import Loop
from loopctl.workspace.store import Store

Values = ParamSpec("Values")


def record(
    store: Store,
    loop: Loop,
    transition: Callable[Concatenate[Loop, Values], Loop | None],
    *args: Values.args,
    **kwargs: Values.kwargs,
) -> Loop:
    """Apply it to this loop as it is stored now, and return that. If the loop was replaced, do nothing."""
    assert transition in EVENTS, "only a transition may run under the lock"
    with store.locked():
        if (stored := store.reload(loop)) is None:
            return loop
        return save(store, transition, transition(stored, *args, **kwargs)) or stored


def record_on_latest(
    store: Store,
    transition: Callable[Concatenate[Loop, Values], Loop | None],
    *args: Values.args,
    **kwargs: Values.kwargs,
) -> Loop | None:
    """Apply it to whichever loop is the latest. Return None if there is none, or the transition declines."""
    assert transition in EVENTS, "only a transition may run under the lock"
    with store.locked():
        stored = store.load()
        return stored and save(store, transition, transition(stored, *args, **kwargs))


def save(store: Store, by: Callable[..., Loop | None], changed: Loop | None, **detail: object) -> Loop | None:
    """Save what a transition gave, under its event. The caller has held the lock since it loaded the loop."""
    if changed and (detail or changed != store.load()):
        store.save(EVENTS[by] or changed.status.state, changed, **detail)
    return changed
