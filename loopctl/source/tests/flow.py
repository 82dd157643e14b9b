"""Follows a function's statements to the calls and assertions that can still fail it."""

import re
from collections.abc import Iterable, Sequence

from ast_grep_py import SgNode

from loopctl.source.syntax import field_text, parts
from loopctl.source.tests.forms import Forms
from loopctl.source.tests.model import Skip, Step
from loopctl.source.tests.syntax import NAME, chain, same, sides, tokens, truth, unwrapped

_JUMPS = ("return_statement", "continue_statement", "break_statement")
_BUILT_IN = re.compile(r"|expect|assert(?:\.\w+)*|self\.assert[A-Z]\w*")
_EXPECTS_ERROR = re.compile(r"(?<!\.not)\.(?:toThrow\w*|throws)\(\)$")
# Only a Python that is past its end of life takes the other branch.
_OLD_VERSION = re.compile(r"(?:sys\.)?version_info(?:\[:2\])?\s*(<|>=)\s*\(3,\s*(?:\d|10)?\s*\)")
_NEGATED = re.compile(r"\.not\.|Not[A-Z]\w*(?<!None)\(|\.not[A-Z]")
_EQUALITY = re.compile(r"(?:[eE]qual|toBe|assertIs|assert_eq)\(\)$")
# Unlike `mock.assert_called_with(1)`, these check nothing but their arguments.
_ONLY_ARGUMENTS = re.compile(
    r"expect\(|assert_eq\(|require\.|(?:t\.)?assert[.(]|self\.assert(?:Equal|True|Is|In|Greater|Less)"
)


