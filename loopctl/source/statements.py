"""The statements of a Python or JavaScript file that do something when they run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ast_grep_py import SgNode, SgRoot

from loopctl.source.languages import COMPONENTS, language_of
from loopctl.source.syntax import field_text, parts

_PYTHON = """expression_statement return_statement raise_statement assert_statement delete_statement
    import_statement import_from_statement break_statement continue_statement if_statement elif_clause
    for_statement while_statement with_statement except_clause match_statement case_clause
    function_definition class_definition decorator type_alias_statement"""
# These leave no trace when they run, in some version of Python or in all.
_PYTHON_SILENT = """pass_statement global_statement nonlocal_statement future_import_statement
    try_statement else_clause finally_clause"""
_SCRIPT = """expression_statement return_statement throw_statement break_statement continue_statement
    lexical_declaration variable_declaration if_statement for_statement for_in_statement while_statement
    do_statement switch_statement"""
_SCRIPT_SILENT = """function_declaration generator_function_declaration class_declaration method_definition
    try_statement switch_case switch_default"""
_TYPES = "ambient_declaration interface_declaration type_alias_declaration"
_DEFINITIONS = ("function_definition", "class_definition", "function_declaration", "method_definition")
_ONLY_FOR_TYPES = re.compile(r"\s*if (?:\w+\.)?TYPE_CHECKING:")
_SCRIPT_BLOCK = re.compile(r"(?s)(<script\b[^>]*>)(.*?)(?=</script>)")
_LAYOUT = re.compile(r"""[\s,;()'"{}]+""")


@dataclass
class Statement:
    line: int
    scope: str
    """The function or class that it is in."""
    parent: "Statement | None"
    is_excused: bool
    """It is not expected to run: it is for type checkers, or the project's patterns say so."""
    is_silent: bool
    lines: list[int] = field(default_factory=list[int])
    """Those with its own code, and not that of a statement within it."""
    text: str = ""
    """That code, less what a formatter may change."""


def statements_of(path: str, text: str, excusing: Sequence[re.Pattern[str]] = ()) -> list[Statement]:
    """List them in order, one to a line. A line that matches `excusing` excuses its statement and block."""
    language = "typescript" if path.endswith(COMPONENTS) else language_of(path) or ""
    text = _scripts_alone(text) if path.endswith(COMPONENTS) else text
    root, rows = SgRoot(text, language).root(), text.split("\n")
    owners: dict[int, Statement] = {}
    around: list[tuple[Statement, int, str]] = []
    excused_to = -1
    for node, is_silent in _nodes(root, language):
        start, end = node.range().start, node.range().end
        while around and around[-1][1] <= start.index:
            around.pop()
        parent, _, scope = around[-1] if around else (None, 0, "")
        excused_to = max(excused_to, _excused_to(node, rows, excusing))
        statement = Statement(start.line + 1, scope, parent, start.index < excused_to, is_silent)
        # One that begins on the line of another is part of it, as far as a report of lines can tell.
        first = owners.get(start.line)
        owner = first if first and first.line == statement.line and not first.is_silent else statement
        owners |= dict.fromkeys(range(start.line, end.line + 1), owner)
        around.append((owner, end.index, _name(node) or scope))
    for at, code in enumerate(_without_comments(root, rows)):
        if (owner := owners.get(at)) and (code := _LAYOUT.sub("", code)):
            owner.lines.append(at + 1)
            owner.text += code
    found = {owner.line: owner for owner in owners.values() if owner.lines and not owner.is_silent}
    return [found[line] for line in sorted(found)]


def _nodes(root: SgNode, language: str) -> Iterator[tuple[SgNode, bool]]:
    """Yield the statements from the outside in, each with whether it leaves no trace."""
    if language == "python":
        loud, silent = _PYTHON.split(), _PYTHON_SILENT.split()
    else:
        loud, silent = _SCRIPT.split(), _SCRIPT_SILENT.split() + _TYPES.split() * (language != "javascript")
    nodes = root.find_all(any=[{"kind": kind} for kind in (*loud, *silent)])
    found = [(node, node.kind() in silent or _is_inert(node)) for node in nodes]
    if language != "python":
        bodies = (arrow.field("body") for arrow in root.find_all(kind="arrow_function"))
        found += [(body, False) for body in bodies if body and body.kind() != "statement_block"]
    yield from sorted(found, key=lambda pair: (pair[0].range().start.index, -pair[0].range().end.index))


def _is_inert(node: SgNode) -> bool:
    """Tell whether it is a docstring, `...`, or a declaration with no value."""
    if node.kind() not in ("expression_statement", "lexical_declaration", "variable_declaration"):
        return False
    if (outer := node.parent()) and outer.kind() == "ambient_declaration":
        return True
    return all(
        part.kind() in ("string", "concatenated_string", "ellipsis")
        or (part.kind() == "assignment" and not part.field("right"))
        or (part.kind() == "variable_declarator" and not part.field("value"))
        for part in parts(node)
    )


def _excused_to(node: SgNode, rows: Sequence[str], excusing: Sequence[re.Pattern[str]]) -> int:
    """Return the offset up to which this statement excuses code, or -1."""
    if not excusing:
        return -1
    block = next((child for child in node.children() if child.kind() == "block"), None)
    colon = next((child for child in node.children() if child.kind() == ":"), node) if block else node
    head = rows[node.range().start.line : colon.range().end.line + 1]
    if not any(pattern.search(row) for pattern in (_ONLY_FOR_TYPES, *excusing) for row in head):
        return -1
    return ((node.parent() if node.kind() == "decorator" else block) or node).range().end.index


def _name(node: SgNode) -> str:
    if node.kind() == "lexical_declaration" and (declared := parts(node)):
        value = declared[0].field("value")
        return field_text(declared[0], "name") if value and "function" in value.kind() else ""
    return field_text(node, "name") if node.kind() in _DEFINITIONS else ""


def _without_comments(root: SgNode, rows: Sequence[str]) -> list[str]:
    code = list(rows)
    for comment in root.find_all(kind="comment"):
        for at, piece in enumerate(comment.text().split("\n"), comment.range().start.line):
            before, _, after = code[at].rpartition(piece) if piece else ("", "", code[at])
            code[at] = before + after
    return code


def _scripts_alone(component: str) -> str:
    """Blank out all but a component's scripts, which keep their lines."""
    pieces = _SCRIPT_BLOCK.split(component)
    return "".join(piece if at % 3 == 2 else "\n" * piece.count("\n") for at, piece in enumerate(pieces))
