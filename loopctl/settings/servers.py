"""Reads the language servers that the settings or a project's .lsp.json name."""

import re
import shlex
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from loopctl.errors import UsageError
from loopctl.model.durations import parse_duration
from loopctl.model.scope import LanguageServer
from loopctl.tools import index
from loopctl.workspace import jsonc
from loopctl.workspace.json_values import items
from loopctl.workspace.limits import SETTINGS, PastLimit, parse_within
from loopctl.workspace.paths import folders_up_to
from loopctl.workspace.text import read_text

ALIASES = {alias: entry.name for entry in index.ENTRIES for alias in entry.aliases}
# The ledger tells findings apart by their source.
_TAKEN = {*index.CHECKERS, *ALIASES, "plan", "shortcuts", "tests", "check", "schema"}
_KEYS = ("command", "extensions", "env", "initialization_options", "settings", "settle")


def from_tables(tables: object, file: Path) -> list[LanguageServer]:
    """Read the [servers.NAME] tables of a settings file."""
    if not isinstance(tables, dict):
        raise UsageError(f"servers in {file} is not a table. Write each as [servers.NAME].")
    servers: list[LanguageServer] = []
    for name, table in cast("dict[str, Any]", tables).items():
        try:
            servers.append(_from_table(name.lower(), table))
        except (ValueError, TypeError, AttributeError) as error:
            raise UsageError(f"servers.{name} in {file} cannot be used: {_why(error)}.") from error
    return servers


def from_lsp_json(root: Path, folder: Path, named: Iterable[LanguageServer]) -> list[LanguageServer]:
    """Read the nearest .lsp.json, less the kinds of file that have a checker and would count twice."""
    places = folders_up_to(folder, root)
    if not (file := next(filter(Path.is_file, (place / ".lsp.json" for place in places)), None)):
        return []
    covered = {suffix for spec in index.checker_specs("by default") for suffix in spec.suffixes}
    covered.update(ending for server in named for ending in server.languages)
    try:
        document = parse_within(file, jsonc.parse_object, read_text(file, SETTINGS))
        entries = document.get("lspServers", document).items()
        found = [_from_entry(name.lower(), entry, file.parent, covered) for name, entry in entries]
    except PastLimit as refusal:
        raise UsageError(f"{refusal}. Correct that file, or remove it.") from None
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{file} cannot be used: {_why(error)}. Correct that file.") from error
    return [server for server in found if server]


def _from_table(name: str, table: Any) -> LanguageServer:
    values = {key.replace("-", "_"): value for key, value in table.items()}
    if name in _TAKEN:
        raise ValueError("that name is loopctl's own, so choose another")
    if unknown := values.keys() - _KEYS:
        raise ValueError(f"{min(unknown)} is none of {', '.join(_KEYS).replace('_', '-')}")
    command, languages = values.pop("command", ""), values.pop("extensions", None)
    words = shlex.split(command) if isinstance(command, str) else command
    if not words or not languages:
        raise ValueError('give command and extensions, such as "zls" and [".zig"]')
    if not hasattr(languages, "items"):
        languages = {ending: ending.lstrip(".") for ending in items(languages)}
    if "settle" in values:
        values["settle"] = parse_duration(str(values["settle"]))
    return LanguageServer(name=name, command=tuple(words), languages=_dotted(languages), **values)


def _from_entry(name: str, entry: Any, folder: Path, covered: Collection[str]) -> LanguageServer | None:
    # Text stands for a comment or a schema.
    if isinstance(entry, str):
        return None
    if not entry.get("command") or not entry.get("extensionToLanguage"):
        raise ValueError(f"{name} needs command and extensionToLanguage")
    languages = {k: v for k, v in _dotted(entry["extensionToLanguage"]).items() if k.lower() not in covered}
    if not languages:
        return None
    if entry.get("transport", "stdio") != "stdio":
        raise ValueError(f"the transport of {name} is not stdio, and loopctl speaks no other")

    def expand(text: str) -> str:
        return re.sub(r"\$\{CLAUDE_(PLUGIN_ROOT|PROJECT_DIR)\}", lambda _: str(folder), text)

    program = expand(entry["command"])
    return LanguageServer(
        name=f"{name}-lsp" if name in _TAKEN else name,
        command=(str(folder / program) if "/" in program else program, *map(expand, entry.get("args") or ())),
        languages=languages,
        env={key: expand(value) for key, value in dict[str, str](entry.get("env") or {}).items()},
        initialization_options=entry.get("initializationOptions") or {},
        settings=entry.get("settings") or {},
    )


def _dotted(languages: Any) -> dict[str, str]:
    return {ending if "." in ending else f".{ending}": name for ending, name in languages.items()}


def _why(error: Exception) -> str:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return f"{problem['loc'][0]}: {problem['msg'].lower()}"
    return str(error) if isinstance(error, ValueError | OSError) else "a value has the wrong type"
