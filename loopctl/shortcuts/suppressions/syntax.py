"""A parsed file, and the questions that every form asks of it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, cast

from ast_grep_py import SgNode, SgRoot

from loopctl.shortcuts.suppressions import components
from loopctl.shortcuts.suppressions.forms import Rule, languages

_LONGEST_TYPE = 300


class Text(NamedTuple):
    """All that the reading of a file depends on."""

    suffix: str
    code: str
    loose_names: frozenset[str] = frozenset()
    """Imported aliases of the any-type."""

    def key(self) -> str:
        return "\0".join([self.suffix, " ".join(sorted(self.loose_names)), self.code])


class Source:
    def __init__(self, given: Text) -> None:
        suffix, text, self.loose_names = given
        self.language = languages({suffix})[suffix]
        if suffix in components.SUFFIXES:
            text = components.as_script(suffix, text)
        self.text = text.encode(errors="replace").decode()
        self.grammar = self.language.grammars[suffix]

    @cached_property
    def root(self) -> SgNode:
        return SgRoot(self.text, self.grammar).root()

    def find(self, rule: Rule) -> list[SgNode]:
        return self.root.find_all(cast("Any", {"rule": rule}))

    def is_broken(self) -> bool:
        return bool(self.grammar) and self.root.find(kind="ERROR") is not None

    def scope(self, node: SgNode) -> tuple[str, ...]:
        """Return the names of what is around the node, outermost first."""
        names = (self._scopes.get(_identity(outer)) for outer in reversed(node.ancestors()))
        return tuple(name for name in names if name)

    def statement(self, node: SgNode) -> tuple[int, int]:
        """Return the first and last line of the statement that holds the node, less its body."""
        containers = self.language.containers
        while (parent := node.parent()) and parent.kind() not in containers:
            node = parent
        span = node.range()
        for child in node.children():
            if child.kind() in containers and (before := child.prev()):
                return span.start.line, before.range().end.line
        return span.start.line, span.end.line

    def type_text(self, node: SgNode | None, in_comment: re.Pattern[str] | None) -> str:
        """Return the type without spaces and quotes. Empty if there is no annotation."""
        text = node.text() if node else ""
        if node and node.kind() in self.language.comment_kinds:
            found = in_comment and in_comment.search(text)
            text = found[1] if found else ""
        return re.sub(r"""[\s"']""", "", text[:_LONGEST_TYPE]).removeprefix(":")

    def is_any(self, written: str) -> bool:
        any_type = self.language.any_type
        # Finding the aliases is slow, and one of the any-type must name it.
        if not (self.loose_names or any_type.name.search(written) or self._names_any):
            return False
        waiting, seen = [written], set[str]()
        while waiting:
            for member in set(_members(waiting.pop())) - seen:
                seen.add(member)
                is_named = any_type.name.fullmatch(member) and member not in self._namesakes
                if is_named or member in self.loose_names:
                    return True
                if member in self.aliases:
                    waiting.append(self.aliases[member])
                elif member.startswith("(") and member.endswith(")"):
                    waiting.append(member[1:-1])
                else:
                    waiting += [found[1] for each in any_type.wrappers if (found := each.fullmatch(member))]
        return False

    @cached_property
    def _names_any(self) -> bool:
        return bool(self.language.any_type.name.search(re.sub(r"""[\s"']""", "", self.text)))

    @cached_property
    def _scopes(self) -> dict[tuple[str, int, int], str]:
        return {_identity(node): captured(node, "NAME") for node in self.find(self.language.scopes)}

    @cached_property
    def aliases(self) -> dict[str, str]:
        nodes = self.find(self.language.any_type.aliases)
        return {captured(node, "NAME"): self.type_text(node.get_match("TYPE"), None) for node in nodes}

    @cached_property
    def _namesakes(self) -> set[str]:
        rule = self.language.any_type.namesakes
        return {captured(node, "NAME") for node in self.find(rule)} if rule else set()


def captured(node: SgNode, variable: str) -> str:
    found = node.get_match(variable)
    return " ".join(found.text().split()) if found else ""


def _identity(node: SgNode) -> tuple[str, int, int]:
    span = node.range()
    return node.kind(), span.start.index, span.end.index


def _members(written: str) -> Iterator[str]:
    """Yield the members of a union. A function or conditional type has none, whatever it returns."""
    depth = start = 0
    cuts: list[int] = []
    for token in re.finditer(r"=>|[\[\](){}<>|,?]", written):
        if token[0] in ("=>", "?"):
            if depth == 0 and written != "?":
                return
        elif token[0] in "|,":
            cuts += [] if depth else [token.start()]
        else:
            depth += 1 if token[0] in "[({<" else -1
    for cut in [*cuts, len(written)]:
        yield written[start:cut]
        start = cut + 1
