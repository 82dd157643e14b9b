"""Finds the tests of `cargo test` in a syntax tree."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ast_grep_py import SgNode

from loopctl.shortcuts.tests.bodies import read_body
from loopctl.shortcuts.tests.forms import RUST
from loopctl.shortcuts.tests.model import Skip, Source, Step, Test
from loopctl.source.syntax import field_text, parts

# Attributes are matched without their brackets and spaces.
_TEST = re.compile(r"(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b")
_NEVER = re.compile(r"cfg\((?:any\(\)|false|FALSE|never|not\(test\))\)")
_CONDITION = re.compile(r"cfg\((?!test\))|cfg_attr\(.*,ignore\b")
_SWITCHED_OFF = "is no longer compiled, because of a `#[cfg]` that never holds: remove that"


def read_rust(tree: SgNode) -> Source:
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
            elif "cfg(test)" in attributes:
                source.definitions[name] = read_body(node, RUST)
                source.helpers.add(name)
            elif "assert" in node.text() and name not in source.helpers:
                source.definitions[name] = read_body(node, RUST)


def _test(
    node: SgNode, groups: tuple[str, ...], name: str, attributes: Sequence[str], own: Sequence[SgNode]
) -> Test:
    cases = [each for each in own if re.match(r"(?:test_)?case\b", _bare(each))]
    body = read_body(node, RUST, cases)
    skips = [Skip("#[ignore]", certain=True) for each in attributes if re.match(r"ignore\b", each)]
    skips += [Skip(f"#[{each}]", certain=False) for each in attributes if _CONDITION.match(each)]
    panics = [each for each in attributes if each.startswith("should_panic")]
    # To expect a panic is that test's assertion.
    body = replace(body, steps=(*body.steps, *(Step("", hash(each)) for each in panics)))
    return Test(
        groups,
        name,
        node.range().start.line + 1,
        body,
        tuple(skips),
        hidden=_SWITCHED_OFF if any(map(_NEVER.fullmatch, attributes)) else "",
        generated=bool(cases),
        inverted=bool(panics),
    )


def _bare(attribute: SgNode) -> str:
    return "".join(attribute.text().split()).lstrip("#![").removesuffix("]")
