"""ruff, flake8, pylint, bandit and black."""

import re
from posixpath import dirname
from typing import Any

from loopctl.source.config.forms import Form, grown, listed, lowered, raised, shrunk, turned_off, turned_on
from loopctl.source.config.globs import FileSet, globs, regexes
from loopctl.source.config.ignore_files import ignore_files
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, extended, stated
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import dashed, flattened, words
from loopctl.source.languages import PYTHON
from loopctl.tools.ruff_codes import present_code
from loopctl.workspace.json_values import Table, strings, table
from loopctl.workspace.paths import join

_RUFF = (".ruff.toml", "ruff.toml", "pyproject.toml")
_IGNORE_FILES = (".gitignore", ".ignore")
_FLAKE8 = ("setup.cfg", "tox.ini", ".flake8")
_PYLINT = ("pylintrc", ".pylintrc", "pyproject.toml")
_SELECTORS = "select extend-select ignore extend-ignore exclude extend-exclude per-file-ignores config"
# gettext.install() really does make these built in.
_GETTEXT = ("_", "gettext", "ngettext", "pgettext", "npgettext")
_IDLE = Form("exit-zero version help", turned_on)


def _covers(selector: str, code: str) -> bool:
    """E covers E501 but not ERA001, though PL covers PLR0913."""
    rest = code.removeprefix(selector)
    return selector == "ALL" or (code.startswith(selector) and (not rest[:1].isalpha() or selector == "PL"))


def _is_on(stages: list[Any], code: str) -> bool:
    """A stage may start afresh, and then turns codes on and off. The longest match in it decides."""
    is_on = False
    for afresh, on, off in stages:
        named = [(each, True) for each in on] + [(each, False) for each in off]
        matches = [(len(each) * (each != "ALL"), not state) for each, state in named if _covers(each, code)]
        is_on = not max(matches)[1] if matches else is_on and not afresh
    return is_on


def _deselected(old: Any, new: Any) -> str:
    codes = sorted({code for _, on, off in (*old, *new) for code in (*on, *off)})
    lost = [code for code in codes if _is_on(old, code) and not _is_on(new, code)]
    return f"no longer include {listed(lost)}" if lost else ""


def _ruff_deselected(old: Any, new: Any) -> str:
    def renamed(stages: Any) -> list[Any]:
        return [(afresh, [*map(present_code, on)], [*map(present_code, off)]) for afresh, on, off in stages]

    return _deselected(renamed(old), renamed(new))


def _declared(old: Any, new: Any) -> str:
    return grown([*words(old), *_GETTEXT], new)


_BUILTINS = Form("builtins additional-builtins", _declared)


def _selecting(path: str, values: Table) -> Layer:
    on = words(values.get("select")) + words(values.get("extend-select"))
    off = words(values.get("ignore")) + words(values.get("extend-ignore"))
    return Layer(path, {**values, "+rules": [("select" in values, on, off)]})


def _excused(path: str, folder: str, value: object) -> list[Layer]:
    pairs = table(value) or dict(
        re.findall(r"([^\s,:]+):\s*((?:[A-Z]+\d*\b[\s,]*)+)", " ".join(strings(value)))
    )
    return [
        Layer(path, {"+rules": [(False, [], words(codes))]}, globs(folder, [name], anywhere=True, deep=True))
        for name, codes in pairs.items()
    ]


def _excluded(layers: list[Layer], run: Run, *keys: str) -> list[Filter]:
    def files(layer: Layer, key: str) -> FileSet:
        folder = run.folder if layer.path == run.path else dirname(layer.path)
        return globs(folder, words(layer.options[key]), anywhere=True, deep=True)

    return [
        Filter(each.path, key, files(each, key)) for each in layers for key in keys if key in each.options
    ]


def _ruff(reader: Reader, run: Run) -> list[Setup]:
    given = run.file("config")
    if given in reader.paths or "isolated" in run.flags:
        return [_ruff_setup(reader, run, given, run.folder, [])]
    # Each file is linted by the settings that are nearest to it.
    homes = {dirname(path) for path in reader.named(_RUFF) if reader.section(path, "ruff") is not None} | {""}
    return [
        _ruff_setup(
            reader,
            run,
            reader.nearest(home, _RUFF, "ruff"),
            home,
            sorted(other for other in homes if other != home and other.startswith(f"{home}/".lstrip("/"))),
        )
        for home in sorted(homes)
    ]


def _ruff_setup(reader: Reader, run: Run, path: str, home: str, inner: list[str]) -> Setup:
    chain = extended(
        path,
        lambda file: reader.section(file, "ruff"),
        lambda file, values: [join(dirname(file), base) for base in strings(values.get("extend"))],
    )
    part = "format" if "verb format" in run.flags else "lint"
    layers = [Layer("", {"+rules": [(True, ["E4", "E7", "E9", "F"], [])]})]
    filters = [*run.reach(), Filter(path, "nearer settings", globs("", inner))]
    filters += [Filter(path, "nearer settings", globs(home, ["."]), keeps=True)]
    filters += _excluded([*chain, Layer(run.path, run.flags)], run, "exclude", "extend-exclude")
    for layer in chain:
        own = table(layer.options, part)
        limits = {key.rpartition(".")[2]: value for key, value in flattened(own).items() if ".max-" in key}
        layers.append(_selecting(layer.path, layer.options | own | limits))
        filters += _excluded([Layer(layer.path, own)], run, "exclude")
    layers.append(_selecting(run.path, run.flags))
    owner = stated(layers, "respect-gitignore")
    if "no-respect-gitignore" not in run.flags and (not owner or owner.options["respect-gitignore"]):
        filters += ignore_files(reader, run, *_IGNORE_FILES)
    if owner := stated(layers, "include"):
        included = globs(home, strings(owner.options["include"]), anywhere=True, deep=True)
        filters.append(Filter(owner.path, "include", included, keeps=True))
    for layer in list(layers):
        for key in ("per-file-ignores", "extend-per-file-ignores"):
            layers += _excused(layer.path, home, layer.options.get(key))
    if part == "format":
        layers = [Layer(run.path, {"+rules": [], "check": "check" in run.flags or "diff" in run.flags})]
    return Setup(layers, filters)


