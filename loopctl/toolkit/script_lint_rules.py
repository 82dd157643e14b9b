"""What the settings of JavaScript's linters have in common: rule levels, presets and ignore files."""

from posixpath import basename, dirname
from typing import Any

from loopctl.model.findings import Kind
from loopctl.source.config.forms import listed
from loopctl.source.config.globs import globs
from loopctl.source.config.model import Filter
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import last, number
from loopctl.source.languages import SCRIPTS
from loopctl.workspace.json_values import Table, items, strings
from loopctl.workspace.paths import join

LINTED = (*SCRIPTS, ".vue", ".svelte")
_LEVELS = {"0": 0, "off": 0, "info": 0, "1": 1, "warn": 1, "2": 2, "error": 2, "on": 2}


def level_of(value: object) -> int | None:
    first = next(iter(items(value)), None)
    # YAML reads a bare `off` as false.
    return 0 if first is False else _LEVELS.get(str(first))


def ignore_file(reader: Reader, path: str) -> Filter:
    lines = [line.strip() for line in reader.text(path).splitlines() if line.strip() and line[0] != "#"]
    return Filter(path, basename(path), globs(dirname(path), lines, anywhere=True))


def local_bases(path: str, values: Table) -> list[str]:
    return [join(dirname(path), base) for base in strings(values.get("extends")) if base.startswith(".")]


def resolve_levels(options: Table, _: frozenset[Kind]) -> Table:
    limit = number(last(options.get("max-warnings")))
    warnings_fail = "error-on-warnings" in options or (limit is not None and limit >= 0)
    rules = {
        key.removeprefix("rule "): level >= 2 - warnings_fail
        for key, level in options.items()
        if key.startswith("rule ") and level is not None
    }
    presets = [each for each in options.get("+presets", []) if not each.startswith(".")]
    return {**options, "rules": (rules, bool(presets)), "presets": presets}


def rules_lost(old: Any, new: Any) -> str:
    # What a preset turns on cannot be read, so any rule may have come from one.
    was_on = {name: old[0].get(name, old[1]) for name in sorted({*old[0], *new[0]})}
    lost = [name for name, is_on in was_on.items() if is_on and not new[0].get(name, False)]
    return f"no longer fail on {listed(lost)}" if lost else ""
