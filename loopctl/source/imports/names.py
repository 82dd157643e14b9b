"""The names by which one file knows the modules and functions that it imports."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

from ast_grep_py import Config, SgNode

from loopctl.source.imports import reader
from loopctl.source.imports.reader import WHOLE, Imported
from loopctl.source.syntax import field_text

Bindings = dict[str, set[str]]
"""The qualified names that each local name is bound to. `*` has the modules imported whole."""

_LOADED = re.compile(
    r"""(?:\(?await\s+import|require)\(\s*['"]([^'"]+)['"]\s*\)\)?((?:\.\w+)*)(?:\s+as\s.*)?""", re.DOTALL
)
_PROMISIFIED = re.compile(r"(?:\w+\.)?promisify\(\s*(.*?)\s*\)", re.DOTALL)


def read_bindings(tree: SgNode, language: str) -> Bindings:
    """Return what each name that the file imports stands for."""
    bindings: Bindings = {}
    read = {"python": _python, "go": reader.go_imports, "rust": reader.rust_imports}.get(language)
    for each in read(tree) if read else _javascript(tree, bindings):
        module = each.module.removeprefix("node:").replace("/", ".")
        name = WHOLE if each.name == "default" and not read else each.name
        bindings.setdefault(each.local, set()).add(f"{module}.{name}" if name else module)
    return bindings


def spellings(names: Sequence[str], bindings: Bindings) -> list[str]:
    """Return every way in which the file can write one of the qualified names."""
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


def _python(tree: SgNode) -> Iterator[Imported]:
    for _, each in reader.python_imports(tree):
        # `import a.b` binds `a`.
        yield each if each.name or each.alias else Imported(each.module.partition(".")[0])
    for definition in tree.children():
        if definition.kind() == "function_definition":
            yield Imported("", WHOLE, field_text(definition, "name"))


def _javascript(tree: SgNode, known: Bindings) -> Iterator[Imported]:
    loader = r"require\(|import\(|promisify\("
    loads = {"field": "value", "regex": loader, "not": {"has": {"kind": "statement_block"}}}
    rule = {"any": [{"kind": "import_statement"}, {"kind": "variable_declarator", "has": loads}]}
    for node in tree.find_all(cast(Config, {"rule": rule})):
        found = reader.script_imports(node) if node.kind() == "import_statement" else []
        for source in _sources(field_text(node, "value"), known):
            found += reader.required(source, node.field("name"))
        yield from (each for each in found if each.name or each.alias)


def _sources(value: str, known: Bindings) -> list[str]:
    """Return the qualified names that a variable's value may be, if it loads or promisifies one."""
    if wrapped := _PROMISIFIED.fullmatch(value):
        value = wrapped[1]
    if loaded := _LOADED.fullmatch(value):
        return [loaded[1] + loaded[2].removeprefix(".default")]
    head, dot, rest = value.partition(".")
    return [target + dot + rest for target in known.get(head, ())] if wrapped else []
