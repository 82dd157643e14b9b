"""What is kept of a source file once it has been parsed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from loopctl.source.entry_points import EntryPoint
from loopctl.source.imports.reader import WHOLE


@dataclass(frozen=True)
class Import:
    module: str
    name: str = WHOLE
    offered_as: str = ""
    """The name under which it is passed on to this file's importers, if it is."""
    is_used: bool = True
    """False if it is only passed on."""
    members: tuple[str, ...] = ()
    """What is taken from it with a dot."""
    is_deferred: bool = False
    """It is only for the type checker, or is made inside a function."""


@dataclass(frozen=True)
class Outline:
    imports: Sequence[Import] = ()
    public: Mapping[str, str] = field(default_factory=dict[str, str])
    """The names that it defines for others, each with its signature if it has one."""
    mentions: Sequence[str] = ()
    """Strings that look like the name of a template or a file of data."""
    entries: Sequence[EntryPoint] = ()
    is_script: bool = False
    """It can be run, which makes it an entry point only if nothing imports it."""
    is_broken: bool = False


def members_by_owner(text: str) -> dict[str, tuple[str, ...]]:
    """Return what is taken from each name with a dot: for `a.b.c`, b under "a" and c under "a.b"."""
    found: dict[str, dict[str, None]] = {}
    for chain in dict.fromkeys(re.findall(r"(?<![\w$.])[\w$]++(?:\.[\w$]++){1,6}", text)):
        owner, *members = chain.split(".")
        for member in members:
            found.setdefault(owner, {})[member] = None
            owner += f".{member}"
    return {owner: tuple(members) for owner, members in found.items()}
