"""How Rust writes tests, and the reader that finds them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ast_grep_py import SgNode

from loopctl.source.syntax import field_text, parts
from loopctl.source.tests.bodies import read_body
from loopctl.source.tests.forms import Forms, kinds
from loopctl.source.tests.model import Skip, Source, Step, Test

# Attributes are matched without their brackets and spaces.
_TEST = re.compile(r"(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b")
_NEVER = re.compile(r"cfg\((?:any\(\)|false|FALSE|never|not\(test\))\)")
_CONDITION = re.compile(r"cfg\((?!test\))|cfg_attr\(.*,ignore\b")
_SWITCHED_OFF = "is no longer compiled, because of a `#[cfg]` that never holds: remove that"


def _read(tree: SgNode) -> Source:
    source = Source()
    source.tests = list(_module(source, tree, (), ()))
    return source


def _module(source: Source, block: SgNode, groups: tuple[str, ...], outer: Sequence[str]) -> Iterator[Test]:
    waiting: list[SgNode] = []
    for node in parts(block):
        if node.kind() == "attribute_item":
            waiting.append(node)
            continue
        if node.kind() == "inner_attribute_item":
            outer = [*outer, _bare(node)]
        own, waiting = waiting, []
        name, attributes = field_text(node, "name").removeprefix("r#"), [*outer, *map(_bare, own)]
        if node.kind() == "mod_item" and (body := node.field("body")):
            yield from _module(source, body, (*groups, name), attributes)
        elif node.kind() == "function_item":
            if any(_TEST.match(_bare(each)) for each in own):
                yield _test(node, groups, name, attributes, own)
            elif "cfg(test)" in attributes or "assert" in node.text():
                source.definitions[name] = read_body(node, RUST)


def _test(node: SgNode, groups: tuple[str, ...], name: str, attributes: list[str], own: list[SgNode]) -> Test:
    cases = [each for each in own if re.match(r"(?:test_)?case\b", _bare(each))]
    body = read_body(node, RUST, cases)
    skips = [Skip("#[ignore]", certain=True) for each in attributes if re.match(r"ignore\b", each)]
    skips += [Skip(f"#[{each}]", certain=False) for each in attributes if _CONDITION.match(each)]
    if any(each.startswith("should_panic") for each in attributes):
        body = replace(body, steps=(*body.steps, Step("", asserts=True)))
    hidden = _SWITCHED_OFF if any(map(_NEVER.fullmatch, attributes)) else ""
    return Test(groups, name, node.range().start.line + 1, body, tuple(skips), hidden=hidden)


def _bare(attribute: SgNode) -> str:
    return "".join(attribute.text().split()).lstrip("#![").removesuffix("]")


def _helper_files(path: str) -> list[str]:
    stem = posixpath.join(posixpath.dirname(path), "common")
    return [f"{stem}.rs", f"{stem}/mod.rs"]


RUST = Forms(
    grammars={"rs": "rust"},
    read=_read,
    test_file=re.compile(r"\.rs$"),
    separator="::",
    assertion=re.compile(r"(?:^|\.)(?:(?:debug_|prop_)?assert\w*|panic|unreachable)\(\)$"),
    truth_assertion=re.compile(r"^(?:debug_)?assert\(\)$"),
    noise=re.compile(r"assert(?:_eq|_ne)?|panic|unwrap|expect|Ok"),
    call="call_expression",
    member=("field_expression", "value", "field"),
    functions=kinds("function_item closure_expression"),
    blocks=kinds("block"),
    loops=kinds("for_expression while_expression loop_expression"),
    strings=kinds("string_literal raw_string_literal"),
    literals=kinds("integer_literal float_literal char_literal boolean_literal"),
    bindings={"let_declaration": "pattern", "for_expression": "pattern", "closure_parameters": ""},
    failure=re.compile(r"(?:^|\.)(?:panic|unreachable)\(\)$"),
    synonyms={f"{word}_expression": f"{word}_statement" for word in ("if", "return", "break", "continue")},
    inline_tests=True,
    has_subtests=True,
    helper_files=_helper_files,
)
