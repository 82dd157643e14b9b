"""`loopctl note` and `loopctl pause`: the same for a command, a slash command and one that is queued."""

import time

from loopctl.errors import LoopctlError, UsageError
from loopctl.loop import lifecycle, steering_transitions
from loopctl.loop.recording import record, save
from loopctl.messages.status import title
from loopctl.messages.steering import NOTES_FILE, notes_to_agent
from loopctl.model.loop import Loop
from loopctl.workspace.journal import write_atomically
from loopctl.workspace.locks import is_locked
from loopctl.workspace.store import Store

LONGEST_NOTE, ALL_NOTES = 10_000, 50_000


def add_note(store: Store, text: str) -> Loop:
    """Give the text to every later agent of the latest loop, which need not be running."""
    if not text.strip():
        raise UsageError('there is no note. Say what the agents are to know, as in "Prices are in euros."')
    remedy = "Put the details in a file, and name that."
    if len(text) > LONGEST_NOTE:
        raise UsageError(f"a note may have {LONGEST_NOTE:,} characters, and this has {len(text):,}. {remedy}")
    loop = _latest(store)
    if loop.is_over:
        raise LoopctlError(
            f"{title(loop)} is {loop.status.state}, so no agent would get it. Start a new one."
        )
    with store.locked():
        loop = store.reload(loop) or loop
        if sum(map(len, {*loop.host.steering.notes, text})) > ALL_NOTES:
            raise UsageError(f"a loop's notes may have {ALL_NOTES:,} characters in all. {remedy}")
        # A session is sent to the file when its notes are too long to repeat.
        whole = notes_to_agent(noted := steering_transitions.add_note(loop, text))
        write_atomically(store.folder(loop.id) / NOTES_FILE, whole.encode())
        return save(store, steering_transitions.add_note, noted) or noted


def pause(store: Store, *, idle_session: str = "") -> Loop:
    """Have the loop stop once the work in hand is judged. `idle_session` is known to have none in hand."""
    loop = _latest(store)
    with store.deciding():
        return record(store, loop, steering_transitions.pause, idle_session, time.time())


def _latest(store: Store) -> Loop:
    # While a baseline is measured, the user means that loop, and not the one before it.
    if is_locked(store.starting_lock):
        with store.starting():
            pass
    if not (loop := lifecycle.latest(store)):
        raise LoopctlError("no loop has run in this project. Start one with `loopctl run` or `start-loop`.")
    return loop
