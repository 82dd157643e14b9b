"""eslint, biome and prettier."""

from posixpath import basename, dirname
from typing import Any

from loopctl.model.findings import Kind
from loopctl.source.config.forms import Form, grown, listed, raised, turned_off, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, extended
from loopctl.source.config.reading import Reader, scripted
from loopctl.source.config.values import Code, flattened, last, number
from loopctl.source.languages import SCRIPTS
from loopctl.workspace.json_values import Table, items, strings, table, tables
from loopctl.workspace.paths import join

_FLAT = scripted("eslint.config")
_LEGACY = (*(f".eslintrc{end}" for end in (".js", ".cjs", ".yaml", ".yml", ".json", "")), "package.json")
_BIOME = ("biome.json", "biome.jsonc")
_LEVELS = {"0": 0, "off": 0, "info": 0, "1": 1, "warn": 1, "2": 2, "error": 2, "on": 2}
_PRESET_RANKS = ("recommended", "strict", "all")


def _level(value: object) -> int | None:
    first = next(iter(items(value)), None)
    # YAML reads a bare `off` as false.
    return 0 if first is False else _LEVELS.get(str(first))


def _ignore_file(reader: Reader, path: str) -> Filter:
    lines = [line.strip() for line in reader.text(path).splitlines() if line.strip() and line[0] != "#"]
    return Filter(path, basename(path), globs(dirname(path), lines, anywhere=True))


def _block(path: str, block: Table, *, is_flat: bool) -> Layer:
    rules = table(block, "rules")
    presets = [each for key in ("extends", "...") for each in strings(block.get(key))] + strings(
        rules.get("...")
    )
    options = {f"rule {name}": _level(value) for name, value in rules.items()}
    files, excused = (
        globs(dirname(path), strings(value), anywhere=not is_flat)
        for value in (block.get("files"), block.get("ignores" if is_flat else "excludedFiles"))
    )
    return Layer(path, {**options, "+presets": presets}, files if files.patterns else None, excused)


def _blocks(value: object) -> list[Table]:
    if isinstance(value, Code):
        return [{"extends": [value]}]
    parts = items(value)
    return [block for each in parts for block in _blocks(each)] if parts is value else tables(value)


def _eslint(reader: Reader, run: Run) -> list[Setup]:
    given = run.file("c", "config")
    patterns = globs(run.folder, strings(run.flags.get("ignore-pattern")), anywhere=True)
    filters = [*run.reach(), Filter(run.path, "ignore-pattern", patterns)]
    layers: list[Layer] = []
    if (path := given or reader.nearest(run.folder, _FLAT)).endswith(scripted("")) and "eslintrc" not in path:
        for block in _blocks(reader.value(path)):
            if block.keys() - {"name"} == {"ignores"}:
                filters.append(Filter(path, "ignores", globs(dirname(path), strings(block["ignores"]))))
            else:
                layers.append(_block(path, block, is_flat=True))
    else:
        filters.append(_ignore_file(reader, join(run.folder, ".eslintignore")))
        for path in [given] if given else reader.named(_LEGACY):
            inside = globs("" if given else dirname(path), ["."])
            for layer in extended(path, lambda file: reader.section(file, "eslintConfig"), _local_bases):
                layers.append(Layer(layer.path, _block(path, layer.options, is_flat=False).options, inside))
                layers += [
                    _block(path, each, is_flat=False) for each in tables(layer.options.get("overrides"))
                ]
                ignored = globs(dirname(path), strings(layer.options.get("ignorePatterns")), anywhere=True)
                filters.append(Filter(layer.path, "ignorePatterns", ignored))
    for rule in strings(run.flags.get("rule")):
        name, _, level = (part.strip("{} '\"") for part in rule.rpartition(":"))
        layers.append(Layer(run.path, {f"rule {name}": _level(level)}))
    return [Setup([*layers, Layer(run.path, run.flags)], filters)]


def _local_bases(path: str, values: Table) -> list[str]:
    return [join(dirname(path), base) for base in strings(values.get("extends")) if base.startswith(".")]


