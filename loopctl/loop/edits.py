"""Records what an edit fixed or broke."""

from dataclasses import dataclass, field

from loopctl.judge.feedback import edit_feedback
from loopctl.judge.ledger import revise
from loopctl.judge.outcomes import Measured
from loopctl.judge.state import Loop
from loopctl.workspace.store import Store


@dataclass
class Rechecked:
    """What the checkers have found since the agent last heard from them."""

    reports: dict[tuple[str, str], Measured] = field(default_factory=dict[tuple[str, str], Measured])
    """By source and path."""
    deleted: set[str] = field(default_factory=set[str])
    problems: list[str] = field(default_factory=list[str])
    pending: bool = False


def on_edit(store: Store, loop: Loop, rechecked: Rechecked) -> str:
    """Returns what to tell the agent, which may be nothing."""
    with store.locked():
        fresh = store.load()
        if fresh is None or (fresh.id, fresh.state) != (loop.id, "running"):
            return ""
        files, change = revise(fresh.files, rechecked.reports, rechecked.deleted)
        if files != fresh.files:
            store.save(
                "edit", fresh.but(files=files), fixed_count=len(change.fixed), new_count=len(change.broke)
            )
    return edit_feedback(change, rechecked.problems, pending=rechecked.pending)
