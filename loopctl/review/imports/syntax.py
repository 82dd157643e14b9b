"""Small questions about ast-grep's nodes."""

import re

from ast_grep_py import SgNode


def field_text(node: SgNode, name: str) -> str:
    child = node.field(name)
    return child.text() if child else ""


def literal(node: SgNode | None) -> str | None:
    """The text of a string, if that is what the node is."""
    if node is None or node.kind() not in ("string", "template_string"):
        return None
    return node.text().lstrip("rRbBuUfF").strip("\"'`")


def arguments(call: SgNode) -> list[SgNode]:
    listed = call.field("arguments")
    return (
        [each for each in listed.children() if each.is_named() and each.kind() != "comment"] if listed else []
    )


def signature(function: SgNode) -> str:
    """The parameters' names, and which have a default. A loop that mends types changes none of this."""
    if not (listed := function.field("parameters")):
        return ""
    parameters = (each for each in listed.children() if each.is_named() and each.kind() != "comment")
    names = (re.split(r"[\s:=?]", each.text())[0] + "=" * _is_optional(each) for each in parameters)
    return f"({','.join('{' if name.startswith('{') else name for name in names)})"


def _is_optional(parameter: SgNode) -> bool:
    return parameter.kind() in ("optional_parameter", "assignment_pattern") or bool(parameter.field("value"))
