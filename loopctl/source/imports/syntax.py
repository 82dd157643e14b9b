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


def option(call: SgNode, *names: str) -> str | None:
    """A string that is given by name: as a keyword in Python, and in an object elsewhere."""
    for given in arguments(call):
        for each in given.children() if given.kind() == "object" else [given]:
            is_named = each.kind() in ("keyword_argument", "pair")
            if is_named and (field_text(each, "name") or field_text(each, "key")) in names:
                return literal(each.field("value"))
    return None


def is_broken(tree: SgNode) -> bool:
    """The parser skipped something, or had to make up a closing bracket at the end."""
    last = tree
    while children := [child for child in last.children() if child.kind() != "comment"]:
        last = children[-1]
    is_cut_short = not last.is_named() and not last.text()
    return is_cut_short or any(not _is_ampersand_in_markup(node) for node in tree.find_all(kind="ERROR"))


def _is_ampersand_in_markup(error: SgNode) -> bool:
    """The grammar takes one only as the start of an entity, which JSX does not demand."""
    return error.text().startswith("&") and any(
        each.kind().startswith("jsx_") for each in error.ancestors()[:2]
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
