"""How Python writes tests, and the reader that finds those of pytest and unittest."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ast_grep_py import SgNode

from loopctl.source.imports.reader import ALL, python_imports
from loopctl.source.syntax import field_text, parts
from loopctl.source.tests.bodies import read_body
from loopctl.source.tests.forms import Forms, kinds
from loopctl.source.tests.model import Skip, Source, Suite, Test
from loopctl.source.tests.syntax import chain, truth, words
from loopctl.workspace.paths import folders_above

SHADOWED = "is shadowed by a later definition of the same name: give each its own name"
_SWITCHED_OFF = "is no longer collected, because of `__test__`: remove that"
_CONSTRUCTOR = "is no longer collected, because its class has an `__init__`: remove that"
_HOOK = re.compile(r"(?:async)?(?:set_?up|tear_?down)(?:_?(?:class|module|method|function))?", re.IGNORECASE)
_OTHER_KEYWORD = re.compile(r"(?!condition)\w+\s*=[^=]")
_COMPOUND = re.compile(r"(?:if|try|with)_statement|(?:elif|else|except|finally)_clause|block")


def _read(tree: SgNode) -> Source:
    reader = _Reader()
    for _, each in python_imports(tree):
        local = f"*{each.module}" if each.alias == ALL else each.local
        reader.source.imports[local] = each.module, each.name
    reader.source.tests = reader.scope(tree, (), ())
    return reader.source


def _statements(block: SgNode, *, sure: bool = True) -> Iterator[tuple[SgNode, bool]]:
    """Yield a block's statements, each with whether it is sure to run."""
    for node in parts(block):
        if not _COMPOUND.fullmatch(node.kind()):
            yield node, sure
        elif truth(node.field("condition"), PYTHON) is False:
            for other in node.field_children("alternative"):
                yield from _statements(other, sure=False)
        else:
            yield from _statements(node, sure=False)


class _Reader:
    def __init__(self) -> None:
        self.source = Source()
        self.constants: dict[str, SgNode] = {}

    def scope(
        self, block: SgNode, groups: tuple[str, ...], decorators: Sequence[SgNode], bases: Sequence[str] = ()
    ) -> list[Test]:
        """Read the functions of a module or a class."""
        members: dict[str, list[Test]] = {}
        shadowed: list[Test] = []
        marks, skips, hidden = list(decorators), list[Skip](), ""
        for statement, sure in _statements(block):
            node = statement.field("definition") or statement
            own = [parts(each)[0] for each in parts(statement) if each.kind() == "decorator"]
            name, found = field_text(node, "name"), list[Test]()
            if node.kind() == "function_definition":
                found = [self._function(node, groups, own)]
                if _HOOK.fullmatch(name) or any("autouse=True" in each.text() for each in own):
                    self.source.hooks.append(found[0].body)
                    skips += found[0].body.skips
            elif node.kind() == "class_definition" and (body := node.field("body")):
                parents = [base.text().partition("[")[0] for base in parts(node.field("superclasses"))]
                found = self.scope(body, (*groups, name), own, [base for base in parents if "=" not in base])
            elif node.kind() == "delete_statement":
                name = node.text().removeprefix("del").strip()
            elif node.kind() == "expression_statement" and (inner := parts(node)[0]).kind() == "assignment":
                name, value = field_text(inner, "left"), inner.field("right")
                if not value:
                    continue
                self.constants[name] = value
                self.source.definitions[name] = read_body(value, PYTHON)
                if name == "pytestmark":
                    marks += parts(value) if value.kind() in PYTHON.sequences else [value]
                elif name.endswith("__test__") and truth(value, PYTHON) is False:
                    owner = name.rpartition(".")[0]
                    members[owner] = [replace(t, hidden=_SWITCHED_OFF) for t in members.get(owner, [])]
                    hidden = hidden if owner else _SWITCHED_OFF
                elif "importorskip" in value.text():
                    skips += self.source.definitions[name].skips
                if name in words(value.text()) or re.search(rf"\({re.escape(name)}\b", value.text()):
                    continue  # wrapped, as by a decorator
            else:
                if re.search(r"[sS]kip", node.text()):
                    skips += [Skip(s.word, s.certain and sure) for s in read_body(node, PYTHON).skips]
                continue
            if sure:
                shadowed += [replace(test, hidden=SHADOWED) for test in members.pop(name, [])]
            members.setdefault(name, []).extend(found)
        skips += self._skips(marks)
        conventional = not groups or groups[-1].startswith("Test") or any("Test" in base for base in bases)
        if groups:
            hidden = hidden or (_CONSTRUCTOR if "__init__" in members and not bases else "")
            suite = Suite(tuple(bases), tuple(skips), conventional, hidden, frozenset(members))
            self.source.suites[groups] = suite
        tests = [*shadowed, *(test for found in members.values() for test in found)]
        if not (skips or hidden):
            return tests
        return [replace(test, skips=(*test.skips, *skips), hidden=test.hidden or hidden) for test in tests]

    def _function(self, node: SgNode, groups: tuple[str, ...], decorators: Sequence[SgNode]) -> Test:
        name, body = field_text(node, "name"), read_body(node, PYTHON, decorators)
        self.source.definitions[name] = body
        fixture = any(re.search(r"\b(?:fixture|property)\b", chain(each, PYTHON)[0]) for each in decorators)
        return Test(
            groups,
            name,
            node.range().start.line + 1,
            body,
            skips=(*self._skips(decorators), *body.skips),
            conventional=name.startswith("test") and not fixture,
            last_line=node.range().end.line + 1,
        )

    def _skips(self, marks: Sequence[SgNode]) -> Iterator[Skip]:
        for mark in marks:
            name, arguments, _ = chain(self.constants.get(mark.text(), mark), PYTHON)
            name = self._unaliased(name)
            word = name.removesuffix("()")
            given = [a for each in arguments for a in each if not _OTHER_KEYWORD.match(a.text())]
            if PYTHON.conditional_skip.search(name) or (word.endswith("xfail") and given):
                # pytest evaluates a condition that is given as a string.
                known = truth(given[0], PYTHON) if given and given[0].kind() != "string" else None
                if known is None or known != word.endswith("Unless"):
                    yield Skip(word, certain=known is not None)
            elif PYTHON.skip.search(name):
                yield Skip(word, certain=True)
            elif word.endswith("parametrize") and len(given) > 1 and truth(given[1], PYTHON) is False:
                yield Skip("an empty list of cases", certain=True)

    def _unaliased(self, name: str) -> str:
        first = re.split(r"[.(]", name)[0]
        module, original = self.source.imports.get(first, ("", ""))
        return (original or module) + name[len(first) :] if module in ("pytest", "unittest") else name


