"""Approvals: shortcuts for which the agent asked an exception. Only the user decides them."""

from typing import Literal

from loopctl.model.findings import Finding
from loopctl.model.record import Record
from loopctl.model.terms import ShortcutKind


class Approval(Record):
    id: str
    path: str
    kind: ShortcutKind
    reason: str
    """The agent's own words."""
    state: Literal["undecided", "allowed", "denied"] = "undecided"
    line: int = 0
    what: str = ""
    """The shortcut, in loopctl's words."""
    subject: str = ""
    version: str = ""
    """Both as in the shortcut's finding. With the path and the kind, they say what it covers."""

    def is_about(self, found: Finding) -> bool:
        return (found.path, found.rule, found.subject) == (self.path, self.kind, self.subject)
