"""One version of a file of code. It is parsed at most once, and only if a reader has not met its text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ast_grep_py import SgNode, SgRoot

from loopctl.source.code.dialects import Dialect
from loopctl.source.languages import language_of
from loopctl.source.memory import remembered

_Read = TypeVar("_Read")


@dataclass(frozen=True)
class CodeFile:
    path: str
    text: str
    dialect: Dialect

    @property
    def language(self) -> str:
        return language_of(self.path) or ""

    @cached_property
    def tree(self) -> SgNode:
        return SgRoot(self.text.encode(errors="replace").decode(), self.language).root()

    def find(self, kinds: Iterable[str], regex: str = "") -> list[SgNode]:
        """Return the nodes of these kinds, or only those in whose text the expression is found."""
        if not self.text:
            return []
        if regex:
            return self.tree.find_all(any=[{"kind": kind} for kind in kinds], regex=regex)
        return self.tree.find_all(any=[{"kind": kind} for kind in kinds])


def once_for_each_text(read: Callable[[CodeFile], _Read]) -> Callable[[CodeFile], _Read]:
    return remembered(8_000_000, _key, by_length=True)(read)


def _key(file: CodeFile) -> str:
    return f"{file.language}\0{file.text}"


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1
