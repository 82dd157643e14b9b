"""Small questions about ast-grep's nodes."""

import re

from ast_grep_py import SgNode

COMMENTS = ("comment", "line_comment", "block_comment")


def parts(node: SgNode | None) -> list[SgNode]:
    """Return the children that are neither punctuation nor comments."""
    return [child for child in node.named_children() if child.kind() not in COMMENTS] if node else []


def child_of_kind(node: SgNode, kind: str) -> SgNode | None:
    return next((child for child in node.children() if child.kind() == kind), None)


def field_text(node: SgNode, name: str) -> str:
    child = node.field(name)
    return child.text() if child else ""


def literal(node: SgNode | None) -> str | None:
    """Return the text of a string, if that is what the node is."""
    if node is None or node.kind() not in ("string", "template_string"):
        return None
    return node.text().lstrip("rRbBuUfF").strip("\"'`")


def arguments(call: SgNode) -> list[SgNode]:
    return parts(call.field("arguments"))


def option(call: SgNode, *names: str) -> str | None:
    """Return a string that is passed by name: as a keyword in Python, and in an object elsewhere."""
    for given in arguments(call):
        for each in given.children() if given.kind() == "object" else [given]:
            is_named = each.kind() in ("keyword_argument", "pair")
            if is_named and (field_text(each, "name") or field_text(each, "key")) in names:
                return literal(each.field("value"))
    return None


def signature(function: SgNode) -> str:
    """Return the parameters' names, and which have a default. Mending types changes none of this."""
    if not (listed := function.field("parameters")):
        return ""
    names = (re.split(r"[\s:=?]", each.text())[0] + "=" * _is_optional(each) for each in parts(listed))
    return f"({','.join('{' if name.startswith('{') else name for name in names)})"


def _is_optional(parameter: SgNode) -> bool:
    return parameter.kind() in ("optional_parameter", "assignment_pattern") or bool(parameter.field("value"))


def has_parse_error(tree: SgNode, *, never_empty: tuple[str, ...] = ()) -> bool:
    """Tell whether the parser skipped or made up anything, or a node of one of these kinds has no text."""
    # A token that the parser had to make up has no text. Some sound nodes have none either.
    suspects = tree.find_all(any=[{"kind": "ERROR"}, {"regex": "^$"}])
    return any(
        node.kind() in ("ERROR", *never_empty) or not node.is_named() or "identifier" in node.kind()
        for node in suspects
    )


def has_lost_code(tree: SgNode) -> bool:
    """Tell whether the parser skipped something, or had to make up a closing bracket at the end."""
    last = tree
    while children := [child for child in last.children() if child.kind() != "comment"]:
        last = children[-1]
    is_cut_short = not last.is_named() and not last.text()
    return is_cut_short or any(not _is_ampersand_in_markup(node) for node in tree.find_all(kind="ERROR"))


def _is_ampersand_in_markup(error: SgNode) -> bool:
    """Tell whether this is a bare `&` in JSX, which is sound, though the grammar wants an entity."""
    return error.text().startswith("&") and any(n.kind().startswith("jsx_") for n in error.ancestors()[:2])