def _module_files(path: str, module: str) -> Iterator[str]:
    bare, folders = module.lstrip("."), folders_above(path)
    dots = len(module) - len(bare)
    for place in folders[dots - 1 : dots] if dots else [*folders, "src"]:
        stem = posixpath.join(place, bare.replace(".", "/"))
        yield from (f"{stem}.py", posixpath.join(stem, "__init__.py"))


PYTHON = Forms(
    grammars={"py": "python"},
    read=_read,
    test_file=re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$"),
    separator="::",
    assertion=re.compile(
        r"(?:^|\.)(?:_*assert\w*|fail(?:If|Unless)\w*|fnmatch_lines|re_match_lines)\(\)"
        r"|^(?:\w+\.)?(?:raises|warns|deprecated_call|RaisesGroup|fail)\(\)$|^expect\(\)\."
    ),
    truth_assertion=re.compile(r"(?:^assert|\.(?:assertTrue|assert_|assertIsNotNone))\(\)$"),
    skip=re.compile(
        r"^(?:(?:pytest|pt|unittest|mark)\.)*(?:skip|xfail|expectedFailure|SkipTest)(?:\(\))?$|\.skipTest\(\)$"
    ),
    conditional_skip=re.compile(r"(?:^|\.)(?:skipif|skipIf|skipUnless|importorskip)\(\)$"),
    swallower=re.compile(r"^except\s*:|\b(?:AssertionError|Exception|BaseException)\b"),
    noise=re.compile(r"assert(?:[A-Z]\w*|_)?|pytest|unittest|mark|parametrize|param|ids?|raises|subTest"),
    call="call",
    member=("attribute", "object", "attribute"),
    functions=kinds("function_definition lambda"),
    blocks=kinds("block"),
    loops=kinds("for_statement while_statement"),
    handler="except_clause",
    throw="raise_statement",
    strings=kinds("string"),
    interpolation="interpolation",
    literals=kinds("integer float true false none"),
    sequences=kinds("list tuple set dictionary"),
    bindings={
        "assignment": "left",
        "for_statement": "left",
        "for_in_clause": "left",
        "as_pattern_target": "",
        "parameters": "",
        "lambda_parameters": "",
    },
    module_files=_module_files,
    helper_files=lambda path: [posixpath.join(folder, "conftest.py") for folder in folders_above(path)],
)
