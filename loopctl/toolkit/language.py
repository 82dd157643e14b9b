"""A language as a row of data: its files, its settings, its server and its command."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.model.scope import Scope
from loopctl.toolkit.checker import NotInstalledError
from loopctl.toolkit.connection import Message
from loopctl.toolkit.folders import owner
from loopctl.workspace.project import state_home
from loopctl.workspace.tree import Stamp

SYNTAX = "syntax"


@dataclass(frozen=True)
class Package:
    """A folder with settings of its own, less the packages inside it."""

    root: Path
    name: str
    """The folder, relative to the root."""
    all: frozenset[str]
    """The names of the language's packages."""
    search_path: str
    python: str = ""
    python_path: str = ""
    settings: tuple[tuple[str, Stamp | None], ...] = ()
    variant: str = ""

    @property
    def folder(self) -> Path:
        return self.root / self.name

    def owns(self, path: str) -> bool:
        return owner(path, self.all) == self.name

    def program(self, name: str, remedy: str) -> str:
        if not (found := shutil.which(self.folder / name if "/" in name else name, path=self.search_path)):
            raise NotInstalledError(f"{name} is not installed, or not on PATH. {remedy}")
        return os.path.abspath(found)

    def scratch(self, purpose: str) -> Path:
        """A folder outside the project, for what a tool would otherwise write into it."""
        folder = state_home() / "cache" / hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16] / purpose
        for place in (state_home(), folder.parent.parent, folder.parent, folder):
            place.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict[str, str])
    options: Mapping[str, object] | None = None
    settings: Mapping[str, object] = field(default_factory=dict[str, object])


@dataclass(frozen=True)
class Dialect:
    """How a server differs from others."""

    launch: Callable[[Package], Launch]
    read: Callable[[Finding, Message], Finding | None] = lambda finding, _: finding
    """Brings a diagnostic closer to the command's wording, or drops it."""
    hides: Callable[[Finding], bool] = lambda finding: finding.rule == SYNTAX
    """Whether the file's other findings may be missing because of this one."""
    pulls: bool | None = True
    """None to go by what the server offers."""
    settle: float = 0
    """Seconds of silence after which a push is taken to be the last."""
    reads_disk: bool = False
    """It answers for a file that is not open."""
    reads_late: bool = False
    """It reads a changed file only some time after it is told, so such a file is kept open."""
    reports_status: bool = False
    """Its answers are empty until it says that it has loaded the project."""
    stranger: str = "(?!)"
    """Matches its refusal of a file that is in no build."""
    prologue: str = ""
    """Whole lines that it is shown before each file's text."""
    stands_alone: Callable[[str], bool] = lambda _: False
    """Whether an edit to this file can only affect those that mention its name."""


@dataclass(frozen=True, eq=False)
class Language:
    source: str
    title: str
    program: str
    """Without it nothing can be measured."""
    remedy: str
    files: Mapping[str, str]
    """The protocol's name for the language, by the ending of a file's name."""
    dialect: Dialect
    command: Callable[[Package, Sequence[str], float], Measured] | None = None
    """Gives the exact findings, and is given the package's paths. Without one, a fresh server does."""
    markers: tuple[str, ...] = ()
    """Files that make a folder a package. Without any, the loop's folder is the only one."""
    packages: Callable[[Scope, Sequence[str]], Sequence[str]] | None = None
    """Finds the packages for these sources, where markers do not tell."""
    settings: tuple[str, ...] = ()
    """Names of the files, in or above a package, whose change calls for a new server."""
    also_reads: tuple[str, ...] = ()
    """Endings of other files that can change the findings."""
    builds: Callable[[Package, Sequence[str]], Sequence[str]] = lambda _, sources: sources
    """Those of the sources that its settings take in."""
    variant: Callable[[Iterable[str]], str] = lambda _: ""
    """What a package's paths say about how to start its server."""
    is_compiled: bool = False
    """An error hides warnings, and a syntax error hides findings in other files."""
    misses_errors: bool = False
    """Its server overlooks some errors, so the command confirms a fix in a file that was not edited."""
    is_repeatable: bool = False
    """With no command: a warm server is known to say what a fresh one would."""
    uses_python: bool = False
