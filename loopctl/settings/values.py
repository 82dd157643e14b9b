"""What can be set, and how each value is read."""

import re
from typing import Annotated, Any, Literal, cast

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from loopctl.model.durations import parse_duration
from loopctl.model.scope import LanguageServer
from loopctl.model.terms import SHORTCUT_KINDS, ShortcutKind
from loopctl.settings.servers import ALIASES
from loopctl.tools.index import CHECKERS
from loopctl.workspace.json_values import items
from loopctl.workspace.keys import PROVIDER_KEYS

_ALL = 100
AGENTS = ("claude", "codex", "gemini", "opencode", "builtin")
NO_AGENT = "none"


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


def _percent(value: object) -> float:
    if not re.fullmatch(r"\d{1,3}(\.\d+)?%?", text := str(value).strip()) or float(text.rstrip("%")) > _ALL:
        raise ValueError("give a percentage from 0 to 100, such as 80")
    return float(text.rstrip("%"))


def _tokens(value: object) -> int:
    if not (found := re.fullmatch(r"(\d{1,15}|\d{1,9}\.\d+(?=[km]))([km]?)", str(value).strip().lower())):
        raise ValueError("give a number such as 500000, 500k or 2m")
    return round(float(found[1]) * {"": 1, "k": 1000, "m": 1_000_000}[found[2]])


def _provider(name: str) -> str:
    if (name := name.strip().lower()) not in PROVIDER_KEYS:
        raise ValueError(f"choose from {', '.join(PROVIDER_KEYS)}")
    return name


def _stand_in(text: str) -> str:
    name, colon, model = (part.strip() for part in text.partition(":"))
    is_known = (name := name.lower()) in AGENTS or (name, bool(colon)) in (
        ("command", True),
        (NO_AGENT, False),
    )
    if not is_known or (colon and not model) or not model.isprintable():
        raise ValueError(
            f"give AGENT or AGENT:MODEL, with one of {', '.join(AGENTS)}; or command:MODEL; or none"
        )
    return f"{name}{colon}{model}"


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


def _subject(template: str) -> str:
    if "\n" in template or set(re.findall(r"\{(\w*)\}", template)) - {"task", "type"}:
        raise ValueError("give one line, in which only {task} and {type} stand for something")
    return template


def _pair(text: str) -> str:
    file, _, schema = text.partition("=")
    if not file or not schema:
        raise ValueError("write FILE=SCHEMA, as in config.json=config.schema.json")
    return text


def listed(value: object) -> list[Any]:
    return list(cast("tuple[Any]", value)) if isinstance(value, tuple) else items(value)


def _kinds(value: object) -> list[str]:
    names = [name.lower() for item in listed(value) for name in str(item).replace(",", " ").split()]
    kinds = [name if name in SHORTCUT_KINDS else f"{name}s" for name in names]
    if not set(kinds) <= set(SHORTCUT_KINDS):
        raise ValueError(f"choose from {', '.join(SHORTCUT_KINDS)}")
    return list(dict.fromkeys(kinds))


# A validator's second argument is what the published schema lets a file say.
MOST_JOBS = 64
Text = Annotated[str, AfterValidator(_filled)]
Pair = Annotated[str, AfterValidator(_pair)]
Duration = Annotated[float, BeforeValidator(_duration, str | Literal[0])]
Count = Annotated[int, Field(ge=0), BeforeValidator(_whole_number)]
Tokens = Annotated[int, BeforeValidator(_tokens, int | str)]
Repeatable = BeforeValidator(listed, list[str] | str)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class SessionSettings(Section):
    auto_resume: bool = True
    clean_after_days: Annotated[float, Field(ge=0)] = 30


class CompactionSettings(Section):
    enabled: bool = True
    threshold: Annotated[float, Field(gt=0, le=1)] = 0.8
    keep_turns: Count = 4
    context_limit: Tokens = 0


class CheckpointSettings(Section):
    auto: bool = False


SECTIONS: dict[str, type[Section]] = {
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
    no_new_failures: bool = False
    changed_coverage: Annotated[float, BeforeValidator(_percent, float | str)] = 0
    test_command: Text | None = None
    junit: Text | None = None
    check: Annotated[tuple[Text, ...], Repeatable] = ()
    schemas: Annotated[tuple[Pair, ...], Repeatable] = Field((), alias="schema")
    plan: Text | None = None
    no_plan: bool = False
    no_defaults: bool = False
    completion_promise: Annotated[Text, Field(max_length=500)] | None = None
    trust_marker: bool = False

    allow: Annotated[tuple[ShortcutKind, ...], BeforeValidator(_kinds, list[ShortcutKind] | str)] = ()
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
    fallback: Annotated[Text, AfterValidator(_stand_in)] | None = None
    escalate: Annotated[Text, AfterValidator(_stand_in)] | None = None
    reviewer: Annotated[Text, AfterValidator(lambda name: name.strip().lower())] | None = None
    reviewer_model: Text | None = None
    reviewer_command: Text | None = None
    no_reviewer: bool = False
    allow_tool: Annotated[tuple[Text, ...], Repeatable] = ()
    idle_timeout: Duration = 15 * 60
    iteration_timeout: Duration = 60 * 60
    max_cost: Annotated[float, BeforeValidator(_dollars, float | str)] = 0
    max_tokens: Tokens = 0
    no_commit: bool = False
    commit_subject: Annotated[Text, AfterValidator(_subject)] | None = None
    push: bool = False
    wait: bool = False
    notify: Text | None = None
    worktree: bool = False
    jobs: Annotated[Count, Field(ge=1, le=MOST_JOBS)] = 1
    setup: Text | None = None

    provider: Annotated[str, AfterValidator(_provider)] | None = None
    base_url: Annotated[str, AfterValidator(_url)] | None = None
    max_turns: Count = 50
    allow_command: Annotated[tuple[Text, ...], Repeatable] = ()
    allow_env: Annotated[tuple[Text, ...], Repeatable] = ()
    build_command: Text | None = None
    session: SessionSettings = Field(default_factory=SessionSettings)
    compaction: CompactionSettings = Field(default_factory=CompactionSettings)
    checkpoints: CheckpointSettings = Field(default_factory=CheckpointSettings)

    @property
    def names_a_reviewer(self) -> bool:
        return bool(self.reviewer or self.reviewer_model or self.reviewer_command)
