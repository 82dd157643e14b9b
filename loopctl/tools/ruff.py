"""ruff: the project's own copy, or the one on PATH."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from posixpath import dirname
from typing import Any

from loopctl.model.findings import Finding, Kind
from loopctl.source.config import model
from loopctl.source.config.forms import Form, raised, turned_off, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, deciding_layer
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import flattened
from loopctl.source.languages import PYTHON
from loopctl.toolkit import python_lint_rules as lint
from loopctl.toolkit.checker import finding_at
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.interpreter import own_settings
from loopctl.toolkit.tool import CheckerSpec, Dialect, Launch, Tool
from loopctl.tools import black, flake8, isort
from loopctl.workspace.json_values import strings, table
from loopctl.workspace.paths import join
from loopctl.workspace.processes import Finished

_REMEDY = "Run `pip install ruff` in the project's environment."
# Its settings may ask for fixes, which would rewrite the files.
_CHECK = ("check", "--no-cache", "--no-fix", "--no-fix-only", "--no-respect-gitignore")
_SYNTAX = "invalid-syntax"
_SEVERITIES: dict[str, Kind] = {"info": "note", "minor": "warning", "warning": "warning"}
_NAMES = (".ruff.toml", "ruff.toml", "pyproject.toml")
_IGNORE_FILES = (".gitignore", ".ignore")
# The codes that ruff has renamed. It still takes the old ones, and RUF101 asks for the new.
_RENAMED = {
    "PGH001": "S307",
    "PGH002": "G010",
    "PIE802": "C419",
    "PLR1701": "SIM101",
    "PLW0117": "PLW0177",
    "PLW0130": "B033",
    "RUF004": "B026",
    "RUF011": "B035",
    "RUF025": "C420",
    "RUF035": "S704",
    "SIM111": "SIM110",
    "TCH006": "TC010",
    "TRIO": "ASYNC1",
    "TRY200": "B904",
    "TRY302": "TRY203",
}
_FAMILIES = {"TCH": "TC", "TRIO": "ASYNC"}


def _read_findings(result: Finished) -> Iterator[Finding]:
    for item in json.loads(result.output or "[]"):
        place = (item["filename"], item["location"]["row"], item["location"]["column"])
        kind = _SEVERITIES.get(item.get("severity", ""), "error")
        yield finding_at(place, kind, "ruff", item["code"] or _SYNTAX, item["message"])


def _set_up(folder: Path) -> str:
    files = (own_settings(folder, "ruff", name) for name in _NAMES[:2])
    return next((file.name for file in files if file), "")


def _present_code(code: str) -> str:
    family = code.rstrip("0123456789")
    return _RENAMED.get(code) or _FAMILIES.get(family, family) + code.removeprefix(family)


def _deselected(old: Any, new: Any) -> str:
    def renamed(stages: Any) -> list[Any]:
        return [(afresh, [*map(_present_code, on)], [*map(_present_code, off)]) for afresh, on, off in stages]

    return lint.deselected(renamed(old), renamed(new))


def _read_settings(reader: Reader, run: Run) -> list[Setup]:
    given = run.file("config")
    if given in reader.paths or "isolated" in run.flags:
        return [_setup(reader, run, given, run.folder, [])]
    # Each file is linted by the settings that are nearest to it.
    homes = {"", *(dirname(p) for p in reader.named(_NAMES) if reader.section(p, "ruff") is not None)}
    setups: list[Setup] = []
    for home in sorted(homes):
        inner = sorted(other for other in homes - {home} if other.startswith(f"{home}/".lstrip("/")))
        setups.append(_setup(reader, run, reader.nearest(home, _NAMES, "ruff"), home, inner))
    return setups


def _setup(reader: Reader, run: Run, path: str, home: str, inner: list[str]) -> Setup:
    chain = model.extended(
        path,
        lambda file: reader.section(file, "ruff"),
        lambda file, values: [join(dirname(file), base) for base in strings(values.get("extend"))],
    )
    part = "format" if "verb format" in run.flags else "lint"
    layers = [Layer("", {"+rules": [(True, ["E4", "E7", "E9", "F"], [])]})]
    filters = [*run.reach(), Filter(path, "nearer settings", globs("", inner))]
    filters += [Filter(path, "nearer settings", globs(home, ["."]), keeps=True)]
    filters += lint.excluded([*chain, Layer(run.path, run.flags)], run, "exclude", "extend-exclude")
    for layer in chain:
        own = table(layer.options, part)
        limits = {key.rpartition(".")[2]: value for key, value in flattened(own).items() if ".max-" in key}
        layers.append(lint.selecting(layer.path, layer.options | own | limits))
        filters += lint.excluded([Layer(layer.path, own)], run, "exclude")
    layers.append(lint.selecting(run.path, run.flags))
    owner = deciding_layer(layers, "respect-gitignore")
    if "no-respect-gitignore" not in run.flags and (not owner or owner.options["respect-gitignore"]):
        filters += model.ignore_files(reader, run, *_IGNORE_FILES)
    if owner := deciding_layer(layers, "include"):
        included = globs(home, strings(owner.options["include"]), anywhere=True, deep=True)
        filters.append(Filter(owner.path, "include", included, keeps=True))
    for layer in list(layers):
        for key in ("per-file-ignores", "extend-per-file-ignores"):
            layers += lint.excused(layer.path, home, layer.options.get(key))
    if part == "format":
        layers = [Layer(run.path, {"+rules": [], "check": "check" in run.flags or "diff" in run.flags})]
    return Setup(layers, filters)


_FORMS = (
    Form("+rules", _deselected),
    lint.BUILTINS,
    Form("line-length", raised, 88),
    Form("max-complexity", raised, 10),
    Form("max-args", raised, 5),
    Form("check", turned_off),
    Form("fix-only add-noqa", turned_on),
    lint.IDLE,
)
_VALUED = f"{lint.SELECTORS} line-length output-format target-version"
_GUARDED = (*_NAMES, *_IGNORE_FILES)
_CONFIG = ConfigRules("ruff", PYTHON, _GUARDED, _read_settings, _FORMS, _VALUED, verbs=("check", "format"))

_LIST = r"\[(?P<rules>[^\]]*)\]"
_own = partial(Directive, hint="ruff:")
_SUPPRESSIONS = (
    flake8.noqa(
        "file", rf"#\s*(?:ruff|flake8)\s*:\s*(?i:noqa)\b(?:\s*:\s*{flake8.CODES})?", place="own-line"
    ),
    flake8.noqa("line", rf"#\s*(?i:noqa)(?:\s*:\s*{flake8.CODES}|(?=\s|#|$))"),
    _own("block", rf"^#\s*ruff:\s*disable\s*{_LIST}", place="own-line", until=r"#\s*ruff:\s*enable\b"),
    _own("nearest-line", rf"#\s*ruff:\s*ignore\s*{_LIST}"),
    _own("file", rf"^#\s*ruff:\s*file-ignore\s*{_LIST}"),
    *black.SUPPRESSIONS,
    *isort.SUPPRESSIONS,
)
TOOL = Tool(
    checker=CheckerSpec(
        name="ruff",
        title="Python",
        suffixes=PYTHON,
        remedy=_REMEDY,
        found_in="venv",
        settings=_NAMES,
        set_up=_set_up,
        is_linter=True,
        by_hand=lambda _: ["check"],
        argv=lambda _package, _files: [*_CHECK, "--output-format=json"],
        read=_read_findings,
        listing=(*_CHECK, "--show-files"),
        hides=lambda finding: finding.rule == _SYNTAX,
        server=Dialect(
            lambda package: Launch([package.program("ruff", _REMEDY), "server"]),
            dict.fromkeys(PYTHON, "python"),
            # Its server calls most of them warnings, and its command calls all of them errors.
            lambda finding, _: finding.but(message=finding.message.partition("\n")[0], kind="error"),
            stands_alone=lambda path: not path.endswith("__init__.py"),
        ),
    ),
    config=(_CONFIG,),
    suffixes=PYTHON,
    suppressions=_SUPPRESSIONS,
    own_flags={"no-respect-gitignore": True},
    present_rule=_present_code,
    separate_verbs=("format",),
    is_common_in_scripts=True,
    safe_commands=("ruff check",),
)
