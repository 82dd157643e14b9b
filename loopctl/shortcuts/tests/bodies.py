"""Reduces a function, or a constant, to what is needed to compare it with another."""

import sys
from collections import Counter
from collections.abc import Sequence

from ast_grep_py import SgNode

from loopctl.shortcuts.tests.flow import follow
from loopctl.shortcuts.tests.forms import Forms
from loopctl.shortcuts.tests.memory import Memory
from loopctl.shortcuts.tests.model import Body
from loopctl.shortcuts.tests.syntax import LOCAL, NAME, VALUE, tokens

# An edit leaves most functions of its file as they were.
_BODIES: Memory[Body] = Memory(characters=4_000_000)


def read_body(code: SgNode, forms: Forms, beside: Sequence[SgNode] = ()) -> Body:
    """`beside` is what belongs to it and does not run with it: decorators, or a table of cases."""
    text = "\0".join([forms.separator, code.text(), *(node.text() for node in beside)])
    return _BODIES.recall(text, lambda: _read(code, forms, beside))


def _read(code: SgNode, forms: Forms, beside: Sequence[SgNode]) -> Body:
    inner = code.field("body") if code.kind() in forms.functions else None
    parameters = code.field("parameters") or code.field("parameter") if inner else None
    declared = [(LOCAL, text) for role, text in tokens([parameters] if parameters else [], forms)]
    found = [*tokens(beside, forms), *declared, *tokens([inner or code], forms)]
    local = {text for role, text in found if role == LOCAL}
    mentions = Counter(text for role, text in found if role in (NAME, LOCAL))
    values = Counter(text for role, text in found if role == VALUE)
    steps, skips = follow(inner or code, forms, frozenset(name for name, n in mentions.items() if n == 1))
    return Body(
        digest=hash(tuple(text for _, text in found)),
        shape=hash(tuple("" if role in (NAME, LOCAL) else text for role, text in found)),
        names=frozenset(sys.intern(n) for n in mentions.keys() - local if not forms.noise.fullmatch(n)),
        values=frozenset(f"{i} {value[:80]}" for value, count in values.items() for i in range(count)),
        steps=steps,
        skips=skips,
        function=inner is not None,
    )
