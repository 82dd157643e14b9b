"""Small questions about ast-grep's nodes."""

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
    """Without the white space and commas that a formatter moves."""
    text = field_text(function, "parameters") + field_text(function, "return_type")
    return "".join(text.split()).replace(",)", ")")
