"""What is kept of a source file once its syntax tree is gone."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Step:
    """A call or an assertion that can be reached, and whose failure would fail the test."""

    callee: str
    """As in `self.check`. Empty for a statement."""
    asserts: bool = False
    """It looks like an assertion, and does not compare constants or a thing with itself."""


@dataclass(frozen=True, slots=True)
class Skip:
    word: str
    certain: bool


@dataclass(frozen=True, slots=True)
class Body:
    digest: int = 0
    """The same for code that differs only in layout and comments."""
    size: int = 0
    """In tokens."""
    mentions: frozenset[str] = frozenset()
    """Every name in it, its parameters' too."""
    names: frozenset[str] = frozenset()
    """Those that tell what it is about: it uses them, and does not define them."""
    values: frozenset[str] = frozenset()
    """The words of its literals."""
    steps: tuple[Step, ...] = ()
    skips: tuple[Skip, ...] = ()
    function: bool = False
    loops: bool = False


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
    pattern: str = ""
    """Its name with a NUL for each part that is worked out as it runs, if there is one."""
    last_line: int = 0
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
    """Functions and constants, by their bare names. Beside the code under test, only the tests' own."""
    imports: dict[str, tuple[str, str]] = field(default_factory=dict[str, tuple[str, str]])
    """From a local name to a module, and a name in it that is empty for the module itself."""
    suites: dict[tuple[str, ...], Suite] = field(default_factory=dict[tuple[str, ...], Suite])
    hooks: list[Body] = field(default_factory=list[Body])
    """What runs before or after each of its tests."""
    broken: bool = False
