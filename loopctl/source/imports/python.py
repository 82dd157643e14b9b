"""Python's imports and public names, and the files that its modules are in."""

import posixpath
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache

from ast_grep_py import SgNode

from loopctl.source.imports.outline import Import, members_by_owner
from loopctl.source.imports.reader import ALL, WHOLE, python_imports
from loopctl.source.languages import PYTHON
from loopctl.source.syntax import arguments, field_text, literal, signature
from loopctl.workspace.paths import join, upwards

# Django's include() and importlib name a module in a string.
_LOADERS = r"(^|\.)(include|import_module|__import__)$"
_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


def read_imports(path: str, text: str, tree: SgNode) -> Iterator[Import]:
    """Yield a file's imports, with what it uses of each and what it passes on."""
    members = members_by_owner(text)
    is_package = posixpath.basename(path).startswith("__init__.")
    # A name in quotes is one in __all__, which is no use of it.
    mentions = Counter(re.findall(r"(?<![\w.\"'])\w+", text) if is_package else ())
    for statement, each in python_imports(tree):
        if each.alias == ALL:
            yield Import(each.module, WHOLE, ALL, is_used=not is_package)
            continue
        used = members.get(each.local, ())
        taken = Import(each.module, each.name, members=used, is_deferred=_is_deferred(statement))
        if each.name and is_package:
            is_used = mentions[each.local] > (2 if each.alias == each.name else 1)
            taken = replace(taken, offered_as=each.local, is_used=is_used)
        yield taken
    if any(word in text for word in ("include(", "import_module(", "__import__(")):
        for call in tree.find_all(kind="call", has={"field": "function", "regex": _LOADERS}):
            if module := literal(next(iter(arguments(call)), None)):
                yield Import(module)


def read_public(tree: SgNode) -> dict[str, str]:
    """Return the signature of each public function, class and method."""
    found: dict[str, str] = {}
    for name, node in _definitions(tree):
        found[name] = signature(node)
        if node.kind() == "class_definition" and (body := node.field("body")):
            found |= {f"{name}.{method}": signature(each) for method, each in _definitions(body)}
    return found


def _is_deferred(statement: SgNode) -> bool:
    return any(
        above.kind() == "function_definition" or "TYPE_CHECKING" in field_text(above, "condition")
        for above in statement.ancestors()
    )


def _definitions(block: SgNode) -> Iterator[tuple[str, SgNode]]:
    for statement in block.children():
        node = statement.field("definition") or statement
        if node.kind() in ("function_definition", "class_definition"):
            name = field_text(node, "name")
            is_public = name == "__init__" or not name.startswith("_")
            if is_public and not statement.text().startswith(f"@{name}.setter"):
                yield name, node


class PythonModules:
    """Finds the file that a Python module's name stands for."""

    def __init__(self, paths: Collection[str]) -> None:
        self._files = {path for path in paths if path.endswith(PYTHON)}
        self._homes: dict[str, set[str]] = {}
        """For a top-level package, the folders that hold one of that name."""
        for folder in {posixpath.dirname(path) for path in self._files}:
            for package in filter(None, upwards(folder)):
                parent, name = posixpath.split(package)
                is_top = self._is_package(package) or posixpath.basename(parent) == "src"
                if is_top and not self._is_package(parent):
                    self._homes.setdefault(name, set()).add(parent)
        self._find = cache(self._search)

    def locate(self, importer: str, module: str, name: str) -> tuple[str, str] | None:
        """Return the file, and the name that is wanted of it: none, if the name is a module of its own."""
        folder = posixpath.dirname(importer)
        inner = module + "." * (not module.endswith(".")) + name
        if name and (file := self._find(folder, inner)):
            return file, WHOLE
        return (file, name) if (file := self._find(folder, module)) else None

    def _search(self, folder: str, module: str) -> str | None:
        bare = module.lstrip(".")
        if dots := len(module) - len(bare):
            roots = [join(folder, "../" * (dots - 1))]
        elif (top := bare.partition(".")[0]) in sys.stdlib_module_names:
            return None
        else:
            near = [above for above in upwards(folder) if not above or not self._is_package(above)]
            homes = sorted(self._homes.get(top, ()), key=lambda home: (home.count("/"), home))
            roots = [*(root for above in near for root in (above, join(above, "src"))), *homes]
        stems = (join(root, bare.replace(".", "/")) for root in roots)
        endings = _ENDINGS if bare else _ENDINGS[::2]
        files = ((stem + ending).removeprefix("/") for stem in stems for ending in endings)
        return next((file for file in files if file in self._files), None)

    def _is_package(self, folder: str) -> bool:
        return posixpath.join(folder, "__init__.py") in self._files
