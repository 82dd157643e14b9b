import pytest
from ast_grep_py import SgRoot

from loopctl.source.imports import python, script
from loopctl.source.imports.names import read_bindings
from loopctl.source.imports.quick import named_imports
from loopctl.source.tests.python import PYTHON
from loopctl.source.tests.script import SCRIPT


# What the review, the security rules and the reader of tests each make of one line.
@pytest.mark.parametrize(
    ("language", "code", "review", "rules", "tests"),
    [
        ("python", "import a.b", ("a.b", ""), {"a": {"a"}}, {"a.b": ("a.b", "")}),
        ("python", "import a.b as c", ("a.b", ""), {"c": {"a.b"}}, {"c": ("a.b", "")}),
        ("python", "from a import b as c", ("a", "b"), {"c": {"a.b"}}, {"c": ("a", "b")}),
        ("python", "if x:\n    from a import *", ("a", ""), {"*": {"a"}}, {"*a": ("a", "")}),
        ("tsx", "import x from 'node:a'", ("node:a", "default"), {"x": {"a"}}, {"x": ("node:a", "x")}),
        ("tsx", "import * as x from 'a/b'", ("a/b", ""), {"x": {"a.b"}}, {"x": ("a/b", "")}),
        ("tsx", "import { b as c } from 'a'", ("a", "b"), {"c": {"a.b"}}, {"c": ("a", "b")}),
        ("tsx", "import x = require('a')", ("a", ""), {"x": {"a"}}, {"x": ("a", "")}),
        ("tsx", "import './a'", ("./a", ""), {}, {"./a": ("./a", "")}),
        ("tsx", "const x = require('a')", ("a", ""), {"x": {"a"}}, {"x": ("a", "x")}),
        ("tsx", "const { /* } */ b: c } = require('a')", ("a", "b"), {"c": {"a.b"}}, {"c": ("a", "b")}),
        ("tsx", "const { b = 1, ...c } = require('a')", ("a", "b"), {"b": {"a.b"}}, {"b": ("a", "b")}),
        ("tsx", "const { b } = await import('a')", ("a", ""), {"b": {"a.b"}}, {}),
    ],
)
def test_each_caller_has_its_own_view_of_an_import(language, code, review, rules, tests):
    tree, is_python = SgRoot(code, language).root(), language == "python"
    imports = python.read_imports("m.py", code, tree) if is_python else script.read_imports(code, tree)
    assert [(each.module, each.name) for each in imports] == [review]
    assert read_bindings(tree, language) == rules
    assert (PYTHON if is_python else SCRIPT).read(tree).imports == tests


@pytest.mark.parametrize(
    ("language", "code", "bindings"),
    [
        ("go", 'import ("math/rand/v2"; . "os/exec")', {"rand": {"math.rand"}, "*": {"os.exec"}}),
        ("rust", "use a::{self, b as c, d::*};", {"a": {"a"}, "c": {"a.b"}, "*": {"a.d"}}),
    ],
)
def test_the_names_of_go_and_rust(language, code, bindings):
    assert read_bindings(SgRoot(code, language).root(), language) == bindings


@pytest.mark.parametrize(
    ("language", "code"),
    [("python", "from .x.m import (a,\n b as c)"), ("tsx", "import type { a, b as c } from './x/m.js'")],
)
def test_the_quick_reader_knows_a_module_by_its_last_name(language, code):
    assert list(named_imports(code, language)) == [("m", "a", "a"), ("m", "b", "c")]
