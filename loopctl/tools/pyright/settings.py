"""Reads pyright's settings as its command does, to learn which files it checks.

The server cannot be asked: it answers for any file that is imported, excluded or not.
"""

import codecs
import json
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from loopctl.formats.folders import text_or_empty
from loopctl.source.extends import chain_of
from loopctl.source.globs import PYRIGHT
from loopctl.toolkit.checker import CheckerError
from loopctl.toolkit.interpreter import own_settings
from loopctl.workspace import jsonc
from loopctl.workspace.json_values import Table, strings
from loopctl.workspace.paths import folders_up_to, join
from loopctl.workspace.text import read_text

_ALWAYS_EXCLUDED = ("**/node_modules", "**/__pycache__", "**/.*", "**/__editable__.*")
_DEPENDENCIES = ("pyproject.toml", "*requirements*.txt", "requirements/*.txt", "Pipfile", "environment.y*ml")
_BASED = re.compile(r"""(?m)^[^#\n]*(?<![\w./-])basedpyright(?![\w/-])""")


@dataclass(frozen=True)
class PyrightSettings:
    folder: Path
    """What pyright takes for the project's root."""
    content: str
    include: str
    exclude: str
    """Regular expressions for absolute paths."""
    environment: Path | None
    baseline: Path | None
    """The file of accepted findings, if basedpyright's settings name one."""

    def checks(self, path: Path) -> bool:
        return bool(re.match(self.include, str(path))) and not re.match(self.exclude, str(path))


def based_settings_file(folder: Path) -> str:
    """Name the file with which the folder chooses basedpyright: its own section, or pyright's settings."""
    if own_settings(folder, "basedpyright"):
        return "pyproject.toml"
    if not (shared := own_settings(folder, "pyright", "pyrightconfig.json")):
        return ""
    # A workspace may list its tools once, at the top.
    top = next((place for place in (folder, *folder.parents) if (place / ".git").exists()), folder)
    files = (
        file for place in folders_up_to(folder, top) for name in _DEPENDENCIES for file in place.glob(name)
    )
    is_used = (folder / ".basedpyright").is_dir() or any(_BASED.search(text_or_empty(file)) for file in files)
    return shared.name if is_used else ""


def read_settings(
    folder: Path, named: Path | None = None, sections: tuple[str, ...] = ("pyright",)
) -> PyrightSettings:
    """Return the settings that pyright finds from the folder, or in the file that --project names."""
    file = named or _nearest(folder)
    home = file.parent if file else folder
    chain = _chain(file, sections)
    if file and not chain:
        # A pyproject.toml with no [tool.pyright] leaves the matter to the folders above.
        for above in file.parent.parents:
            if (other := _nearest(above)) and (chain := _chain(other, sections)):
                break

    def setting(name: str) -> list[str]:
        found = ((file.parent, values[name]) for file, values in chain if name in values)
        base, value = next(found, (home, None))
        return [join(str(base), item) for item in strings(value)]

    names = [values["venv"] for _, values in chain if isinstance(values.get("venv"), str)]
    places = setting("venvPath")
    return PyrightSettings(
        folder=home,
        content=json.dumps([(str(file), values) for file, values in chain], default=str),
        include=_pattern(setting("include") or [str(home)]),
        exclude=_pattern([*setting("exclude"), *(f"{home}/{glob}" for glob in _ALWAYS_EXCLUDED)]),
        environment=Path(places[0], names[0]) if places and names else None,
        baseline=next(map(Path, setting("baselineFile")), None),
    )


def bases(file: str, values: Table) -> list[str]:
    """Return the file that a settings file extends, if it names one."""
    return [join(os.path.dirname(file), base)] if isinstance(base := values.get("extends"), str) else []


def _nearest(folder: Path) -> Path | None:
    places = (folder, *folder.parents)
    files = (place / name for name in ("pyrightconfig.json", "pyproject.toml") for place in places)
    return next(filter(Path.is_file, files), None)


def _chain(file: Path | None, sections: tuple[str, ...]) -> list[tuple[Path, Table]]:
    """Return the file and those that it extends, nearest first."""
    chain = chain_of(str(file), lambda path: _parse(Path(path), sections), bases) if file else []
    return [(Path(path), values) for path, values in reversed(chain)]


def _parse(file: Path, sections: tuple[str, ...]) -> Table | None:
    try:
        if file.read_bytes().startswith(codecs.BOM_UTF8):
            problem = f"{sections[0]} cannot read {file}, which has a byte order mark."
            raise CheckerError(f"{problem} Save it without one.")
        if file.suffix != ".toml":
            return jsonc.parse_object(read_text(file))
        tools = tomllib.loads(read_text(file)).get("tool", {})
        return next((dict(tools[name]) for name in sections if name in tools), None)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        problem = f"{sections[0]} cannot read its settings in {file} ({error})."
        raise CheckerError(f"{problem} Correct that file.") from error


def _pattern(globs: list[str]) -> str:
    return "(?:" + "|".join(map(PYRIGHT.translate, globs)) + ")(?:/|$)"
