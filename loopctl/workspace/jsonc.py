"""JSON with comments and trailing commas, as tsconfig.json and pyrightconfig.json allow."""

import json
import re
from pathlib import Path
from typing import cast

from loopctl.workspace.json_values import Table
from loopctl.workspace.text import read_text

_STRING = r'("(?:[^"\\\n]|\\.)*")'


def parse_object(text: str) -> Table:
    """Return the object in the text. Raises ValueError, with the line, if it holds none."""
    bare = re.sub(
        _STRING + r"|//[^\n]*|/\*.*?\*/", lambda m: m[1] or "\n" * m[0].count("\n"), text, flags=re.S
    )
    bare = re.sub(_STRING + r"|,(?=\s*[}\]])", lambda m: m[1] or "", bare)
    value: object = json.loads(bare) if bare.strip() else {}
    if not isinstance(value, dict):
        raise ValueError("the top level is not an object")
    return cast(Table, value)


def parse_leniently(text: str) -> Table:
    """Return the object in the text, or an empty one if it holds none."""
    try:
        return parse_object(text)
    except (ValueError, RecursionError):
        return {}


def read_leniently(file: Path) -> Table:
    """Return the object in the file, or an empty one if it cannot be read."""
    try:
        return parse_leniently(read_text(file))
    except OSError:
        return {}
