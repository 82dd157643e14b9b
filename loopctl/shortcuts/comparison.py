"""What every detector is given: the project before and after, and what the criteria care about."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from loopctl.model.findings import Kind
from loopctl.shortcuts.finding_locations import FindingLocations
from loopctl.source.files import Files


@dataclass(frozen=True)
class Comparison:
    before: Files
    after: Files
    changed: frozenset[str]
    """Every path that was created, modified or deleted, with both ends of each move."""
    moves: Mapping[str, str] = field(default_factory=dict[str, str])
    """From old path to new. Git misses a small file that was edited as it moved."""


@dataclass(frozen=True)
class ShortcutContext:
    kinds: frozenset[Kind]
    """The kinds of finding that the criteria count."""
    checkers: frozenset[str]
    """The sources of the checkers that loopctl runs itself."""
    folder: str = ""
    """Where the loop was started, and its commands run."""
    commands: tuple[str, ...] = ()
    """The shell lines of the suites and the checks."""
    linters: frozenset[str] = frozenset()
    """The checkers whose warnings count, whatever the kinds."""
    advisers: frozenset[str] = frozenset()
    """The checkers from which only code that cannot run counts, so that types are beside the point."""
    takes_advice: bool = False
    """A checker is one of those for as long as the project has no settings for it."""
    is_targeted: Callable[[str, str], bool] = field(default=lambda _checker, _path: True, compare=False)
    """Tells whether the project's scripts have a checker look at a file."""
    schemas: tuple[str, ...] = ()
    """The schema files, relative to the project."""
    faults: FindingLocations = field(default_factory=FindingLocations, compare=False)
    """Some forms are everyday code, and shortcuts only where they take the place of a finding."""
