"""One thing that a linter or a compiler says is wrong."""

import re
from collections.abc import Callable
from typing import NamedTuple

Locate = Callable[[str], str | None]
"""Gives the project's path for a printed name: None if no file fits, and empty if several do."""

_ADVICE = {"note", "help", "hint", "info", "information", "remark", "none", "pass"}
_STOPPING_RULE = re.compile(r"(?:invalid-)?syntax(?:-error)?|parse|typecheck|E999|E0001|TS1\d{3}")
_STOPPING_MESSAGE = re.compile(r"(?i)syntax ?error|pars(?:e|ing) error|unclosed delimiter")


class Diagnostic(NamedTuple):
    path: str
    line: int
    column: int
    rule: str
    message: str
    stops: bool = False
    """The tool may have checked less than usual because of it, as with a syntax error."""


def is_advice(level: str, rule: str) -> bool:
    """Tell whether it is a note. ShellCheck fails for its notes, so they are none."""
    return level.lower() in _ADVICE and not rule.startswith("SC")


def stops_the_tool(rule: str, message: str) -> bool:
    return bool(_STOPPING_RULE.fullmatch(rule) or _STOPPING_MESSAGE.search(message[:80]))
