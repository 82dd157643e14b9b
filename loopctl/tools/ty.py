"""ty: the project's own copy, or the one on PATH."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname

from loopctl.model.findings import Finding, Kind
from loopctl.source.config.forms import Form, grown, silenced, turned_off, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import (
    EVERY_PACKAGE,
    ConfigRules,
    Filter,
    Layer,
    Run,
    Setup,
    in_every_package,
)
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import flattened, truth, words
from loopctl.source.languages import PYTHON
from loopctl.toolkit.checker import finding_at
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.interpreter import own_settings, python_packages
from loopctl.toolkit.tool import CheckerSpec, Dialect, Launch, Package, Tool
from loopctl.workspace.json_values import Table, strings, table, tables
from loopctl.workspace.processes import Finished

_REMEDY = "Run `pip install ty` in the project's environment."
# The scope says what is ignored, so that a later line in .gitignore hides nothing.
_CHECK = ("check", "--output-format=gitlab", "--no-respect-ignore-files")
_SYNTAX = "invalid-syntax"
_SEVERITIES: dict[str, Kind] = {"info": "note", "minor": "warning", "warning": "warning"}
_NAMES = ("ty.toml", "pyproject.toml")
# The defaults of ty 1.5, by the start of a rule's name. Any other rule is an error.
_IGNORED = """blanket-ignore-comment disjoint-cast division-by-zero dynamic-function-decorator-return
    invalid-legacy-positional-parameter mismatched-enum mismatched-namedtuple mismatched-sentinel
    missing-direct-dependency missing-override-decorator missing-type-argument non-exhaustive-match
    possibly-missing-attribute possibly-missing-import possibly-unresolved-reference
    redundant-condition-strict truthiness-test-of-none-union unsound- unsupported-dynamic-base"""
_WARNED = """ambiguous-protocol-member deprecated experimental-syntax ineffective-final
    invalid-ignore-comment invalid-enum-member-annotation invalid-named-tuple-override mismatched-
    possibly-missing- pydantic-discarded redundant- renamed-rule single-overload
    subclass-of-dataclass-with-order suspicious-type-is truthiness-test undefined-reveal unknown-rule
    unresolved-global unsupported-base unused- useless-overload-body"""


def _read_findings(result: Finished) -> Iterator[Finding]:
    for item in json.loads(result.output or "[]"):
        start = item["location"].get("positions", {}).get("begin", {})
        place = (item["location"]["path"], start.get("line", 0), start.get("column", 0))
        kind, rule = _SEVERITIES.get(item["severity"], "error"), item["check_name"]
        yield finding_at(place, kind, "ty", rule, item["description"].removeprefix(f"{rule}: "))


def _set_up(folder: Path) -> str:
    return file.name if (file := own_settings(folder, "ty", _NAMES[0])) else ""


def _by_hand(package: Package) -> list[str]:
    is_inside = os.path.dirname(package.program("ty", _REMEDY)) == os.path.dirname(package.python)
    return ["check"] if is_inside else ["check", "--python", package.python]


def _launch(package: Package) -> Launch:
    settings = {"diagnosticMode": "workspace", "configuration": {"environment": {"python": package.python}}}
    command = [package.program("ty", _REMEDY), "server"]
    return Launch(command, {"PYTHONPATH": package.python_path}, settings={"ty": settings})


def _read_settings(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("config-file") or reader.nearest(run.file("project") or run.folder, _NAMES, "ty")
    values, home = reader.section(path, "ty") or {}, dirname(path)
    layers = [Layer(path, flattened(values))]
    for override in tables(values.get("overrides")):
        files = globs(home, strings(override.get("include")) or ["."])
        layers.append(Layer(path, flattened(override), files, globs(home, strings(override.get("exclude")))))
    names = ("error", "warn", "ignore")
    levels = {f"rules.{rule}": level for level in names for rule in words(run.flags.get(level))}
    filters = [
        *run.reach(),
        Filter(path, "src.exclude", globs(home, strings(table(values, "src").get("exclude")))),
        Filter(run.path, "exclude", globs(run.folder, strings(run.flags.get("exclude")), anywhere=True)),
    ]
    if included := strings(table(values, "src").get("include")):
        filters.append(Filter(path, "src.include", globs(home, included), keeps=True))
    return [Setup([*layers, Layer(run.path, run.flags | levels)], filters)]


def _default(rule: str) -> str:
    if rule.startswith(tuple(_IGNORED.split())):
        return "ignore"
    return "warn" if rule.startswith(tuple(_WARNED.split())) else "error"


def _resolve(options: Table, kinds: frozenset[Kind]) -> Table:
    """Keep the rules that count differently than by default."""
    switches = ("error-on-warning", "terminal.error-on-warning")
    is_strict = "warning" in kinds or any(truth(options.get(key)) for key in switches)
    counted = ("error", "warn") if is_strict else ("error",)
    resolved = {key: value for key, value in options.items() if not key.startswith("rules.")}
    for key in options.keys() - resolved.keys():
        counts = options[key] in counted
        if key == "rules.all" or counts != (_default(key.removeprefix("rules.")) in counted):
            resolved[key] = counts
    return resolved


_FORMS = (
    Form("rules.*", silenced),
    Form("analysis.allowed-unresolved-imports analysis.replace-imports-with-any", grown),
    Form("analysis.respect-type-ignore-comments", turned_on, True),
    Form("error-on-warning terminal.error-on-warning", turned_off),
    Form("exit-zero", turned_on),
)
_VALUED = "error warn ignore exclude config-file project python python-version output-format"
_CONFIG = ConfigRules(
    "ty",
    PYTHON,
    _NAMES,
    in_every_package(_read_settings, _NAMES, "ty"),
    _FORMS,
    valued=_VALUED,
    verbs=("check",),
    resolve=_resolve,
)
_IGNORE = r"#\s*ty:\s*ignore(?:\s*\[(?P<rules>[^\]]*)\]|(?=\s|$))"
_SUPPRESSIONS = (Directive("file", _IGNORE, hint="ty:", place="top"), Directive("line", _IGNORE, hint="ty:"))
TOOL = Tool(
    checker=CheckerSpec(
        name="ty",
        title="Python",
        suffixes=PYTHON,
        remedy=_REMEDY,
        found_in="venv",
        also_reads=("py.typed", ".pth"),
        packages=lambda scope, sources: [scope.folder, *python_packages(scope, "ty", "ty.toml", sources)],
        settings=_NAMES,
        set_up=_set_up,
        replaces=("pyright",),
        by_hand=_by_hand,
        argv=lambda package, _files: [*_CHECK, "--python", package.python],
        read=_read_findings,
        hides=lambda finding: finding.rule == _SYNTAX,
        server=Dialect(
            _launch,
            dict.fromkeys(PYTHON, "python"),
            lambda finding, _: finding.but(message=finding.message.partition("\n")[0]),
        ),
    ),
    config=(_CONFIG,),
    suffixes=PYTHON,
    suppressions=_SUPPRESSIONS,
    own_flags={EVERY_PACKAGE: True},
)
