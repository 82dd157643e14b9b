"""Fills the metavariables in a rule's message, and indents long captures as the command does."""

import re

from ast_grep_py import SgNode

_VARIABLE = re.compile(r"(\${1,3})([A-Z_][A-Z_0-9]*)")


def render(template: str, match: SgNode, text: str) -> str:
    def fill(variable: re.Match[str]) -> str:
        sigil, name = variable.groups()
        indent = _indent(template, variable.start())
        if sigil == "$$$":
            nodes = match.get_multiple_matches(name)
        elif (transformed := match.get_transformed(name)) is not None:
            return _shift(transformed, indent)
        else:
            nodes = [node] if (node := match.get_match(name)) else []
        if not nodes:
            return ""
        start, end = nodes[0].range().start.index, nodes[-1].range().end.index
        return _shift(text[start:end], indent - _indent(text, start))

    message = _VARIABLE.sub(fill, template)
    return _shift(message, _indent(text, match.range().start.index)) if "\n" in message else message


def _indent(text: str, index: int) -> int:
    before = text[text.rfind("\n", 0, index) + 1 : index]
    return len(before) - len(before.lstrip(" "))


def _shift(text: str, columns: int) -> str:
    margin = "\n" + " " * abs(columns)
    return text.replace("\n", margin) if columns > 0 else text.replace(margin, "\n")
