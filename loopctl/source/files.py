"""A project's files at one moment, wherever they are kept."""

from collections.abc import Set
from typing import Protocol


class Files(Protocol):
    """The project at one moment. Paths are relative to it, with forward slashes."""

    @property
    def paths(self) -> Set[str]: ...

    def text(self, path: str) -> str | None:
        """Return a file's text, with newlines for line ends. None if it is missing, binary or very large."""
        ...
