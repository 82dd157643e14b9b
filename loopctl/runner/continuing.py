"""`loopctl run --continue`: for a supervisor that gives the same command again after every death."""

from collections.abc import Callable

from loopctl.errors import UsageError
from loopctl.judge.state import Loop
from loopctl.loop import lifecycle
from loopctl.loop.events import Event, Events
from loopctl.runner.agents import keep_keys_for
from loopctl.runner.committing import catch_up
from loopctl.runner.driving import ending_of
from loopctl.workspace.store import Store

# Any other ending is a verdict on the work, or the user's own word.
_UNFINISHED = ("running", "interrupted", "error")


def take_up(store: Store) -> Loop | None:
    """The project's build loop: running again if it was broken off, and else as it ended."""
    loop = lifecycle.latest(store)
    if loop is None or loop.run is None or loop.criteria.draft:
        return None
    keep_keys_for(loop.run.agent)
    if loop.state not in _UNFINISHED:
        return loop
    try:
        return lifecycle.resume(store, lifecycle.runner())
    except UsageError:
        # It reached a limit, and was broken off before it could say so.
        if ended := lifecycle.end_at_limit(store):
            return ended
        raise


def repeat_ending(store: Store, loop: Loop, show: Callable[[Event], None]) -> Loop:
    """No agent is started. The last runner may have died between its verdict and its commit."""
    emit = Events(store.folder(loop.id), loop.standing.iteration, show)
    loop = catch_up(store, loop, emit)
    emit("ended", **ending_of(loop))
    return loop
