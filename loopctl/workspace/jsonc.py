"""JSON with comments and trailing commas, as tsconfig.json and pyrightconfig.json allow."""

import json
import re
from typing import Any, cast

_STRING = r'("(?:[^"\\\n]|\\.)*")'


def parse_object(text: str) -> dict[str, Any]:
    """Raises ValueError, with the line, if the text is not an object."""
    bare = re.sub(
        _STRING + r"|//[^\n]*|/\*.*?\*/", lambda m: m[1] or "\n" * m[0].count("\n"), text, flags=re.S
    )
    bare = re.sub(_STRING + r"|,(?=\s*[}\]])", lambda m: m[1] or "", bare)
    value: object = json.loads(bare) if bare.strip() else {}
    if not isinstance(value, dict):
        raise ValueError("the top level is not an object")
    return cast("dict[str, Any]", value)


def items(value: object) -> list[Any]:
    """A setting that may be a list, a single value or absent, as a list."""
    if isinstance(value, list):
        return cast("list[Any]", value)
    return [] if value is None else [value]


def mapping(value: object) -> dict[str, Any]:
    """Anything but an object reads as an empty one."""
    return cast("dict[str, Any]", value) if isinstance(value, dict) else {}
