"""Reads which lines ran from the files that Node writes into the folder that $NODE_V8_COVERAGE names."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from loopctl.formats.folders import project_path
from loopctl.formats.lcov import merge_lines
from loopctl.model.outcomes import Lines
from loopctl.workspace.limits import REPORT, PastLimit, parse_within
from loopctl.workspace.text import read_text

_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
# What Node appends to a file whose types it has stripped, besides the file's URL.
_SOURCE_URL = len("\n\n//# sourceURL=;")


def read_v8_coverage(file: Path, root: Path) -> Lines:
    """Read one process's file. One that a kill cut short tells nothing."""
    try:
        report = parse_within(file, json.loads, read_text(file, REPORT))
        maps = report.get("source-map-cache", {})
        scripts = (script for script in report["result"] if _own_path(script["url"], root))
        return merge_lines(_lines(script, maps.get(script["url"]), root) for script in scripts)
    except PastLimit:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _own_path(url: str, root: Path) -> str:
    """Return the path of one of the project's own files, and nothing for any other."""
    if not url.startswith("file://") or "/node_modules/" in url:
        return ""
    path = project_path(Path(unquote(url.removeprefix("file://").partition("?")[0])), root)
    return "" if path.startswith("/") else path


def _lines(script: Any, source_map: Any, root: Path) -> Lines:
    ranges = [each for function in script["functions"] for each in function["ranges"]]
    ran = bytearray(max(each["endOffset"] for each in ranges))
    # A range lies within those before it, and overrides them.
    for each in sorted(ranges, key=lambda each: (each["startOffset"], -each["endOffset"])):
        start, end = each["startOffset"], each["endOffset"]
        ran[start:end] = bytes([each["count"] > 0]) * (end - start)
    if source_map and source_map.get("data") and source_map.get("lineLengths"):
        return _mapped_lines(ran, source_map, root)
    if not (file := root / (path := _own_path(script["url"], root))).is_file():
        return {}
    lines = file.read_bytes().decode("utf-8-sig", "replace").split("\n")
    starts = [0, *accumulate(_length(line) + 1 for line in lines)]
    # Otherwise a compiler has rewritten it and left no map, and the offsets mean nothing.
    if not 0 <= len(ran) - (starts[-1] - 1) <= _SOURCE_URL + len(script["url"]):
        return {}
    words = ((at, word) for at, line in enumerate(lines) if (word := re.search(r"\w", line)))
    return {path: {at + 1: bool(ran[starts[at] + word.start()]) for at, word in words}}


def _length(text: str) -> int:
    """Count as JavaScript does."""
    return len(text.encode("utf-16-le")) // 2


def _mapped_lines(ran: bytearray, source_map: Any, root: Path) -> Lines:
    """Judge each line of the sources by the code that its first token became."""
    starts = [0, *accumulate(length + 1 for length in source_map["lineLengths"])]
    first: dict[tuple[int, int], tuple[int, bool]] = {}
    for row, column, source, line, source_column in _segments(source_map["data"]["mappings"]):
        if row < len(starts) and (offset := starts[row] + column) < len(ran):
            found = (-source_column, bool(ran[offset]))
            first[source, line] = max(found, first.get((source, line), found))
    paths = [_own_path(url, root) for url in source_map["data"]["sources"]]
    lines: Lines = {}
    for (source, line), (_, has_run) in first.items():
        lines.setdefault(paths[source], {})[line + 1] = has_run
    return {path: own for path, own in lines.items() if path}


def _segments(mappings: str) -> Iterator[tuple[int, int, int, int, int]]:
    """Yield a source map's places: the line and column, then the source with its line and column."""
    source = line = source_column = 0
    for row, segments in enumerate(mappings.split(";")):
        column = 0
        for steps in map(_numbers, filter(None, segments.split(","))):
            column += steps[0]
            if steps[1:]:
                source, line, source_column = source + steps[1], line + steps[2], source_column + steps[3]
                yield row, column, source, line, source_column


def _numbers(segment: str) -> list[int]:
    """Decode base64 VLQ: five bits to a digit, a sixth if more follow, and the sign in the lowest."""
    numbers: list[int] = []
    value = shift = 0
    for digit in map(_BASE64.index, segment):
        value, shift = value | (digit & 31) << shift, shift + 5
        if not digit & 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return numbers
