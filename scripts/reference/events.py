"""The schema of a loop's events. Every event that any test brings about is checked against it."""

from typing import get_args

from loopctl.loop.events import FORMAT_VERSION
from loopctl.model.jobs import Outcome
from loopctl.model.judge_state import State
from scripts.reference.plain import Schema


def _a(kind: str | list[str], description: str = "") -> Schema:
    return {"type": kind, "description": description} if description else {"type": kind}


_TEXT, _WHOLE, _TRUTH = _a("string"), _a("integer"), _a("boolean")
_TASKS: Schema = {"type": "array", "items": _TEXT}
_STATE: Schema = {"enum": list(get_args(State))}
_TOTALS = {
    "tokens": _a("integer", "The loop's total."),
    "cost": _a("number", "The loop's total, in US dollars."),
}
_OPENING = {"loop": _a("string", "Its id."), "folder": _TEXT, "text": _TEXT}
_CALL = {"tool": _TEXT, "subject": _a("string", "The command, path or pattern.")}
# The first release's events lack these, and must still fit.
_ADDED_LATER = ("model",)
_EVENTS: dict[str, tuple[str, dict[str, Schema]]] = {
    "started": ("The baseline has been measured.", _OPENING),
    "resumed": ("The loop goes on.", _OPENING),
    "iteration": (
        "An agent starts.",
        {
            "max_iterations": _a("integer", "0 for no limit."),
            "agent": _TEXT,
            "model": _a("string", "Empty for the program's default."),
        },
    ),
    "agent": (
        "Another agent than the usual one works or reviews, or an agent is back after a failure.",
        {"agent": _TEXT, "cause": {"enum": ["fallback", "escalate", "back"]}, "text": _TEXT},
    ),
    "text": ("The agent said something.", {"text": _TEXT}),
    "notice": ("The agent's program said something.", {"text": _TEXT}),
    "warning": ("loopctl said something.", {"text": _TEXT}),
    "tool": ("The agent called a tool. A Claude Code session logs only these, and reviews.", _CALL),
    "refused": ("A call was refused.", _CALL | {"remedy": _a("string", "How to allow it; may be empty.")}),
    "usage": ("The agent reported what it spent.", _TOTALS),
    "waiting": ("The loop waits.", {"text": _TEXT, "until": _a(["number", "null"], "Unix time, if known.")}),
    "review": (
        "The reviewer starts, or has given its verdict. Its calls and usage come in between.",
        {"text": _TEXT},
    ),
    "verdict": (
        "An iteration was judged.",
        {"state": _STATE, "score": _WHOLE, "progress": _TRUTH, "accepted": _TRUTH}
        | {"tasks_accepted": _TASKS, "tasks_refused": _TASKS, "text": _TEXT},
    ),
    "commit": ("Accepted work was committed.", {"commit": _a("string", "Its hash."), "subject": _TEXT}),
    "parked": ("A task waits for a person.", {"task": _TEXT, "question": _TEXT}),
    "ended": (
        "The runner stops.",
        {"state": _STATE, "reason": _TEXT, "exit_code": _WHOLE, **_TOTALS, "text": _TEXT},
    ),
}


def schema() -> Schema:
    return {
        "title": "loopctl events",
        "description": "One line of `loopctl run --output json`, or of events.jsonl. "
        "Later releases may add fields and events.",
        "type": "object",
        "required": ["version", "at", "event", "iteration"],
        "properties": {
            "version": {"const": FORMAT_VERSION},
            "at": _a("number", "Unix time."),
            "event": _TEXT | {"examples": list(_EVENTS)},
            "iteration": _a(
                "integer",
                "The one under way, or else the last. A job's events count in the order of starting until "
                "its verdict, and from there on as the report does, in the order of ending.",
            ),
            "slot": _a("integer", "With --jobs, that of the job which the event is about."),
            "task": _a("string", "That job's task. Empty for the work that is left when no task is."),
            "outcome": {"description": "Of a job's verdict.", "enum": list(get_args(Outcome))},
        },
        "allOf": [
            {
                "if": {"properties": {"event": {"const": name}}},
                "then": {
                    "description": description,
                    "required": [field for field in fields if field not in _ADDED_LATER],
                    "properties": fields,
                },
            }
            for name, (description, fields) in _EVENTS.items()
        ],
    }
