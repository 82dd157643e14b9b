"""The imports and exports of TypeScript and JavaScript."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from loopctl.source.imports.outline import Import, members_by_owner
from loopctl.source.imports.reader import ALL, WHOLE, Imported, required, script_imports, specifiers
from loopctl.source.syntax import arguments, child_of_kind, field_text, literal, signature

_LOADERS = "^(require|import)$"
_COMMON_EXPORT = re.compile(r"^(?:module\.)?exports\.([\w$]+) *=|^module\.exports *=", re.M)


def read_imports(text: str, tree: SgNode) -> Iterator[Import]:
    """Yield a file's imports, with what it uses of each and what it passes on."""
    members = members_by_owner(text) if "* as" in text or "require(" in text else {}
    for statement in tree.children():
        if statement.kind() == "import_statement":
            is_type = bool(child_of_kind(statement, "type"))
            yield from (_with_members(each, members, is_type=is_type) for each in script_imports(statement))
        elif statement.kind() == "export_statement" and (module := literal(statement.field("source"))):
            yield from _passed_on(statement, module)
    if "require(" in text or "import(" in text:
        for call in tree.find_all(kind="call_expression", has={"field": "function", "regex": _LOADERS}):
            if module := literal(next(iter(arguments(call)), None)):
                holder = call.parent()
                target = holder.field("name") if holder and holder.kind() == "variable_declarator" else None
                yield from (_with_members(each, members) for each in required(module, target))


def read_public(text: str, tree: SgNode) -> dict[str, str]:
    """Return the signature of each export, and of an exported class's public methods."""
    found = {name or "default": "" for name in _COMMON_EXPORT.findall(text)}
    for statement in tree.children():
        if statement.text().startswith("module.exports"):
            found |= dict.fromkeys(_exported_keys(statement), "")
        if statement.kind() != "export_statement" or statement.field("source"):
            continue
        declared = statement.field("declaration")
        if child_of_kind(statement, "default"):
            found["default"] = signature(declared or statement.field("value") or statement)
        elif declared is None:
            found |= {offered: "" for _, offered in specifiers(statement)}
        else:
            variables = [child for child in declared.children() if child.kind() == "variable_declarator"]
            for each in variables or [declared]:
                if name := field_text(each, "name"):
                    found[name] = signature(each.field("value") or each)
                    found |= {f"{name}.{method}": given for method, given in _methods(each)}
    return found


def _exported_keys(statement: SgNode) -> list[str]:
    assignment = statement.child(0)
    is_export = assignment and field_text(assignment, "left") == "module.exports"
    value = assignment.field("right") if assignment and is_export else None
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


def _with_members(each: Imported, members: dict[str, tuple[str, ...]], *, is_type: bool = False) -> Import:
    used = () if each.name else members.get(each.alias, ())
    return Import(each.module, each.name, members=used, is_deferred=is_type)


def _passed_on(statement: SgNode, module: str) -> Iterator[Import]:
    names = list(specifiers(statement))
    space = child_of_kind(statement, "namespace_export")
    for name, offered in names or [(WHOLE, space.text().split()[-1] if space else ALL)]:
        yield Import(module, name, offered, is_used=False)
