"""Shortcuts: changes that make a criterion hold without doing the work."""

from functools import partial
from typing import Literal

from loopctl.model.findings import Finding, Reach
from loopctl.model.terms import SHORTCUT_KINDS, Criteria, ShortcutKind

SOURCE = "shortcuts"
ForReview = Literal["edited-test", "not-replayed", "dropped-task", "doubt"]
"""People do these on purpose, so they are never open, and only named when the loop ends."""


def shortcut(
    kind: ShortcutKind | ForReview, path: str, subject: str, message: str, *, line: int = 0, reach: Reach
) -> Finding:
    """Make a shortcut's finding. `subject` names it within its file. `message` ends with what to undo."""
    finding = partial(Finding, kind="shortcut", source=SOURCE, rule=kind)
    return finding(path=path, line=line, subject=subject, message=message, reach=reach)


def is_open(criteria: Criteria, found: Finding) -> bool:
    return found.rule in SHORTCUT_KINDS and found.rule not in criteria.allow and not found.excuse
