"""Small questions about syntax nodes, for any language that has forms."""

import re
from collections.abc import Iterable

from ast_grep_py import SgNode

from loopctl.source.syntax import COMMENTS, field_text, parts
from loopctl.source.tests.forms import Forms

NAME, VALUE, LOCAL, OTHER = range(4)
Token = tuple[int, str]

# Formatters add and drop these, and so does a move into or out of a class.
_LAYOUT = frozenset({",", ";", "\n", "(", ")", ".", "{", "}", "self", "this", "line_continuation", *COMMENTS})
_WRAPPERS = frozenset({"parenthesized_expression", "as_expression", "non_null_expression"})
_QUOTES = re.compile(r"""^[a-zA-Z]*("{3}|'{3}|["'`])(.*)\1$""", re.DOTALL)
_FALSE = re.compile(r"[fF]alse|None|null|undefined|0+\.?0*")


def unwrapped(node: SgNode) -> SgNode:
    while node.kind() in _WRAPPERS and (inner := parts(node)):
        node = inner[0]
    return node


def unquoted(node: SgNode) -> str:
    return re.sub(r"""\\(["'`\\])""", r"\1", _QUOTES.sub(r"\2", node.text()))


def words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", text))


def tokens(nodes: Iterable[SgNode], forms: Forms) -> list[Token]:
    """Return the code without its layout, comments, docstrings and the messages of `assert`."""
    found: list[Token] = []

    def visit(node: SgNode, role: int) -> None:
        kind = node.kind()
        if kind in _LAYOUT:
            return
        if kind in forms.strings and not node.has(kind=forms.interpolation):
            found.append((VALUE, unquoted(node)))
        elif kind in forms.literals:
            found.append((VALUE, node.text().lower()))
        elif kind == "assert_statement":
            found.append((OTHER, "assert"))
            for condition in parts(node)[:1]:
                visit(condition, role)
        elif children := node.children():
            if kind == "expression_statement" and children[0].kind() == "string":
                return
            field = forms.bindings.get(kind)
            bound = node.field(field) if field else None
            for child in children:
                binds = field == "" or (child == bound and child.kind() != forms.member[0])
                visit(child, LOCAL if binds else role)
        elif (text := node.text()) not in _LAYOUT and kind not in ("string_start", "string_end"):
            found.append((role if kind.endswith(("identifier", "identifier_pattern")) else OTHER, text))

    for each in nodes:
        visit(each, NAME)
    return found


def chain(node: SgNode, forms: Forms) -> tuple[str, list[list[SgNode]], SgNode]:
    """Split a chain of calls. `a(1).b(2)` gives "a().b()", the arguments of each call, and the node `a`."""
    member, owner, name = forms.member
    links: list[str] = []
    arguments: list[list[SgNode]] = []
    while True:
        kind = node.kind()
        if kind == forms.call and (inner := node.field("function")):
            given = node.field("arguments")
            links.append("()")
            arguments.append(parts(given) if not given or given.kind().startswith("argument") else [given])
        elif kind == member and (inner := node.field(owner)):
            links.append(f".{field_text(node, name)}")
        else:
            start = node.text().replace("::", ".") if node.is_leaf() or kind == "scoped_identifier" else "?"
            return start + "".join(reversed(links)), arguments[::-1], node
        node = inner


def same(first: SgNode, second: SgNode, forms: Forms) -> bool:
    return tokens([first], forms) == tokens([second], forms)


def sides(node: SgNode) -> tuple[SgNode, str, SgNode] | None:
    """Return an expression's operands and its operator, if it has just one."""
    if node.kind() not in ("boolean_operator", "comparison_operator", "binary_expression"):
        return None
    operands = parts(node)
    operator = " ".join(child.text() for child in node.children() if not child.is_named())
    return (operands[0], operator, operands[1]) if len(operands) == 2 else None


def truth(node: SgNode | None, forms: Forms) -> bool | None:
    """Return what a condition is bound to be, or None if that depends on the run."""
    if node is None:
        return None
    node = unwrapped(node)
    kind = node.kind()
    if kind in forms.literals:
        return not _FALSE.fullmatch(node.text())
    if kind in forms.strings:
        return bool(unquoted(node))
    if kind in forms.sequences:
        items = parts(node)
        return None if any("splat" in i.kind() for i in items) else bool(items) or not forms.empty_is_false
    if kind == "not_operator" or (kind == "unary_expression" and field_text(node, "operator") == "!"):
        inner = truth(node.field("argument"), forms)
        return None if inner is None else not inner
    if not (found := sides(node)):
        return None
    left, operator, right = found
    if operator in ("or", "||", "and", "&&"):
        deciding = operator in ("or", "||")
        both = {truth(left, forms), truth(right, forms)}
        return deciding if deciding in both else None if None in both else not deciding
    if operator in ("==", "===", "is", "!=", "!==") and {left.kind(), right.kind()} <= forms.literals:
        return same(left, right, forms) != operator.startswith("!")
    return None
