"""ruff's linter: the project's own copy, or the one on PATH."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from loopctl.formats.folders import text_or_empty
from loopctl.model.findings import Finding, Kind
from loopctl.model.outcomes import Measured
from loopctl.source.languages import PYTHON
from loopctl.toolkit.checker import finding_at
from loopctl.toolkit.command import measure
from loopctl.toolkit.folders import one_per_folder
from loopctl.toolkit.interpreter import own_settings
from loopctl.toolkit.tool import CheckerSpec, Dialect, Launch, Package
from loopctl.tools.ruff.config import NAMES, SUFFIXES
from loopctl.workspace.json_values import Table, table
from loopctl.workspace.paths import folders_above
from loopctl.workspace.processes import Finished

_REMEDY = "Run `pip install ruff` in the project's environment."
# Its settings may ask for fixes, which would rewrite the files. The scope says what is ignored.
_CHECK = ("check", "--no-cache", "--no-fix", "--no-fix-only", "--no-respect-gitignore")
_SYNTAX = "invalid-syntax"
_SEVERITIES: dict[str, Kind] = {"info": "note", "minor": "warning", "warning": "warning"}
# The settings that its formatter reads.
_FORMATTING = """format line-length indent-width target-version per-file-target-version preview src cache-dir
    include extend-include exclude extend-exclude force-exclude respect-gitignore required-version"""


def _settings(folder: Path) -> tuple[str, Table]:
    """Return the name of the folder's settings file, and what can be read of it."""
    file = folder / NAMES[0] if (folder / NAMES[0]).is_file() else own_settings(folder, "ruff", NAMES[1])
    if not file:
        return "", {}
    try:
        values = tomllib.loads(text_or_empty(file))
    except tomllib.TOMLDecodeError:
        return file.name, {}
    return file.name, table(values, "tool", "ruff") if file.name == "pyproject.toml" else values


def _set_up(folder: Path) -> str:
    name, values = _settings(folder)
    only_formats = "format" in values and values.keys() <= set(_FORMATTING.split())
    return "" if only_formats else name


def _by_hand(package: Package) -> list[str]:
    values = _settings(package.folder)[1]
    return ["check", *(f"--no-{key}" for key in ("fix", "fix-only") if values.get(key)), *package.targets]


def _measure(package: Package, paths: Sequence[str], timeout: float) -> Measured:
    flags = (*_CHECK, *(f"--extend-exclude=./{name}" for name in _other_folders(package, paths)))

    def argv(_package: Package, _files: Sequence[str]) -> list[str]:
        return [*flags, "--output-format=json"]

    spec = replace(CHECKER, command=None, argv=argv, read=_read_findings, listing=(*flags, "--show-files"))
    return measure(spec, package, paths, timeout)


def _other_folders(package: Package, paths: Sequence[str]) -> Iterator[str]:
    """Yield the folders with none of the sources. Only git's rules may keep ruff out of an environment."""
    prefix = os.path.join(package.name, "")
    sources = one_per_folder(path.removeprefix(prefix) for path in paths if path.endswith(SUFFIXES))
    used = {folder for path in sources for folder in folders_above(path)}
    for folder in sorted(used):
        names = (entry.name for entry in os.scandir(package.folder / folder) if entry.is_dir())
        for path in (os.path.join(folder, name) for name in names if name != "__pycache__"):
            # It would read these characters as a pattern.
            if path not in used and not re.search(r"[][*?{},$\\]", path):
                yield path


def _read_findings(result: Finished) -> Iterator[Finding]:
    for item in json.loads(result.output or "[]"):
        place = (item["filename"], item["location"]["row"], item["location"]["column"])
        kind = _SEVERITIES.get(item.get("severity", ""), "error")
        # In a notebook the line is counted from the start of its cell.
        cell = f"\nin cell {item['cell']}" if item.get("cell") else ""
        yield finding_at(place, kind, "ruff", item["code"] or _SYNTAX, item["message"] + cell)


CHECKER = CheckerSpec(
    name="ruff",
    title="Python",
    suffixes=SUFFIXES,
    remedy=_REMEDY,
    found_in="venv",
    settings=NAMES,
    set_up=_set_up,
    in_scripts="ruff check",
    is_linter=True,
    by_hand=_by_hand,
    command=_measure,
    hides=lambda finding: finding.rule == _SYNTAX,
    # The server takes a notebook only cell by cell, so those are left to the command.
    builds=lambda _, sources: [path for path in sources if path.endswith(PYTHON)],
    server=Dialect(
        lambda package: Launch([package.program("ruff", _REMEDY), "server"]),
        dict.fromkeys(PYTHON, "python"),
        # Its server calls most of them warnings, and its command calls all of them errors.
        lambda finding, _: finding.but(message=finding.message.partition("\n")[0], kind="error"),
        stands_alone=lambda path: not path.endswith("__init__.py"),
    ),
)
