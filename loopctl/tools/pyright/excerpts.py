"""Cuts a Python file down to the functions that an edit has changed, since pyright checks whole files.

The other private bodies are emptied, and keep the findings that they had.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from loopctl.model.findings import Finding
from loopctl.tools.pyright.outline import SETTING, Function, parsed, private_functions

_WORD = re.compile(r"\w+")
_MAIN = re.compile(rb"""if __name__ == ["']__main__["']:""")
# It is no stub, and leaves pyright no return value to check.
_EMPTY = b"assert False\n"


class _Span(NamedTuple):
    """A statement with a block, as indexes of lines."""

    start: int
    body: int
    end: int


@dataclass(frozen=True)
class _Layout:
    lines: list[bytes]
    functions: list[_Span]
    main: list[_Span]
    """The block that runs only in a script, if nothing else depends on it."""
    frame: object
    """All that findings outside the functions depend on."""


@dataclass(frozen=True)
class Excerpt:
    text: str
    """Its lines have the numbers that they have in the file."""
    changed: list[tuple[_Span, _Span]]
    """Each changed function, before and after."""
    earlier: Sequence[Finding]
    """The file's findings before the edit."""

    def findings(self, found: Iterable[Finding]) -> Iterator[Finding]:
        """Yield the whole file's findings, given the excerpt's."""
        yield from (f for f in found if any(new.start < f.line <= new.end for _, new in self.changed))
        for finding in self.earlier:
            if not any(old.start < finding.line <= old.end for old, _ in self.changed):
                shifts = [new.end - old.end for old, new in self.changed if old.end < finding.line]
                yield finding.but(line=finding.line + shifts[-1]) if shifts else finding


def excerpt_of(before: bytes, after: bytes, earlier: Sequence[Finding]) -> Excerpt | None:
    """Return the excerpt, if only private bodies differ and there is anything to leave out."""
    if not ((new := _layout(after)) and (old := _layout(before)) and old.frame == new.frame):
        return None
    pairs = zip(old.functions, new.functions, strict=True)
    changed = [(a, b) for a, b in pairs if old.lines[a.body : a.end] != new.lines[b.body : b.end]]
    if not (spare := {*new.functions, *new.main} - {span for _, span in changed}):
        return None
    lines = list(new.lines)
    for _, body, end in spare:
        indent = lines[body].removesuffix(lines[body].lstrip())
        lines[body:end] = [indent + _EMPTY, *[b"\n"] * (end - body - 1)]
    return Excerpt(b"".join(lines).decode(errors="replace"), changed, earlier)


@lru_cache(maxsize=16)
def _layout(source: bytes) -> _Layout | None:
    if (module := parsed(source)) is None:
        return None
    lines = [line + b"\n" for line in source.splitlines()]
    blocks = [s for s in module.body if isinstance(s, ast.If) and _MAIN.match(lines[s.lineno - 1])]
    module.body = [statement for statement in module.body if statement not in blocks]
    mains, rest = _Names(blocks), _Names(module.body)
    functions = list(_spans(lines, private_functions(module)))
    edges = [0, *(edge for span in functions for edge in (span.body, span.end)), len(lines)]
    between = [lines[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    # Whether an import or a private name is used is reported where it is defined.
    used = {name for name in rest.mentioned if name in rest.imported or name.startswith("_")}
    is_needed = (mains.assigned | (mains.imported - rest.imported)) & {"*", *rest.mentioned}
    main = [] if is_needed else list(_spans(lines, blocks))
    return _Layout(lines, functions, main, (between, used, rest.imports, SETTING.findall(source)))


def _spans(lines: list[bytes], statements: Iterable[Function | ast.If]) -> Iterator[_Span]:
    """Yield the spans of those whose block has lines of its own."""
    for statement in statements:
        first, last = statement.body[0], statement.body[-1]
        if not (lines[first.lineno - 1][: first.col_offset].strip() or getattr(first, "decorator_list", ())):
            yield _Span(statement.lineno - 1, first.lineno - 1, last.end_lineno or last.lineno)


class _Names:
    """The names that some statements bind and mention. A function's parameters are none of the module's."""

    def __init__(self, statements: Iterable[ast.stmt]) -> None:
        self.assigned, self.imported, self.mentioned = set[str](), set[str](), set[str]()
        self.imports: list[str] = []
        waiting: list[tuple[ast.AST, frozenset[str]]] = [(each, frozenset()) for each in statements]
        while waiting:
            node, hidden = waiting.pop()
            children = self._enter(node, hidden)
            if isinstance(node, Function):
                own = hidden.union(each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg))
                waiting += ((child, own if isinstance(child, ast.stmt) else hidden) for child in children)
            else:
                waiting += ((child, hidden) for child in children)

    def _enter(self, node: ast.AST, hidden: frozenset[str]) -> Iterable[ast.AST]:
        """Enter the node's own names, and return its children that may have more."""
        match node:
            case ast.Name(id=name):
                if name not in hidden:
                    (self.mentioned if isinstance(node.ctx, ast.Load) else self.assigned).add(name)
                return ()
            case ast.Expr(value=ast.Constant()):
                return ()
            case ast.Constant(value=str(text)):
                # It may be an annotation.
                self.mentioned.update(_WORD.findall(text))
            case ast.Attribute(attr=name) if name.startswith("__"):
                self.mentioned.add(name)
            case ast.Import() | ast.ImportFrom():
                self.imports.append(ast.dump(node))
                self.imported.update(each.asname or each.name.partition(".")[0] for each in node.names)
                return ()
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                self.assigned.add(name)
            case _:
                pass
        return ast.iter_child_nodes(node)
