"""Scans the text of one file, and the scripts and styles inside it if it is HTML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode, SgRoot

from loopctl.checks.choosing import RULES
from loopctl.checks.rules.rule import Rule
from loopctl.checks.rules.search import search
from loopctl.checks.rules.suppressions import read_suppressions, suppress, unused
from loopctl.model.findings import Finding, Kind
from loopctl.source import languages
from loopctl.source.syntax import has_parse_error

_UNUSED_RULE = "unused-suppression"
_UNUSED_MESSAGE = "Unused 'ast-grep-ignore' directive."
_VARIABLE = re.compile(r"(\${1,3})([A-Z_][A-Z_0-9]*)")


@dataclass(frozen=True)
class Plan:
    """All that a file's result depends on, besides its path and content."""

    language: str
    built_in: tuple[Rule, ...]
    own: tuple[Rule, ...] | None
    """The project's rules for this file. None if the command would not open it."""


@dataclass(frozen=True)
class Scanned:
    findings: tuple[Finding, ...] = ()
    is_blind: bool = False


def scan_source(path: str, text: str, plan: Plan) -> Scanned:
    findings: list[Finding] = []
    is_blind = False
    for language, code, tree in _documents(text, plan.language):
        rules = [rule for rule in (*plan.built_in, *(plan.own or ())) if rule.language == language]
        findings += _findings(path, code, tree, rules, plan)
        is_blind = is_blind or (bool(rules) and has_parse_error(tree))
    return Scanned(tuple(findings), is_blind)


def _findings(path: str, text: str, tree: SgNode, rules: list[Rule], plan: Plan) -> Iterator[Finding]:
    def finding(kind: Kind, rule: str, message: str, node: SgNode) -> Finding:
        start = node.range().start
        line, column = start.line + 1, start.column + 1
        return Finding(
            kind=kind, source=RULES, rule=rule, message=message, path=path, line=line, column=column
        )

    suppressions = read_suppressions(tree, text)
    for rule, node in search(tree, text, rules):
        if not (suppressions and suppress(suppressions, rule.id, node.range().start.line)):
            yield finding(rule.kind, rule.id, _render(rule.message, node, text), node)
    if plan.own is not None:
        yield from (finding("note", _UNUSED_RULE, _UNUSED_MESSAGE, node) for node in unused(suppressions))


def _documents(text: str, language: str) -> Iterator[tuple[str, str, SgNode]]:
    tree = SgRoot(text, language).root()
    yield language, text, tree
    if language != "html":
        return
    for element, default in (("script_element", "js"), ("style_element", "css")):
        for body in tree.find_all(kind="raw_text", inside={"kind": element}):
            if inner := languages.named(_lang_attribute(body) or default):
                # The padding keeps every line and column where it is in the page.
                start = body.range().start
                code = "\n" * start.line + " " * start.column + body.text()
                yield inner, code, SgRoot(code, inner).root()


def _lang_attribute(body: SgNode) -> str | None:
    tag = body.prev()
    attribute = tag and tag.find(kind="attribute", has={"kind": "attribute_name", "regex": "^lang$"})
    value = attribute and attribute.find(kind="attribute_value")
    return value.text() if value else None


def _render(template: str, match: SgNode, text: str) -> str:
    """Fill the metavariables in a rule's message, and indent long captures as the command does."""

    def fill(variable: re.Match[str]) -> str:
        sigil, name = variable.groups()
        indent = _indent(template, variable.start())
        if sigil == "$$$":
            nodes = match.get_multiple_matches(name)
        elif (transformed := match.get_transformed(name)) is not None:
            return _shift(transformed, indent)
        else:
            nodes = [node] if (node := match.get_match(name)) else []
        if not nodes:
            return ""
        start, end = nodes[0].range().start.index, nodes[-1].range().end.index
        return _shift(text[start:end], indent - _indent(text, start))

    message = _VARIABLE.sub(fill, template)
    return _shift(message, _indent(text, match.range().start.index)) if "\n" in message else message


def _indent(text: str, index: int) -> int:
    before = text[text.rfind("\n", 0, index) + 1 : index]
    return len(before) - len(before.lstrip(" "))


def _shift(text: str, columns: int) -> str:
    margin = "\n" + " " * abs(columns)
    return text.replace("\n", margin) if columns > 0 else text.replace(margin, "\n")
