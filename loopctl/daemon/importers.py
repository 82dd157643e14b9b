"""A quick guess at which files an edit can break. It sets only the order of checking, never a result."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

_IMPORT_LINE = re.compile(rb"^.{0,400}?\b(?:import|from|require)\b.{0,400}", re.MULTILINE)
_WORD = re.compile(rb"[\w-]+")
_HEAD_BYTES = 16 << 10


class Importers:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._words: dict[str, frozenset[bytes]] = {}

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._words.pop(path, None)

    def of(self, changed: Iterable[str], among: Iterable[str]) -> list[str]:
        """The files whose imports mention a changed file's name."""
        names = {_module_name(path).encode(errors="replace") for path in changed}
        return [path for path in among if not names.isdisjoint(self._imported(path))] if names else []

    def _imported(self, path: str) -> frozenset[bytes]:
        if path not in self._words:
            try:
                with (self._root / path).open("rb") as file:
                    lines = _IMPORT_LINE.findall(file.read(_HEAD_BYTES))
            except OSError:
                lines = []
            self._words[path] = frozenset(_WORD.findall(b" ".join(lines)))
        return self._words[path]


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    name = file.name.partition(".")[0]
    return (file.parent.name or name) if name in ("__init__", "index") else name
