"""Finds the tests of `go test` in a syntax tree."""

import re

from ast_grep_py import SgNode

from loopctl.shortcuts.tests.bodies import read_body
from loopctl.shortcuts.tests.forms import GO
from loopctl.shortcuts.tests.model import Source, Test
from loopctl.source.syntax import field_text

_TEST = re.compile(r"(?!TestMain$)(?:Test|Fuzz)(?![a-z])")
_OUTPUT = re.compile(r"(?im)^\s*//\s*(?:unordered )?output:")
_NEVER_BUILT = re.compile(r"//go:build (?:ignore|never)\s*$")
_IGNORED = "is no longer built, because of its file's `//go:build` line: remove that"


def read_go(tree: SgNode) -> Source:
    source = Source()
    nodes = tree.named_children()
    is_ignored = any(node.kind() == "comment" and _NEVER_BUILT.match(node.text()) for node in nodes)
    for node in nodes:
        if node.kind() not in ("function_declaration", "method_declaration"):
            continue
        name, body = field_text(node, "name"), read_body(node, GO)
        source.definitions[name] = body
        is_test = _TEST.match(name) or (name.startswith("Example") and _OUTPUT.search(node.text()))
        if is_test and node.kind() == "function_declaration":
            line = node.range().start.line + 1
            source.tests.append(Test((), name, line, body, body.skips, hidden=_IGNORED if is_ignored else ""))
    return source
