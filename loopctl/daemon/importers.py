"""A quick guess at which files an edit can break. It sets only the order of checking, never a result."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

_IMPORT_LINE = re.compile(rb"(?:import|from|require|include|use)\b.{0,400}")
_WORD = re.compile(rb"[\w-]+")
_NAME = re.compile(rb"[\w\x80-\xff]+")
_HEAD_BYTES = 16 << 10
_MOST_BYTES = 1 << 20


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

    def mentioning(self, names: Iterable[str], among: Iterable[str]) -> list[str]:
        wanted = {name.encode(errors="replace") for name in names}
        texts = ((path, self._read(path, _MOST_BYTES)) for path in among)
        return [
            p for p, text in texts if any(name in text for name in wanted) and wanted & {*_NAME.findall(text)}
        ]

    def _read(self, path: str, length: int) -> bytes:
        try:
            with open(f"{self._root}/{path}", "rb") as file:
                return file.read(length)
        except OSError:
            return b""

    def _imported(self, path: str) -> frozenset[bytes]:
        if path not in self._words:
            lines = _IMPORT_LINE.findall(self._read(path, _HEAD_BYTES))
            self._words[path] = frozenset(_WORD.findall(b" ".join(lines)))
        return self._words[path]


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    name = file.name.partition(".")[0]
    return (
        (file.parent.name or name) if name in ("__init__", "index", "mod") or file.suffix == ".go" else name
    )
