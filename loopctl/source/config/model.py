"""What all tools' settings are brought to: which files are taken in, and with which options."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from posixpath import basename, dirname

from loopctl.model.findings import Kind
from loopctl.source.config.forms import Form
from loopctl.source.config.globs import FileSet, globs
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import last
from loopctl.source.extends import chain_of
from loopctl.workspace.json_values import Table, items
from loopctl.workspace.paths import join, upwards

EVERY_PACKAGE = "every package"
"""A flag of loopctl's own run of a tool that it runs in each folder with settings for it."""
ADVISES = "advises"
"""A flag of loopctl's own run of a tool from which only code that cannot run counts."""


@dataclass(frozen=True)
class Layer:
    """The options that one file gives a tool, and the files that they apply to."""

    path: str
    """The file that states these options."""
    options: Table
    """They replace those of earlier layers, but a key that starts with + adds to them."""
    only: FileSet | None = None
    unless: FileSet = field(default_factory=FileSet)

    def applies(self, path: str) -> bool:
        return (self.only is None or path in self.only) and path not in self.unless


@dataclass(frozen=True)
class Filter:
    """A setting that takes files in, or leaves them out."""

    path: str
    key: str
    files: FileSet
    keeps: bool = False
    """Whether the files are all that is taken in, or else are left out."""
    spares_new: bool = False
    """It may leave out a new file, as .gitignore does with scratch files."""


@dataclass(frozen=True)
class Setup:
    """One run of a tool, or one project within it."""

    layers: Sequence[Layer]
    filters: Sequence[Filter] = ()

    def dropped_by(self, path: str) -> Filter | None:
        return next((each for each in self.filters if (path in each.files) != each.keeps), None)


@dataclass(frozen=True)
class Run:
    """One command that runs a tool."""

    folder: str
    path: str = ""
    """The script that holds the command, if one does."""
    flags: Table = field(default_factory=Table)
    """Without dashes. True, or the values that it was given."""
    targets: tuple[str, ...] = ()
    kinds: frozenset[Kind] = frozenset({"error"})
    """The severities that count."""

    def file(self, *flags: str) -> str:
        """Return the path that one of these flags gives."""
        given = (last(self.flags.get(flag)) for flag in flags)
        return next((join(self.folder, value) for value in given if isinstance(value, str)), "")

    def reach(self) -> list[Filter]:
        """Return the filter that keeps only the paths on the command line."""
        named = [target.partition("::")[0] for target in self.targets] or ["."]
        return [Filter(self.path, "the paths given", globs(self.folder, named), keeps=True)]


@dataclass(frozen=True)
class ConfigRules:
    name: str
    suffixes: tuple[str, ...]
    names: tuple[str, ...]
    """Of its settings files."""
    read: Callable[[Reader, Run], list[Setup]]
    forms: tuple[Form, ...]
    valued: str = ""
    """The flags that take a value, with spaces between."""
    verbs: tuple[str, ...] = ()
    """Subcommands, which are no paths."""
    serves: tuple[str, ...] = ()
    """For a program of many tools, such as cargo, the subcommands that are this one."""
    resolve: Callable[[Table, frozenset[Kind]], Table] | None = None
    """Works out what a mode or a severity comes to."""


def merged(layers: Iterable[Layer]) -> Table:
    """Return the options that the layers come to."""
    options: Table = {}
    for layer in layers:
        for key, value in layer.options.items():
            options[key] = [*options.get(key, []), *items(value)] if key.startswith("+") else value
    return options


def deciding_layer(layers: Sequence[Layer], key: str) -> Layer | None:
    """Return the layer whose value for the key counts."""
    return next((layer for layer in reversed(layers) if key in layer.options), None)


def extended(
    path: str, load: Callable[[str], Table | None], bases: Callable[[str, Table], list[str]]
) -> list[Layer]:
    """Return a layer for the file, after one for each that it extends."""
    return [Layer(file, values) for file, values in chain_of(path, load, bases)]


def holds_settings(reader: Reader, path: str, *sections: str) -> bool:
    """Tell whether it is a file of the tool's own, or a shared one with one of its sections."""
    if basename(path) not in ("pyproject.toml", "setup.cfg"):
        return path in reader.paths
    return any(reader.section(path, section) is not None for section in sections)


def in_every_package(
    read: Callable[[Reader, Run], list[Setup]], names: tuple[str, ...], *sections: str
) -> Callable[[Reader, Run], list[Setup]]:
    """Extend a reader to a run with EVERY_PACKAGE, in which a file belongs to the nearest settings."""

    def read_all(reader: Reader, run: Run) -> list[Setup]:
        if EVERY_PACKAGE not in run.flags:
            return read(reader, run)
        homes = {
            dirname(path): path for path in reader.named(names) if holds_settings(reader, path, *sections)
        }
        outer = next((folder for folder in upwards(run.folder) if folder in homes), run.folder)
        inner = sorted(
            home for home in homes if home != outer and home.startswith(f"{run.folder}/".lstrip("/"))
        )
        setups: list[Setup] = []
        for home in (outer, *inner):
            below = (other for other in inner if other != home and other.startswith(f"{home}/".lstrip("/")))
            nearer = [Filter(homes[other], "nearer settings", globs(other, ["."])) for other in below]
            own = Filter(homes.get(home, ""), "nearer settings", globs(home, ["."]), keeps=True)
            found = read(reader, replace(run, folder=home))
            setups += (replace(setup, filters=[*setup.filters, own, *nearer]) for setup in found)
        return setups

    return read_all


def ignore_files(reader: Reader, run: Run, *names: str) -> list[Filter]:
    """Return a filter for each file of these names, such as .gitignore. What the command names stays in."""
    given = (join(run.folder, target) for target in run.targets)
    kept = globs("", [f"!{path}" for path in given if path in reader.paths])
    filters: list[Filter] = []
    for path in reader.named(names):
        lines = [line.strip() for line in reader.text(path).split("\n")]
        files = globs(dirname(path), [line for line in lines if line and line[0] != "#"], anywhere=True)
        filters.append(Filter(path, "a pattern in this file", files | kept, spares_new=True))
    return filters
