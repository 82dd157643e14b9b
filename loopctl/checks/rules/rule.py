"""A rule that is ready to run, wherever it came from."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from loopctl.errors import LoopctlError
from loopctl.model.findings import Kind

Yaml = dict[str, Any]


class CannotScan(LoopctlError):
    def __init__(self, path: str, cause: str, remedy: str) -> None:
        super().__init__(f"{path}: {' '.join(cause.split()).rstrip('.')}. {remedy}.")


@dataclass(frozen=True)
class Query:
    config: Yaml
    """What ast-grep itself takes: `rule`, `utils`, `constraints` and `transform`."""
    isolated: Mapping[str, "Query"] = field(default_factory=dict[str, "Query"])
    """Global utilities that are searched for apart, so that their captures and constraints stay their own."""
    names: Mapping[str, list[str]] = field(default_factory=dict[str, list[str]])
    """Utilities that match any of some qualified names, however the file imported them."""


@dataclass(frozen=True, eq=False)
class Rule:
    id: str
    kind: Kind
    language: str
    message: str
    query: Query
    literals: tuple[str, ...] = ()
    """Lower case. A file with none of them cannot match. Empty if nothing is known."""
    files: tuple[re.Pattern[str], ...] | None = None
    ignores: tuple[re.Pattern[str], ...] = ()

    def covers(self, path: str) -> bool:
        is_included = self.files is None or any(glob.fullmatch(path) for glob in self.files)
        return is_included and not any(glob.fullmatch(path) for glob in self.ignores)


def values_of(key: str, tree: object) -> Iterator[Any]:
    """Yield every value under that key, at any depth."""
    if isinstance(tree, list):
        for item in cast(list[object], tree):
            yield from values_of(key, item)
    elif isinstance(tree, dict):
        for name, value in cast(Yaml, tree).items():
            if name == key:
                yield value
            yield from values_of(key, value)


def references(tree: object) -> set[str]:
    """Return the utilities that it names."""
    return {name for name in values_of("matches", tree) if isinstance(name, str)}
