"""Settings: flags, over the project's file, over the user's."""

import difflib
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
)

from loopctl.errors import UsageError
from loopctl.judge.durations import parse_duration
from loopctl.judge.state import LanguageServer
from loopctl.judge.terms import SHORTCUT_KINDS, ShortcutKind
from loopctl.workspace.jsonc import items
from loopctl.workspace.keys import PROVIDER_KEYS
from loopctl.workspace.servers import ALIASES, CHECKERS, from_lsp_json, from_tables
from loopctl.workspace.text import read_text

FORMAT_VERSION = 1
_LOCAL = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")


def _duration(value: object) -> float:
    return parse_duration(str(value))


def _whole_number(value: object) -> int:
    try:
        return int(str(value))
    except ValueError:
        raise ValueError("give a whole number") from None


def _dollars(value: object) -> float:
    if not re.fullmatch(r"\$?(\d{1,9}\.?\d*|\.\d+)", text := str(value).strip()):
        raise ValueError("give an amount of dollars, such as 20 or 7.50")
    return float(text.lstrip("$"))


def _tokens(value: object) -> int:
    if not (found := re.fullmatch(r"(\d{1,15}|\d{1,9}\.\d+(?=[km]))([km]?)", str(value).strip().lower())):
        raise ValueError("give a number such as 500000, 500k or 2m")
    return round(float(found[1]) * {"": 1, "k": 1000, "m": 1_000_000}[found[2]])


def _provider(name: str) -> str:
    if (name := name.strip().lower()) not in PROVIDER_KEYS:
        raise ValueError(f"choose from {', '.join(PROVIDER_KEYS)}")
    return name


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]{2,}\])(:\d{1,5})?(/\S*)?", text := text.strip()):
        raise ValueError("give a URL with no password in it, such as http://localhost:11434/v1")
    return text


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("give a value that is not empty")
    return text


def _checker(name: str, info: ValidationInfo) -> str:
    name, known = name.strip().lower(), [*CHECKERS, *(info.context or ())]
    if (name := ALIASES.get(name, name)) not in known:
        raise ValueError(f"choose from {', '.join(known)}")
    return name


def _pair(text: str) -> str:
    file, _, schema = text.partition("=")
    if not file or not schema:
        raise ValueError("write FILE=SCHEMA, as in config.json=config.schema.json")
    return text


def _listed(value: object) -> list[Any]:
    return list(cast("tuple[Any]", value)) if isinstance(value, tuple) else items(value)


def _kinds(value: object) -> list[str]:
    names = [name.lower() for item in _listed(value) for name in str(item).replace(",", " ").split()]
    kinds = [name if name in SHORTCUT_KINDS else f"{name}s" for name in names]
    if not set(kinds) <= set(SHORTCUT_KINDS):
        raise ValueError(f"choose from {', '.join(SHORTCUT_KINDS)}")
    return list(dict.fromkeys(kinds))


Text = Annotated[str, AfterValidator(_filled)]
Duration = Annotated[float, BeforeValidator(_duration)]
Count = Annotated[int, BeforeValidator(_whole_number), Field(ge=0)]
Repeatable = BeforeValidator(_listed)


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class SessionSettings(_Section):
    auto_resume: bool = True
    clean_after_days: Annotated[float, Field(ge=0)] = 30


class CompactionSettings(_Section):
    enabled: bool = True
    threshold: Annotated[float, Field(gt=0, le=1)] = 0.8
    keep_turns: Count = 4
    context_limit: Annotated[int, BeforeValidator(_tokens)] = 0


class CheckpointSettings(_Section):
    auto: bool = False


_SECTIONS: dict[str, type[_Section]] = {
    "session": SessionSettings,
    "compaction": CompactionSettings,
    "checkpoints": CheckpointSettings,
}


