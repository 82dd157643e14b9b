"""The input of a search for shortcuts. It is apart from the detectors, which take long to import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from loopctl.model.outcomes import Outcome
from loopctl.model.proof import Replay
from loopctl.workspace.tree import Tree


@dataclass(frozen=True)
class Evidence:
    """What is known at the end of a response."""

    tree: Tree
    snapshot: str
    moves: Mapping[str, str]
    """Those since the start."""
    outcomes: Sequence[Outcome]
    replay: Replay | None
    tests_first: bool
