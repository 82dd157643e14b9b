"""A tool as a row of data: how to run it, its settings, and how scripts call it.

Every Stop hook imports the rows, so nothing here may import the language server client.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.model.scope import Scope
from loopctl.source.config.globs import FileSet
from loopctl.source.config.model import ConfigRules, Run
from loopctl.source.config.reading import Reader
from loopctl.toolkit.checker import Checker, NotInstalledError
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.folders import owner
from loopctl.workspace.processes import Finished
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
    """The names of the checker's packages."""
    search_path: str
    python: str = ""
    python_path: str = ""
    settings: tuple[tuple[str, Stamp | None], ...] = ()
    variant: str = ""
    has_partner: bool = False
    """The checker's `partner` runs here too."""
    targets: tuple[str, ...] = ()
    """The only paths in its folder that the project's scripts give the checker."""
    installer: str = "pip install"
    """What the project's own manager has in place of a remedy's `pip install`."""

    @property
    def folder(self) -> Path:
        return self.root / self.name

    def owns(self, path: str) -> bool:
        return owner(path, self.all) == self.name

    def program(self, name: str, remedy: str) -> str:
        """Return the program's path, or raise NotInstalledError with the remedy."""
        if not (found := shutil.which(self.folder / name if "/" in name else name, path=self.search_path)):
            remedy = remedy.replace("pip install", self.installer)
            raise NotInstalledError(f"{name} is not installed, or not on PATH. {remedy}")
        return os.path.abspath(found)

    def scratch(self, purpose: str) -> Path:
        """Make a folder outside the project, for what a tool would otherwise write into it."""
        folder = state_home() / "cache" / hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16] / purpose
        for place in (state_home(), folder.parent.parent, folder.parent, folder):
            place.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder


@dataclass(frozen=True)
class Launch:
    """How to start a language server."""

    command: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict[str, str])
    options: Mapping[str, object] | None = None
    settings: Mapping[str, object] = field(default_factory=dict[str, object])


@dataclass(frozen=True)
class Dialect:
    """How a language server differs from others."""

    launch: Callable[[Package], Launch]
    languages: Mapping[str, str]
    """The protocol's name for the language, by the ending of a file's name."""
    read: Callable[[Finding, dict[str, Any]], Finding | None] = lambda finding, _: finding
    """Brings a diagnostic closer to the command's wording, or drops it."""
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


@dataclass(eq=False, kw_only=True)
class CheckerSpec:
    """How loopctl runs a tool itself. Most need only a name, suffixes, `argv` and `read`."""

    name: str
    suffixes: tuple[str, ...]
    title: str = ""
    """Its language, as messages name it."""
    program: str = ""
    """What must be installed, if that is not its name."""
    found_in: Literal["path", "venv", "node_modules"] = "path"
    """Where the project's own copy is looked for, before PATH."""
    needs: str = ""
    """In node_modules: a pattern for the dependencies in package.json without which it cannot run."""
    remedy: str = "Install it, or leave it out with --checker or --exclude."

    # The command. Without one, a fresh server gives the findings.
    argv: Callable[[Package, Sequence[str]], Sequence[str]] | None = None
    """Its arguments, for a package and the files to check. It runs in the package's folder."""
    read: Callable[[Finished], Iterable[Finding]] | None = None
    """Reads its output, with the paths as it prints them. It raises ValueError or KeyError if it cannot."""
    ok_codes: tuple[int, ...] = (0, 1)
    no_files: str = ""
    """A pattern for the output with which it fails if its settings leave out every file given."""
    env: Callable[[Package], dict[str, str]] = lambda _: {}
    """Variables that it needs."""
    listing: tuple[str, ...] = ()
    """The arguments with which it prints the files that its settings take in, one to a line."""
    read_files: Callable[[Finished], Sequence[str] | None] | None = None
    """Reads the files that it looked at, from the listing or else the run. None if it does not say."""
    command: Callable[[Package, Sequence[str], float], Measured] | None = None
    """Takes the place of all these, where one run is not enough."""
    by_hand: Callable[[Package], Sequence[str] | None] | None = None
    """The arguments with which a person gets the same findings. The agent is told them, and may run them."""
    hides: Callable[[Finding], bool] = lambda finding: finding.rule == SYNTAX
    """Whether the file's other findings may be missing because of this one."""

    # Feedback after an edit. Without a server, the command is run on the edited files.
    server: Dialect | None = None
    is_slow: bool = False
    """With no server: the command takes too long for that, so it runs only when an iteration ends."""
    misses_errors: bool = False
    """Its server overlooks some errors, so the command confirms a fix in a file that was not edited."""
    is_repeatable: bool = False
    """With no command: a warm server is known to say what a fresh one would."""

    # Where it applies.
    set_up: Callable[[Path], str] = lambda _: ""
    """Names the file with which a folder chooses this tool, if any. The folder has one of `settings`."""
    replaces: tuple[str, ...] = ()
    """The checkers that run by default, and step aside where this one is set up and installed."""
    in_scripts: str = ""
    """A pattern for its command in the project's scripts. It is then held to the paths that they give it."""
    gives_advice: bool = False
    """Where the project has not chosen it, it marks as advice the errors with which the code still runs."""
    partner: str = ""
    """A compiler and its linter name each other. Where both run, the linter alone reports warnings."""
    is_linter: bool = False
    """The standing checks count its new warnings, and not only its new errors."""
    markers: tuple[str, ...] = ()
    """Files that make a folder a package. Without any, the loop's folder is the only one."""
    packages: Callable[[Scope, Sequence[str]], Sequence[str]] | None = None
    """Finds the packages for these sources, where markers do not tell."""
    find: Callable[[Scope, Sequence[str]], Sequence[Checker]] | None = None
    """Makes the checkers for these paths, for a tool with its own code for running and serving."""
    settings: tuple[str, ...] = ()
    """Names of the files, in or above a package, whose change can alter any finding."""
    also_reads: tuple[str, ...] = ()
    """Endings of other files that can change the findings."""
    builds: Callable[[Package, Sequence[str]], Sequence[str]] = lambda _, sources: sources
    """Those of the sources that its settings take in."""
    variant: Callable[[Iterable[str]], str] = lambda _: ""
    """What a package's paths say about how to start its server."""
    expects: tuple[str, ...] = ()
    """Endings of the files that the user is told of if no marker takes them in."""

    # What an error hides.
    is_compiled: bool = False
    """An error hides warnings."""
    stops_at_errors: bool = False
    """Some errors hide those of other files, so --no-new-errors cannot start with one."""

    def __post_init__(self) -> None:
        self.title, self.program = self.title or self.name, self.program or self.name

    @property
    def has_command(self) -> bool:
        return bool(self.argv or self.command or self.find)

    def describe(self, package: Package) -> str:
        name = os.path.basename(self.program) if self.markers and not self.is_linter else self.name
        return f"{name} in {package.name}" if package.name else name


