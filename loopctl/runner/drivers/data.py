"""Reads JSON that another program wrote. What is missing or of the wrong type reads as empty."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from loopctl.workspace.jsonc import parse_object

_LARGEST = 1e15


@dataclass(frozen=True)
class Data:
    value: object = None

    @staticmethod
    def parse(text: str) -> "Data":
        try:
            return Data(json.loads(text))
        except (ValueError, RecursionError):
            return Data()

    @staticmethod
    def parse_commented(text: str) -> "Data":
        """JSON with comments and trailing commas."""
        try:
            return Data(parse_object(text))
        except (ValueError, RecursionError):
            return Data()

    @staticmethod
    def load(settings: Path) -> "Data":
        try:
            return Data.parse_commented(settings.read_text("utf-8-sig", "replace"))
        except OSError:
            return Data()

    def __getitem__(self, key: str) -> "Data":
        return Data(self.table.get(key))

    @property
    def table(self) -> dict[str, object]:
        value = self.value
        return cast("dict[str, object]", value) if isinstance(value, dict) else {}

    @property
    def items(self) -> list["Data"]:
        value = self.value
        return [Data(each) for each in cast("list[object]", value)] if isinstance(value, list) else []

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def number(self) -> float:
        """Finite, and not below zero."""
        value = self.value
        if isinstance(value, bool) or not isinstance(value, int | float):
            return 0
        return value if 0 <= value < _LARGEST else 0

    def total(self, *keys: str) -> int:
        return sum(int(self[key].number) for key in keys)
