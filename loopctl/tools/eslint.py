"""ESLint: its rules, presets and ignored files, in flat or legacy settings."""

from functools import partial
from posixpath import dirname
from typing import Any

from loopctl.source.config.forms import Form, listed, raised, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, extended
from loopctl.source.config.reading import Reader, script_names
from loopctl.source.config.values import Code
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.script_lint_rules import (
    LINTED,
    ignore_file,
    level_of,
    local_bases,
    resolve_levels,
    rules_lost,
)
from loopctl.toolkit.tool import Tool
from loopctl.workspace.json_values import Table, items, strings, table, tables
from loopctl.workspace.paths import join

_FLAT = script_names("eslint.config")
_LEGACY = (*(f".eslintrc{end}" for end in (".js", ".cjs", ".yaml", ".yml", ".json", "")), "package.json")
_NAMES = (*_FLAT, *_LEGACY, ".eslintignore")
_PRESET_RANKS = ("recommended", "strict", "all")


def _block(path: str, block: Table, *, is_flat: bool) -> Layer:
    rules = table(block, "rules")
    presets = [*strings(block.get("extends")), *strings(block.get("...")), *strings(rules.get("..."))]
    options = {f"rule {name}": level_of(value) for name, value in rules.items()}
    files = globs(dirname(path), strings(block.get("files")), anywhere=not is_flat)
    ignored = strings(block.get("ignores" if is_flat else "excludedFiles"))
    excused = globs(dirname(path), ignored, anywhere=not is_flat)
    return Layer(path, {**options, "+presets": presets}, files if files.patterns else None, excused)


def _blocks(value: object) -> list[Table]:
    if isinstance(value, Code):
        return [{"extends": [value]}]
    parts = items(value)
    return [block for each in parts for block in _blocks(each)] if parts is value else tables(value)


def _read(reader: Reader, run: Run) -> list[Setup]:
    given = run.file("c", "config")
    patterns = globs(run.folder, strings(run.flags.get("ignore-pattern")), anywhere=True)
    filters = [*run.reach(), Filter(run.path, "ignore-pattern", patterns)]
    layers: list[Layer] = []
    path = given or reader.nearest(run.folder, _FLAT)
    if path.endswith(script_names("")) and "eslintrc" not in path:
        for block in _blocks(reader.value(path)):
            if block.keys() - {"name"} == {"ignores"}:
                filters.append(Filter(path, "ignores", globs(dirname(path), strings(block["ignores"]))))
            else:
                layers.append(_block(path, block, is_flat=True))
    else:
        filters.append(ignore_file(reader, join(run.folder, ".eslintignore")))
        for path in [given] if given else reader.named(_LEGACY):
            inside = globs("" if given else dirname(path), ["."])
            for layer in extended(path, lambda file: reader.section(file, "eslintConfig"), local_bases):
                layers.append(Layer(layer.path, _block(path, layer.options, is_flat=False).options, inside))
                overrides = tables(layer.options.get("overrides"))
                layers += [_block(path, each, is_flat=False) for each in overrides]
                ignored = globs(dirname(path), strings(layer.options.get("ignorePatterns")), anywhere=True)
                filters.append(Filter(layer.path, "ignorePatterns", ignored))
    for rule in strings(run.flags.get("rule")):
        name, _, level = (part.strip("{} '\"") for part in rule.rpartition(":"))
        layers.append(Layer(run.path, {f"rule {name}": level_of(level)}))
    return [Setup([*layers, Layer(run.path, run.flags)], filters)]


def _presets_lost(old: Any, new: Any) -> str:
    def strength(preset: str) -> int:
        name = preset.lower()
        rank = max((at for at, word in enumerate(_PRESET_RANKS) if word in name), default=0)
        return 0 if "prettier" in name else 1 + rank + ("checked" in name)

    # Names differ between the two kinds of settings file, so only their number and rank are compared.
    lost = [name for name in old if name not in new]
    return f"lost {listed(lost)}" if sum(map(strength, new)) < sum(map(strength, old)) else ""


_FORMS = (
    Form("rules", rules_lost),
    Form("presets", _presets_lost),
    Form("max-warnings", raised),
    Form("version help suppress-all", turned_on),
)
_VALUED = "c config ignore-pattern rule max-warnings ext f format"
_CONFIG = ConfigRules("eslint", LINTED, _NAMES, _read, _FORMS, valued=_VALUED, resolve=resolve_levels)
_ENABLE = r"^/[/*]\s*(?:es|ox)lint-enable\b"
_RULES, _SET_TO = r"(?:\s+(?P<rules>[@\w].*?))??", r"""([@\w/-]+)["']?\s*:\s*\[?\s*["']?"""
_disable = partial(Directive, tools=frozenset({"oxlint"}), hint="lint-disable")
_configure = partial(Directive, "file", r"(?s)^/\*\s*eslint\s(?P<rules>.*)\*/", hint="eslint")
_SUPPRESSIONS = (
    _disable("next-line", rf"(?s)^/[/*]\s*(?:es|ox)lint-disable-next-line{_RULES}(?=\s+--|\s*(?:\*/)?\Z)"),
    _disable("line", rf"(?s)^/[/*]\s*(?:es|ox)lint-disable-line{_RULES}(?=\s+--|\s*(?:\*/)?\Z)"),
    Directive(
        "block", rf"(?s)^/\*\s*eslint-disable{_RULES}(?=\s+--|\s*\*/\Z)", hint="eslint-disable", until=_ENABLE
    ),
    _configure(rule=rf"{_SET_TO}(?:off|0)\b"),
    _configure(rule=rf"{_SET_TO}(?:warn|1)\b", demotes=True),
)
TOOL = Tool(config=(_CONFIG,), suffixes=LINTED, suppressions=_SUPPRESSIONS, safe_commands=("eslint",))
