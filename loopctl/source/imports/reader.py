"""Reads the imports in a syntax tree, for the review, the security rules and the reader of tests."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from loopctl.source.syntax import child_of_kind, field_text, literal, parts

WHOLE = ""
"""In place of a name: the module itself."""
ALL = "*"
"""In place of a local name: each of the module's names is known by its own."""
_PYTHON_STATEMENTS = ("import_statement", "import_from_statement")


class Imported(NamedTuple):
    """One thing that is imported. `from a import b as c` is ("a", "b", "c")."""

    module: str
    name: str = WHOLE
    alias: str = ""

    @property
    def local(self) -> str:
        """What the file calls it."""
        return self.alias or self.name or self.module


def python_imports(tree: SgNode) -> Iterator[tuple[SgNode, Imported]]:
    """Yield each import of a Python file, with its statement."""
    statements = [child for child in tree.children() if child.kind() in _PYTHON_STATEMENTS]
    # A search of the whole tree costs as much as the parse, and most files have every import at the top.
    if tree.text().count("import") > len(statements):
        statements = tree.find_all(any=[{"kind": kind} for kind in _PYTHON_STATEMENTS])
    for statement in statements:
        module = "".join(field_text(statement, "module_name").split())
        if child_of_kind(statement, "wildcard_import"):
            yield statement, Imported(module, WHOLE, ALL)
        for item in statement.field_children("name"):
            name, alias = field_text(item, "name") or item.text(), field_text(item, "alias")
            yield statement, Imported(module, name, alias) if module else Imported(name, WHOLE, alias)


def script_imports(statement: SgNode) -> list[Imported]:
    """Return what an `import` statement of JavaScript or TypeScript binds, or else just its module."""
    clause = next((each for each in statement.children() if each.kind().endswith("_clause")), statement)
    if not (module := literal(statement.field("source") or clause.field("source"))):
        return []
    found = [Imported(module, name, alias) for name, alias in specifiers(clause)]
    for part in parts(clause):
        if part.kind() == "namespace_import":
            found.append(Imported(module, WHOLE, part.text().split()[-1]))
        elif part.kind() == "identifier":
            name = "default" if clause.kind() == "import_clause" else WHOLE
            found.append(Imported(module, name, part.text()))
    return found or [Imported(module)]


def specifiers(node: SgNode) -> Iterator[tuple[str, str]]:
    """Yield each name between the braces of an import or an export, and what it is called after `as`."""
    for each in parts(child_of_kind(node, "named_imports") or child_of_kind(node, "export_clause")):
        if name := field_text(each, "name"):
            yield name, field_text(each, "alias") or name


def required(module: str, target: SgNode | None) -> list[Imported]:
    """Return what `const TARGET = require(module)` binds, or else just the module."""
    if target and target.kind() == "identifier":
        return [Imported(module, WHOLE, target.text())]
    found: list[Imported] = []
    for item in parts(target) if target and target.kind() == "object_pattern" else ():
        # As in `a`, `a = 1`, `a: b` or `a: b = 1`.
        name, alias = (each.partition("=")[0].strip() for each in (item.text(), field_text(item, "value")))
        if not name.startswith("..."):
            found.append(Imported(module, field_text(item, "key") or name, alias))
    return found or [Imported(module)]


def go_imports(tree: SgNode) -> Iterator[Imported]:
    """Yield each package that a Go file imports, without its major version."""
    for item in tree.find_all(kind="import_spec"):
        package, alias = re.sub(r"/v\d+$", "", field_text(item, "path")[1:-1]), field_text(item, "name")
        yield Imported(package, WHOLE, ALL if alias == "." else alias or re.split("[./]", package)[-1])


def rust_imports(tree: SgNode) -> Iterator[Imported]:
    """Yield each path that a Rust file uses, with dots for its `::`."""
    waiting = [("", each.field("argument")) for each in tree.find_all(kind="use_declaration")]
    while waiting:
        prefix, node = waiting.pop()
        if node is None:
            continue
        if node.kind() == "use_list":
            waiting += [(prefix, each) for each in node.named_children()]
        elif node.kind() == "scoped_use_list":
            waiting.append((f"{prefix}{field_text(node, 'path')}::", node.field("list")))
        else:
            alias = field_text(node, "alias")
            written = prefix + (field_text(node, "path") if alias else node.text())
            path = written.replace("::", ".").strip(".").removesuffix(".self")
            yield Imported(path.removesuffix(".*"), WHOLE, alias or path.rpartition(".")[2])
