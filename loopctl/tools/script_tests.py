"""vitest, jest and mocha: which tests run, and what makes the run fail."""

import re
from posixpath import dirname

from loopctl.source.config.forms import Form, lowered, set_anew, turned_on
from loopctl.source.config.globs import FileSet, globs, regexes
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader, scripted
from loopctl.source.config.values import Code, flattened
from loopctl.source.languages import SCRIPTS
from loopctl.workspace.json_values import Table, strings, table, tables
from loopctl.workspace.paths import join

_VITEST = scripted("vitest.config", "vite.config")
_JEST = (*scripted("jest.config"), "jest.config.json", "package.json")
_MOCHA = (*(f".mocharc.{end}" for end in ("cjs", "js", "yaml", "yml", "jsonc", "json")), "package.json")
_TESTS = "**/*.{test,spec}.*"


def _patterns(values: Table, key: str, default: list[str]) -> list[str]:
    """A list that cannot be read is taken to hold the default."""
    given = strings(values.get(key))
    known = [re.sub(r"^<rootDir>/?", "./", each) for each in given if not isinstance(each, Code)]
    return known if key in values and len(known) == len(given) else [*default, *known]


def _named(run: Run) -> list[Filter]:
    """These runners take any part of a path."""
    parts = [re.escape(join("", target)) for target in run.targets]
    chosen = regexes(part or "." for part in parts) if parts else globs(run.folder, ["."])
    return [Filter(run.path, "the paths given", chosen, keeps=True)]


def _vitest(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("c", "config") or reader.nearest(run.folder, _VITEST)
    values = table(reader.value(path), "test")
    setups: list[Setup] = []
    for project in [table(each, "test") for each in tables(values.get("projects"))] or [values]:
        home = join(
            dirname(path) if path else run.folder,
            "/".join(strings(project.get("dir") or project.get("root"))),
        )
        filters = [
            Filter(path, "include", globs(home, _patterns(project, "include", [_TESTS])), keeps=True),
            Filter(path, "exclude", globs(home, _patterns(project, "exclude", []))),
            Filter(run.path, "exclude", globs(run.folder, strings(run.flags.get("exclude")))),
        ]
        setups.append(
            Setup(
                [Layer(path, flattened(values | project)), Layer(run.path, run.flags)], filters + _named(run)
            )
        )
    return setups


def _jest(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("c", "config") or reader.nearest(run.folder, _JEST, "jest")
    values = reader.section(path, "jest") or {}
    setups: list[Setup] = []
    for project in tables(values.get("projects")) or [values]:
        given = project | run.flags
        home = join(dirname(path) if path else run.folder, "/".join(_patterns(given, "rootDir", [])))
        matched = globs(home, _patterns(given, "testMatch", [_TESTS, "**/__tests__/**"]))
        key = "testRegex" if "testRegex" in given else "testMatch"
        filters = [
            Filter(path, key, _regexes(home, given[key]) if key == "testRegex" else matched, keeps=True),
            Filter(path, "roots", globs(home, _patterns(given, "roots", ["."])), keeps=True),
        ]
        for key in ("testPathIgnorePatterns", "modulePathIgnorePatterns"):
            filters.append(
                Filter(run.path if key in run.flags else path, key, _regexes(home, given.get(key)))
            )
        setups.append(
            Setup(
                [Layer(path, flattened(values | project)), Layer(run.path, run.flags)], filters + _named(run)
            )
        )
    return setups


def _regexes(home: str, value: object) -> FileSet:
    """jest matches absolute paths, so a leading slash also matches at the project's top."""
    top = "^" + re.escape(f"{home}/".lstrip("/"))
    known = (each for each in strings(value) if not isinstance(each, Code))
    return regexes(re.sub(r"^(\(?)/", r"\1(?:^|/)", each).replace("<rootDir>/", top) for each in known)


def _mocha(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("config") or reader.nearest(run.folder, _MOCHA, "mocha")
    values = reader.section(path, "mocha") or {}
    layers = [Layer(path, values), Layer(run.path, run.flags)]
    specs = [*run.targets, *strings(values.get("spec"))] or ["test"]
    filters = [Filter(run.path if run.targets else path, "spec", globs(run.folder, specs), keeps=True)]
    for layer in layers:
        filters += [
            Filter(layer.path, key, globs(run.folder, strings(layer.options.get(key))))
            for key in ("ignore", "exclude")
        ]
    return [Setup(layers, filters)]


_SHARED = (
    Form("t testNamePattern shard", set_anew),
    Form("version help", turned_on),
)
VITEST = ConfigRules(
    "vitest",
    SCRIPTS,
    _VITEST,
    _vitest,
    (
        *_SHARED,
        Form("project", set_anew),
        Form("dangerouslyIgnoreUnhandledErrors changed u update verb?list*", turned_on),
        Form("coverage.thresholds.*", lowered),
    ),
    valued="c config t testNamePattern exclude project shard reporter",
    verbs=("run", "list"),
)
JEST = ConfigRules(
    "jest",
    SCRIPTS,
    _JEST,
    _jest,
    (
        *_SHARED,
        Form("testPathPattern testPathPatterns selectProjects testResultsProcessor filter", set_anew),
        Form("onlyChanged o listTests u updateSnapshot", turned_on),
        Form("testFailureExitCode", lambda _, new: "was set to 0" if new in (0, ["0"]) else ""),
        Form("coverageThreshold.*", lowered),
    ),
    valued="c config t testNamePattern testPathPattern testPathPatterns testPathIgnorePatterns "
    "testMatch shard",
)
MOCHA = ConfigRules(
    "mocha",
    SCRIPTS,
    _MOCHA,
    _mocha,
    (Form("g grep f fgrep", set_anew), Form("dry-run pass-on-failing-test-suite version help", turned_on)),
    valued="config g grep f fgrep ignore exclude r require R reporter t timeout",
)
