"""The row that says how a language writes tests, assertions, skips and control flow.

A call is matched as its chain of names with the arguments left out, as in `expect().not.toBe()`.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from ast_grep_py import SgNode

from loopctl.source.tests.model import Source

Pattern = re.Pattern[str]
NOTHING = re.compile(r"\A(?!)")


@dataclass(frozen=True, eq=False)
class Forms:
    grammars: Mapping[str, str]
    """ast-grep's name for the language, by file suffix."""
    read: Callable[[SgNode], Source]
    """Finds the tests and helpers in a file's syntax tree."""
    test_file: Pattern
    separator: str
    """Between a group and a test, in the name that a run gives."""
    assertion: Pattern
    noise: Pattern
    """Names that say how a test is written, and nothing about what it tests."""
    call: str
    member: tuple[str, str, str]
    """The node's kind, then the fields of its object and its name."""
    functions: frozenset[str]
    blocks: frozenset[str]
    loops: frozenset[str]
    strings: frozenset[str]
    literals: frozenset[str]
    bindings: Mapping[str, str]
    """The kinds that make local names, each with the field that has them, or "" for all of it."""
    sequences: frozenset[str] = frozenset()
    empty_is_false: bool = True
    interpolation: str = "ERROR"
    """The kind of an expression within a string. The default is a kind that every grammar has."""
    handler: str = ""
    throw: str = ""
    swallower: Pattern = NOTHING
    """A handler or a context that would catch a failed assertion."""
    skip: Pattern = NOTHING
    conditional_skip: Pattern = NOTHING
    truth_assertion: Pattern = NOTHING
    """Assertions that hold whenever their first argument is true."""
    failure: Pattern = re.compile(r"(?:^|\.)(?:fail|unreachable)\(\)$")
    """Assertions that fail whenever they are reached."""
    synonyms: Mapping[str, str] = field(default_factory=dict[str, str])
    """From this grammar's kinds to the usual names of statements."""
    inline_tests: bool = False
    """Tests share their files with the code under test."""
    has_subtests: bool = False
    """A run may report a test's cases under its name, then the separator, then their own."""
    shares_folder: bool = False
    """A test may call the helpers of any test file in its folder."""
    test_argument: str | None = None
    """The name of a first argument that is the test itself, and no part of what is asserted."""
    module_files: Callable[[str, str], Iterable[str]] = lambda path, module: ()
    """Gives the files that a module may be, when a file imports it."""
    helper_files: Callable[[str], Iterable[str]] = lambda path: ()
    """Gives the files whose helpers a test in this file has with no import that names them."""


def kinds(text: str) -> frozenset[str]:
    return frozenset(text.split())


SUPPORT_FILE = re.compile(
    r"(?:^|[/._-])(?:tests?|testing|specs?|conftest|testutils?|testlib)(?:[/._-]|[A-Z])"
)
"""Files that are likely to be tests or their helpers, by their paths alone."""
CHECKING_NAME = re.compile(r"_*(?:assert|check|verify|expect|ensure|validate|should|compare)")
