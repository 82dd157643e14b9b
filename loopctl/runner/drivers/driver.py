"""What the runner asks of an agent program, and the events that its output is brought to."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Request:
    prompt: str
    """The runner sends it on standard input."""
    folder: Path
    session: str
    """A new UUID. Claude Code's hooks find the loop by it."""
    scratch: Path
    """An existing folder outside the project, for files that the program is to be given."""
    plugin: Path
    command: str = ""
    """The shell line of --agent-command."""
    model: str | None = None
    arguments: Sequence[str] = ()
    checks: Sequence[str] = ()
    """Shell lines that the agent may run, with any further arguments. It may also edit, and read git."""
    allowed_tools: Sequence[str] = ()
    """The values of --allow-tool."""
    skip_permissions: bool = False
    cost_left: float | None = None
    project_settings: Sequence[Path] = ()
    """For a read-only agent, which works in a copy: those of its `settings_files` that the project has."""

    @property
    def model_option(self) -> list[str]:
        return ["--model", self.model] if self.model else []


@dataclass(frozen=True)
class Invocation:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict[str, str])
    """Added to the runner's own."""
    secrets: Mapping[str, str] = field(default_factory=dict[str, str], repr=False)
    """More variables, which are never shown."""


@dataclass(frozen=True)
class Said:
    """The main agent's own words, to be shown."""

    text: str


@dataclass(frozen=True)
class Called:
    tool: str
    subject: str
    """The command, path or pattern."""


@dataclass(frozen=True)
class Refused:
    tool: str
    subject: str
    remedy: str
    """The flags of `loopctl run` that would allow it, quoted for a shell. Empty if none would."""


@dataclass(frozen=True)
class Spent:
    """Totals since this process started, which never fall. Tokens are input, cached or not, and output."""

    tokens: int
    cost: float = 0


@dataclass(frozen=True)
class Notice:
    """Something for the user that decides nothing, such as a retry."""

    text: str


@dataclass(frozen=True)
class Failed:
    """A failure, known from a structured error or an exit code, never from an agent's or a tool's words.

    `limit` is waited out: rate and usage limits, and a service that is overloaded or out of reach.
    On `account`, a login or billing error, the runner ends the program at once.
    """

    kind: Literal["limit", "account", "budget", "other"]
    message: str
    resets_at: float | None = None


@dataclass(frozen=True)
class Ended:
    """The result is in. The runner ends a program that lingers, unless it says or calls something more."""


Event = Said | Called | Refused | Spent | Notice | Failed | Ended


class Driver(ABC):
    """Runs and reads one process. It never raises on what that prints, and skips what it does not know."""

    reports_cost = False
    reports_cost_late = False
    """Only at its end. Until then it keeps to `cost_left` by itself."""
    reports_tokens = True
    reports_activity = True
    """If not, silence and a lack of tool calls mean nothing."""
    has_edit_feedback = False
    """If so, its edits start the daemon."""
    model_options = ""
    """A regular expression for the options, as `NAME` or `NAME=VALUE`, by which it reaches its model."""
    settings_files: tuple[str, ...] = ()
    """The files of a project in which its login may be kept, the weakest first."""

    def __init__(self, request: Request) -> None:
        self.request = request

    @abstractmethod
    def invocation(self) -> Invocation:
        """Return the command to start. Raises UsageError for a request that this program cannot honour."""

    @abstractmethod
    def read_only_invocation(self) -> Invocation:
        """Return the command for an agent that may only read, whatever the user's settings allow."""

    @classmethod
    def model_arguments(cls, arguments: Sequence[str], *, keeps_model: bool) -> tuple[str, ...]:
        """Pick those of an agent's arguments that are `model_options`. No other can loosen a reviewer."""
        options: list[list[str]] = []
        for word in arguments:
            if word.startswith("-") or not options:
                options.append([])
            options[-1].append(word)
        wanted = rf"(--model|-m)=.*|{cls.model_options}" if keeps_model else cls.model_options
        kept = (words[:2] for words in options if re.fullmatch(wanted, "=".join(words[:2]), re.DOTALL))
        return tuple(word for words in kept for word in words)

    @abstractmethod
    def read(self, line: str) -> Iterable[Event]:
        """Return the events in one line of standard output, which comes without its line break."""

    @abstractmethod
    def close(self, code: int | None, errors: str) -> Iterable[Event]:
        """Return the last events. `code` is None if the runner ended it, and `errors` ends its stderr."""

    @abstractmethod
    def messages(self) -> list[str]:
        """Return, after `close`, the main agent's own texts in order. Markers are read from them."""
