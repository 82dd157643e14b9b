"""The code in a file that does something, to tell a file that was emptied from one whose code moved."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode, SgRoot

from loopctl.source.grammars import GRAMMARS
from loopctl.source.languages import language_of

_WRAPPERS = ("expression_statement", "lexical_declaration", "variable_declaration")
_ROUTINE = re.compile(r"@|(?:(?:export|default|async|abstract)\s+)*(?:def|function|class)\b|.*=>")
_ROUTINE_KINDS = ("function_declaration", "method_declaration", "function_item", "function_definition")
_KEYWORDS = {
    *("func", "fn", "pub", "def", "function", "return", "export", "const", "let", "var", "pass"),
    *("None", "null", "int", "str", "bool", "number", "string", "void", "i32", "print", "console", "log"),
}
_STRINGS = ("string", "concatenated_string", "template_string")


@dataclass(frozen=True)
class Substance:
    lines: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    """What it defines at the top level."""
    routines: frozenset[str] = frozenset()
    """Those of the names that are functions or classes."""
    assignments: frozenset[tuple[str, str]] = frozenset()
    """Each of the others, with its statement."""

    def __or__(self, other: "Substance") -> "Substance":
        return Substance(self.lines | other.lines, self.names | other.names)

    def __sub__(self, other: "Substance") -> "Substance":
        return Substance(self.lines - other.lines, self.names - other.names)

    def is_mostly_in(self, other: "Substance") -> bool:
        pairs = ((self.lines, other.lines), (self.names, other.names))
        return any(mine and 2 * len(mine & theirs) >= len(mine) for mine, theirs in pairs)


def substance(path: str, text: str | None) -> Substance:
    return _substance(language_of(path), text) if text else Substance()


@functools.lru_cache(maxsize=256)
def _substance(language: str | None, text: str) -> Substance:
    if language is None:
        return Substance(_lines(text))
    root = SgRoot(text, language).root()
    statements = [node for node in _statements(root) if not _is_inert(node, language)]
    named = [(name, node) for node in statements if (name := _name(node))]
    lines = _lines("\n".join(node.text() for node in statements))
    routines = frozenset(name for name, node in named if _is_routine(node))
    assignments = frozenset((name, node.text()) for name, node in named if name not in routines)
    return Substance(lines, frozenset(name for name, _ in named), routines, assignments)


def _statements(root: SgNode) -> Iterator[SgNode]:
    for node in root.children():
        # An include guard is around all of a header.
        is_guard = node.kind() == "preproc_ifdef" and node.text().startswith("#ifndef")
        yield from node.named_children()[1:] if is_guard else [node]


def is_gutted(path: str, before: str | None, after: str | None) -> bool:
    """Tell whether next to nothing is left, and that is neither old code that works nor a rewrite of it."""
    had, has = substance(path, before), substance(path, after)
    size = len(had.lines)
    if language_of(path) is None or 3 * len(has.lines) > size or len(has.lines) > max(2, size // 10):
        return False
    mended = {name for name, _ in has.assignments - had.assignments if not name.startswith("__")}
    if mended & had.names or had.routines & has.names:
        return False
    old, new = _words(had.lines - has.lines), _words(has.lines - had.lines)
    # What still uses a name of the old code is taken for a rewrite.
    return new.isdisjoint(old)


def _words(lines: frozenset[str]) -> set[str]:
    return {word for line in lines for word in line.split() if len(word) > 1} - _KEYWORDS


def _is_routine(node: SgNode) -> bool:
    return node.kind() in _ROUTINE_KINDS or bool(_ROUTINE.match(node.text()))


def _is_inert(node: SgNode, language: str) -> bool:
    first = node.child(0) if node.kind() == "expression_statement" else None
    if "comment" in node.kind() or (first and first.kind() in _STRINGS):
        return True
    grammar = GRAMMARS.get(language)
    return bool(grammar and re.match(grammar.inert, node.text())) and not node.field("alternative")


def _name(node: SgNode) -> str | None:
    node = node.field("definition") or node.field("declaration") or node
    while inner := node.field("declarator"):  # C puts the name innermost
        node = inner
    if node.kind() in ("identifier", "qualified_identifier"):
        return node.text()
    # An assignment, or the first variable of a declaration, lies one level down.
    places = [node, *node.children()] if node.kind() in _WRAPPERS else [node]
    name = next(filter(None, (place.field("name") or place.field("left") for place in places)), None)
    return name.text() if name else None


def _lines(code: str) -> frozenset[str]:
    return frozenset(" ".join(words) for line in code.split("\n") if (words := re.findall(r"\w+", line)))
