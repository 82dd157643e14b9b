"""Reduces a function, or a constant, to what is needed to compare it with another."""

import sys
from collections import Counter
from collections.abc import Sequence

from ast_grep_py import SgNode

from loopctl.source.memory import remembered
from loopctl.source.tests.flow import Flow
from loopctl.source.tests.forms import Forms
from loopctl.source.tests.model import Body
from loopctl.source.tests.syntax import LOCAL, NAME, VALUE, tokens, words

_REPEATS = frozenset({"for", "while", "forEach", "every", "given"})


def _text_of(code: SgNode, forms: Forms, beside: Sequence[SgNode] = ()) -> str:
    return "\0".join([forms.separator, code.text(), *(node.text() for node in beside)])


# An edit leaves most functions of its file as they were.
@remembered(4_000_000, _text_of, by_length=True)
def read_body(code: SgNode, forms: Forms, beside: Sequence[SgNode] = ()) -> Body:
    """Read a function or a constant. `beside` has its decorators or its table of cases."""
    inner = code.field("body") if code.kind() in forms.functions else None
    parameters = code.field("parameters") or code.field("parameter") if inner else None
    declared = [(LOCAL, text) for _, text in tokens([parameters] if parameters else [], forms)]
    found = [*tokens(beside, forms), *declared, *tokens([inner or code], forms)]
    local = {text for role, text in found if role == LOCAL}
    mentions = Counter(text for role, text in found if role in (NAME, LOCAL))
    flow = Flow(forms, frozenset(name for name, count in mentions.items() if count == 1))
    flow.follow(inner or code)
    values = Counter(text for role, text in found if role == VALUE)
    values -= Counter(text for role, text in tokens(flow.uncalled, forms) if role == VALUE)
    names = frozenset(sys.intern(n) for n in mentions.keys() - local if not forms.noise.fullmatch(n))
    # With nothing from outside, all that it can check is its own constants.
    closed = inner is not None and not names and not declared and all(s.asserts for s in flow.steps)
    return Body(
        digest=hash(tuple(text for _, text in found)),
        size=len(found),
        mentions=frozenset(map(sys.intern, mentions)),
        names=names,
        values=words(" ".join(value[:400] for value in values)),
        steps=() if closed else tuple(flow.steps),
        skips=tuple(flow.skips),
        function=inner is not None,
        loops=any(role != VALUE and text in _REPEATS for role, text in found),
    )
