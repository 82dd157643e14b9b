"""The places where a file drops an error."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from loopctl.source.code.file import CodeFile, line_of, once_for_each_text
from loopctl.source.code.statements import LOGS, NOTHING, is_constant, statements
from loopctl.source.syntax import parts

_EVERYTHING = r"^except\s*:|\b(?:Base)?Exception\b"
# These steer a program, and report no fault.
_SIGNALS = r"ImportError|ModuleNotFound|Stop\w*Iteration|KeyboardInterrupt|Cancel|GeneratorExit"
_GOES_ON = r"(?:continue|break|return (?:[A-Z_]{3,}|default\w*|fallback\w*));?"
_MAY_DISCARD = r"suppress\(|\.catch\(|_\s*:?=|\.ok\(\);|\.unwrap_or"


class Swallow(NamedTuple):
    line: int
    code: str
    """What may fail."""
    is_blind: bool
    """It takes any error at all, leaves no trace of it, and gives no reason."""


@once_for_each_text
def swallows_in(file: CodeFile) -> list[Swallow]:
    return sorted([*_handlers(file), *_discards(file)], key=lambda swallow: swallow.line)


def _handlers(file: CodeFile) -> Iterator[Swallow]:
    kind, start = file.dialect.handler
    for node in file.find([kind], start) if re.search(r"except|catch|err != nil|Err\(", file.text) else ():
        body = (node.field("consequence") if kind == "if_statement" else None) or parts(node)[-1]
        head, codes = node.text().rpartition(body.text() or "\0")[0], [s.text() for s in statements(body)]
        if re.search(_SIGNALS, head) or not all(map(_carries_on, codes)):
            continue
        is_empty = all(re.fullmatch(r"(?:pass|continue|\.\.\.|\(\));?", code) for code in codes)
        is_mute = not any(re.match(LOGS, each) for each in codes) and not re.search(r"#|//|/\*", node.text())
        # Only Python names what it catches. Elsewhere, a value in place of an error is too common to tell.
        takes_all = bool(re.search(_EVERYTHING, head)) if kind == "except_clause" else is_empty
        yield Swallow(line_of(node), _guarded_by(node), takes_all and is_mute)


def _carries_on(code: str) -> bool:
    """Tell whether a statement of a handler passes nothing of the error on to the caller."""
    if re.match(LOGS, code):
        return not re.match(r"\w+\.(?:Fatal|Panic)", code)
    # A flag that is raised is a report.
    value = re.sub(r"^[\w.\[\]]+\s*=(?!\s*[tT]rue)\s*", "", code)
    return is_constant(value) or any(re.fullmatch(each, code) for each in (NOTHING, _GOES_ON))


def _guarded_by(handler: SgNode) -> str:
    if handler.kind() == "if_statement":
        code = handler.field("initializer") or next(filter(SgNode.is_named, handler.prev_all()), None)
    elif handler.kind() == "match_arm":
        code = handler.ancestors()[1].field("value")
    else:
        code = handler.ancestors()[0].field("body")
    return code.text() if code else ""


def _discards(file: CodeFile) -> Iterator[Swallow]:
    for node in file.find(file.dialect.discards, _MAY_DISCARD) if re.search(_MAY_DISCARD, file.text) else ():
        if found := re.match(file.dialect.discards[node.kind()], node.text(), re.S):
            caught = found.groupdict().get("caught", "")
            if not re.search(_SIGNALS, caught):
                yield Swallow(line_of(node), found["code"], bool(re.search(_EVERYTHING, caught)))
