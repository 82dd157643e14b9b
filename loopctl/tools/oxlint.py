"""oxlint: the project's own copy, and its rules, plugins and ignored files."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname

from loopctl.model.findings import Finding, Kind
from loopctl.source.config import model
from loopctl.source.config.forms import Form, raised, shrunk, turned_off
from loopctl.source.config.globs import globs
from loopctl.source.config.model import ConfigRules, Filter, Layer, Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.toolkit import node_packages
from loopctl.toolkit import script_lint_rules as lint
from loopctl.toolkit.checker import finding_at
from loopctl.toolkit.folders import up_to_the_repository
from loopctl.toolkit.tool import SYNTAX, CheckerSpec, Tool
from loopctl.workspace.json_values import Table, strings, table, tables
from loopctl.workspace.paths import join
from loopctl.workspace.processes import Finished

_NAMES = (".oxlintrc.json", ".oxlintrc.jsonc", "oxlint.config.ts", "oxlint.config.mts")
_SUFFIXES = (*lint.LINTED, ".astro")
_SEVERITIES: dict[str, Kind] = {"error": "error", "warning": "warning"}
_DEFAULTS = {"rule correctness": 1, "plugins": ["unicorn", "typescript", "oxc"]}


def _read_findings(result: Finished) -> Iterator[Finding]:
    for item in json.loads(result.output)["diagnostics"]:
        span = table(next(iter(item["labels"]), None), "span")
        place = (item["filename"], span.get("line", 0), span.get("column", 0))
        kind = _SEVERITIES.get(item["severity"], "note")
        yield finding_at(place, kind, "oxlint", item.get("code") or SYNTAX, item["message"])


def _set_up(folder: Path) -> str:
    """Name its settings, or the package.json whose script runs it with none. Nested ones need no run."""

    def sign(place: Path) -> str:
        is_run = re.search(r"(?<![\w.:-])oxlint(?![\w.-])", node_packages.scripts(place))
        return lint.first_file(place, _NAMES) or (node_packages.MANIFEST if is_run else "")

    own, *outer = up_to_the_repository(folder)
    return "" if not sign(own) or any(map(sign, outer)) else sign(own)


def _options(values: Table) -> Table:
    levels = table(values, "categories") | table(values, "rules")
    others = {key: values[key] for key in ("plugins", "jsPlugins") if key in values}
    return (
        {f"rule {name}": lint.level_of(value) for name, value in levels.items()}
        | others
        | table(values, "options")
    )


def _read_settings(reader: Reader, run: Run) -> list[Setup]:
    setups: list[Setup] = []
    for path, reach in lint.nearest_settings(reader, run, _NAMES, run.file("c", "config")):
        layers, home = [Layer("", {**_DEFAULTS, "+presets": ["correctness"]})], dirname(path)
        filters = [*reach, lint.ignore_file(reader, join(home, ".eslintignore"))]
        for layer in model.extended(path, lambda file: reader.section(file, "oxlint"), lint.local_bases):
            layers.append(Layer(layer.path, _options(layer.options)))
            for override in tables(layer.options.get("overrides")):
                files = globs(home, strings(override.get("files")), anywhere=True)
                own = {key: value for key, value in _options(override).items() if key.startswith("rule ")}
                layers.append(Layer(layer.path, own, files))
            ignored = globs(home, strings(layer.options.get("ignorePatterns")), anywhere=True)
            filters.append(Filter(layer.path, "ignorePatterns", ignored))
        filters += model.ignore_files(reader, run, ".gitignore")
        setups.append(Setup([*layers, Layer(run.path, run.flags)], filters))
    return setups


_FORMS = (
    Form("rules", lint.rules_lost),
    Form("plugins jsPlugins", shrunk),
    Form("typeAware typeCheck type-aware deny-warnings", turned_off),
    Form("max-warnings", raised),
)
_VALUED = "c config f format max-warnings ignore-path ignore-pattern tsconfig A allow W warn D deny"
_GUARDED = (*_NAMES, ".eslintignore", ".gitignore")
# It obeys ESLint's comments, so those are in that file.
TOOL = Tool(
    checker=CheckerSpec(
        name="oxlint",
        suffixes=_SUFFIXES,
        found_in="node_modules",
        needs="^oxlint",
        remedy="Run `npm install --save-dev oxlint`.",
        settings=(*_NAMES, node_packages.MANIFEST),
        set_up=_set_up,
        in_scripts="oxlint",
        is_linter=True,
        by_hand=lambda package: package.targets,
        argv=lambda _, files: ["--format=json", *files],
        read=_read_findings,
        no_files="No files found to lint",
    ),
    config=(
        ConfigRules(
            "oxlint", _SUFFIXES, _GUARDED, _read_settings, _FORMS, _VALUED, resolve=lint.resolve_levels
        ),
    ),
    suffixes=_SUFFIXES,
)
