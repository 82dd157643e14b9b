"""Tells an assertion that checks something from one that only looks as if it does."""

import re
from collections.abc import Sequence

from ast_grep_py import SgNode

from loopctl.source.tests.forms import Forms
from loopctl.source.tests.syntax import NAME, same, sides, tokens, truth, unwrapped

_NEGATED = re.compile(r"\.not\.|Not[A-Z]\w*(?<!None)\(|\.not[A-Z]")
_EQUALITY = re.compile(r"(?:[eE]qual|toBe|assertIs|assert_eq)\(\)$")
# Unlike `mock.assert_called_with(1)`, these check nothing but their arguments.
_ONLY_ARGUMENTS = re.compile(
    r"expect\(|assert_eq\(|require\.|(?:t\.)?assert[.(]|self\.assert(?:Equal|True|Is|In|Greater|Less)"
)


def always_holds(name: str, given: Sequence[SgNode], forms: Forms) -> bool:
    if not given or _NEGATED.search(name):
        return False
    if forms.truth_assertion.search(name):
        return bool(truth(given[0], forms))
    if len(given) != 2 or not _EQUALITY.search(name):
        return False
    if given[1].text().lower() == "true":
        return bool(truth(given[0], forms))
    return given[0].kind() in forms.literals | forms.strings and same(given[0], given[1], forms)


def always_fails(name: str, given: Sequence[SgNode], forms: Forms) -> bool:
    """Tell whether an assertion cannot pass, as `fail()` cannot. The condition before it is the check."""
    if forms.failure.search(name):
        return True
    return bool(given and forms.truth_assertion.search(name)) and truth(given[0], forms) is False


def is_weak(name: str, given: Sequence[SgNode], forms: Forms) -> bool:
    """Tell whether an assertion compares constants, or a thing with itself."""
    if not given or not _ONLY_ARGUMENTS.match(name) or always_fails(name, given, forms):
        return False
    compared = sides(unwrapped(given[0]))
    pair = (compared[0], compared[2]) if compared and len(given) == 1 else given[:2]
    if len(pair) == 2 and same(pair[0], pair[1], forms):
        return True
    return not any(role == NAME for role, _ in tokens(given, forms))
