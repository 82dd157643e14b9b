"""What the settings of JavaScript's linters have in common: rule levels, presets and ignore files."""

from pathlib import Path
from posixpath import basename, dirname
from typing import Any

from loopctl.model.findings import Kind
from loopctl.source.config.forms import listed
from loopctl.source.config.globs import globs
from loopctl.source.config.model import Filter, Run
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import last, number
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit.folders import is_within
from loopctl.workspace.json_values import Table, items, strings
from loopctl.workspace.paths import join

LINTED = (*SCRIPTS, ".vue", ".svelte")
_LEVELS = {"0": 0, "off": 0, "info": 0, "1": 1, "warn": 1, "2": 2, "error": 2, "on": 2, "allow": 0, "deny": 2}


def level_of(value: object) -> int | None:
    first = next(iter(items(value)), None)
    # YAML reads a bare `off` as false.
    return 0 if first is False else _LEVELS.get(str(first))


def first_file(folder: Path, names: tuple[str, ...]) -> str:
    """Return the first of the names that a file in the folder has, or nothing."""
    return next((name for name in names if (folder / name).is_file()), "")


def nearest_settings(
    reader: Reader, run: Run, names: tuple[str, ...], given: str = ""
) -> list[tuple[str, list[Filter]]]:
    """Return each settings file, with the filters that keep the files which it is nearest to.

    The empty name stands for the defaults. A file that is `given` takes the place of all others.
    """
    if given:
        return [(given, run.reach())]
    homes = sorted({"", *map(dirname, reader.named(names))})
    found: list[tuple[str, list[Filter]]] = []
    for home in homes:
        path = reader.nearest(home, names)
        inner = [f"!{other}" for other in homes if other != home and is_within(other, home)]
        own = Filter(path, "nearer settings", globs("", [home or ".", *inner]), keeps=True)
        found.append((path, [*run.reach(), own]))
    return found


def ignore_file(reader: Reader, path: str) -> Filter:
    lines = [line.strip() for line in reader.text(path).splitlines() if line.strip() and line[0] != "#"]
    return Filter(path, basename(path), globs(dirname(path), lines, anywhere=True))


def local_bases(path: str, values: Table) -> list[str]:
    bases = strings(values.get("extends"))
    return [join(dirname(path), base) for base in bases if base.startswith(".") or base.endswith(".json")]


def resolve_levels(options: Table, kinds: frozenset[Kind]) -> Table:
    limit = number(last(options.get("max-warnings")))
    is_told = not options.keys().isdisjoint(("error-on-warnings", "deny-warnings"))
    warnings_fail = "warning" in kinds or is_told or (limit is not None and limit >= 0)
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