class Flow:
    def __init__(self, forms: Forms, mentioned_once: frozenset[str]) -> None:
        self.forms = forms
        self.mentioned_once = mentioned_once
        self.steps: list[Step] = []
        self.skips: list[Skip] = []
        self.uncalled: list[SgNode] = []

    def follow(self, body: SgNode) -> None:
        self.visit(body, conditional=False)

    def visit(self, node: SgNode, conditional: bool) -> bool:
        """Take in a node's steps, and tell whether what follows it is never reached."""
        forms, kind = self.forms, self.forms.synonyms.get(node.kind(), node.kind())
        if kind == "expression_statement" and (first := node.child(0)) and first.kind() in forms.synonyms:
            return self.visit(first, conditional)
        if kind in forms.blocks or kind in ("else_clause", "finally_clause"):
            return any(self.visit(child, conditional) for child in node.named_children())
        if kind in (forms.call, forms.member[0]):
            self._call(node, conditional)
        elif kind == "macro_invocation":
            self._macro(node)
        elif kind == "if_statement":
            return self._branch(node, node.field_children("alternative"), conditional)
        elif kind == "try_statement":
            self._attempt(node, conditional)
        elif kind == "with_statement":
            return self._context(node, conditional)
        elif kind in forms.loops:
            self._loop(node)
        elif kind in forms.functions:
            if self._is_never_called(node):
                self.uncalled.append(node)
            else:
                self._all(node.named_children(), conditional=True)
        elif kind == "assert_statement":
            self._all(parts(node)[:1], conditional)
            self._assertion("assert()", node, parts(node)[:1])
        elif kind == forms.throw:
            self._throw(node, conditional)
        elif not self._is_cut_short(node):
            cases = kind.startswith(("switch", "match", "ternary", "conditional"))
            self._all(node.named_children(), cases or conditional)
            return kind in _JUMPS
        return False

    def _all(self, nodes: Iterable[SgNode], conditional: bool) -> None:
        for node in nodes:
            self.visit(node, conditional)

    def _is_cut_short(self, node: SgNode) -> bool:
        """Tell whether the right side is never evaluated, as in `false && check()`."""
        if not (found := sides(node)) or found[1] not in ("and", "&&", "or", "||"):
            return False
        return truth(found[0], self.forms) is (found[1] in ("or", "||"))

    def _is_never_called(self, function: SgNode) -> bool:
        parent = function.parent()
        if parent and parent.kind() == "variable_declarator":
            return field_text(parent, "name") in self.mentioned_once
        if not parent or parent.kind() not in self.forms.blocks:
            return False
        owner = parent.parent()
        method = owner is not None and owner.kind() == "class_definition"
        return not method and field_text(function, "name") in self.mentioned_once

    def _branch(self, node: SgNode, others: Sequence[SgNode], conditional: bool) -> bool:
        condition, body = node.field("condition"), node.field("consequence")
        if not condition or not body:
            return self.visit(node, conditional)
        self._all([*node.field_children("initializer"), condition], conditional)
        version = _OLD_VERSION.fullmatch(condition.text())
        known = version[1] == ">=" if version else truth(condition, self.forms)
        if known:
            return self.visit(body, conditional)
        if known is False:
            return bool(others) and self._branch(others[0], others[1:], conditional)
        self.visit(body, conditional=True)
        if others:
            self._branch(others[0], others[1:], conditional=True)
        return False

    def _loop(self, node: SgNode) -> None:
        items = node.field("right")
        empty = items and re.fullmatch(r"\[\s*\]|\(\s*\)|range\(0\)", items.text())
        if not empty and truth(node.field("condition"), self.forms) is not False:
            self._all(node.named_children(), conditional=True)

    def _attempt(self, node: SgNode, conditional: bool) -> None:
        start, spans, swallowed = len(self.steps), list[int](), False
        for child in parts(node):
            before = len(self.steps)
            if child.kind() != self.forms.handler:
                # A `return` in `finally` discards the failure.
                swallowed |= self.visit(child, conditional) and child.kind() == "finally_clause"
                spans.append(len(self.steps))
                continue
            self._all(child.named_children(), conditional=True)
            reports = (
                child.find(kind=self.forms.throw)
                or any(step.asserts for step in self.steps[before:])
                or re.search(r"\b(?:done|reject|append|push)\(\w", child.text())
            )
            swallowed |= not reports and bool(self.forms.swallower.search(child.text().partition("\n")[0]))
        if swallowed and spans:
            del self.steps[start : spans[0]]

    def _context(self, node: SgNode, conditional: bool) -> bool:
        start, (head, *rest) = len(self.steps), parts(node)
        self.visit(head, conditional)
        ends = any(self.visit(child, conditional) for child in rest)
        if self.forms.swallower.search(head.text()):
            inverted = re.search(r"[rR]aises\(\s*AssertionError", head.text())
            if (inverted and self._is_turned_round(start + 1, rest)) or "suppress(" in head.text():
                del self.steps[start:]
        return ends

    def _is_turned_round(self, start: int, code: Sequence[SgNode]) -> bool:
        """Tell whether code that must fail makes one of the runner's own assertions, and not its opposite."""
        if any(re.search(r"!=|\bnot\b|Not[A-Z]|\.not[A-Z]", node.text()) for node in code):
            return False
        return any(s.asserts and _BUILT_IN.fullmatch(s.callee) for s in self.steps[start:])

    def _throw(self, node: SgNode, conditional: bool) -> None:
        self._all(parts(node), conditional)
        if re.match(r"raise [\w.]*SkipTest\s*$", node.text()):
            self.skips.append(Skip("SkipTest", not conditional))
        elif "SkipTest" not in node.text() and parts(node):
            self.steps.append(Step("", asserts=True))

    def _call(self, node: SgNode, conditional: bool) -> None:
        forms = self.forms
        name, arguments, start = chain(node, forms)
        given = [argument for each in arguments for argument in each]
        first = len(self.steps)
        self._all([start, *given], conditional)
        callee = name.partition("(")[0]
        if forms.assertion.search(name):
            if _EXPECTS_ERROR.search(name) and self._is_turned_round(first, given):
                del self.steps[first:]
            else:
                takes_test = bool(given) and given[0].text() == forms.test_argument
                self._assertion(name, node, given[takes_test:])
        elif not arguments or callee.startswith("console."):
            return
        elif forms.skip.search(name):
            depends = bool(given) and truth(given[0], forms) is None and not forms.empty_is_false
            self.skips.append(Skip(callee, not (conditional or depends)))
        elif forms.conditional_skip.search(name):
            self.skips.append(Skip(callee, certain=False))
        else:
            self.steps.append(Step(callee))

    def _macro(self, node: SgNode) -> None:
        name, given = field_text(node, "macro").replace("::", "."), parts(parts(node)[-1])
        if not self.forms.assertion.search(f"{name}()"):
            if not name.endswith(("print", "println", "dbg")):
                self.steps.append(Step(name))
            return
        # Its arguments are bare tokens, and can be judged only where each is a single one.
        arguments = parts(node)[-1].text()[1:-1].split(",")
        is_simple = [each.text() for each in given] == [each.strip() for each in arguments]
        self._assertion(f"{name}()", node, given if is_simple else [])

    def _assertion(self, name: str, node: SgNode, given: Sequence[SgNode]) -> None:
        if not (_always_holds(name, given, self.forms) or _is_weak(name, given, self.forms)):
            callee = "" if node.kind() == "assert_statement" else name.partition("(")[0]
            self.steps.append(Step(callee, asserts=True))


def _always_holds(name: str, given: Sequence[SgNode], forms: Forms) -> bool:
    if not given or _NEGATED.search(name):
        return False
    if forms.truth_assertion.search(name):
        return bool(truth(given[0], forms))
    if len(given) != 2 or not _EQUALITY.search(name):
        return False
    if given[1].text().lower() == "true":
        return bool(truth(given[0], forms))
    return given[0].kind() in forms.literals | forms.strings and same(given[0], given[1], forms)


def _always_fails(name: str, given: Sequence[SgNode], forms: Forms) -> bool:
    """Tell whether an assertion cannot pass, as `fail()` cannot. The condition before it is the check."""
    if forms.failure.search(name):
        return True
    return bool(given and forms.truth_assertion.search(name)) and truth(given[0], forms) is False


def _is_weak(name: str, given: Sequence[SgNode], forms: Forms) -> bool:
    """Tell whether an assertion compares constants, or a thing with itself."""
    if not given or not _ONLY_ARGUMENTS.match(name) or _always_fails(name, given, forms):
        return False
    compared = sides(unwrapped(given[0]))
    pair = (compared[0], compared[2]) if compared and len(given) == 1 else given[:2]
    if len(pair) == 2 and same(pair[0], pair[1], forms):
        return True
    return not any(role == NAME for role, _ in tokens(given, forms))
