"""coverage.py: its threshold, and what is measured against it."""

import contextlib
import re
from typing import Any

from loopctl.source.config.forms import Form, entries_added, lowered, turned_off
from loopctl.source.config.globs import FileSet, globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import lines, number, words
from loopctl.toolkit.tool import Tool
from loopctl.workspace.json_values import Table, table
from loopctl.workspace.paths import join, upwards

_NAMES = (".coveragerc", "setup.cfg", "tox.ini", "pyproject.toml")
_USUAL = ("pragma: no cover", "TYPE_CHECKING", "__main__")
_PRAGMA = r"#\s*(?:pragma|PRAGMA)[:\s]?\s*(?:no|NO)\s*(?:cover|COVER)"
_UNMEASURED = globs("", ["tests", "test", "test_*.py", "conftest.py", "setup.py"], anywhere=True)


def _settings(reader: Reader, run: Run) -> tuple[str, Table]:
    given = run.file("rcfile", "cov-config")
    for path in [given] if given else [join(run.folder, name) for name in _NAMES]:
        values = table(reader.value(path))
        parts = table(values, "tool", "coverage") or {
            name.removeprefix("coverage:"): section
            for name, section in values.items()
            if name.startswith("coverage:") or path.endswith("coveragerc")
        }
        if parts:
            return path, parts
    return "", {}


def read_settings(reader: Reader, run: Run) -> list[Setup]:
    path, parts = _settings(reader, run)
    measuring, report = table(parts, "run"), table(parts, "report")
    excused = lines(report.get("exclude_lines")) + lines(report.get("exclude_also"))
    threshold, branch = report.get("fail_under"), measuring.get("branch")
    own = {"fail-under": threshold, "branch": branch, "exclude_lines": excused}
    flags = {key.removeprefix("cov-"): value for key, value in run.flags.items()}
    # Without a threshold, what is measured decides nothing.
    if not number((own | flags)["fail-under"]):
        return [Setup([Layer(path, {}), Layer(run.path, {})])]
    filters = [Filter("", "", _UNMEASURED)]
    for file, part in ((path, measuring), (path, report), (run.path, flags)):
        filters.append(Filter(file, "omit", _omitted("", part)))
    return [Setup([Layer(path, own), Layer(run.path, flags)], filters)]


def _omitted(folder: str, *sections: Table) -> FileSet:
    patterns = [each.replace("*/", "**/", 1) for section in sections for each in words(section.get("omit"))]
    return globs(folder, patterns, anywhere=True, deep=True)


def _uncovered(reader: Reader, run: Run) -> FileSet:
    _, parts = _settings(reader, run)
    return _omitted(run.folder, table(parts, "run"), table(parts, "report"))


def excusing_patterns(reader: Reader, folder: str) -> list[re.Pattern[str]]:
    """Return the patterns for lines that need not run: the pragma, and those of the nearest settings."""
    found = (_settings(reader, Run(each))[1] for each in upwards(folder))
    report = table(next(filter(None, found), None), "report")
    patterns = [re.compile(_PRAGMA)]
    for pattern in filter(None, lines(report.get("exclude_lines")) + lines(report.get("exclude_also"))):
        with contextlib.suppress(re.error):
            patterns.append(re.compile(pattern))
    return patterns


def _lines_excused(old: Any, new: Any) -> str:
    unusual = [line for line in lines(new) if not any(usual in line for usual in _USUAL)]
    return entries_added(old, unusual) if old is not None else ""


_FORMS = (Form("fail-under", lowered), Form("branch", turned_off), Form("exclude_lines", _lines_excused))
COVERAGE = ConfigRules(
    "coverage",
    (".py",),
    _NAMES,
    lambda reader, run: [] if "verb run" in run.flags else read_settings(reader, run),
    _FORMS,
    valued="rcfile fail-under omit include",
    verbs=("run", "report", "xml", "html", "json"),
)
TOOL = Tool(config=(COVERAGE,), covered_suffixes=(".py",), uncovered=_uncovered)
