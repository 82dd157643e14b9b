"""mypy: its flags, in a file or on the command line, for all modules or for some."""

import re
from functools import partial
from posixpath import dirname

from loopctl.source.config.forms import Form, descending, grown, shrunk, turned_off, turned_on
from loopctl.source.config.globs import FileSet, globs, regexes
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import dashed, truth, words
from loopctl.source.languages import PYTHON
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.tool import Tool
from loopctl.workspace.json_values import Table, strings, table, tables

_NAMES = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
_STRICT = """disallow-any-generics disallow-subclassing-any disallow-untyped-calls disallow-untyped-defs
    disallow-incomplete-defs check-untyped-defs disallow-untyped-decorators warn-redundant-casts
    warn-unused-ignores warn-return-any strict-equality extra-checks"""
_LOOSE = "ignore-errors ignore-missing-imports implicit-optional allow-redefinition version help"
_INVERTED = {"no-": "", "allow-": "disallow-"}


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("config-file") or reader.nearest(run.folder, _NAMES, "mypy")
    values = reader.section(path, "mypy") or {}
    overrides = [(words(each.get("module")), each) for each in tables(values.get("overrides"))]
    for name, section in table(reader.value(path)).items():
        if name.startswith("mypy-"):
            overrides.append((words(name.removeprefix("mypy-")), table(section)))
    layers = [Layer(path, _options(values)), Layer(run.path, _options(run.flags))]
    layers += [Layer(path, _options(options), _modules(names)) for names, options in overrides]
    filters = [
        Filter(file, "exclude", regexes(pattern.strip() for pattern in strings(options.get("exclude"))))
        for file, options in ((path, values), (run.path, run.flags))
    ]
    packages = [name for key in ("p", "package", "m", "module") for name in words(run.flags.get(key))]
    if packages := packages or ([] if run.targets else words(values.get("packages"))):
        filters.append(Filter(run.path, "packages", _modules([f"{name}.*" for name in packages]), keeps=True))
    elif not run.targets and (files := words(values.get("files"))):
        filters.append(Filter(path, "files", globs(dirname(path), files), keeps=True))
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
    Form("+disable-error-code always-true always-false", grown),
    Form("+enable-error-code", shrunk),
)
_VALUED = """config-file exclude p package m module follow-imports disable-error-code enable-error-code
    always-true always-false python-version cache-dir"""
_CONFIG = ConfigRules("mypy", PYTHON, _NAMES, _read, _FORMS, valued=_VALUED)
_FLAGS, _IS_ON = r"^# mypy: (?P<rules>.*)", r"(?=\s*(?:,|$|=\s*[Tt]rue))"
_LOOSER = r"(?:allow|no(?![-_]implicit)|ignore[-_]missing|implicit)[-_][\w-]+"
_STRICTER = r"(?:disallow|warn|check|strict)[\w-]*"
# Unlike pyright, it reads `type: ignore` only after a comment's first `#`.
_ignore = partial(Directive, tools=frozenset({"dmypy"}), hint="ignore")
_flags = partial(_ignore, "file", hint="mypy:", place="own-line")
_SUPPRESSIONS = (
    _ignore("file", r"^#\s*type:\s*ignore(?=\s*(#|$))", place="top"),
    _ignore("line", r"^#\s*type:\s*ignore(?:\s*\[(?P<rules>[^\]]*)\])?(?=\s*(#|$))"),
    _flags(r"^# mypy: .*\bignore[-_]errors(?!\s*=\s*[Ff]alse)"),
    _flags(r'^# mypy: .*\bdisable[-_]error[-_]code\s*=\s*(?P<rules>"[^"]*"|[\w-]+)'),
    _flags(_FLAGS, rule=rf"(?:^|,)\s*({_LOOSER}{_IS_ON}|{_STRICTER}(?=\s*=\s*[Ff]alse))"),
    _flags(_FLAGS, rule=rf"(?:^|,)\s*({_STRICTER}){_IS_ON}", tightens=True),
)
TOOL = Tool(
    config=(_CONFIG,),
    suffixes=PYTHON,
    suppressions=_SUPPRESSIONS,
    is_common_in_scripts=True,
    safe_commands=("mypy",),
)
