"""The files that are still to be checked, most urgent first."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from loopctl.toolkit.checker import Checker

Paths = dict[str, None]
"""An ordered set."""


@dataclass
class Backlog:
    """One checker's."""

    checker: Checker
    edited: Paths = field(default_factory=Paths)
    importing: Paths = field(default_factory=Paths)
    """These two are waited for."""
    rest: Paths = field(default_factory=Paths)
    is_due: bool = False
    """All its other files are to be checked too. Listing them is put off until the agent has its answer."""
    first: Paths = field(default_factory=Paths)

    def urge(self, queue: Paths, paths: Iterable[str]) -> None:
        queue.update(dict.fromkeys(path for path in paths if path not in self.edited))

    def list_the_rest(self, files: list[str]) -> None:
        # Those that were left over go before the others, or rapid edits would starve them.
        present = set(files)
        self.rest = dict.fromkeys(path for path in (*self.first, *self.rest, *files) if path in present)
        self.is_due, self.first = False, {}
