"""Settings: flags, over the project's file, over the user's."""

import difflib
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from loopctl.errors import UsageError
from loopctl.settings.servers import from_lsp_json, from_tables
from loopctl.settings.values import SECTIONS, Settings, listed
from loopctl.workspace.json_values import table
from loopctl.workspace.limits import SETTINGS, PastLimit, parse_within
from loopctl.workspace.text import read_document, read_text

FORMAT_VERSION = 1
_REVIEWERS = ("reviewer", "reviewer_command", "no_reviewer")
_LOCAL = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")


def user_settings_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "loopctl/config.toml"


def users_own(name: str) -> object:
    """Return a setting as the user's own file has it, which no project can write."""
    return _read(file).get(name) if _is_there(file := user_settings_file()) else None


def load_settings(root: Path, folder: Path, flags: Mapping[str, object]) -> Settings:
    """Merge the user's file, the project's and the flags that were given."""
    files = [file for file in (user_settings_file(), project_file(root, folder)) if file and _is_there(file)]
    layers = [(file, _read(file)) for file in files]
    servers = {
        server.name: server
        for file, values in layers
        for server in from_tables(values.pop("servers", {}), file)
    }
    servers = {server.name: server for server in from_lsp_json(root, folder, servers.values())} | servers
    merged: dict[str, object] = {"servers": tuple(servers.values())} if servers else {}
    for file, values in layers:
        merged = _over(merged, values)
        validate(merged, file, servers)
        # A cloned project must not say where the user's API key is sent.
        base_url = str(values.get("base_url", "http://localhost")).strip()
        if file != user_settings_file() and not _LOCAL.match(base_url):
            raise UsageError(f"base-url in {file} may only name this machine. Give --base-url instead.")
    # Naming the command now means wanting it run. In a file it only says how tests are run here.
    is_tolerant = "no_new_failures" in flags or merged.get("no_new_failures")
    implied = {"tests_pass": True} if flags.keys() & {"test_command", "junit"} and not is_tolerant else {}
    return validate(_over(merged | implied, flags), None, servers)


def _table(value: object) -> dict[str, object]:
    return {key.lower().replace("-", "_"): each for key, each in table(value).items()}


def _over(lower: Mapping[str, object], upper: Mapping[str, object]) -> dict[str, object]:
    """Lay settings over others. Protected files add up, so that one more lifts no protection."""
    both = lower.keys() & upper.keys()
    added = {key: [*listed(lower[key]), *listed(upper[key])] for key in ("protect", "block") if key in both}
    sections = {
        name: {**_table(lower[name]), **_table(upper[name])}
        for name in SECTIONS
        if name in lower and _table(upper.get(name))
    }
    # Each of these is another answer to the same question.
    rivals = {"agent": "agent_command", "agent_command": "agent", "plan": "no_plan"}
    overruled = {rival for name, rival in rivals.items() if name in upper}
    if any(upper.get(name) for name in _REVIEWERS):
        overruled |= set(_REVIEWERS)
    elif "reviewer_model" in upper:
        overruled.add("no_reviewer")
    kept = {name: value for name, value in lower.items() if name not in overruled}
    return {**kept, **upper, **added, **sections}


def validate(
    values: Mapping[str, object], file: Path | None = None, servers: Collection[str] = ()
) -> Settings:
    try:
        return Settings.model_validate(values, context=servers)
    except ValidationError as error:
        problem = error.errors()[0]
        section = SECTIONS.get(str(problem["loc"][0])) if problem["loc"][1:] else None
        name = ".".join(map(str, problem["loc"][: 2 if section else 1])).replace("_", "-")
        where = f"{name} in {file}" if file else f"--{name}"
        if problem["type"] == "extra_forbidden":
            fields = (section or Settings).model_fields
            known = [(field.alias or key).replace("_", "-") for key, field in fields.items()]
            close = difflib.get_close_matches(name.rpartition(".")[2], known, n=1)
            hint = "They are named as in `loopctl run --help`, less the task and skip-permissions."
            remedy = f"Did you mean {close[0]}?" if close else hint
            raise UsageError(f"{where} is not a setting. {remedy}") from error
        remedy = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        given: Any = problem["input"]
        shown = ", ".join(map(repr, cast("tuple[Any]", given))) if isinstance(given, tuple) else repr(given)
        raise UsageError(f"{where} cannot be {shown:.80}: {remedy}.") from error


def project_file(root: Path, folder: Path) -> Path | None:
    """Find the nearest settings file, from the folder up to the project's root."""
    for place in (folder, *folder.parents):
        if _is_there(own := place / ".loopctl.toml"):
            return own
        shared = place / "pyproject.toml"
        if shared.is_file() and _mentions_loopctl(shared) and _read(shared):
            return shared
        if place == root:
            break
    return None


def _is_there(file: Path) -> bool:
    """Tell whether it is meant as a settings file. A pipe is, and is refused when it is read."""
    return file.exists() and not file.is_dir()


def _mentions_loopctl(file: Path) -> bool:
    try:
        return "loopctl" in read_text(file, SETTINGS)
    except PastLimit as refusal:
        raise UsageError(f"{refusal}. Shorten it, or put a .loopctl.toml beside it.") from None


def _read(file: Path) -> dict[str, object]:
    try:
        document = parse_within(file, tomllib.loads, read_document(file, SETTINGS))
    except PastLimit as refusal:
        raise UsageError(f"{refusal}. Correct that file, or remove it.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}. Correct that line.") from error
    has_tool_table = file.name == "pyproject.toml" or isinstance(document.get("tool"), dict)
    own: object = table(document, "tool").get("loopctl", {}) if has_tool_table else document
    if not isinstance(own, dict):
        raise UsageError(f"tool.loopctl in {file} is not a table. Write it as [tool.loopctl].")
    beside = {} if file.name == "pyproject.toml" else {k: v for k, v in document.items() if k != "tool"}
    values = _table(beside | cast("dict[str, object]", own))
    values |= {name: _table(values[name]) for name in SECTIONS if isinstance(values.get(name), dict)}
    if (version := values.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise UsageError(f"{file} has settings version {version!r}. Upgrade loopctl, or write version = 1.")
    return values
