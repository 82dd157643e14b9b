"""The fields of a task in JSON, whose types nobody has checked."""

import json
import math
import re
from collections.abc import Mapping

from loopctl.workspace.json_values import Table, items

_RANKS = {"critical": 0.0, "highest": 0.0, "high": 1.0, "medium": 2.0, "normal": 2.0, "low": 3.0}


def words(value: object) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    # JSON can spell half a character, which could be neither stored nor printed.
    return text.encode(errors="replace").decode().strip()


def names(value: object) -> list[str]:
    """Return the names in a list, or in one string with commas."""
    listed = value.split(",") if isinstance(value, str) else items(value)
    return [name for name in map(words, listed) if name]


def priority(value: object) -> float | None:
    text = words(value).lower()
    if found := re.fullmatch(r"p?(-?\d+(?:\.\d+)?)", text):
        return number if math.isfinite(number := float(found[1])) else None
    return _RANKS.get(text)


def described(fields: Table, captions: Mapping[str, str]) -> str:
    """Return, as paragraphs, those of the fields that have a caption and say something."""
    paragraphs: list[str] = []
    for key, caption in captions.items():
        bullet = "- " if isinstance(fields.get(key), list) else ""
        if text := "\n".join(bullet + words(item) for item in items(fields.get(key))):
            paragraphs.append(f"{caption}:\n{text}" if caption else text)
    return "\n\n".join(paragraphs)
