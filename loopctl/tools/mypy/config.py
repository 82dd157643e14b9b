"""mypy: its flags, in a file or on the command line, for all modules or for some."""

import re
from posixpath import dirname

from loopctl.source.config.forms import Form, descending, grown, shrunk, turned_off, turned_on
from loopctl.source.config.globs import FileSet, globs, regexes
from loopctl.source.config.model import (
    ConfigRules,
    Filter,
    Layer,
    Run,
    Setup,
    holds_settings,
    in_every_package,
)
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import dashed, truth, words
from loopctl.source.languages import PYTHON
from loopctl.workspace.json_values import Table, strings, table, tables
from loopctl.workspace.paths import join, upwards

NAMES = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
_STRICT = """disallow-any-generics disallow-subclassing-any disallow-untyped-calls disallow-untyped-defs
    disallow-incomplete-defs check-untyped-defs disallow-untyped-decorators warn-redundant-casts
    warn-unused-ignores warn-return-any strict-equality extra-checks"""
_LOOSE = """ignore-errors ignore-missing-imports implicit-optional allow-redefinition semantic-analysis-only
    version help"""
HERE = re.compile(r"\$\{?MYPY_CONFIG_FILE_DIR\}?")
_INVERTED = {"no-": "", "allow-": "disallow-"}


def read_settings(reader: Reader, run: Run) -> list[Setup]:
    files = (join(folder, name) for folder in upwards(run.folder) for name in NAMES)
    path = run.file("config-file") or next(
        (file for file in files if holds_settings(reader, file, "mypy")), ""
    )
    values = reader.section(path, "mypy") or {}
    overrides = [(words(each.get("module")), each) for each in tables(values.get("overrides"))]
    for name, section in table(reader.value(path)).items():
        if name.startswith("mypy-"):
            overrides.append((words(name.removeprefix("mypy-")), table(section)))
    layers = [Layer(path, _options(values)), Layer(run.path, _options(run.flags))]
    layers += [Layer(path, _options(options), _modules(names)) for names, options in overrides]
    filters = [
        Filter(file, "exclude", _excluded(run.folder, strings(options.get("exclude"))))
        for file, options in ((path, values), (run.path, run.flags))
    ]
    packages = [name for key in ("p", "package", "m", "module") for name in words(run.flags.get(key))]
    listed = [*(f"{name}.*" for name in words(values.get("packages"))), *words(values.get("modules"))]
    if names := [f"{name}.*" for name in packages] or ([] if run.targets else listed):
        filters.append(Filter(run.path if packages else path, "packages", _modules(names), keeps=True))
    elif not run.targets and (named := [HERE.sub(".", name) for name in words(values.get("files"))]):
        filters.append(Filter(path, "files", globs(dirname(path), named), keeps=True))
    else:
        filters += run.reach()
    return [Setup(layers, filters)]


def _options(values: Table) -> Table:
    options: Table = {}
    for key, value in dashed(values).items():
        prefix = next((prefix for prefix in _INVERTED if key.startswith(prefix)), None)
        if prefix and key != "allow-redefinition":
            options[_INVERTED[prefix] + key.removeprefix(prefix)] = not truth(value)
        else:
            options[f"+{key}" if key.endswith("-error-code") else key] = value
    if truth(options.get("strict")):
        options.setdefault("implicit-reexport", False)
    return options


def _excluded(folder: str, patterns: list[str]) -> FileSet:
    """Return the files that the patterns match from a folder. mypy also tries them on each folder's path."""
    start = f"(?<=^{re.escape(folder)}/)" if folder else "^"
    anchored = (re.sub(r"(?<![\\\[])\^", lambda _: start, pattern.strip()) for pattern in patterns)
    return regexes(re.sub(r"(?<!\\)\$", "(?:$|(?<=/))", pattern) for pattern in anchored)


def _modules(names: list[str]) -> FileSet:
    """Return the files of these modules, whichever folder is their root."""
    escaped = (re.escape(name.replace(".", "/")) for name in names)
    paths = (path.replace(r"/\*", "(?:/.*)?").replace(r"\*", ".*") for path in escaped)
    return regexes(rf"(?:^|/){path}(?:/__init__)?\.pyi?$" for path in paths)


_FORMS = (
    Form(_STRICT, turned_off, follows="strict"),
    Form("strict-optional warn-no-return", turned_off, True),
    Form("disallow-any-* warn-unreachable", turned_off),
    Form("implicit-reexport", turned_on, True),
    Form(_LOOSE, turned_on),
    Form("follow-imports", descending("normal", "silent", "skip"), "normal"),
    Form("+disable-error-code always-true always-false untyped-calls-exclude", grown),
    Form("+enable-error-code", shrunk),
)
_VALUED = """config-file exclude p package m module follow-imports disable-error-code enable-error-code
    always-true always-false python-version cache-dir"""
MYPY = ConfigRules(
    "mypy", PYTHON, NAMES, in_every_package(read_settings, NAMES, "mypy"), _FORMS, valued=_VALUED
)
