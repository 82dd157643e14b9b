"""Reads a setting as words, a truth or a number, whether a file or a flag gave it."""

import re
from typing import Any

from loopctl.workspace.json_values import Table, items, strings, table


class Code(str):
    """An expression whose value cannot be known without running it."""


def words(value: object) -> list[str]:
    """Return a list's words. INI files and flags write a list as one string."""
    return [word for item in strings(value) for word in re.split(r"[\s,]+", item) if word]


def lines(value: object) -> list[str]:
    return [line.strip() for each in strings(value) for line in each.splitlines() if line.strip()]


def last(value: object) -> Any:
    """Return the last value, which is the one that counts of a flag that was repeated."""
    return next(reversed(items(value)), None)


def truth(value: object) -> bool:
    value = last(value)
    return value.lower() in ("true", "1", "yes", "on") if isinstance(value, str) else bool(value)


def number(value: object) -> float | None:
    try:
        return float(last(value))
    except (TypeError, ValueError, OverflowError):
        return None


def dashed(values: Table) -> Table:
    """Spell the keys with dashes, since Python's tools take `a_b` and `a-b` alike."""
    return {str(key).replace("_", "-"): value for key, value in values.items()}


def flattened(values: Table, prefix: str = "") -> Table:
    """Return nested tables as one, with dotted keys."""
    flat: Table = {}
    for key, value in values.items():
        if isinstance(value, dict):
            flat |= flattened(table(values, key), f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
