"""A review order. Paths, titles and explanations hold other people's text, which a view must make safe."""

from typing import Literal

from loopctl.history.changes import Status
from loopctl.model.record import Record
from loopctl.source.entry_points import EntryKind, EntryPoint

Chore = Literal["migration", "dependencies", "build", "settings", "docs", "asset", "data", "generated"]
Role = Literal["entry", "code", "test", Chore]
GroupKind = Literal[EntryKind, "shared", "code", "test", Chore]
FactorName = Literal["risk", "centrality", "surface area", "uncertainty"]

WEIGHTS: dict[FactorName, float] = {"risk": 0.35, "centrality": 0.25, "surface area": 0.2, "uncertainty": 0.2}


class File(Record):
    path: str
    old_path: str | None = None
    status: Status
    added: int
    removed: int
    role: Role
    notes: tuple[str, ...] = ()


class Edge(Record):
    importer: str
    imported: str
    through: tuple[str, ...] = ()
    """The unchanged files in between. Empty for a direct import."""


class Factor(Record):
    name: FactorName
    weight: float
    value: float
    """From 0 to 1."""
    why: str


class Explanation(Record):
    """A model's words about a group. Nothing has checked them, and the ranking does not use them."""

    written_by: Literal["model"] = "model"
    by: str
    """The agent program, and its model if one was named."""
    text: str
    not_shown: tuple[str, ...] = ()
    """The files whose diffs did not all fit into its request."""


class Group(Record):
    title: str
    kind: GroupKind
    score: float
    factors: tuple[Factor, ...]
    entry_points: tuple[EntryPoint, ...] = ()
    files: tuple[File, ...]
    """In reading order."""
    edges: tuple[Edge, ...] = ()
    uses: tuple[str, ...] = ()
    """The files of other groups that this one imports."""
    explanation: Explanation | None = None

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed for file in self.files)


class Review(Record):
    subject: str = ""
    """What was compared, in words."""
    groups: tuple[Group, ...]
    """The highest score first."""
    notes: tuple[str, ...] = ()
    """What the order could not take into account."""

    @property
    def files(self) -> list[File]:
        return [file for group in self.groups for file in group.files]
