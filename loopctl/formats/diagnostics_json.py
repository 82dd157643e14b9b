"""Reads diagnostics from SARIF and from tools' own JSON, by the names that their fields usually have."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from loopctl.formats.diagnostic import Diagnostic, Locate, is_advice, stops_the_tool
from loopctl.workspace.json_values import Table, items, table, tables
from loopctl.workspace.limits import parse_within

# svelte-check puts the time before each object.
_OPENING = re.compile(r'(?:\d+ )?(?=\{"|\[\{|[\[{]$)')
_SARIF = "locations.physicalLocation"
_URI = f"{_SARIF}.artifactLocation.uri"
_PATHS = "file filename filePath path location.path Pos.Filename spans.file_name"
_MESSAGES = "message message.text Text description issue_text"
_RULES = "ruleId rule code code.code category symbol FromLinter check_name test_id"
_LEVELS = "severity level type kind"
# The line, the column, and the number with which each begins.
_POSITIONS = (
    (f"{_SARIF}.region.startLine", f"{_SARIF}.region.startColumn", 1),
    ("line", "column", 1),
    ("line_number", "", 1),
    ("location.row", "location.column", 1),
    ("location.start.line", "location.start.column", 1),
    ("location.positions.begin.line", "location.positions.begin.column", 1),
    ("location.lines.begin", "", 1),
    ("Pos.Line", "Pos.Column", 1),
    ("spans.line_start", "spans.column_start", 1),
    ("range.start.line", "range.start.character", 0),
    ("start.line", "start.character", 0),
)
_NOT_RESULTS = ("suppressedMessages", "children", "tool", "invocations")


def read_json(lines: Sequence[str], locate: Locate) -> list[Diagnostic]:
    """Raises PastLimit for a SARIF report that is nested too deeply. Other JSON may be mere output."""
    found: list[Diagnostic] = []
    for text in _documents(lines):
        with contextlib.suppress(ValueError, RecursionError):
            found += _walk(parse_within("", _parse, text) if is_sarif(text) else _parse(text), "", locate)
    return found


def is_sarif(text: str) -> bool:
    """Tell whether it is a SARIF report, or any part of one that has results."""
    return '"physicalLocation"' in text


def _parse(text: str) -> object:
    return json.JSONDecoder().raw_decode(text)[0]


def _documents(lines: Sequence[str]) -> Iterator[str]:
    """Yield what may be JSON: a line, or the indented lines between two brackets that are not indented."""
    start = None
    for number, line in enumerate(lines):
        if start is not None and line.startswith(("]", "}")):
            yield "\n".join(lines[start : number + 1])
            start = None
        elif line in ("[", "{", "[{"):
            start = number
        elif opening := _OPENING.match(line):
            yield line[opening.end() :]


def _walk(value: object, name: str, locate: Locate) -> Iterator[Diagnostic]:
    """Search for objects with a message and a file. An object around them may name the file."""
    for item in tables(value):
        if "spans" in item:
            item["spans"] = [span for span in tables(item["spans"]) if span.get("is_primary")]
        own = _text(item, _PATHS) or unquote(_text(item, _URI)).removeprefix("file://") or name
        if (message := _text(item, _MESSAGES)) and (own or "ruleId" in item):
            if (path := locate(own) if own else "") is not None:
                yield from _diagnostic(item, path, message)
        else:
            for key, inner in item.items():
                yield from () if key in _NOT_RESULTS else _walk(inner, own, locate)


def _diagnostic(item: Table, path: str, message: str) -> Iterator[Diagnostic]:
    rule, level = _text(item, _RULES), _text(item, _LEVELS)
    if not rule and type(code := item.get("code")) is int:
        rule = f"{'SC' if 'endLine' in item else 'TS'}{code}"
    if is_advice(level, rule) or item.get("suppressions"):
        return
    line = column = 0
    for line_key, column_key, first in _POSITIONS:
        if type(row := _field(item, line_key)) is int:
            across = _field(item, column_key)
            line, column = row + 1 - first, across + 1 - first if type(across) is int else 0
            break
    is_rustc_error = "spans" in item and rule.startswith("E0")
    stops = is_rustc_error or stops_the_tool(rule, message)
    yield Diagnostic(path, max(line, 0), max(column, 0), rule or level.lower(), message, stops)


def _text(item: Table, keys: str) -> str:
    return next((value for key in keys.split() if isinstance(value := _field(item, key), str) and value), "")


def _field(value: object, dotted: str) -> Any:
    """Follow the keys, through the first entry of any list."""
    for key in dotted.split("."):
        if (value := table(next(iter(items(value)), None)).get(key)) is None:
            break
    return value
