"""Text for people: what others wrote is made safe and short."""

import re
from collections.abc import Callable, Sequence
from typing import Any, cast

from loopctl.secrets.tokens import LONGEST_SECRET, mask_secrets

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Colours and cursor moves; titles, links and other strings; and the short forms, as for a character set.
_ESCAPE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[]PX^_][^\x07\x1b\x9c\n]*(?:[\x07\x9c]|\x1b\\)|\x1b[ -/]*[0-~]"
)
_TO_LINE_START = re.compile(r"\x1b\[(?:[01]?G|\d*[EF])")
_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def printable(text: str) -> str:
    """Return the text with its credentials masked and its control characters spelled out."""
    return spell_out_controls(mask_secrets(text))


def spell_out_controls(text: str) -> str:
    """Return text that cannot steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def without_escapes(text: str) -> str:
    """Return the text without what only steers a terminal. A move to a line's start is a carriage return."""
    return _UNSEEN.sub("", _ESCAPE.sub("", _TO_LINE_START.sub("\r", text)))


def size(text: str) -> int:
    """Return the length as Claude Code counts it, in UTF-16 units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def shorten(text: str, limit: int) -> str:
    """Return the text printable, and no longer than the limit.

    It is masked first, because what a cut leaves of a token is no longer recognised.
    """
    return shorten_masked(mask_secrets(text[: 2 * limit + LONGEST_SECRET]), limit)


def shorten_masked(text: str, limit: int) -> str:
    """Shorten one of many lines of a text that was masked as a whole."""
    if size(text := spell_out_controls(text[: 2 * limit])) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"


def with_each_text(value: object, change: Callable[[str], str]) -> Any:
    """Return a JSON document with the change made to every text in it but the keys."""
    if isinstance(value, dict):
        return {key: with_each_text(item, change) for key, item in cast("dict[str, object]", value).items()}
    if isinstance(value, list | tuple):
        return [with_each_text(item, change) for item in cast("Sequence[object]", value)]
    return change(value) if isinstance(value, str) else value


def counting(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(names: Sequence[str], most: int = 3) -> str:
    """List the first few, and count the rest."""
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def one_line(text: str, limit: int) -> str:
    """Return the text printable, on one line, and no longer than the limit."""
    return shorten_masked(" ".join(printable(text[: 2 * limit + LONGEST_SECRET]).split()), limit)