class Settings(BaseModel):
    """Each has the name of its flag."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    zero_errors: bool = False
    zero_warnings: bool = False
    no_new_errors: bool = False
    zero_security: bool = False
    tests_pass: bool = False
    test_command: Text | None = None
    junit: Text | None = None
    check: Annotated[tuple[Text, ...], Repeatable] = ()
    schemas: Annotated[tuple[Annotated[str, AfterValidator(_pair)], ...], Repeatable] = Field(
        (), alias="schema"
    )
    plan: Text | None = None
    no_plan: bool = False
    completion_promise: Annotated[Text, Field(max_length=500)] | None = None
    trust_marker: bool = False

    allow: Annotated[tuple[ShortcutKind, ...], BeforeValidator(_kinds)] = ()
    protect: Annotated[tuple[Text, ...], Repeatable] = ()
    block: Annotated[tuple[Text, ...], Repeatable] = ()
    checkpoint: Text | None = None
    keep_best: bool = False

    max_iterations: Count = 10
    stagnation_limit: Count = 3
    max_time: Duration = 12 * 3600
    command_timeout: Annotated[Duration, Field(gt=0)] = 600
    edit_timeout: Duration = 3

    path: Annotated[tuple[Text, ...], Repeatable] = ()
    exclude: Annotated[tuple[Text, ...], Repeatable] = ()
    checker: Annotated[tuple[Annotated[str, AfterValidator(_checker)], ...], Repeatable] = ()
    python: Text | None = None
    servers: tuple[LanguageServer, ...] = ()
    """From the files alone."""

    prompt_file: Text | None = None
    agent: Annotated[Text, AfterValidator(lambda name: name.strip().lower())] = "claude"
    agent_command: Text | None = None
    model: Text | None = None
    agent_arg: Annotated[tuple[str, ...], Repeatable] = ()
    allow_tool: Annotated[tuple[Text, ...], Repeatable] = ()
    idle_timeout: Duration = 15 * 60
    iteration_timeout: Duration = 60 * 60
    max_cost: Annotated[float, BeforeValidator(_dollars)] = 0
    max_tokens: Annotated[int, BeforeValidator(_tokens)] = 0
    no_commit: bool = False
    push: bool = False
    wait: bool = False
    notify: Text | None = None
    worktree: bool = False

    provider: Annotated[str, AfterValidator(_provider)] | None = None
    base_url: Annotated[str, AfterValidator(_url)] | None = None
    max_turns: Count = 50
    allow_command: Annotated[tuple[Text, ...], Repeatable] = ()
    allow_env: Annotated[tuple[Text, ...], Repeatable] = ()
    build_command: Text | None = None
    session: SessionSettings = Field(default_factory=SessionSettings)
    compaction: CompactionSettings = Field(default_factory=CompactionSettings)
    checkpoints: CheckpointSettings = Field(default_factory=CheckpointSettings)


def user_settings_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "loopctl/config.toml"


def load_settings(root: Path, folder: Path, flags: Mapping[str, object]) -> Settings:
    """`flags` holds only those that were given."""
    files = [file for file in (user_settings_file(), project_file(root, folder)) if file and file.is_file()]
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
        if file != user_settings_file() and not _LOCAL.match(
            str(values.get("base_url", "http://localhost")).strip()
        ):
            raise UsageError(f"base-url in {file} may only name this machine. Give --base-url instead.")
    # Naming the command now means wanting it run. In a file it only says how tests are run here.
    implied = {"tests_pass": True} if flags.keys() & {"test_command", "junit"} else {}
    return validate(_over(merged | implied, flags), None, servers)


def _table(value: object) -> dict[str, object]:
    pairs = cast("dict[str, object]", value).items() if isinstance(value, dict) else ()
    return {key.lower().replace("-", "_"): each for key, each in pairs}


def _over(lower: Mapping[str, object], upper: Mapping[str, object]) -> dict[str, object]:
    """Protecting one more file must not lift the protection of the others."""
    added = {
        name: [*_listed(lower[name]), *_listed(upper[name])]
        for name in ("protect", "block")
        if name in lower and name in upper
    }
    sections = {
        name: {**_table(lower[name]), **_table(upper[name])}
        for name in _SECTIONS
        if name in lower and _table(upper.get(name))
    }
    # Each of these is another answer to the same question.
    rivals = {"agent": "agent_command", "agent_command": "agent", "plan": "no_plan"}
    overruled = {rival for name, rival in rivals.items() if name in upper}
    return {
        **{name: value for name, value in lower.items() if name not in overruled},
        **upper,
        **added,
        **sections,
    }


def validate(
    values: Mapping[str, object], file: Path | None = None, servers: Collection[str] = ()
) -> Settings:
    try:
        return Settings.model_validate(values, context=servers)
    except ValidationError as error:
        problem = error.errors()[0]
        section = _SECTIONS.get(str(problem["loc"][0])) if problem["loc"][1:] else None
        name = ".".join(map(str, problem["loc"][: 2 if section else 1])).replace("_", "-")
        where = f"{name} in {file}" if file else f"--{name}"
        if problem["type"] == "extra_forbidden":
            known = [
                (field.alias or key).replace("_", "-")
                for key, field in (section or Settings).model_fields.items()
            ]
            close = difflib.get_close_matches(name.rpartition(".")[2], known, n=1)
            remedy = (
                f"Did you mean {close[0]}?"
                if close
                else "They are named as in `loopctl run --help`, less the task and skip-permissions."
            )
            raise UsageError(f"{where} is not a setting. {remedy}") from error
        remedy = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        given: Any = problem["input"]
        shown = ", ".join(map(repr, cast("tuple[Any]", given))) if isinstance(given, tuple) else repr(given)
        raise UsageError(f"{where} cannot be {shown:.80}: {remedy}.") from error


def project_file(root: Path, folder: Path) -> Path | None:
    """The nearest one, from the folder up to the project's root."""
    for place in (folder, *folder.parents):
        if (own := place / ".loopctl.toml").is_file():
            return own
        if (
            (shared := place / "pyproject.toml").is_file()
            and "loopctl" in read_text(shared)
            and _read(shared)
        ):
            return shared
        if place == root:
            break
    return None


def _read(file: Path) -> dict[str, object]:
    try:
        document = tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}. Correct that line.") from error
    table: object = document
    if file.name == "pyproject.toml" or isinstance(document.get("tool"), dict):
        tools: object = document.get("tool")
        table = cast("dict[str, object]", tools).get("loopctl", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise UsageError(f"tool.loopctl in {file} is not a table. Write it as [tool.loopctl].")
    beside = {} if file.name == "pyproject.toml" else {k: v for k, v in document.items() if k != "tool"}
    values = {
        key.lower().replace("-", "_"): value
        for key, value in (beside | cast("dict[str, object]", table)).items()
    }
    values |= {name: _table(values[name]) for name in _SECTIONS if isinstance(values.get(name), dict)}
    if (version := values.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise UsageError(f"{file} has settings version {version!r}. Upgrade loopctl, or write version = 1.")
    return values
