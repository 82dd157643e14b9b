"""ESLint: its rules, presets, ignored files and bulk suppressions, in flat or legacy settings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from posixpath import dirname
from typing import Any

from loopctl.source.config.forms import Form, listed, raised, turned_on
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, extended, ignore_files
from loopctl.source.config.reading import Reader, script_names
from loopctl.source.config.values import Code, number
from loopctl.toolkit.script_lint_rules import (
    LINTED,
    ignore_file,
    level_of,
    local_bases,
    nearest_settings,
    resolve_levels,
    rules_lost,
)
from loopctl.workspace.json_values import Table, items, strings, table, tables
from loopctl.workspace.paths import join

FLAT = script_names("eslint.config")
LEGACY = (*(f".eslintrc{end}" for end in (".js", ".cjs", ".yaml", ".yml", ".json", "")), "package.json")
SUPPRESSIONS_FILE = "eslint-suppressions.json"
NAMES = (*FLAT, *LEGACY, ".eslintignore", SUPPRESSIONS_FILE)
_IMPORT = re.compile(r"""(?m)^(?:import|const)\s+(\w+)\s+(?:from\s+|=\s*require\()["'](\.[^"']+)["']""")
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


def _flat_blocks(reader: Reader, path: str, seen: tuple[str, ...] = ()) -> Iterator[tuple[str, Table]]:
    """Yield each block with its file, and before it those of the project's own files that it draws on."""
    imports = {name: join(dirname(path), file) for name, file in _IMPORT.findall(reader.text(path))}
    for block in _blocks(reader.value(path)):
        for base in (imports[name] for name in strings(block.get("extends")) if name in imports):
            files = (file for file in (base, *script_names(base)) if file in reader.paths)
            if (file := next(files, path)) not in (path, *seen):
                yield from _flat_blocks(reader, file, (path, *seen))
        yield path, block


def _flat(reader: Reader, run: Run, path: str) -> Setup:
    layers: list[Layer] = []
    filters: list[Filter] = []
    for file, block in _flat_blocks(reader, path):
        if block.keys() - {"name"} == {"ignores"}:
            filters.append(Filter(file, "ignores", globs(dirname(path), strings(block["ignores"]))))
        else:
            layers.append(replace(_block(path, block, is_flat=True), path=file))
    if re.search(r"includeIgnoreFile|gitignore\(", reader.text(path)):
        filters += ignore_files(reader, run, ".gitignore")
    return Setup(layers, filters)


def _legacy(reader: Reader, given: str) -> Setup:
    layers: list[Layer] = []
    filters = [ignore_file(reader, path) for path in reader.named((".eslintignore",))]
    for path in [given] if given else reader.named(LEGACY):
        inside = globs("" if given else dirname(path), ["."])
        for layer in extended(path, lambda file: reader.section(file, "eslintConfig"), local_bases):
            if layer.options.get("root") is True and layer.path == path:
                layers = [replace(each, unless=each.unless | inside) for each in layers]
            layers.append(Layer(layer.path, _block(path, layer.options, is_flat=False).options, inside))
            layers += [_block(path, each, is_flat=False) for each in tables(layer.options.get("overrides"))]
            ignored = globs(dirname(path), strings(layer.options.get("ignorePatterns")), anywhere=True)
            filters.append(Filter(layer.path, "ignorePatterns", ignored))
    return Setup(layers, filters)


def _read(reader: Reader, run: Run) -> list[Setup]:
    ignored = globs(run.folder, strings(run.flags.get("ignore-pattern")), anywhere=True)
    rules = (
        (part.strip("{} '\"") for part in rule.rpartition(":")) for rule in strings(run.flags.get("rule"))
    )
    flags = Layer(run.path, run.flags | {f"rule {name}": level_of(level) for name, _, level in rules})
    setups: list[Setup] = []
    for path, reach in nearest_settings(reader, run, FLAT, given := run.file("c", "config")):
        is_flat = path.endswith(script_names("")) and "eslintrc" not in path
        own = _flat(reader, run, path) if is_flat else _legacy(reader, path)
        homes = [run.folder] if given else [dirname(path)] if is_flat else map(dirname, reader.named(LEGACY))
        layers = [*own.layers, *(_suppressed(reader, home) for home in homes), flags]
        setups.append(Setup(layers, [*reach, Filter(run.path, "ignore-pattern", ignored), *own.filters]))
    return setups


def _suppressed(reader: Reader, folder: str) -> Layer:
    """Read the file of bulk suppressions: how many findings of each rule are let through in each file."""
    path = join(folder, SUPPRESSIONS_FILE)
    files = table(reader.value(path))
    counts = [
        (file, rule, number(table(each).get("count")))
        for file in files
        for rule, each in table(files, file).items()
    ]
    return Layer(path, {"+suppressions": counts} if counts else {})


def _more_suppressed(old: Any, new: Any) -> str:
    before, after = ({(file, rule): count or 0 for file, rule, count in items(each)} for each in (old, new))
    # A file that is renamed takes its suppressions along.
    old_files, new_files = ({file for file, _ in each} for each in (before, after))
    moved = {(rule, count) for (file, rule), count in before.items() if file not in new_files}
    grown = [
        f"{rule} in {file}"
        for (file, rule), count in after.items()
        if count > before.get((file, rule), 0) and (file in old_files or (rule, count) not in moved)
    ]
    return f"gained {listed(grown)}" if grown else ""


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
    Form("+suppressions", _more_suppressed),
    Form("max-warnings", raised),
    Form("version help suppress-all", turned_on),
)
_VALUED = "c config ignore-pattern rule max-warnings ext f format"
ESLINT = ConfigRules("eslint", LINTED, (*NAMES, ".gitignore"), _read, _FORMS, _VALUED, resolve=resolve_levels)