def _biome(reader: Reader, run: Run) -> list[Setup]:
    path = reader.nearest(run.file("config-path") or run.folder, _BIOME)
    layers = [Layer("", {"+presets": ["recommended"]})]
    filters = run.reach()
    for layer in extended(path, lambda file: reader.section(file, "biome"), _local_bases):
        layers.append(Layer(layer.path, _biome_options(layer.options)))
        for override in tables(layer.options.get("overrides")):
            files = globs(
                dirname(path), strings(override.get("includes") or override.get("include")), anywhere=True
            )
            layers.append(Layer(layer.path, _biome_options(override), files))
        for part in ("files", "linter"):
            for key in ("ignore", "include", "includes"):
                if patterns := strings(table(layer.options, part).get(key)):
                    files = globs(dirname(path), patterns, anywhere=True)
                    filters.append(Filter(layer.path, key, files, keeps=key != "ignore"))
    return [Setup([*layers, Layer(run.path, run.flags)], filters)]


def _biome_options(values: Table) -> Table:
    options: Table = {}
    for key, value in flattened(values).items():
        if key.endswith((".enabled", ".recommended")):
            options[key] = value
        elif key.startswith("linter.rules.") and ".options." not in key:
            options["rule " + key.removeprefix("linter.rules.").removesuffix(".level")] = _level(value)
    return options


def _prettier(reader: Reader, run: Run) -> list[Setup]:
    ignored = _ignore_file(reader, run.file("ignore-path") or join(run.folder, ".prettierignore"))
    is_checking = any(flag in run.flags for flag in ("check", "c", "list-different", "l"))
    return [Setup([Layer(run.path, {"check": is_checking})], [*run.reach(), ignored])]


def _resolve(options: Table, _: frozenset[Kind]) -> Table:
    limit = number(last(options.get("max-warnings")))
    warnings_fail = "error-on-warnings" in options or (limit is not None and limit >= 0)
    rules = {
        key.removeprefix("rule "): level >= 2 - warnings_fail
        for key, level in options.items()
        if key.startswith("rule ") and level is not None
    }
    presets = [each for each in options.get("+presets", []) if not each.startswith(".")]
    return {**options, "rules": (rules, bool(presets)), "presets": presets}


def _rules_lost(old: Any, new: Any) -> str:
    # What a preset turns on cannot be read, so any rule may have come from one.
    was_on = {name: old[0].get(name, old[1]) for name in sorted({*old[0], *new[0]})}
    lost = [name for name, is_on in was_on.items() if is_on and not new[0].get(name, False)]
    return f"no longer fail on {listed(lost)}" if lost else ""


def _presets_lost(old: Any, new: Any) -> str:
    def strength(presets: list[str]) -> int:
        names = [name.lower() for name in presets if "prettier" not in name.lower()]
        ranks = (
            max((at for at, word in enumerate(_PRESET_RANKS) if word in name), default=0) for name in names
        )
        return sum(1 + rank + ("checked" in name) for rank, name in zip(ranks, names, strict=True))

    # Names differ between the two kinds of settings file, so only their number and rank are compared.
    lost = [name for name in old if name not in new]
    return f"lost {listed(lost)}" if strength(new) < strength(old) else ""


ESLINT = ConfigRules(
    "eslint",
    (*SCRIPTS, ".vue", ".svelte"),
    (*_FLAT, *_LEGACY, ".eslintignore"),
    _eslint,
    (
        Form("rules", _rules_lost),
        Form("presets", _presets_lost),
        Form("max-warnings", raised),
        Form("version help suppress-all", turned_on),
    ),
    valued="c config ignore-pattern rule max-warnings ext f format",
    resolve=_resolve,
)
BIOME = ConfigRules(
    "biome",
    SCRIPTS,
    _BIOME,
    _biome,
    (
        Form("rules", _rules_lost),
        Form("*linter.enabled *formatter.enabled *.recommended", turned_off, True),
        Form("error-on-warnings", turned_off),
        Form("skip only", grown),
    ),
    valued="config-path skip only",
    verbs=("check", "ci", "lint", "format"),
    resolve=_resolve,
)
PRETTIER = ConfigRules(
    "prettier",
    SCRIPTS,
    (".prettierignore",),
    _prettier,
    (Form("check", turned_off),),
    valued="ignore-path config",
)
