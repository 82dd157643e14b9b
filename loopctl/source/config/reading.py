"""Reads the settings files of the project at one moment."""

import configparser
import json
import posixpath
import re
import tomllib
from functools import cached_property, lru_cache
from typing import Any

import yaml

from loopctl.source.config import javascript
from loopctl.source.files import Files
from loopctl.source.languages import SCRIPTS
from loopctl.workspace import jsonc
from loopctl.workspace.json_values import Table, table
from loopctl.workspace.paths import join, upwards

# No tool reads its settings from a file with JSX.
_SCRIPTS = tuple(suffix for suffix in SCRIPTS if not suffix.endswith("x"))
_LARGEST = 300_000
_MOST_ALIASES = 30


def script_names(*stems: str) -> tuple[str, ...]:
    """Return the names that a settings file in JavaScript or TypeScript may have."""
    return tuple(stem + suffix for stem in stems for suffix in _SCRIPTS)


class Reader:
    """Parses settings files, and records which were consulted and which are broken."""

    def __init__(self, files: Files) -> None:
        self.paths = files.paths
        self.consulted: set[str] = set()
        self.broken: set[str] = set()
        self._files = files

    @cached_property
    def folders(self) -> set[str]:
        return {above for folder in set(map(posixpath.dirname, self.paths)) for above in upwards(folder)}

    def exists(self, path: str) -> bool:
        return path in self.paths or path in self.folders

    def text(self, path: str, largest: int = _LARGEST) -> str:
        self.consulted.add(path)
        text = self._files.text(path) if path in self.paths else None
        return text if text and len(text) <= largest else ""

    def value(self, path: str, largest: int = _LARGEST) -> Any:
        """Return a file's parsed content, which is shared and must not be changed."""
        if not (text := self.text(path, largest)):
            return None
        if (value := _parse(posixpath.basename(path), text)) is None:
            self.broken.add(path)
        return value

    def section(self, path: str, name: str) -> Table | None:
        """Return a tool's part of a shared file, or all of a file of its own. None if it has no part."""
        if path not in self.paths:
            return None
        values = table(self.value(path))
        if posixpath.basename(path) == "pyproject.toml" or (path.endswith(".toml") and "tool" in values):
            values = table(values, "tool")
        elif not (_is_ini(posixpath.basename(path)) or posixpath.basename(path) == "package.json"):
            return values
        return table(values, name) if name in values else None

    def nearest(self, folder: str, names: tuple[str, ...], section: str = "", *, climb: bool = True) -> str:
        """Return the nearest file with one of the names, and the section if one is given. Else empty."""
        for place in upwards(folder) if climb else (folder,):
            for path in (join(place, name) for name in names):
                if path in self.paths and (not section or self.section(path, section) is not None):
                    return path
        return ""

    def named(self, names: tuple[str, ...]) -> list[str]:
        """Return the project's files that have one of the names, outermost first."""
        found = (path for path in self.paths if path.endswith(names) and posixpath.basename(path) in names)
        own = (path for path in found if "node_modules/" not in path)
        return sorted(own, key=lambda path: (path.count("/"), path))


def _is_ini(name: str) -> bool:
    return name.endswith((".ini", ".cfg", "pylintrc", "coveragerc")) or name in (".flake8", ".bandit")


@lru_cache(maxsize=256)
def _parse(name: str, text: str) -> Any:
    try:
        if name.endswith(".toml"):
            return tomllib.loads(text)
        if name.endswith(_SCRIPTS):
            return javascript.exported(text)
        if name.endswith((".yml", ".yaml")):
            found = documents(text)
            return None if found is None else next(iter(found), None) or Table()
        if _is_ini(name):
            parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
            parser.read_string(text)
            return {section: dict(parser[section]) for section in parser.sections()}
        return jsonc.parse_object(text)
    except (ValueError, TypeError, RecursionError, configparser.Error):
        return None


@lru_cache(maxsize=1024)
def documents(text: str) -> list[Any] | None:
    """Return the documents of a YAML file, or None if it cannot be read."""
    # Aliases of aliases grow exponentially, and the trip through JSON refuses one that holds itself.
    if len(re.findall(r"[\s\[,]\*\w", text)) > _MOST_ALIASES:
        return None
    try:
        return json.loads(json.dumps(list(yaml.safe_load_all(text)), default=str))
    except (ValueError, TypeError, RecursionError, yaml.YAMLError):
        return None
