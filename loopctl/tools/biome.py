"""Biome: its rules and files."""

from functools import partial
from posixpath import dirname

from loopctl.source.config.forms import Form, grown, turned_off
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup, extended
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import flattened
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit.directives import Directive
from loopctl.toolkit.script_lint_rules import LINTED, level_of, local_bases, resolve_levels, rules_lost
from loopctl.toolkit.tool import Tool
from loopctl.workspace.json_values import Table, strings, table, tables

_NAMES = ("biome.json", "biome.jsonc")


def _read(reader: Reader, run: Run) -> list[Setup]:
    path = reader.nearest(run.file("config-path") or run.folder, _NAMES)
    layers = [Layer("", {"+presets": ["recommended"]})]
    filters = run.reach()
    for layer in extended(path, lambda file: reader.section(file, "biome"), local_bases):
        layers.append(Layer(layer.path, _options(layer.options)))
        for override in tables(layer.options.get("overrides")):
            patterns = strings(override.get("includes") or override.get("include"))
            files = globs(dirname(path), patterns, anywhere=True)
            layers.append(Layer(layer.path, _options(override), files))
        for part in ("files", "linter"):
            for key in ("ignore", "include", "includes"):
                if patterns := strings(table(layer.options, part).get(key)):
                    files = globs(dirname(path), patterns, anywhere=True)
                    filters.append(Filter(layer.path, key, files, keeps=key != "ignore"))
    return [Setup([*layers, Layer(run.path, run.flags)], filters)]


def _options(values: Table) -> Table:
    options: Table = {}
    for key, value in flattened(values).items():
        if key.endswith((".enabled", ".recommended")):
            options[key] = value
        elif key.startswith("linter.rules.") and ".options." not in key:
            options["rule " + key.removeprefix("linter.rules.").removesuffix(".level")] = level_of(value)
    return options


_FORMS = (
    Form("rules", rules_lost),
    Form("*linter.enabled *formatter.enabled *.recommended", turned_off, True),
    Form("error-on-warnings", turned_off),
    Form("skip only", grown),
)
_VALUED, _VERBS = "config-path skip only", ("check", "ci", "lint", "format")
_CONFIG = ConfigRules("biome", SCRIPTS, _NAMES, _read, _FORMS, _VALUED, _VERBS, resolve=resolve_levels)
_ignore = partial(Directive, hint="biome-ignore", by_prefix=True)
_SUPPRESSIONS = (
    _ignore("file", r"(?m)^[\s/*]*biome-ignore-all\s+(?P<rules>[^:\n]+):"),
    _ignore("block", r"(?m)^[\s/*]*biome-ignore-start\s+(?P<rules>[^:\n]+):", until=r"biome-ignore-end\b"),
    _ignore("next-line", r"(?m)^[\s/*]*biome-ignore\s+(?P<rules>[^:\n]+):"),
)
TOOL = Tool(config=(_CONFIG,), suffixes=LINTED, suppressions=_SUPPRESSIONS)
