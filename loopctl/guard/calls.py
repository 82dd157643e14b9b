"""What the guard is asked, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

Action = Literal["allow", "checkpoint", "ask", "deny"]
_MILDEST_FIRST: tuple[Action, ...] = get_args(Action)


@dataclass(frozen=True)
class Read:
    path: str
    """Absolute, or relative to the project's root, as in the other calls."""


@dataclass(frozen=True)
class Write:
    path: str
    content: str = ""
    """The whole file, or only the text that an edit puts in."""


@dataclass(frozen=True)
class Delete:
    path: str
    recursive: bool = False


@dataclass(frozen=True)
class Run:
    command: str
    cwd: str = "."


Call = Read | Write | Delete | Run


@dataclass(frozen=True)
class Decision:
    action: Action = "allow"
    reason: str = ""
    """For the agent if it is denied, and for the user if they are asked."""
    checkpoint: str = ""
    """Labels the checkpoint to take first. A question may have one too, for the rest of its command line."""


ALLOW = Decision()


def deny(reason: str) -> Decision:
    return Decision("deny", reason)


def ask(reason: str) -> Decision:
    return Decision("ask", reason)


def after_checkpoint(label: str) -> Decision:
    return Decision("checkpoint", checkpoint=label)


def strictest(decisions: Iterable[Decision]) -> Decision:
    found, label = ALLOW, ""
    for decision in decisions:
        if decision.action == "deny":
            return decision
        label = label or decision.checkpoint
        if _MILDEST_FIRST.index(decision.action) > _MILDEST_FIRST.index(found.action):
            found = decision
    return Decision(found.action, found.reason, label)
