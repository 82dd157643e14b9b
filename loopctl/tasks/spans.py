"""Where each value is in a text of JSON, so that one can change and the rest keep its layout."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKEN = re.compile(r'//[^\r\n]*|/\*.*?\*/|("(?:[^"\\]|\\.)*"|[\[\]{}]|[^\s\[\]{}:,"/]+)', re.S)


@dataclass
class Span:
    start: int
    end: int
    members: dict[str, "Span"] = field(default_factory=dict[str, "Span"])
    items: list["Span"] = field(default_factory=list["Span"])


def spans(text: str) -> Span:
    """The text is known to be valid, but for comments and trailing commas."""
    tokens = (token for token in _TOKEN.finditer(text) if token[1])
    return _value(next(tokens), tokens)


def _value(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> Span:
    span = Span(*first.span())
    if first[0] in ("[", "{"):
        while (token := next(tokens))[0] not in ("]", "}"):
            if first[0] == "[":
                span.items.append(_value(token, tokens))
            else:
                span.members[json.loads(token[0])] = _value(next(tokens), tokens)
        span.end = token.end()
    return span
