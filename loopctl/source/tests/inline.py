"""Tests that share a file with the code under test: Rust's test modules, doc tests and the like."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from loopctl.source.languages import language_of
from loopctl.source.syntax import field_text, parts

_RUST_TEST = re.compile(r"#\[(?:cfg\(test\)|(?:\w+::)*test\b)")
_RUST_DOCUMENTED = re.compile(
    r"((?:^[ \t]*//[/!].*\n)+)(?=(?:\s*#\[.*\n)*(?:.*?\b(?:fn|struct|enum|trait) (\w+))?)", re.M
)
_SCRIPT_TEST = re.compile(r"if \(import\.meta\.vitest\)|(?:describe|test|it)[.(]")


def with_tests_of(path: str, old: str, new: str) -> str:
    """Return the new text of a file, with the old text's tests in place of its own."""
    language = language_of(path)
    if language not in ("python", "rust", "javascript", "typescript", "tsx"):
        return new
    was, now = (SgRoot(text.encode(errors="replace").decode(), language).root() for text in (old, new))
    examples, present = dict(_examples(was, old, language)), dict(_examples(now, new, language))
    tests, own = ([node.text() for node in _tests(tree, language)] for tree in (was, now))
    for owner in examples.keys() & present.keys():
        if re.search(">>>|```", examples[owner] + present[owner]):
            new = new.replace(present[owner], examples[owner], 1)
    if tests == own:
        return new
    for text in reversed(own):
        new = "".join(new.rpartition(text)[::2])
    return "\n".join([new, *tests, ""])


def _tests(tree: SgNode, language: str) -> Iterator[SgNode]:
    """Yield the statements at the top of a file that only a test run needs."""
    attributes: list[SgNode] = []
    for node in parts(tree):
        if language == "python":
            name = field_text(node.field("definition") or node, "name")
            is_test = re.match(r"test_|Test[A-Z_]", name) or "TestCase" in field_text(node, "superclasses")
            yield from [node] * bool(is_test or node.text().startswith("if __name__"))
        elif language != "rust":
            yield from [node] * bool(_SCRIPT_TEST.match(node.text()))
        elif node.kind() == "attribute_item":
            attributes.append(node)
        else:
            yield from [*attributes, node] * any(_RUST_TEST.match(each.text()) for each in attributes)
            attributes = []


def _examples(tree: SgNode, text: str, language: str) -> Iterator[tuple[str, str]]:
    """Yield each piece of documentation, after the name of what it is about."""
    if language == "rust":
        yield from ((name, lines) for lines, name in _RUST_DOCUMENTED.findall(text))
    elif language == "python":
        for node in [
            tree,
            *tree.find_all(any=[{"kind": "function_definition"}, {"kind": "class_definition"}]),
        ]:
            first = parts(node.field("body") or node)[:1]
            if first and [each.kind() for each in parts(first[0])] == ["string"]:
                owners = (field_text(each, "name") for each in (node, *node.ancestors()))
                yield ".".join(filter(None, owners)), first[0].text()
