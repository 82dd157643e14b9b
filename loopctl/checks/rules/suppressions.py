"""`ast-grep-ignore` comments, read as the command reads them."""

from dataclasses import dataclass
from itertools import dropwhile

from ast_grep_py import SgNode

_DIRECTIVE = "ast-grep-ignore"
_WHOLE_FILE = -1


@dataclass
class Suppression:
    comment: SgNode
    ids: frozenset[str] | None
    """None for every rule."""
    is_used: bool = False


Suppressions = dict[int, list[Suppression]]
"""By the line on which a match must start, from 0. Only the last comment for a line has any effect."""


def read_suppressions(tree: SgNode, text: str) -> Suppressions:
    if _DIRECTIVE not in text:
        return {}
    found: Suppressions = {}
    for node in tree.find_all(regex=_DIRECTIVE):
        if "comment" in node.kind():
            words = "".join(dropwhile(lambda character: not character.isalpha(), node.text()))
            if words.startswith(_DIRECTIVE):
                found.setdefault(_target(node), []).append(Suppression(node, _ids(words)))
    return found


def suppress(suppressions: Suppressions, rule_id: str, line: int) -> bool:
    """Tell whether a comment silences this match. That comment then counts as used."""
    for target in (_WHOLE_FILE, line):
        if (found := suppressions.get(target)) and (found[-1].ids is None or rule_id in found[-1].ids):
            found[-1].is_used = True
            return True
    return False


def unused(suppressions: Suppressions) -> list[SgNode]:
    if (whole := suppressions.get(_WHOLE_FILE)) and whole[-1].ids is None:
        return []
    return [each.comment for group in suppressions.values() for each in group if not each.is_used]


def _target(comment: SgNode) -> int:
    line = comment.range().start.line
    before, after = comment.prev(), comment.next()
    if before and before.range().end.line == line:
        return before.range().start.line
    if line == 0 and (after is None or after.range().start.line > 1):
        return _WHOLE_FILE
    return line + 1


def _ids(words: str) -> frozenset[str] | None:
    _, colon, names = words.partition(":")
    return frozenset(word for name in names.split(",") for word in name.split()[:1]) if colon else None
