"""How Go writes tests, and the reader that finds them."""

import re

from ast_grep_py import SgNode

from loopctl.source.syntax import field_text
from loopctl.source.tests.bodies import read_body
from loopctl.source.tests.forms import Forms, kinds
from loopctl.source.tests.model import Source, Test

_TEST = re.compile(r"(?!TestMain$)(?:Test|Fuzz)(?![a-z])")
_OUTPUT = re.compile(r"(?im)^\s*//\s*(?:unordered )?output:")
_NEVER_BUILT = re.compile(r"//go:build (?:ignore|never)\s*$")
_IGNORED = "is no longer built, because of its file's `//go:build` line: remove that"


def _read(tree: SgNode) -> Source:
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


_RECEIVER = r"^(?:t|tb|b|f|\w+\.[tT](?:\(\))?)\."
_FAILURE = rf"{_RECEIVER}(?:Errorf?|Fatalf?|Fail(?:Now)?)\(\)$|^(?:panic|(?:assert|require)\.Fail\w*)\(\)$"

GO = Forms(
    grammars={"go": "go"},
    read=_read,
    test_file=re.compile(r"_test\.go$"),
    separator="/",
    assertion=re.compile(
        rf"{_FAILURE}|^(?:assert|require|is|qt)\.(?!New\()\w+\(\)$|\.(?:Assert|Require)\(\)\.|\bExpect\(\)\."
    ),
    skip=re.compile(rf"{_RECEIVER}Skip(?:f|Now)?\(\)$"),
    noise=re.compile(r"t|testing|T|assert|require|Errorf?|Fatalf?|Run|Helper|Parallel|Equal|NoError"),
    call="call_expression",
    member=("selector_expression", "operand", "field"),
    functions=kinds("function_declaration method_declaration func_literal"),
    blocks=kinds("block statement_list"),
    loops=kinds("for_statement"),
    strings=kinds("interpreted_string_literal raw_string_literal"),
    literals=kinds("int_literal float_literal rune_literal true false nil"),
    bindings={"short_var_declaration": "left", "range_clause": "left", "var_spec": "name"},
    failure=re.compile(_FAILURE),
    synonyms={f"{word}_statement": "switch" for word in ("expression_switch", "type_switch", "select")},
    has_subtests=True,
    shares_folder=True,
    test_argument="t",
)
