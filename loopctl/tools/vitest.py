"""Vitest: which tests run, and what makes the run fail."""

from posixpath import dirname

from loopctl.source.config.forms import Form, lowered, set_anew, turned_on
from loopctl.source.config.globs import FileSet, globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader, script_names
from loopctl.source.config.values import flattened
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit.script_test_rules import NARROWING, TESTS, known_patterns, paths_given
from loopctl.toolkit.tool import Tool
from loopctl.workspace.json_values import strings, table, tables
from loopctl.workspace.paths import join

_NAMES = script_names("vitest.config", "vite.config")


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("c", "config") or reader.nearest(run.folder, _NAMES)
    values = table(reader.value(path), "test")
    setups: list[Setup] = []
    for project in [table(each, "test") for each in tables(values.get("projects"))] or [values]:
        below = "/".join(strings(project.get("dir") or project.get("root")))
        home = join(dirname(path) if path else run.folder, below)
        filters = [
            Filter(path, "include", globs(home, known_patterns(project, "include", [TESTS])), keeps=True),
            Filter(path, "exclude", globs(home, known_patterns(project, "exclude", []))),
            Filter(run.path, "exclude", globs(run.folder, strings(run.flags.get("exclude")))),
        ]
        layers = [Layer(path, flattened(values | project)), Layer(run.path, run.flags)]
        setups.append(Setup(layers, filters + paths_given(run)))
    return setups


def _uncovered(reader: Reader, run: Run) -> FileSet:
    path = reader.nearest(run.folder, _NAMES)
    return globs(dirname(path), known_patterns(table(reader.value(path), "test", "coverage"), "exclude", []))


_FORMS = (
    *NARROWING,
    Form("project", set_anew),
    Form("dangerouslyIgnoreUnhandledErrors changed u update verb?list*", turned_on),
    Form("coverage.thresholds.*", lowered),
)
_VALUED = "c config t testNamePattern exclude project shard reporter"
_CONFIG = ConfigRules("vitest", SCRIPTS, _NAMES, _read, _FORMS, valued=_VALUED, verbs=("run", "list"))
TOOL = Tool(
    config=(_CONFIG,),
    test_family="js",
    safe_commands=("vitest",),
    covered_suffixes=SCRIPTS,
    uncovered=_uncovered,
)
