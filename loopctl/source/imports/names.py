"""The names by which one file knows the modules and functions that it imports."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

from ast_grep_py import Config, SgNode

from loopctl.source.syntax import field_text

Bindings = dict[str, set[str]]
"""The qualified names that each local name is bound to. `*` has the modules imported whole."""

_LOADED = re.compile(
    r"""(?:\(?await\s+import|require)\(\s*['"]([^'"]+)['"]\s*\)\)?((?:\.\w+)*)(?:\s+as\s.*)?""", re.DOTALL
)
_PROMISIFIED = re.compile(r"(?:\w+\.)?promisify\(\s*(.*?)\s*\)", re.DOTALL)


def read_bindings(tree: SgNode, language: str) -> Bindings:
    bindings: Bindings = {}
    reader = {"python": _python, "go": _go, "rust": _rust}.get(language)
    pairs = reader(tree) if reader else _javascript(tree, bindings)
    for local, qualified in pairs:
        bindings.setdefault(local, set()).add(qualified)
    return bindings


def spellings(names: Sequence[str], bindings: Bindings) -> list[str]:
    """Every way in which the file can write one of the qualified names."""
    found: set[str] = set()
    for name in names:
        module, dot, rest = name.partition(".")
        if module not in bindings:
            found.add(name)
        found.update(f"require('{scheme}{module}'){dot}{rest}" for scheme in ("", "node:"))
        for local, targets in bindings.items():
            for target in targets:
                if name == target or name.startswith(target + "."):
                    found.add((local + name.removeprefix(target)).removeprefix("*."))
    return sorted(found)


def _python(tree: SgNode) -> Iterator[tuple[str, str]]:
    for statement in tree.find_all(any=[{"kind": "import_statement"}, {"kind": "import_from_statement"}]):
        module = field_text(statement, "module_name")
        if statement.has(kind="wildcard_import"):
            yield "*", module
        for item in statement.field_children("name"):
            name, alias = field_text(item, "name") or item.text(), field_text(item, "alias")
            if module:
                yield alias or name, f"{module}.{name}"
            else:
                package = name.partition(".")[0]
                yield (alias, name) if alias else (package, package)
    for definition in tree.children():
        if definition.kind() == "function_definition":
            yield field_text(definition, "name"), ""


def _go(tree: SgNode) -> Iterator[tuple[str, str]]:
    for item in tree.find_all(kind="import_spec"):
        package = _module(re.sub(r"/v\d+$", "", field_text(item, "path")[1:-1]))
        alias = field_text(item, "name")
        yield "*" if alias == "." else alias or package.rpartition(".")[2], package


def _rust(tree: SgNode) -> Iterator[tuple[str, str]]:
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
            yield alias or path.rpartition(".")[2], path.removesuffix(".*")


def _javascript(tree: SgNode, known: Bindings) -> Iterator[tuple[str, str]]:
    loads = {
        "field": "value",
        "regex": r"require\(|import\(|promisify\(",
        "not": {"has": {"kind": "statement_block"}},
    }
    rule = {"any": [{"kind": "import_statement"}, {"kind": "variable_declarator", "has": loads}]}
    for node in tree.find_all(cast(Config, {"rule": rule})):
        if node.kind() == "import_statement":
            yield from _import_statement(node)
        elif target := node.field("name"):
            for source in _sources(field_text(node, "value"), known):
                yield from _destructured(target, source)


def _import_statement(statement: SgNode) -> Iterator[tuple[str, str]]:
    if source := statement.find(kind="string"):
        module = _module(source.text()[1:-1])
        for name in statement.find_all(kind="identifier"):
            parent = name.parent()
            if parent and parent.kind() == "import_specifier":
                member = field_text(parent, "name")
                yield field_text(parent, "alias") or member, f"{module}.{member}".removesuffix(".default")
            else:
                yield name.text(), module


def _sources(value: str, known: Bindings) -> list[str]:
    if wrapped := _PROMISIFIED.fullmatch(value):
        value = wrapped[1]
    if loaded := _LOADED.fullmatch(value):
        return [_module(loaded[1]) + loaded[2].removeprefix(".default")]
    head, dot, rest = value.partition(".")
    return [target + dot + rest for target in known.get(head, ())] if wrapped else []


def _destructured(target: SgNode, source: str) -> Iterator[tuple[str, str]]:
    if target.kind() == "identifier":
        yield target.text(), source
    for item in target.named_children():
        yield field_text(item, "value") or item.text(), f"{source}.{field_text(item, 'key') or item.text()}"


def _module(specifier: str) -> str:
    return specifier.removeprefix("node:").replace("/", ".")
