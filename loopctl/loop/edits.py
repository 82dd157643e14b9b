"""Records what an edit fixed or broke."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from loopctl.judge.excusing import sort_shortcuts
from loopctl.judge.ledger import Change, compare, revise
from loopctl.loop import transitions
from loopctl.loop.recording import save
from loopctl.messages.feedback import edit_feedback
from loopctl.model.findings import ByFile, Finding, by_file, flatten, signature
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Measured
from loopctl.workspace.store import Store

Reach = Literal["nothing", "files", "anything"]
"""What a tool may have changed. A shell command may also have installed packages."""


@dataclass
class Rechecked:
    """What the checkers have found since the agent last heard from them."""

    reports: dict[tuple[str, str], Measured] = field(default_factory=dict[tuple[str, str], Measured])
    """By source and path."""
    deleted: set[str] = field(default_factory=set[str])
    shortcuts: list[Finding] = field(default_factory=list[Finding])
    """All that the source shows now, if it was searched."""
    undone: list[Finding] = field(default_factory=list[Finding])
    """Those that it showed before. The others that are on record take a test run to see."""
    problems: list[str] = field(default_factory=list[str])
    pending: bool = False


Recheck = Callable[[Loop, Reach, str | None], Rechecked]
"""Checks what a tool call may have changed. The last argument names the subagent that made it."""


def on_edit(store: Store, loop: Loop, rechecked: Rechecked) -> str:
    """Enter what the checkers found after an edit. Return what to tell the agent, which may be nothing."""
    with store.locked():
        fresh = store.load()
        if fresh is None or (fresh.id, fresh.status.state) != (loop.id, "running"):
            return ""
        files, step = _with_shortcuts(fresh, rechecked)
        # Findings in other files may vanish an edit or two later.
        unjudged = compare(flatten(fresh.results.standing.ledger.open), _shortcuts(files), {}).broke
        suspects = [*step.broke, *(found for found in unjudged if found.reach != "line")]
        files, change = revise(files, rechecked.reports, rechecked.deleted, suspects)
        change = Change([*step.fixed, *change.fixed], [*step.broke, *change.broke])
        if files != fresh.results.files:
            counts = {"fixed_count": len(change.fixed), "new_count": len(change.broke)}
            save(store, transitions.record_edit, transitions.record_edit(fresh, files), **counts)
    takes_advice = loop.terms.criteria.takes_advice
    return edit_feedback(change, rechecked.problems, pending=rechecked.pending, takes_advice=takes_advice)


def _with_shortcuts(loop: Loop, rechecked: Rechecked) -> tuple[ByFile, Change]:
    if not rechecked.shortcuts and not rechecked.undone:
        return loop.results.files, Change([], [])
    shown = sort_shortcuts(loop.terms.criteria, loop.results.standing, rechecked.shortcuts).open
    step = compare(_shortcuts(loop.results.files), shown, {})
    shown_before = {(found.path, signature(found)) for found in rechecked.undone}
    undone = [found for found in step.fixed if (found.path, signature(found)) in shown_before]
    gone = set(undone)
    kept = [found for found in flatten(loop.results.files) if found not in gone]
    return by_file([*kept, *step.broke]), Change(undone, step.broke)


def _shortcuts(files: ByFile) -> list[Finding]:
    return [finding for finding in flatten(files) if finding.kind == "shortcut"]
