"""Biome: its rules and files, in root and nested settings."""

from functools import partial
from posixpath import dirname

from loopctl.source.config import model
from loopctl.source.config.forms import Form, descending, grown, lowered, turned_off
from loopctl.source.config.globs import FileSet, globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.config.values import flattened
from loopctl.toolkit import script_lint_rules as lint
from loopctl.workspace.json_values import Table, strings, table, tables

NAMES = ("biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc")
SUFFIXES = (*lint.LINTED, ".astro", ".json", ".jsonc", ".css", ".graphql", ".gql", ".html", ".svg", ".md")
_ROOT = "//"


def is_nested(values: Table) -> bool:
    return values.get("root") is False or _ROOT in strings(values.get("extends"))


def _read(reader: Reader, run: Run) -> list[Setup]:
    place = run.file("config-path")
    given = place if place in reader.paths else place and reader.nearest(place, NAMES)
    return [_setup(reader, run, *each) for each in lint.nearest_settings(reader, run, NAMES, given)]


def _setup(reader: Reader, run: Run, path: str, filters: list[Filter]) -> Setup:
    layers, home = [Layer("", {"+presets": ["recommended"]})], dirname(path)
    options = partial(_options, only_lints="verb lint" in run.flags)
    for layer in model.extended(path, lambda file: reader.section(file, "biome"), partial(_bases, reader)):
        layers.append(Layer(layer.path, options(layer.options)))
        base = dirname(layer.path) if layer.path.endswith(NAMES) else home
        for override in tables(layer.options.get("overrides")):
            files = _files(base, override.get("includes") or override.get("include"))
            layers.append(Layer(layer.path, options(override), files))
        for part in ("files", "linter"):
            for key in ("ignore", "include", "includes"):
                if patterns := table(layer.options, part).get(key):
                    filters.append(Filter(layer.path, key, _files(base, patterns), keeps=key != "ignore"))
        if table(layer.options, "vcs").get("useIgnoreFile"):
            filters += model.ignore_files(reader, run, ".gitignore", ".ignore")
    return Setup([*layers, Layer(run.path, run.flags)], filters)


def _bases(reader: Reader, path: str, values: Table) -> list[str]:
    above = (each for each in reader.named(NAMES) if each != path and path.startswith(dirname(each)))
    root = [next(above, "")] if _ROOT in strings(values.get("extends")) else []
    return [*root, *lint.local_bases(path, values)]


def _files(folder: str, patterns: object) -> FileSet:
    listed = [each.replace("!!", "!", 1) for each in strings(patterns)]
    # A list of nothing but exceptions adds to that of the settings which it extends.
    everything = ["**"] if listed and all(each.startswith("!") for each in listed) else []
    return globs(folder, [*everything, *listed], anywhere=True)


def _options(values: Table, only_lints: bool) -> Table:
    options: Table = {}
    for key, value in flattened(values).items():
        group, _, name = key.rpartition(".")
        if only_lints and "linter" not in key and key != "files.maxSize":
            continue
        if name == "preset":
            options |= {f"{group}.recommended": value != "none", f"{group}.all": value == "all"}
        elif name in ("enabled", "recommended", "all", "maxSize") or group == "linter.domains":
            options[key] = value
        elif key.startswith("linter.rules.") and ".options." not in key and name != "fix":
            options["rule " + key.removeprefix("linter.rules.").removesuffix(".level")] = lint.level_of(value)
    return options


_FORMS = (
    Form("rules", lint.rules_lost),
    Form("*linter.enabled *formatter.enabled *.recommended", turned_off, True),
    Form("error-on-warnings *.all", turned_off),
    Form("linter.domains.*", descending("all", "recommended", "none"), "recommended"),
    Form("files.maxSize", lowered, 1 << 20),
    Form("skip only", grown),
)
_VALUED, _VERBS = "config-path skip only", ("check", "ci", "lint", "format")
_GUARDED = (*NAMES, ".gitignore", ".ignore")
BIOME = ConfigRules("biome", SUFFIXES, _GUARDED, _read, _FORMS, _VALUED, _VERBS, resolve=lint.resolve_levels)
