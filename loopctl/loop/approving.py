"""The user's decisions about shortcuts: `loopctl allow` and `loopctl deny`."""

from collections.abc import Sequence

from loopctl.errors import LoopctlError, UsageError
from loopctl.loop import transitions
from loopctl.loop.lifecycle import latest
from loopctl.loop.recording import record
from loopctl.messages.status import title
from loopctl.model.loop import Loop
from loopctl.model.terms import SHORTCUT_KINDS, ShortcutKind
from loopctl.printing import some_of
from loopctl.workspace.store import Store


class Unsettled(LoopctlError):
    """The last loop waits for a person, as a blocked one does."""

    exit_code = 5


def allow(store: Store, words: Sequence[str]) -> Loop:
    """Approve the exceptions with these ids, and accept shortcuts of these kinds from now on."""
    kinds: list[ShortcutKind] = [kind for word in words for kind in SHORTCUT_KINDS if kind == word]
    ids = [word for word in words if word not in kinds]
    latest(store)
    with store.deciding():
        _refuse_unknown(loop := store.load(), ids, f" A kind is one of {', '.join(SHORTCUT_KINDS)}.")
        if loop is None:
            raise LoopctlError("no loop has run in this project. Start one with --allow KIND.")
        if kinds and loop.is_over:
            raise LoopctlError(f"{title(loop)} is {loop.status.state}. Give --allow KIND to the next one.")
        return record(store, loop, transitions.allow, kinds, ids)


def deny(store: Store, ids: Sequence[str]) -> Loop:
    """Make the exceptions with these ids open shortcuts again."""
    latest(store)
    with store.deciding():
        if (loop := store.load()) is None:
            raise LoopctlError("no loop has run in this project, so there is nothing to deny.")
        _refuse_unknown(loop, ids)
        if loop.is_over:
            raise LoopctlError(
                f"{title(loop)} is {loop.status.state}, so no agent can undo it. Do so yourself."
            )
        return record(store, loop, transitions.deny, ids)


def refuse_to_pass_over(last: Loop | None, *, pushes: bool) -> None:
    """Raise if a new loop would take an exception that the user has not allowed for part of its start."""
    if last is None or (last.is_over and not pushes) or not (ids := [a.id for a in last.unsettled]):
        return
    other = "leave out --push"
    if not last.is_over:
        other = "`loopctl deny ID` and then `loopctl resume`. `loopctl cancel-loop` leaves it all to you"
    raise Unsettled(
        f"{title(last)} has exceptions that you have not allowed: {some_of(ids, 5)}. "
        f"Give `loopctl allow ID`, or {other}."
    )


def _refuse_unknown(loop: Loop | None, ids: Sequence[str], remark: str = "") -> None:
    known = {approval.id for approval in (*loop.results.standing.approvals, *loop.unsettled)} if loop else ()
    if unknown := next((each for each in ids if each not in known), None):
        waiting = [approval.id for approval in loop.results.standing.undecided] if loop else []
        which = f"These wait for you: {some_of(waiting, 10)}." if waiting else "None waits for you."
        raise UsageError(f"no exception has the id {unknown!r:.80}. {which}{remark}")
