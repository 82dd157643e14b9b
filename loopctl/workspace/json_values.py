"""Picks values out of parsed JSON, TOML or YAML. What is missing or of the wrong type reads as empty."""

import json
from dataclasses import dataclass
from typing import Any, cast

Table = dict[str, Any]
_LARGEST = 1e15


def table(value: object, *keys: str) -> Table:
    """Return the mapping under those keys."""
    for key in keys:
        value = table(value).get(key)
    return cast(Table, value) if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """Return, as a list, a setting that may be a list, a single value or absent."""
    if isinstance(value, list):
        return cast("list[Any]", value)
    return [] if value is None else [value]


def tables(value: object) -> list[Table]:
    return [cast(Table, item) for item in items(value) if isinstance(item, dict)]


def strings(value: object) -> list[str]:
    return [item for item in items(value) if isinstance(item, str)]


@dataclass(frozen=True)
class Data:
    """A value that can be indexed to any depth, as in `event["message"]["model"].text`."""

    value: Any = None

    @staticmethod
    def parse(text: str) -> "Data":
        try:
            return Data(json.loads(text))
        except (ValueError, RecursionError):
            return Data()

    def __getitem__(self, key: str) -> "Data":
        return Data(self.table.get(key))

    @property
    def table(self) -> Table:
        return table(self.value)

    @property
    def items(self) -> list["Data"]:
        listed = items(self.value)
        return list(map(Data, listed)) if isinstance(self.value, list) else []

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def number(self) -> float:
        """The value, if it is a number that is finite and not below zero."""
        return self.value if type(self.value) in (int, float) and 0 <= self.value < _LARGEST else 0

    def total(self, *keys: str) -> int:
        return sum(int(self[key].number) for key in keys)
