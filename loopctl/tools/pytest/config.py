"""pytest: which tests are collected, and what makes the run fail."""

import re
import shlex
from collections import Counter
from posixpath import basename, dirname
from typing import Any

from loopctl.source.config import flags
from loopctl.source.config.forms import Form, entries_added, listed, set_anew, turned_off, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import last, lines, words
from loopctl.tools.pytest import hooks
from loopctl.workspace.json_values import Table, strings, table
from loopctl.workspace.paths import join, upwards

_OWN = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_NAMES = (*_OWN, "pyproject.toml", "tox.ini", "setup.cfg")
_VALUED = """k m c p o W n r override-ini ignore ignore-glob deselect cov cov-fail-under cov-report cov-config
    rootdir maxfail tb import-mode junitxml durations"""
_DEFAULTS = {
    "python_files": "test_*.py *_test.py",
    "norecursedirs": "*.egg .* _darcs build dist node_modules venv",
}


def settings_of(reader: Reader, run: Run) -> tuple[str, Table]:
    given = run.file("c")
    start = join(run.folder, run.targets[0]) if len(run.targets) == 1 else run.folder
    for path in [given] if given else (join(place, name) for place in upwards(start) for name in _NAMES):
        if path in reader.paths:
            values = reader.section(path, "tool:pytest" if path.endswith(".cfg") else "pytest")
            if values is not None or basename(path) in _OWN:
                return path, table(values, "ini_options") or table(values, "pytest") or table(values)
    return "", {}


def added_flags(reader: Reader, run: Run, values: Table) -> tuple[Table, tuple[str, ...]]:
    value = values.get("addopts")
    try:
        arguments = shlex.split(value) if isinstance(value, str) else strings(value)
    except ValueError:
        arguments = words(value)
    return flags.split(arguments, _VALUED, lambda word: reader.exists(join(run.folder, word)))


def _pytest(reader: Reader, run: Run) -> list[Setup]:
    path, values = settings_of(reader, run)
    added, more = added_flags(reader, run, values)
    layers = [Layer(path, {"+filterwarnings": lines(values.get("filterwarnings"))})]
    filters: list[Filter] = []
    for file, given in ((path, added), (run.path, run.flags)):
        overrides = (each.partition("=") for key in ("o", "override-ini") for each in strings(given.get(key)))
        values = values | {key: value for key, _, value in overrides}
        lists = {"+filterwarnings": strings(given.get("W")), "+deselect": strings(given.get("deselect"))}
        layers.append(Layer(file, given | lists))
        for key in ("ignore", "ignore-glob"):
            filters.append(Filter(file, key, globs(run.folder, strings(given.get(key)), deep=True)))
    values = _DEFAULTS | values
    targets = (*run.targets, *more)
    if not targets and (roots := words(values.get("testpaths"))) and dirname(path) == run.folder:
        # pytest falls back on the whole folder if none of them exists.
        if any("*" in root or reader.exists(join(run.folder, root)) for root in roots):
            filters.append(Filter(path, "testpaths", globs(run.folder, roots), keeps=True))
    else:
        filters += Run(run.folder, path if more else run.path, targets=targets).reach()
    named = globs("", words(values["python_files"]), anywhere=True)
    skipped = globs("", [f"**/{name}/*" for name in words(values["norecursedirs"])])
    filters += [Filter(path, "python_files", named, keeps=True), Filter(path, "norecursedirs", skipped)]
    for file in reader.named(("conftest.py",)):
        ignored = globs(dirname(file), hooks.ignored(reader.text(file)), deep=True)
        filters += [Filter(file, "collect_ignore", ignored)] if ignored.patterns else []
        if meddlers := list(hooks.meddling(reader.text(file))):
            layers.append(Layer(file, {"+hooks": meddlers}))
    own = {k: values[k] for k in ("python_functions", "python_classes", "xfail_strict") if k in values}
    layers.append(Layer(path, own | {"selection": [target for target in targets if "::" in target]}))
    return [Setup(layers, filters)]


def _warnings_excused(old: Any, new: Any) -> str:
    """Say which warnings no longer fail a run. They did only where they were made errors."""
    errors = [each for each in strings(old) if each.startswith("error")]
    if lost := [each for each in errors if each not in new and "error" not in new]:
        return f"lost {listed(lost)}"
    return entries_added(old, [each for each in new if not each.startswith("error")]) if errors else ""


def _hooks_added(old: Any, new: Any) -> str:
    added = Counter(strings(new)) - Counter(strings(old))
    return f"now drop tests or rewrite results, in {listed(added)}" if added else ""


def _prefixes_lost(old: Any, new: Any) -> str:
    kept = tuple(each.rstrip("*_") for each in words(new))
    lost = [each for each in words(old) if not each.startswith(kept)]
    return f"lost {listed(lost)}" if lost else ""


def _deselecting(old: Any, new: Any) -> str:
    """Report a new -k or -m expression, unless it only lost some `and` terms and so selects more."""
    one, other = (set(re.split(r"\s+and\s+", str(last(each) or "").strip())) for each in (old, new))
    return "" if other <= one else set_anew(old, last(new))


_FORMS = (
    Form("k m", _deselecting),
    Form("+deselect", entries_added),
    Form("collect-only co setup-only setup-plan lf last-failed version help fixtures markers", turned_on),
    Form("suppress-tests-failed-exit-code", turned_on),
    Form("doctest-modules xfail_strict", turned_off),
    Form("python_functions", _prefixes_lost, "test"),
    Form("python_classes", _prefixes_lost, "Test"),
    Form("+filterwarnings", _warnings_excused),
    Form("+hooks", _hooks_added),
    Form("selection", set_anew),
)
PYTEST = ConfigRules("pytest", (".py",), (*_NAMES, "conftest.py"), _pytest, _FORMS, valued=_VALUED)
