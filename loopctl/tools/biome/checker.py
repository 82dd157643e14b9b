"""Runs the project's own Biome, as a linter only."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from loopctl.model.findings import Finding, Kind
from loopctl.source.extends import chain_of
from loopctl.toolkit import node_packages
from loopctl.toolkit.checker import finding_at
from loopctl.toolkit.folders import up_to_the_repository
from loopctl.toolkit.script_lint_rules import first_file, local_bases
from loopctl.toolkit.tool import SYNTAX, CheckerSpec
from loopctl.tools.biome.config import NAMES, SUFFIXES, is_nested
from loopctl.workspace.json_values import Table, table
from loopctl.workspace.jsonc import read_leniently
from loopctl.workspace.processes import Finished

_LINT = ("lint", "--colors=off", "--no-errors-on-unmatched")
# Its JSON changes shape from release to release. This form has been the same since 1.8.
_FINDING = re.compile(r"(?m)^::(\w+) title=([^,]*),file=(.*?),line=(\d+),endLine=\d+,col=(\d+),[^:]*::(.*)")
_SEVERITIES: dict[str, Kind] = {"error": "error", "warning": "warning"}


def _lints(file: Path) -> bool:
    """Tell whether these settings are for linting too, and not for formatting alone."""
    chain = chain_of(str(file), lambda name: read_leniently(Path(name)), local_bases)
    linter: Table = {key: value for _, values in chain for key, value in table(values, "linter").items()}
    verbs = set(re.findall(r"\bbiome (format|lint|check|ci)\b", node_packages.scripts(file.parent)))
    return linter.get("enabled") is not False if linter else verbs != {"format"}


def _set_up(folder: Path) -> str:
    """Name the folder's settings, unless a run from further up obeys them."""
    if not (name := first_file(folder, NAMES)) or not _lints(folder / name):
        return ""
    _, *outer = up_to_the_repository(folder)
    return "" if is_nested(read_leniently(folder / name)) and any(map(_set_up, outer)) else name


def _read_findings(result: Finished) -> Iterator[Finding]:
    if "internalError/panic" in result.output + result.errors:
        raise ValueError("it crashed on a file")
    for level, rule, path, line, column, message in _FINDING.findall(result.output):
        place, kind = (unquote(path), int(line), int(column)), _SEVERITIES.get(level, "note")
        yield finding_at(place, kind, "biome", SYNTAX if rule == "parse" else rule, unquote(message))


def _read_files(result: Finished) -> list[str] | None:
    _, heading, rest = (result.output + result.errors).partition("Files processed:")
    listed = re.findall(r"(?m)^  - (.+)$", rest.partition("Files fixed:")[0])
    return list(map(os.path.normpath, listed)) if heading else None


CHECKER = CheckerSpec(
    name="biome",
    suffixes=SUFFIXES,
    found_in="node_modules",
    needs="^@biomejs/biome$",
    remedy="Run `npm install --save-dev @biomejs/biome`.",
    settings=NAMES,
    set_up=_set_up,
    in_scripts="biome (?:lint|check|ci)",
    is_linter=True,
    by_hand=lambda package: ["lint", *package.targets],
    argv=lambda _, files: [*_LINT, "--reporter=github", "--max-diagnostics=none", *files],
    read=_read_findings,
    listing=(*_LINT, "--verbose", "--max-diagnostics=0", "--only=suspicious/noDebugger"),
    read_files=_read_files,
)
