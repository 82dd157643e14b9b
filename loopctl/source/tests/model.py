"""What is kept of a source file once its syntax tree is gone."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True, slots=True)
class Step:
    """A call or an assertion that can be reached, and whose failure would fail the test."""

    callee: str
    """As in `self.check`. Empty for a statement."""
    assertion: int | None = None
    """Its identity, whatever its layout, if it looks like an assertion."""
    weak: bool = False
    """It compares constants, or a thing with itself."""
    guarded: bool = False
    """A condition, or a conditional return, can keep the test from reaching it."""
    fails: bool = False
    """It fails whenever it is reached, so a condition is how it checks."""
    obsolete: bool = False
    """Only a Python that is past its end of life reaches it."""
    tables: tuple[str, ...] = field(default=(), compare=False)
    """The names of what the loops around it go through."""

    def behind_condition(self) -> "Step":
        return self if self.fails else replace(self, guarded=True)


@dataclass(frozen=True, slots=True)
class Skip:
    word: str
    certain: bool


@dataclass(frozen=True, slots=True)
class Body:
    digest: int = 0
    """The same for code that differs only in layout and comments."""
    shape: int = 0
    """The same for code that also differs in its names."""
    names: frozenset[str] = frozenset()
    """What it uses and does not define."""
    values: frozenset[str] = frozenset()
    """Its literals, numbered so that repeats count."""
    steps: tuple[Step, ...] = ()
    skips: tuple[Skip, ...] = ()
    function: bool = False
    empty: bool = False
    """It is a collection with nothing in it."""


@dataclass(frozen=True, slots=True, eq=False)
class Test:
    """A function that may be a test. A run, where there is one, has the last word on that."""

    groups: tuple[str, ...]
    title: str
    line: int
    body: Body
    skips: tuple[Skip, ...] = ()
    conventional: bool = True
    """Named as runners expect by default."""
    hidden: str = ""
    """What keeps it from running, if the source shows that."""
    generated: bool = False
    """It runs once for each of several cases."""
    inverted: bool = False
    """It passes if its code panics."""
    rows: tuple[frozenset[str], ...] = ()
    """The words of each case that is written out and not skipped."""
    pattern: str = ""
    """Its name with a NUL for each part that is worked out as it runs, if there is one."""
    path: str = ""
    home: str = ""
    """Where it is written, which is not `path` if it is inherited or imported."""


@dataclass(frozen=True, slots=True)
class Suite:
    """A class, whose tests may come from its bases."""

    bases: tuple[str, ...]
    skips: tuple[Skip, ...]
    conventional: bool
    hidden: str
    members: frozenset[str]


@dataclass
class Source:
    tests: list[Test] = field(default_factory=list[Test])
    definitions: dict[str, Body] = field(default_factory=dict[str, Body])
    """Functions and constants, by their bare names."""
    imports: dict[str, tuple[str, str]] = field(default_factory=dict[str, tuple[str, str]])
    """From a local name to a module, and a name in it that is empty for the module itself."""
    suites: dict[tuple[str, ...], Suite] = field(default_factory=dict[tuple[str, ...], Suite])
    helpers: set[str] = field(default_factory=set[str])
    """The definitions that only tests can call, in a file that also has the code under test."""
    broken: bool = False
