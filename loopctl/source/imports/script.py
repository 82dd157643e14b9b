"""The imports and exports of TypeScript and JavaScript."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ast_grep_py import SgNode

from loopctl.source.imports.outline import ALL, WHOLE, Import, members_by_owner
from loopctl.source.syntax import arguments, field_text, literal, signature

_LOADERS = "^(require|import)$"
_COMMON_EXPORT = re.compile(r"^(?:module\.)?exports\.([\w$]+) *=|^module\.exports *=", re.M)


def read_imports(text: str, tree: SgNode) -> Iterator[Import]:
    members = members_by_owner(text) if "* as" in text or "require(" in text else {}
    for statement in tree.children():
        if statement.kind() == "import_statement":
            yield from _imported(statement, members)
        elif statement.kind() == "export_statement" and (module := literal(statement.field("source"))):
            yield from _passed_on(statement, module)
    if "require(" in text or "import(" in text:
        for call in tree.find_all(kind="call_expression", has={"field": "function", "regex": _LOADERS}):
            if module := literal(next(iter(arguments(call)), None)):
                yield from _loaded(call, module, members)


def read_public(text: str, tree: SgNode) -> dict[str, str]:
    found = {name or "default": "" for name in _COMMON_EXPORT.findall(text)}
    for statement in tree.children():
        if statement.text().startswith("module.exports"):
            found |= dict.fromkeys(_exported_keys(statement), "")
        if statement.kind() != "export_statement" or statement.field("source"):
            continue
        declared = statement.field("declaration")
        if any(child.kind() == "default" for child in statement.children()):
            found["default"] = signature(declared or statement.field("value") or statement)
        elif declared is None:
            found |= {offered: "" for _, offered in _specifiers(statement)}
        else:
            variables = [child for child in declared.children() if child.kind() == "variable_declarator"]
            for each in variables or [declared]:
                if name := field_text(each, "name"):
                    found[name] = signature(each.field("value") or each)
                    found |= {f"{name}.{method}": given for method, given in _methods(each)}
    return found


def _exported_keys(statement: SgNode) -> list[str]:
    assignment = statement.child(0)
    value = (
        assignment.field("right")
        if assignment and field_text(assignment, "left") == "module.exports"
        else None
    )
    members = value.children() if value and value.kind() == "object" else []
    names = (field_text(each, "key") or field_text(each, "name") or each.text() for each in members)
    return [name for name in names if name.isidentifier()]


def _methods(declared: SgNode) -> Iterator[tuple[str, str]]:
    body = declared.field("body")
    for each in body.children() if body and body.kind() == "class_body" else ():
        name = field_text(each, "name")
        is_hidden = name.startswith(("#", "_")) or each.text().startswith(("private ", "protected ", "set "))
        if each.kind() == "method_definition" and not is_hidden:
            yield name, signature(each)


def _imported(statement: SgNode, members: dict[str, tuple[str, ...]]) -> Iterator[Import]:
    clause = next((c for c in statement.children() if c.kind().endswith("_clause")), statement)
    if not (module := literal(statement.field("source") or clause.field("source"))):
        return
    imports = [Import(module, name) for name, _ in _specifiers(clause)]
    for part in clause.children():
        if part.kind() == "namespace_import":
            imports.append(Import(module, members=members.get(part.text().split()[-1], ())))
        elif part.kind() == "identifier" and clause.kind() == "import_clause":
            imports.append(Import(module, "default"))
    is_type = any(child.kind() == "type" for child in statement.children())
    yield from (replace(each, is_deferred=is_type) for each in imports or [Import(module)])


def _passed_on(statement: SgNode, module: str) -> Iterator[Import]:
    names = list(_specifiers(statement))
    space = next((child for child in statement.children() if child.kind() == "namespace_export"), None)
    for name, offered in names or [(WHOLE, space.text().split()[-1] if space else ALL)]:
        yield Import(module, name, offered, is_used=False)


def _loaded(call: SgNode, module: str, members: dict[str, tuple[str, ...]]) -> Iterator[Import]:
    holder = call.parent()
    target = field_text(holder, "name") if holder and holder.kind() == "variable_declarator" else ""
    names = re.findall(r"[{,]\s*([\w$]+)", target) if target.startswith("{") else []
    yield from [Import(module, name) for name in names] or [Import(module, members=members.get(target, ()))]


def _specifiers(node: SgNode) -> Iterator[tuple[str, str]]:
    """Each name between the braces, and what it is called after `as`."""
    for braces in node.children():
        if braces.kind() in ("named_imports", "export_clause"):
            for each in braces.children():
                if name := field_text(each, "name"):
                    yield name, field_text(each, "alias") or name
