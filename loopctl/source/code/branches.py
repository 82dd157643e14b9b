"""The values that a file singles out: in a condition, as a table's key, or as an unusual string."""

import re
from typing import NamedTuple

from ast_grep_py import SgNode

from loopctl.source.code.file import CodeFile, line_of, once_for_each_text
from loopctl.source.code.statements import NOTHING, NUMBER, STRING, fails, is_constant, statements
from loopctl.source.syntax import parts

_LITERAL = f"{STRING}|{NUMBER}"
_MATCHES = r"(?i)(?<![!=<>])==|(?<!not)\sin\s|\.(?:includes|has\w*|contains|(?:starts|ends)_?with)\("
_IS_GENERAL = r"[%<]|(?<!=)>|!=|\btypeof\b"
_ENTRIES = ("pair", "keyed_element", "switch_case", "expression_case", "case_clause", "match_arm")
# Sample data, unlike a keyword or a file's name, has several words, several digits, an address or an accent.
SAMPLE = r"""["'`][^"'`\n]*(\w,? \w|\d[^"'`\n]*\d|\w@|[^\x00-\x7f])[^"'`\n]*["'`]"""
_SHORTEST_SAMPLE = 5
# A number that is asked for exactly, or is an item. A limit, a factor or a lone constant is neither.
LISTED_NUMBER = r"(?:[=!]=\s*|\bin \(|(?<![\w\])])[\[{]|(?<=\d), )(\d[\d.]*\d)(?![\w.]|: )"


class Branch(NamedTuple):
    line: int
    inputs: tuple[str, ...]
    """The literals that select it. A string has no quotes."""
    results: tuple[str, ...] = ()
    """The literals that it gives."""
    table: int = 0
    """Where the table or the switch begins that it is an entry of. Zero for a condition."""
    entries: int = 0
    """How many that has."""


def literals(code: str) -> tuple[str, ...]:
    return tuple(each[1:-1] if each[0] in "\"'`" else each for each in re.findall(_LITERAL, code))


@once_for_each_text
def branches_in(file: CodeFile) -> list[Branch]:
    """Return the branches and entries that answer a literal with a fixed result."""
    found = (_read(node, *file.dialect.branches[node.kind()]) for node in file.find(file.dialect.branches))
    return [branch for branch in found if branch]


@once_for_each_text
def samples_in(file: CodeFile) -> list[tuple[int, str]]:
    """Return the strings that look like sample data, each with its line."""
    found = ((line_of(node), node.text()[1:-1]) for node in file.find([file.dialect.string], f"^{SAMPLE}$"))
    return [(line, text) for line, text in found if len(text) >= _SHORTEST_SAMPLE]


@once_for_each_text
def numbers_in(file: CodeFile) -> list[tuple[int, str]]:
    """Return the numbers of two digits or more that are singled out, each with its line."""
    lines = (re.sub(rf"{STRING}|(?:#|//|^\s*\*).*", "", line) for line in file.text.split("\n"))
    return [(at, number) for at, line in enumerate(lines, 1) for number in re.findall(LISTED_NUMBER, line)]


def _read(node: SgNode, condition_field: str, outcome_field: str) -> Branch | None:
    if len(children := parts(node)) < 2:
        return None
    if node.kind() == "conditional_expression":  # Python names no fields here, and puts the outcome first.
        outcome, condition = children[:2]
    else:
        condition = (node.field(condition_field) if condition_field else None) or children[0]
        outcome = (node.field(outcome_field) if outcome_field else None) or children[-1]
    if not (inputs := literals(re.sub(r"(?<=\w)\[\d+\]", "", condition.text()))):
        return None
    is_entry, test = node.kind() in _ENTRIES, re.sub(_LITERAL, "", condition.text())
    if not is_entry and (not re.search(_MATCHES, test) or re.search(_IS_GENERAL, test)):
        return None
    if len(done := statements(outcome)) != 1:
        return None
    result = re.sub(r"^[\w.\[\]]+\s*=\s*", "", done[0].text())
    if not (is_constant(result) or fails(result) or re.fullmatch(NOTHING, result)):
        return None
    table = node.parent() if is_entry else None
    place, size = (table.range().start.index + 1, len(table.named_children())) if table else (0, 0)
    return Branch(line_of(node), inputs, () if fails(result) else literals(result), place, size)
