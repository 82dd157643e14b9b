"""The code in a file that does something, to tell a file that was emptied from one whose code moved."""

import functools
import re
from dataclasses import dataclass

from ast_grep_py import SgNode, SgRoot

from loopctl.checks.rules.languages import language_of

_JAVASCRIPT = r"""import\b|export\s*(type\s*)?(\*|\{[^}]*\}\s*(from\b|;?$))|;$|if\s*\(\s*(false|0)\s*\)|#!"""
# Top-level statements that leave a checker nothing to look at.
_INERT = {
    "python": r"(import|from)\s|pass$|\.\.\.$|if\s+(False|0|None|not TYPE_CHECKING)\s*:|__all__\b",
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT,
    "tsx": _JAVASCRIPT,
}
_WRAPPERS = ("expression_statement", "lexical_declaration", "variable_declaration")
_STRINGS = ("string", "concatenated_string", "template_string")


@dataclass(frozen=True)
class Substance:
    lines: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    """What it defines at the top level."""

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
    statements = [node for node in SgRoot(text, language).root().children() if not _is_inert(node, language)]
    names = frozenset(filter(None, map(_name, statements)))
    return Substance(_lines("\n".join(node.text() for node in statements)), names)


def _is_inert(node: SgNode, language: str) -> bool:
    first = node.child(0)
    if "comment" in node.kind() or (
        node.kind() == "expression_statement" and first and first.kind() in _STRINGS
    ):
        return True
    return (
        language in _INERT and bool(re.match(_INERT[language], node.text())) and not node.field("alternative")
    )


def _name(node: SgNode) -> str | None:
    node = node.field("definition") or node.field("declaration") or node
    # An assignment, or the first variable of a declaration, lies one level down.
    places = [node, *node.children()] if node.kind() in _WRAPPERS else [node]
    name = next(filter(None, (place.field("name") or place.field("left") for place in places)), None)
    return name.text() if name else None


def _lines(code: str) -> frozenset[str]:
    return frozenset(" ".join(words) for line in code.split("\n") if (words := re.findall(r"\w+", line)))
