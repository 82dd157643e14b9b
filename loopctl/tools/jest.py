"""Jest: which tests run, and what makes the run fail."""

import re
from posixpath import dirname

from loopctl.source.config.forms import Form, lowered, set_anew, turned_on
from loopctl.source.config.globs import FileSet, globs, regexes
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader, script_names
from loopctl.source.config.values import Code, flattened
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit.script_test_rules import NARROWING, TESTS, known_patterns, paths_given
from loopctl.toolkit.tool import Tool
from loopctl.workspace.json_values import strings, tables
from loopctl.workspace.paths import join

_NAMES = (*script_names("jest.config"), "jest.config.json", "package.json")


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("c", "config") or reader.nearest(run.folder, _NAMES, "jest")
    values = reader.section(path, "jest") or {}
    setups: list[Setup] = []
    for project in tables(values.get("projects")) or [values]:
        given = project | run.flags
        home = join(dirname(path) if path else run.folder, "/".join(known_patterns(given, "rootDir", [])))
        matched = globs(home, known_patterns(given, "testMatch", [TESTS, "**/__tests__/**"]))
        key = "testRegex" if "testRegex" in given else "testMatch"
        filters = [
            Filter(path, key, _regexes(home, given[key]) if key == "testRegex" else matched, keeps=True),
            Filter(path, "roots", globs(home, known_patterns(given, "roots", ["."])), keeps=True),
        ]
        for key in ("testPathIgnorePatterns", "modulePathIgnorePatterns"):
            stated_in = run.path if key in run.flags else path
            filters.append(Filter(stated_in, key, _regexes(home, given.get(key))))
        layers = [Layer(path, flattened(values | project)), Layer(run.path, run.flags)]
        setups.append(Setup(layers, filters + paths_given(run)))
    return setups


def _regexes(home: str, value: object) -> FileSet:
    """Read Jest's patterns. It matches absolute paths, so a leading slash also matches at the top."""
    top = "^" + re.escape(f"{home}/".lstrip("/"))
    known = (each for each in strings(value) if not isinstance(each, Code))
    return regexes(re.sub(r"^(\(?)/", r"\1(?:^|/)", each).replace("<rootDir>/", top) for each in known)


def _uncovered(reader: Reader, run: Run) -> FileSet:
    path = reader.nearest(run.folder, _NAMES, "jest")
    values = reader.section(path, "jest") or {}
    home = join(dirname(path), "/".join(known_patterns(values, "rootDir", [])))
    negated = [each[1:] for each in known_patterns(values, "collectCoverageFrom", []) if each.startswith("!")]
    return globs(home, negated) | _regexes(home, values.get("coveragePathIgnorePatterns"))


_FORMS = (
    *NARROWING,
    Form("testPathPattern testPathPatterns selectProjects testResultsProcessor filter", set_anew),
    Form("onlyChanged o listTests u updateSnapshot", turned_on),
    Form("testFailureExitCode", lambda _, new: "was set to 0" if new in (0, ["0"]) else ""),
    Form("coverageThreshold.*", lowered),
)
_VALUED = """c config t testNamePattern testPathPattern testPathPatterns testPathIgnorePatterns
    testMatch shard"""
_CONFIG = ConfigRules("jest", SCRIPTS, _NAMES, _read, _FORMS, valued=_VALUED)
TOOL = Tool(
    config=(_CONFIG,),
    test_family="js",
    safe_commands=("jest",),
    covered_suffixes=SCRIPTS,
    uncovered=_uncovered,
)
