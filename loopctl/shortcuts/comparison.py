"""What every detector is given: the project before and after, and what the criteria care about."""

from collections.abc import Mapping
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
    test_command: str | None = None
    checks: tuple[str, ...] = ()
    schemas: tuple[str, ...] = ()
    """The schema files, relative to the project."""
    faults: FindingLocations = field(default_factory=FindingLocations, compare=False)
    """Some forms are everyday code, and shortcuts only where they take the place of a finding."""