def _flake8(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("config") or reader.nearest(run.folder, _FLAKE8, "flake8", climb=False)
    stating = [Layer(path, dashed(reader.section(path, "flake8") or {})), Layer(run.path, run.flags)]
    values = {"select": "ALL", "ignore": "E121 E123 E126 E226 E24 E704 W503 W504"}
    values |= stating[0].options | stating[1].options
    layers = [*stating, _selecting(path or run.path, values)]
    layers += _excused(path or run.path, run.folder, values.get("per-file-ignores"))
    return [Setup(layers, [*run.reach(), *_excluded(stating, run, "exclude", "extend-exclude")])]


def _pylint(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("rcfile") or reader.nearest(run.folder, _PYLINT, climb=False)
    sections = (reader.section(path, "pylint") or {}) if path.endswith(".toml") else table(reader.value(path))
    values = dashed({key.rpartition(".")[2]: value for key, value in flattened(sections).items()})
    layers: list[Layer] = []
    filters = run.reach()
    for file, options in ((path, values), (run.path, run.flags)):
        off = words(options.get("disable")) + words(options.get("d"))
        layers.append(Layer(file, {**options, "+disable": off}))
        filters += _excluded(layers[-1:], run, "ignore")
        filters.append(Filter(file, "ignore-paths", regexes(words(options.get("ignore-paths")), "^")))
        names = regexes(words(options.get("ignore-patterns")), "(?:^|/)")
        filters.append(Filter(file, "ignore-patterns", names))
    return [Setup(layers, filters)]


def _bandit(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("c", "configfile", "ini") or join(run.folder, ".bandit")
    layers = [Layer(path, reader.section(path, "bandit") or {}), Layer(run.path, run.flags)]
    skipped = [
        Layer(each.path, {"+skips": [w for k in ("skips", "skip", "s") for w in words(each.options.get(k))]})
        for each in layers
    ]
    return [
        Setup([*layers, *skipped], [*run.reach(), *_excluded(layers, run, "exclude_dirs", "exclude", "x")])
    ]


def _black(reader: Reader, run: Run) -> list[Setup]:
    path = run.file("config") or reader.nearest(run.folder, ("pyproject.toml",), "black")
    layers = [Layer(path, dashed(reader.section(path, "black") or {})), Layer(run.path, run.flags)]
    filters = [
        Filter(
            layer.path,
            key,
            regexes("".join(each.split()).replace("/", "(?:^|/)", 1) for each in strings(value)),
        )
        for layer in layers
        for key, value in layer.options.items()
        if key.endswith("exclude")
    ]
    if not stated(layers, "exclude"):
        filters += ignore_files(reader, run, ".gitignore")
    return [Setup(layers, [*run.reach(), *filters])]


RUFF = ConfigRules(
    "ruff",
    PYTHON,
    (*_RUFF, *_IGNORE_FILES),
    _ruff,
    (
        Form("+rules", _ruff_deselected),
        _BUILTINS,
        Form("line-length", raised, 88),
        Form("max-complexity", raised, 10),
        Form("max-args", raised, 5),
        Form("check", turned_off),
        Form("fix-only add-noqa", turned_on),
        _IDLE,
    ),
    valued=f"{_SELECTORS} line-length output-format target-version",
    verbs=("check", "format"),
)
FLAKE8 = ConfigRules(
    "flake8",
    PYTHON,
    _FLAKE8,
    _flake8,
    (
        Form("+rules", _deselected),
        Form("max-line-length", raised, 79),
        Form("max-complexity", raised),
        _BUILTINS,
        _IDLE,
    ),
    valued=f"{_SELECTORS} max-line-length max-complexity format",
)
PYLINT = ConfigRules(
    "pylint",
    PYTHON,
    _PYLINT,
    _pylint,
    (
        Form("+disable ignored-modules ignored-classes generated-members", grown),
        _BUILTINS,
        Form("enable fail-on load-plugins", shrunk),
        Form("fail-under", lowered, 10),
        Form("max-line-length", raised, 100),
        Form("max-args", raised, 5),
        Form("max-*", raised),
        Form("errors-only E", turned_on),
        _IDLE,
    ),
    valued="rcfile disable d enable fail-under fail-on ignore ignore-paths ignore-patterns max-line-length j",
)
BANDIT = ConfigRules(
    "bandit",
    PYTHON,
    (".bandit", "pyproject.toml"),
    _bandit,
    (Form("+skips severity-level confidence-level", grown), Form("ll lll ii iii", turned_on), _IDLE),
    valued="c configfile ini s skip x exclude f severity-level confidence-level",
)
BLACK = ConfigRules(
    "black",
    PYTHON,
    ("pyproject.toml",),
    _black,
    (Form("check", turned_off),),
    valued="config exclude extend-exclude force-exclude l line-length",
)