@dataclass(frozen=True, eq=False, kw_only=True)
class Tool:
    """All that loopctl knows of a tool. Each file or folder in `tools/` has one, as TOOL."""

    checker: CheckerSpec | None = None
    """A tool that is a folder has this in its `checker.py` instead, as CHECKER."""
    config: tuple[ConfigRules, ...] = ()
    """Its settings files, and the changes that weaken them. loopctl's own run obeys the first."""
    suppressions: tuple[Directive, ...] = ()
    """Its own comments. Those that belong to a language are in `shortcuts/suppressions/languages/`."""
    suffixes: tuple[str, ...] = ()
    """Of the files that may hold them."""
    comment_mark: str = "#"
    """What begins a comment there, for a kind of file that `languages/` does not have."""
    present_rule: Callable[[str], str] | None = None
    """Gives the present name of a rule that it has renamed."""

    # loopctl's own run of it, as the search for shortcuts sees that.
    runs_as: str = ""
    """The command whose suppression comments it obeys, if that is not the bare program."""
    own_flags: Mapping[str, object] = field(default_factory=dict[str, object])
    """Those of its flags that override the settings."""
    follows_imports: bool = False
    """It also reports on the files that those it is given import."""
    has_warnings: bool = True
    fatal_rules: tuple[str, ...] = ()
    """For a checker that gives advice, the rules that count all the same, since the code cannot run."""
    always_counts: bool = False
    """It is guarded even in a loop that began with none of its files."""

    # The project's scripts.
    also_called: tuple[str, ...] = ()
    test_family: str = ""
    """A script may swap one test runner for another of the same family."""
    separate_verbs: tuple[str, ...] = ()
    """Subcommands that do a job of their own, so that one is no substitute for the plain run."""
    is_common_in_scripts: bool = False
    """In a Python script, a list that begins with its name is taken for a command."""

    # Its coverage settings, for --changed-coverage.
    covered_suffixes: tuple[str, ...] = ()
    uncovered: Callable[[Reader, Run], FileSet] = lambda _reader, _run: FileSet()
    """Reads which files its settings in a folder keep out of coverage."""

    # The built-in agent.
    safe_commands: tuple[str, ...] = ()
    """What it may run in any project without asking."""
    build: tuple[str, str] | None = None
    """A file, and the command that builds a project which has it."""

    @property
    def has_subcommands(self) -> bool:
        """Whether it is a program of many tools, each with rules of its own."""
        return any(rules.serves for rules in self.config)
