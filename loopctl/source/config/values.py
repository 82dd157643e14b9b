"""Picks values out of parsed settings, which may hold anything."""

import re
from typing import Any

from loopctl.workspace.json_values import Table, items, strings, table


class Code(str):
    """An expression whose value cannot be known without running it."""


def words(value: object) -> list[str]:
    """A list, which INI files and flags write as one string."""
    return [word for item in strings(value) for word in re.split(r"[\s,]+", item) if word]


def lines(value: object) -> list[str]:
    return [line.strip() for each in strings(value) for line in each.splitlines() if line.strip()]


def last(value: object) -> Any:
    """Of a flag that was repeated, the last value counts."""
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
    """Python's tools take `a_b` and `a-b` alike."""
    return {str(key).replace("_", "-"): value for key, value in values.items()}


def flattened(values: Table, prefix: str = "") -> Table:
    flat: Table = {}
    for key, value in values.items():
        if isinstance(value, dict):
            flat |= flattened(table(values, key), f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
