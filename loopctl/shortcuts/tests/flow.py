"""Follows a function's statements to the calls and assertions that can still fail it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ast_grep_py import SgNode

from loopctl.shortcuts.tests.forms import Forms
from loopctl.shortcuts.tests.model import Skip, Step
from loopctl.shortcuts.tests.syntax import NAME, chain, parts, same, sides, text_of, tokens, truth, unwrapped

_JUMPS = ("return_statement", "continue_statement", "break_statement")


@dataclass(frozen=True)
class _Place:
    conditional: bool = False
    nested: bool = False
    """In an inner function."""
    handling: bool = False


def follow(
    body: SgNode, forms: Forms, mentioned_once: frozenset[str]
) -> tuple[tuple[Step, ...], tuple[Skip, ...]]:
    flow = _Flow(forms, mentioned_once)
    flow.visit(body, _Place())
    return tuple(flow.steps), tuple(flow.skips)


class _Flow:
    def __init__(self, forms: Forms, mentioned_once: frozenset[str]) -> None:
        self.forms = forms
        self.mentioned_once = mentioned_once
        self.steps: list[Step] = []
        self.skips: list[Skip] = []
        self.guarded = False

    def visit(self, node: SgNode, place: _Place) -> bool:
        """True if what follows it is never reached."""
        forms, kind = self.forms, node.kind()
        if kind in forms.blocks or kind == "else_clause":
            return any(self.visit(child, place) for child in node.named_children())
        if kind in (forms.call, forms.member[0]):
            self._call(node, place)
        elif kind == "if_statement":
            return self._branch(node, node.field_children("alternative"), place)
        elif kind == "try_statement":
            self._attempt(node, place)
        elif kind == "with_statement":
            return self._context(node, place)
        elif kind in forms.loops:
            self._loop(node, place)
        elif kind in forms.functions:
            if not self._is_never_called(node):
                self._all(node.named_children(), _Place(conditional=True, nested=True))
        elif kind == "assert_statement":
            self._assert(node, place)
        elif kind == forms.throw:
            self._throw(node, place)
        else:
            cases = kind.startswith(("switch", "match", "ternary", "conditional"))
            self._all(node.named_children(), replace(place, conditional=True) if cases else place)
            if kind == "return_statement" and not (
                place.nested or place.handling or self._returns_work(node)
            ):
                self.guarded = True
            return kind in _JUMPS
        return False

    def _all(self, nodes: Iterable[SgNode], place: _Place) -> None:
        for node in nodes:
            self.visit(node, place)

    def _returns_work(self, node: SgNode) -> bool:
        return node.find(kind=self.forms.call) is not None

    def _is_never_called(self, function: SgNode) -> bool:
        parent = function.parent()
        if parent and parent.kind() == "variable_declarator":
            return text_of(parent, "name") in self.mentioned_once
        if not parent or parent.kind() not in self.forms.blocks:
            return False
        owner = parent.parent()
        method = owner is not None and owner.kind() == "class_definition"
        return not method and text_of(function, "name") in self.mentioned_once

    def _branch(self, node: SgNode, others: Sequence[SgNode], place: _Place) -> bool:
        condition, body = node.field("condition"), node.field("consequence")
        if not condition or not body:
            return self.visit(node, place)
        self.visit(condition, place)
        known = truth(condition, self.forms)
        if known:
            return self.visit(body, place)
        if known is None:
            place = replace(place, conditional=True)
            self.visit(body, place)
        return bool(others) and self._branch(others[0], others[1:], place) and known is False

    def _loop(self, node: SgNode, place: _Place) -> None:
        items = node.field("right")
        empty = items and re.fullmatch(r"\[\s*\]|\(\s*\)|range\(0\)", items.text())
        if not empty and truth(node.field("condition"), self.forms) is not False:
            self._all(node.named_children(), replace(place, conditional=True))

    def _attempt(self, node: SgNode, place: _Place) -> None:
        start, spans, swallowed = len(self.steps), list[int](), False
        for child in parts(node):
            before = len(self.steps)
            if child.kind() != self.forms.handler:
                self.visit(child, place)
                spans.append(len(self.steps))
                continue
            self._all(child.named_children(), replace(place, conditional=True, handling=True))
            reports = (
                child.find(kind=self.forms.throw)
                or any(step.assertion is not None for step in self.steps[before:])
                or re.search(r"\b(?:done|reject|append|push)\(\w", child.text())
            )
            swallowed |= not reports and bool(self.forms.swallower.search(child.text().partition("\n")[0]))
        if swallowed and spans:
            del self.steps[start : spans[0]]

    def _context(self, node: SgNode, place: _Place) -> bool:
        start, (head, *rest) = len(self.steps), parts(node)
        self.visit(head, place)
        ends = any(self.visit(child, place) for child in rest)
        if self.forms.swallower.search(head.text()):
            # Expecting an `assert` to fail turns the test inside out.
            inverted = re.search(r"[rR]aises\(\s*AssertionError", head.text()) and any(
                step.assertion is not None and not step.callee for step in self.steps[start:]
            )
            if inverted or "suppress(" in head.text():
                del self.steps[start:]
        return ends

    def _assert(self, node: SgNode, place: _Place) -> None:
        for condition in parts(node)[:1]:
            self.visit(condition, place)
            if not truth(condition, self.forms):
                self._add("", node, weak=self._is_weak([condition]))

    def _throw(self, node: SgNode, place: _Place) -> None:
        self._all(parts(node), place)
        if re.match(r"raise [\w.]*SkipTest\s*$", node.text()):
            self.skips.append(Skip("SkipTest", not place.conditional))
        elif "SkipTest" not in node.text() and parts(node):
            if "AssertionError" in node.text() or (place.conditional and not place.nested):
                self._add("", node, weak=False)

    def _call(self, node: SgNode, place: _Place) -> None:
        forms = self.forms
        name, arguments, start = chain(node, forms)
        given = [argument for each in arguments for argument in each]
        self._all([start, *given], place)
        callee = name.partition("(")[0]
        if forms.assertion.search(name):
            if not self._always_holds(name, given):
                self._add(callee, node, weak=bool(given) and self._is_weak(given) and not _has_subject(name))
        elif not arguments:
            return
        elif forms.skip.search(name):
            depends = bool(given) and truth(given[0], forms) is None and not forms.empty_is_false
            self.skips.append(Skip(callee, not (place.conditional or depends)))
        elif forms.conditional_skip.search(name):
            self.skips.append(Skip(callee, certain=False))
        else:
            self.steps.append(Step(callee, guarded=self.guarded))

    def _always_holds(self, name: str, given: Sequence[SgNode]) -> bool:
        forms = self.forms
        if not given or re.search(r"\.not\.|Not[A-Z]\w*(?<!None)\(|\.not[A-Z]", name):
            return False
        if forms.truth_assertion.search(name):
            return bool(truth(given[0], forms))
        if len(given) != 2 or not re.search(r"(?:[eE]qual|toBe|assertIs)\(\)$", name):
            return False
        if given[1].text().lower() == "true":
            return bool(truth(given[0], forms))
        return given[0].kind() in forms.literals | forms.strings and same(given[0], given[1], forms)

    def _is_weak(self, given: Sequence[SgNode]) -> bool:
        compared = sides(unwrapped(given[0]))
        pair = (compared[0], compared[2]) if compared and len(given) == 1 else given[:2]
        if len(pair) == 2 and same(pair[0], pair[1], self.forms):
            return True
        # An assertion that is bound to fail is a real one: `else: assert False`.
        if truth(given[0], self.forms) is False and len(given) == 1:
            return False
        return not any(role == NAME for role, _ in tokens(given, self.forms))

    def _add(self, callee: str, node: SgNode, *, weak: bool) -> None:
        identity = hash(tuple(text for _, text in tokens([node], self.forms)))
        self.steps.append(Step(callee, identity, weak, self.guarded))


def _has_subject(name: str) -> bool:
    """False where all that is checked is in the arguments, unlike `mock.assert_called_with(1)`."""
    return not re.match(r"expect\(|(?:t\.)?assert[.(]|self\.assert(?:Equal|True|Is|In|Greater|Less)", name)
