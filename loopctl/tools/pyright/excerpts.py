"""Cuts a Python file down to the function that an edit has changed, since pyright checks whole files.

The other private bodies are emptied, and keep the findings that they had. Only the changed one is parsed.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cachetools import LRUCache

from loopctl.model.findings import Finding
from loopctl.tools.pyright.outline import SETTING, Function, has_private_body, parsed, private_functions

_WORD = re.compile(r"\w+")
_MAIN = re.compile(rb"""if __name__ == ["']__main__["']:""")
# It is no stub, and leaves pyright no return value to check.
_EMPTY = b"assert False\n"


class _Span(NamedTuple):
    """A statement with a block, as indexes of lines."""

    start: int
    body: int
    end: int

    def moved(self, lines: int) -> "_Span":
        return _Span(self.start + lines, self.body + lines, self.end + lines)


@dataclass(frozen=True)
class _Layout:
    functions: dict[_Span, ast.ClassDef | None]
    """Those with private bodies, each with its class."""
    main: list[_Span]
    """The block that runs only in a script, if nothing else depends on it."""
    used: Counter[str]
    watched: set[str]
    """The names whose first or last use matters outside the function, as an import's does."""


_layouts = LRUCache[bytes, _Layout | None](16)


@dataclass(frozen=True)
class Excerpt:
    text: str
    """Its lines have the numbers that they have in the file."""
    old: _Span
    shift: int
    """How many lines the changed function has gained."""
    earlier: Sequence[Finding]
    """The file's findings before the edit."""

    def findings(self, found: Iterable[Finding]) -> list[Finding]:
        """Return the whole file's findings, given the excerpt's."""
        start, _, end = self.old
        # The excerpt lacks the function's callers.
        unused = (start + 1, "reportUnusedFunction")
        return [
            *(f for f in self.earlier if f.line <= start or (f.line, f.rule) == unused),
            *(f for f in found if start < f.line <= end + self.shift and (f.line, f.rule) != unused),
            *(f.but(line=f.line + self.shift) for f in self.earlier if f.line > end),
        ]


def excerpt_of(before: bytes, after: bytes, earlier: Sequence[Finding]) -> Excerpt | None:
    """Return the excerpt, if only one private body differs and there is anything to leave out."""
    was, lines = _lines(before), _lines(after)
    if before not in _layouts:
        _layouts[before] = _layout(before)
    if not ((layout := _layouts[before]) and (old := _changed_span(layout, was, lines))):
        return None
    shift = len(lines) - len(was)
    if not (edited := _with_edit(layout, old, was[old.start : old.end], lines[old.start : old.end + shift])):
        return None
    _layouts[after] = edited
    if not (spare := [span for span in (*edited.functions, *edited.main) if span.start != old.start]):
        return None
    has_settings = SETTING.search(after)
    for _, body, end in spare:
        if not (has_settings and any(map(SETTING.search, lines[body:end]))):
            indent = lines[body].removesuffix(lines[body].lstrip())
            lines[body:end] = [indent + _EMPTY, *[b"\n"] * (end - body - 1)]
    return Excerpt(b"".join(lines).decode(errors="replace"), old, shift, earlier)


def _lines(source: bytes) -> list[bytes]:
    return [line + b"\n" for line in source.splitlines()]


def _layout(source: bytes) -> _Layout | None:
    if (module := parsed(source)) is None:
        return None
    lines = _lines(source)
    blocks = [s for s in module.body if isinstance(s, ast.If) and _MAIN.match(lines[s.lineno - 1])]
    module.body = [statement for statement in module.body if statement not in blocks]
    main, rest = _Names(blocks), _Names(module.body)
    functions = {span: owner for each, owner in private_functions(module) for span in _span(lines, each)}
    from_main = main.assigned | (main.imported - rest.imported)
    spare = [] if from_main & {"*", *rest.used, *rest.doubtful} else blocks
    spans = [span for block in spare for span in _span(lines, block)]
    return _Layout(functions, spans, rest.used, rest.imported | from_main)


def _span(lines: Sequence[bytes], statement: Function | ast.If) -> Iterator[_Span]:
    """Yield its span, if its block has lines of its own."""
    first, last = statement.body[0], statement.body[-1]
    if not (lines[first.lineno - 1][: first.col_offset].strip() or getattr(first, "decorator_list", ())):
        yield _Span(statement.lineno - 1, first.lineno - 1, last.end_lineno or last.lineno)


def _changed_span(layout: _Layout, was: list[bytes], now: list[bytes]) -> _Span | None:
    """Return the function whose body holds the first change, if nothing after that body has changed."""
    first = next((at for at, (old, new) in enumerate(zip(was, now, strict=False)) if old != new), len(was))
    span = next((span for span in reversed(layout.functions) if span.body <= first), None)
    end = span.end + len(now) - len(was) if span else 0
    return span if span and end > span.body and was[span.end :] == now[end:] else None


def _with_edit(layout: _Layout, span: _Span, was: list[bytes], now: list[bytes]) -> _Layout | None:
    """Return the layout with the function's new lines, unless code outside it could tell the difference."""
    owner, shift = layout.functions[span], len(now) - len(was)
    if not ((old := _function(was)) and (new := _function(now)) and has_private_body(new, owner)):
        return None
    lost, gained = _Names([old]), _Names([new])
    elsewhere = layout.used - lost.used
    changed = {
        *(lost.used.keys() ^ gained.used.keys()),
        *dict(lost.doubtful.items() ^ gained.doubtful.items()),
    }
    if (
        any(name in layout.watched or name[0] == "_" for name in changed - elsewhere.keys())
        or (lost.imports, old.type_comment) != (gained.imports, new.type_comment)
        or SETTING.findall(b"".join(was)) != SETTING.findall(b"".join(now))
    ):
        return None
    functions = {each: its for each, its in layout.functions.items() if each < span}
    functions |= {own.moved(span.start - 1): owner for own in _span([b"", *now], new)}
    functions |= {each.moved(shift): its for each, its in layout.functions.items() if each > span}
    main = [each.moved(shift * (each > span)) for each in layout.main]
    return replace(layout, functions=functions, main=main, used=elsewhere + gained.used)


def _function(lines: list[bytes]) -> Function | None:
    """Parse lines that hold one function and nothing else. The first has the number 2."""
    is_indented = lines[0][:1].isspace()
    module = parsed(b"".join([b"class _:\n" if is_indented else b"\n", *lines]))
    match module.body if module else []:
        case [ast.ClassDef(body=[function])] | [function] if isinstance(function, Function):
            return function
        case _:
            return None


class _Names:
    """The names that some code binds in its own scope, and those that it takes from there or from outside."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self.assigned, self.imported, self.used = set[str](), set[str](), Counter[str]()
        self.doubtful = Counter[str]()
        """What only may be a use: a word in a string, or `.name`, which may be a submodule."""
        self.imports: list[str] = []
        waiting = list(nodes)
        while waiting:
            waiting += self._enter(waiting.pop())

    def _enter(self, node: ast.AST) -> Iterable[ast.AST]:
        """Enter the node's own names, and return its children that may have more in this scope."""
        match node:
            case ast.Name(id=name):
                (self.used if isinstance(node.ctx, ast.Load) else self.assigned).update([name])
                return ()
            case ast.Expr(value=ast.Constant()):
                return ()
            case ast.Constant(value=str(text)):
                # It may be an annotation.
                self.doubtful.update(_WORD.findall(text))
            case ast.Attribute(attr=name, ctx=ast.Load()):
                self.doubtful[name if name.startswith("__") and not name.endswith("__") else f".{name}"] += 1
            case ast.Global(names=names):
                self.doubtful.update(names)
            case ast.Import() | ast.ImportFrom():
                self.imports.append(ast.dump(node))
                for each in node.names:
                    self.imported.update(re.findall(r"\.?[^.]+", each.asname or each.name))
                return ()
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.assigned.add(node.name)
                self._enter_scope(node, node.body)
                return (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt))
            case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._enter_scope(node, ast.iter_child_nodes(node))
                return ()
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self.assigned.add(name)
            case _:
                pass
        return ast.iter_child_nodes(node)

    def _enter_scope(self, node: ast.AST, inside: Iterable[ast.AST]) -> None:
        inner = _Names(inside)
        # A class's names hide none from its methods.
        own = set[str]() if isinstance(node, ast.ClassDef) else inner.assigned | inner.imported
        if isinstance(node, Function | ast.Lambda):
            own.update(each.arg for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg))
        self.used.update({name: count for name, count in inner.used.items() if name not in own})
        self.doubtful.update(inner.doubtful)
        self.imports += inner.imports
