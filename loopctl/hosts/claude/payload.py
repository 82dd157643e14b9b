"""What Claude Code sends to a hook, and what a hook may answer."""

import json
import os
from typing import Any

from pydantic import ValidationError

from loopctl.errors import LoopctlError
from loopctl.loop.events import SUBJECTS
from loopctl.loop.lifecycle import owner_for
from loopctl.model.loop import Owner
from loopctl.model.record import Record
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.json_values import table

Output = dict[str, Any]


class BackgroundTask(Record):
    type: str = ""
    status: str = ""


class SessionCron(Record):
    """A prompt that the client is to send later."""

    id: str = ""
    prompt: str = ""
    recurring: bool = True
    loop: bool = False
    """It comes from ScheduleWakeup, and not from CronCreate."""
    next_fire_at: float | None = None
    """In milliseconds since 1970."""


class Replacement(Record):
    new_string: str = ""


class ToolInput(Replacement):
    """The arguments of the tools that the guard watches."""

    command: str = ""
    skill: str = ""
    file_path: str = ""
    notebook_path: str = ""
    content: str = ""
    new_source: str = ""
    edits: tuple[Replacement, ...] = ()


class Payload(Record):
    """The fields that loopctl reads. Others are passed over, since the client keeps adding them."""

    session_id: str
    hook_event_name: str
    cwd: str = "."
    transcript_path: str | None = None
    prompt_id: str | None = None
    agent_id: str | None = None
    source: str | None = None
    reason: str | None = None
    error: object = None
    prompt: str = ""
    command_name: str = ""
    command_args: str | None = None
    tool_name: str = ""
    tool_input: object = None
    last_assistant_message: str | None = None
    background_tasks: tuple[BackgroundTask, ...] | None = None
    session_crons: tuple[SessionCron, ...] | None = None

    def arguments(self) -> ToolInput:
        """Read a guarded tool's arguments. Other tools have some of the same names and other types."""
        try:
            return ToolInput.model_validate(self.tool_input)
        except ValidationError as error:
            raise LoopctlError(
                f"the guard could not read this {self.tool_name:.40} call, and let it through. "
                "If this goes on, update Claude Code and loopctl."
            ) from error

    def subject(self) -> str:
        """Return what the tool was called on."""
        given = table(self.tool_input)
        return next((given[name] for name in SUBJECTS if isinstance(given.get(name), str)), "")

    def session(self, *, in_turn: bool = True) -> Owner:
        """Return the session as an owner. Only the hook's own process has the client's environment."""
        return owner_for(self.session_id, client_pid(), self.prompt_id if in_turn else None)


def client_pid() -> int | None:
    pid = os.environ.get("CLAUDE_PID", "")
    return int(pid) if pid.isdecimal() else None


def is_interactive() -> bool:
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"


def read_payload(data: bytes) -> Payload:
    try:
        return Payload.model_validate(json.loads(data))
    except ValidationError as error:
        cause = f"bad or missing {'.'.join(map(str, error.errors()[0]['loc'])) or 'object'}"
    except (ValueError, RecursionError):
        cause = "not JSON"
    raise LoopctlError(
        f"the hook's input could not be read ({cause}). The loop is unchanged; "
        "if this goes on, update Claude Code and loopctl."
    )


def answer(payload: Payload, *, to_agent: str = "", to_user: str = "") -> Output:
    """Build a hook's answer. At Stop, context for the agent is what makes it go on."""
    output: Output = {"systemMessage": mask_secrets(to_user)} if to_user else {}
    if to_agent:
        event = payload.hook_event_name
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": to_agent}
    return output


def answer_without_model(text: str) -> Output:
    """End a slash command with this text, and no request to the model."""
    text = mask_secrets(text)
    # The client puts a heading of its own on the first line.
    return {"continue": False, "stopReason": f"\n{text}" if "\n" in text else text}


def encode(output: Output) -> bytes:
    return json.dumps(output).encode() if output else b""
