"""Reads imports with regular expressions, where a parse would cost too much."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from loopctl.source.languages import SCRIPT_LANGUAGES

_PYTHON_NAMES = re.compile(r"\bfrom[ \t]+[\w.]*?(?P<module>\w+)[ \t]+import[ \t]+(?P<names>\([^()]*\)|.*)")
_SCRIPT_NAMES = re.compile(
    r"""\bimport\b[\w\s,]*\{(?P<names>[^{}]*)\}\s*from\s*"""
    r"""["'][^"'\n]*?(?P<module>[\w-]+)(?:\.[cm]?[jt]sx?)?["']"""
)
_ALIASED = re.compile(r"(\w+)(?:\s+as\s+(\w+))?")
_IMPORT_LINE = re.compile(rb"(?:import|from|require|include|use)\b.{0,400}")
_WORD = re.compile(rb"[\w-]+")
_NAME = re.compile(rb"[\w\x80-\xff]+")
_HEAD_BYTES = 16 << 10
_MOST_BYTES = 1 << 20


def named_imports(text: str, language: str) -> Iterator[tuple[str, str, str]]:
    """Yield, for each name that a file imports, the last part of its module, the name, and the local name."""
    pattern = _SCRIPT_NAMES if language in SCRIPT_LANGUAGES else {"python": _PYTHON_NAMES}.get(language)
    for statement in pattern.finditer(text) if pattern else ():
        for name, alias in _ALIASED.findall(statement["names"]):
            yield statement["module"], name, alias or name


class Importers:
    """Guesses which files an edit can break. This sets only the order of checking, never a result."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._words: dict[str, frozenset[bytes]] = {}

    def forget(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._words.pop(path, None)

    def of(self, changed: Iterable[str], among: Iterable[str]) -> list[str]:
        """Return the files whose imports mention a changed file's name."""
        names = {_module_name(path).encode(errors="replace") for path in changed}
        return [path for path in among if not names.isdisjoint(self._imported(path))] if names else []

    def mentioning(self, names: Iterable[str], among: Iterable[str]) -> list[str]:
        wanted = {name.encode(errors="replace") for name in names}
        texts = ((path, self._read(path, _MOST_BYTES)) for path in among)
        likely = ((path, text) for path, text in texts if any(name in text for name in wanted))
        return [path for path, text in likely if not wanted.isdisjoint(_NAME.findall(text))]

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
    is_folder = name in ("__init__", "index", "mod") or file.suffix == ".go"
    return (file.parent.name or name) if is_folder else name
