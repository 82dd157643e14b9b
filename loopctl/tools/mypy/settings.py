"""Reads the mypy settings of one folder on disk."""

import re
from dataclasses import dataclass
from pathlib import Path

from loopctl.formats.folders import holds, text_or_empty
from loopctl.source.config.model import Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.tools.mypy.config import NAMES, read_settings
from loopctl.workspace.json_values import Table

# A pattern finds the section also in a file that does not parse, which mypy then has to report.
_SECTIONS = {"pyproject.toml": r"(?m)^\s*\[+\s*tool\.mypy\s*[].]", "setup.cfg": r"(?m)^\[mypy\]"}


@dataclass(frozen=True)
class MypySettings:
    file: str
    """Its name, or empty if there is none."""
    values: Table
    setup: Setup

    @property
    def names_targets(self) -> bool:
        return any(self.values.get(key) for key in ("files", "packages", "modules"))

    def takes_in(self, path: str) -> bool:
        """Tell whether they select the file, whose path is relative to their folder."""
        return not self.setup.dropped_by(path)


def settings_file(folder: Path) -> str:
    """Name the file from which mypy takes its settings in this folder, if there is one."""
    present = (name for name in NAMES if holds(folder, name))
    return next(
        (name for name in present if re.search(_SECTIONS.get(name, ""), text_or_empty(folder / name))), ""
    )


def settings_in(folder: Path) -> MypySettings:
    name = settings_file(folder)
    reader = Reader(_OneFile(folder, name))
    [setup] = read_settings(reader, Run(""))
    return MypySettings(name, reader.section(name, "mypy") or {}, setup)


class _OneFile:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self.paths = folder, frozenset([name] if name else [])

    def text(self, path: str) -> str:
        return text_or_empty(self._folder / path)
