"""Splits a slash command's text into the task and the flags. No shell is involved."""

import re
from collections.abc import Collection

_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s"'])+(?=\s|\Z)|\S+""", re.DOTALL)
_QUOTED = re.compile(r""""((?:\\.|[^"\\])*)"|'([^']*)'""", re.DOTALL)
_FLAG = re.compile(r"(?:--[A-Za-z][\w-]*(?==|\s|\Z)|-m(?=\s+\d+(?:\s|\Z)))")
_FLAG_START = re.compile(rf"(?<!\S){_FLAG.pattern}")


def split_task(text: str, switches: Collection[str]) -> tuple[str, list[str]]:
    """Split off the closing run of `--name [value]`. `switches` are the flags that take no value."""
    runs: dict[int, tuple[list[str], int]] = {}
    first = len(text)
    # From the end, so that each flag needs only to know whether a run begins where it leaves off.
    for flag in reversed(list(_FLAG_START.finditer(text))):
        words, end = _read_flag(text, flag.start(), switches)
        if end == len(text) or end in runs:
            first = flag.start()
            runs[first] = (words, end)
    flags: list[str] = []
    position = first
    while position < len(text):
        words, position = runs[position]
        flags += words
    return text[:first].strip(), flags


def _read_flag(text: str, start: int, switches: Collection[str]) -> tuple[list[str], int]:
    name, end = _read_word(text, start)
    if "=" in name or name in switches or end == len(text) or _FLAG.match(text, end):
        return [name], end
    value, end = _read_word(text, end)
    return [name, value], end


def _read_word(text: str, start: int) -> tuple[str, int]:
    """Return a word without its quotes, and where the next one begins."""
    word = _WORD.match(text, start)
    assert word
    end = word.end()
    while end < len(text) and text[end].isspace():
        end += 1
    return _QUOTED.sub(lambda m: m[2] if m[1] is None else re.sub(r'\\(["\\])', r"\1", m[1]), word[0]), end
