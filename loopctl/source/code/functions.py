"""The functions of a file that have a name, and how much each body does."""

import re
from typing import Literal, NamedTuple

from ast_grep_py import SgNode

from loopctl.source.code import statements as statement
from loopctl.source.code.file import CodeFile, line_of, once_for_each_text
from loopctl.source.grammars import GRAMMARS
from loopctl.source.syntax import COMMENTS, field_text, parts

Content = Literal["placeholder", "nothing", "neutral", "work"]
"""A body says "not implemented", is empty, gives a value such as zero or true, or does anything else."""

# The kinds that give a nameless function its name, each with the field that has it.
_NAMERS = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}
_DECLARATIONS = ("lexical_declaration", "variable_declaration", "export_statement")
_MARKS = ("decorator", "attribute_item")
_LONGEST_STUB = 4
_BASES = ("argument_list", "class_heritage")


class Owner(NamedTuple):
    """A class, a trait or its implementation, a receiver's type, or an object that is written out."""

    name: str = ""
    kind: str = ""
    bases: str = ""
    notes: str = ""
    """The start of its docstring or comment."""


class Function(NamedTuple):
    name: str
    owner: Owner
    line: int
    last_line: int
    head: str
    """Its declaration, up to the body."""
    body: str
    marks: str
    """Its decorators or attributes."""
    takes_input: bool
    is_public: bool
    is_nested: bool
    is_for_tests: bool
    """It is compiled only for tests, or only a type checker sees it."""
    content: Content
    comments: str = ""
    documentation: str = ""
    """These two are read only where the body does no work."""

    @property
    def full_name(self) -> str:
        return f"{self.owner.name}.{self.name}".lstrip(".")


@once_for_each_text
def functions_in(file: CodeFile) -> list[Function]:
    owners: dict[int, Owner] = {}
    found = (_read(node, file, owners) for node in file.find(GRAMMARS[file.language].functions))
    return [function for function in found if function]


def function_at(file: CodeFile, line: int) -> Function | None:
    """Return the innermost function that has this line."""
    return next((f for f in reversed(functions_in(file)) if f.line <= line <= f.last_line), None)


def _read(node: SgNode, file: CodeFile, owners: dict[int, Owner]) -> Function | None:
    declaration, name, body = node, field_text(node, "name"), node.field("body")
    if (parent := node.parent()) and parent.kind() in _NAMERS:
        declaration, name = parent, field_text(parent, _NAMERS[parent.kind()]).rpartition(".")[2]
    if not name or body is None:
        return None
    declaration, text, around = _with_keywords(declaration), body.text(), node.ancestors()
    head = declaration.text().rpartition(text)[0] if text else declaration.text()
    kinds = GRAMMARS[file.language].functions
    holders = [each for each in around if each.kind() in (*kinds, *file.dialect.owners)]
    holder = holders[0] if holders and holders[0].kind() not in kinds else None
    is_nested = any(each.kind() in kinds for each in holders)
    if holder:
        start = holder.range().start.index
        owner = owners.get(start) or owners.setdefault(start, _owner(holder))
    else:
        receiver = re.match(r"func\s*\((?:\w+\s+)?\*?(\w+)", head)
        owner = Owner(receiver[1], "receiver") if receiver else Owner()
    content, comments, documentation = _content(node, body, declaration, file)
    parameters = field_text(node, "parameters") or field_text(node, "parameter")
    return Function(
        name=name,
        owner=owner,
        line=line_of(node),
        last_line=node.range().end.line + 1,
        head=head,
        body=text,
        marks=" ".join([_above(declaration, _MARKS), *re.findall(r"^@[\w.]+|\boverride\b", head)]).strip(),
        takes_input=bool(re.search(r"\w", re.sub(r"\b(?:self|cls|mut)\b", "", parameters))),
        is_public=not is_nested and not owner.name.startswith("_") and _is_public(name, head, holder, file),
        is_nested=is_nested,
        is_for_tests=any(map(_is_for_tests, [node, *around])),
        content=content,
        comments=comments,
        documentation=documentation,
    )


def _is_public(name: str, head: str, holder: SgNode | None, file: CodeFile) -> bool:
    dialect = file.dialect
    if holder and dialect.public_method:
        is_exported = re.match(dialect.public, _with_keywords(holder).text())
        return bool(is_exported and re.match(dialect.public_method, head))
    lists: list[str] = re.findall(dialect.exports, file.text) if dialect.exports else []
    return bool(re.match(dialect.public, head)) or any(name in re.findall(r"[\w$]+", each) for each in lists)


def _with_keywords(node: SgNode) -> SgNode:
    """Return the declaration with the `const` or `export` before it."""
    while (parent := node.parent()) and parent.kind() in _DECLARATIONS:
        node = parent
    return node


def _above(node: SgNode, kinds: tuple[str, ...]) -> str:
    """Return the text of the marks or the comments that stand right before a node."""
    found: list[str] = []
    while (earlier := node.prev()) and earlier.kind() in (*_MARKS, *COMMENTS):
        found += [earlier.text()] * (earlier.kind() in kinds)
        node = earlier
    return "\n".join(reversed(found))


def _owner(node: SgNode) -> Owner:
    name = field_text(node, "name")
    bases = " ".join(child.text() for child in node.children() if child.kind() in _BASES)
    if node.kind() == "impl_item":
        name, bases = field_text(node, "type").partition("<")[0], field_text(node, "trait")
    notes = _docstring(node.field("body")) or _above(_with_keywords(node), COMMENTS)
    return Owner(name, node.kind(), bases, notes[:200])


def _docstring(body: SgNode | None) -> str:
    return next((first.text() for first in parts(body)[:1] if statement.is_docstring(first)), "")


def _is_for_tests(node: SgNode) -> bool:
    if node.kind() == "if_statement":
        return field_text(node, "condition").endswith("TYPE_CHECKING")
    return node.kind() in ("mod_item", "impl_item", "function_item") and bool(
        re.search(r"(?<!not\()\b(?:rs)?test\b", _above(node, _MARKS))
    )


def _content(node: SgNode, body: SgNode, declaration: SgNode, file: CodeFile) -> tuple[Content, str, str]:
    """Return what a body does and, unless that is work, its comments and its documentation."""
    codes = [each.text() for each in statement.statements(body)[: _LONGEST_STUB + 1]]
    # Only an operator's method has a use for this value.
    if codes == ["return NotImplemented"] and not re.match(r"_|.*(?:cmp|compare)", field_text(node, "name")):
        return "placeholder", "", ""
    said = any(map(statement.is_placeholder, codes))
    rest = statement.beside_placeholder(codes) if said else codes
    is_empty = all(re.fullmatch(statement.NOTHING, code) for code in rest)
    # Handing back an argument or a constant is no work either, where a comment admits it.
    gives = len(rest) == 1 and (statement.is_constant(rest[0]) or re.fullmatch(r"(?:return )?\w+;?", rest[0]))
    if not (is_empty or gives):
        return "work", "", ""
    comments = "\n".join(
        each.text() for each in node.find_all(any=[{"kind": k} for k in file.dialect.comments])
    )
    docstring = _docstring(body)
    notes = (comments, docstring or _above(declaration, COMMENTS))
    is_neutral = is_empty or statement.is_neutral(rest[0])
    admissions = rf"{statement.NOT_IMPLEMENTED}|(?i:\btodo\W+implement)" + f"|{statement.TODO}" * is_neutral
    if said or re.search(admissions, f"{comments}\n{docstring}", re.M):
        return "placeholder", *notes
    if is_empty:
        return "nothing", *notes
    return ("neutral", *notes) if is_neutral else ("work", "", "")
