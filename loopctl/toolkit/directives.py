"""The comments that silence a tool, as its row or a language's file declares them.

Patterns stay text, so that a hook compiles only those that a changed file may hold.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal


@dataclass(frozen=True, eq=False, kw_only=True)
class Audience:
    """The programs on which a form has an effect."""

    tools: frozenset[str] = frozenset()
    """In a tool's row, these are the programs besides that tool."""
    when: str = ""
    unless: str = ""
    """Both are looked for in the settings files, the loop's commands and the file's own pragmas."""
    or_warnings: bool = False
    """Where warnings count, `when` is not needed."""
    suffixes: tuple[str, ...] = ()
    """Without dots. Empty for all of the language's."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Form(Audience):
    hint: str = ""
    """A word, in lower case, without which a file cannot hold this form."""
    spares_new: bool = False
    """It is everyday code in a new file."""
    needs_fault: bool = False
    """It is everyday code, except around code that had a finding at the start."""


@dataclass(frozen=True, eq=False)
class Directive(Form):
    """A comment. Once one that covers the file has matched, later ones apply only if they do too."""

    covers: Literal["line", "next-line", "nearest-line", "block", "file"]
    pattern: str
    """Searched in the comment. Its group `rules`, if it matched, lists what is silenced."""
    _: KW_ONLY
    rule: str = r"[^\s,\"']+"
    """One rule in that list. With groups, the first names it."""
    by_prefix: bool = False
    """A rule stands for all whose names begin with it."""
    place: Literal["anywhere", "top", "own-line", "after-code", "header"] = "anywhere"
    """`top` is before all code. `header` is the first line, with an empty one below it."""
    until: str = ""
    """The comment that ends a block."""
    tightens: bool = False
    """It turns checks on, so the shortcut is to remove it."""
    demotes: bool = False
    """It makes warnings of errors, which gains nothing where warnings count too."""
