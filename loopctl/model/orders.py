"""Orders: what the user's own task says to remove, change or stub, by name."""

from typing import Literal

from loopctl.model.record import Record

Deed = Literal["remove", "change", "skip", "stub", "silence", "configure"]
ANY_TEST = ""
"""In place of a name, where a task says to leave "the tests" alone."""


class Order(Record):
    name: str
    """A test, a function, a file or a rule, as the task writes it."""
    deeds: tuple[Deed, ...]
    words: str
    """The sentence that gives it."""
    within: str = ""
    """The file that the task says it is in."""
    forbids: bool = False
    task: str = ""
    """The number of the plan's task. Empty for the loop's own task."""


class Orders(Record):
    given: tuple[Order, ...] = ()
    """By the user."""
    seen: tuple[str, ...] = ()
    """A key for each that the plan had when it was last read, whoever wrote it."""
    filed: tuple[str, ...] = ()
    """The words of those that were added by command, until the plan is next read."""
