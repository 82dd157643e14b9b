"""Reads the comments, casts and decorators of one text that bear on a checker."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ast_grep_py import SgNode

from loopctl.shortcuts.suppressions.forms import Expression
from loopctl.shortcuts.suppressions.syntax import Source, Text, captured
from loopctl.shortcuts.suppressions.words import Lines, Words, words_of
from loopctl.source.memory import remembered
from loopctl.toolkit.directives import Directive, Form

Family = Literal["line", "block", "file", "cast", "tightening"]
Rules = frozenset[str] | None
"""None for all."""
_LONGEST_STATEMENT = 12  # In lines. Two entries of a long table are not the same code.


@dataclass(frozen=True)
class Site:
    """The code that a mark is on."""

    line: int = 0
    scope: tuple[str, ...] = ()
    words: Words = ()
    statement: Words = ()
    neighbours: tuple[Words, Words] = ((), ())
    value: Words = ()
    """What is cast, or decorated."""


@dataclass(frozen=True)
class Mark:
    form: Form = field(compare=False)
    tools: frozenset[str]
    family: Family
    label: str
    written: str
    """A piece of the text that makes it what it is."""
    line: int
    """From 0, as in its site."""
    site: Site = Site()
    rules: Rules = None
    is_endless: bool = False
    """A block that nothing closes."""


@dataclass(frozen=True)
class Marks:
    all: tuple[Mark, ...] = ()
    is_broken: bool = False


class _Comment(NamedTuple):
    text: str
    line: int
    node: SgNode | None = None
    """None in a file that has no parser."""


@remembered(8192, Text.key)
def read_marks(text: Text) -> Marks:
    source = Source(text)
    lower = source.text.lower()

    def is_possible(form: Form) -> bool:
        is_hinted = form.hint in lower or (isinstance(form, Expression) and bool(text.loose_names))
        return is_hinted and (not form.suffixes or text.suffix in form.suffixes)

    directives = list(filter(is_possible, source.language.directives))
    expressions = list(filter(is_possible, source.language.expressions))
    if not directives and not expressions:
        return Marks()
    lines = Lines(source.language, source.text)
    marks = [mark for form in expressions for mark in _expressions(source, lines, form)]
    comments = _comments(source, lines) if directives else []
    for index in range(len(comments)):
        marks += _directives(source, lines, directives, comments, index)
    return Marks(tuple(sorted(marks, key=lambda mark: mark.line)), source.is_broken())


def _comments(source: Source, lines: Lines) -> list[_Comment]:
    if not source.grammar:
        ends = (raw[len(code) :].rstrip() for raw, code in zip(lines.raw, lines.code, strict=True))
        return [_Comment(text, line) for line, text in enumerate(ends) if text]
    nodes = source.find({"any": [{"kind": kind} for kind in sorted(source.language.comment_kinds)]})
    return [_Comment(node.text().rstrip(), node.range().start.line, node) for node in nodes]


def _expressions(source: Source, lines: Lines, form: Expression) -> Iterator[Mark]:
    for node in source.find(form.rule):
        callee = captured(node, "CALLEE")
        if form.callee and not form.callee.fullmatch(source.aliases.get(callee, callee)):
            continue
        if annotation := node.get_match("TYPE"):
            written = source.type_text(annotation, form.in_comment)
            if not (form.type.fullmatch(written) if form.type else source.is_any(written)):
                continue
        line = (annotation or node).range().start.line
        value = words_of(source.language, captured(node, "VALUE"))
        site = replace(_site(source, lines, node, line), value=value)
        family = "cast" if form.covers == "value" else "block"
        yield Mark(form, form.tools, family, form.label, (annotation or node).text(), line, site)


def _directives(
    source: Source, lines: Lines, forms: list[Directive], comments: list[_Comment], index: int
) -> Iterator[Mark]:
    comment = comments[index]
    served: set[str] = set()
    for form in forms:
        tools = form.tools if form.covers == "file" else form.tools - served
        if not tools or not (found := re.search(form.pattern, comment.text)):
            continue
        listed = found.groupdict().get("rules")
        rules = None if listed is None else frozenset[str](re.findall(form.rule, listed))
        if rules == frozenset() or not _is_placed(source, lines, comment, form):
            continue
        label = f"`{' '.join(found[0].split())[:120]}`"
        mark = Mark(form, tools, "file", label, found[0], comment.line, rules=rules)
        if form.covers == "file":
            served |= tools
            yield replace(mark, family="tightening") if form.tightens else mark
        elif form.covers == "block":
            is_closed = form.until and any(re.search(form.until, each.text) for each in comments[index + 1 :])
            if not is_closed and _is_at_top(source, lines, comment):
                yield mark
            else:
                site = _site_below(source, lines, comment) or Site(mark.line)
                yield replace(mark, family="block", site=site, is_endless=not is_closed)
        elif site := _covered_line(source, lines, comment, form):
            yield replace(mark, family="line", site=site)


def _is_placed(source: Source, lines: Lines, comment: _Comment, form: Directive) -> bool:
    if form.place == "top":
        return _is_at_top(source, lines, comment)
    if form.place == "header":
        return comment.line == 0 and not _follows_code(lines, comment) and not "".join(lines.raw[1:2]).strip()
    return form.place in ("anywhere", "after-code" if _follows_code(lines, comment) else "own-line")


def _is_at_top(source: Source, lines: Lines, comment: _Comment) -> bool:
    if not comment.node:
        return not "".join(lines.code[: comment.line + 1]).strip()
    kinds = source.language.comment_kinds
    code = next((n for n in source.root.children() if n.kind() not in kinds and n.text()[:2] != "#!"), None)
    return code is None or comment.node.range().start.index < code.range().start.index


def _follows_code(lines: Lines, comment: _Comment) -> bool:
    return not lines.raw[comment.line].lstrip().startswith(comment.text.partition("\n")[0])


def _covered_line(source: Source, lines: Lines, comment: _Comment, form: Directive) -> Site | None:
    _, line, node = comment
    has_code = bool(lines.code[line].strip())
    if form.covers == "next-line" or (form.covers == "nearest-line" and not has_code):
        return _site_below(source, lines, comment)
    if has_code:
        return _site(source, lines, node and (node.prev() or node), line)
    if not node:
        return None
    # Alone on its line it silences something only inside a statement, whose findings may span that line.
    around = [each.kind() for each in (node.parent(), _next_code(source, node)) if each]
    return _site(source, lines, node, line) if source.language.containers.isdisjoint(around) else None


def _site_below(source: Source, lines: Lines, comment: _Comment) -> Site | None:
    node = comment.node
    code = node and _next_code(source, node)
    if (line := lines.next_code(node.range().end.line if node else comment.line)) is None:
        # Nothing but brackets may be left.
        return _site(source, lines, code, code.range().start.line) if code else None
    return _site(source, lines, code or node, line)


def _next_code(source: Source, comment: SgNode) -> SgNode | None:
    node = comment.next()
    while node and node.kind() in source.language.comment_kinds:
        node = node.next()
    return node


def _site(source: Source, lines: Lines, node: SgNode | None, line: int) -> Site:
    first, last = source.statement(node) if node else (line, line)
    if not first <= line <= last or last - first >= _LONGEST_STATEMENT:
        first = last = line
    scope = source.scope(node) if node else ()
    return Site(line, scope, lines.words(line), lines.words(first, last), lines.neighbours(first, last))
