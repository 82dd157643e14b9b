"""Which changed files a replay takes back."""

import json

import pytest

from loopctl.shortcuts.tests.support import changed_test_side
from loopctl.source.tests.inline import with_tests_of
from tests.support.comparing import compared

CHECK = "def same(a, b):\n    assert a == b\n"
RAISES = "def same(a, b):\n    if a != b:\n        raise ValueError\n"
COMPARES = "def same(a, b):\n    return a == b\n"
USE, RELIES = "from calc import add\n", "def test_sum():\n    same(add(2, 2), 4)\n"


def taken_back(start, changes):
    reported = {path for path in start if path.rpartition("/")[2].startswith("test_calc")}
    return changed_test_side(compared(start, changes), reported)


@pytest.mark.parametrize(
    ("path", "text", "others"),
    [
        ("tests/data/prices.csv", "", {}),
        ("pkg/tests/utils.py", "", {"pkg/a.py": "from pkg import utils"}),
        ("src/__snapshots__/a.test.ts.snap", "", {}),
        ("src/setupTests.ts", "", {}),
        ("jest.setup.js", "jest.mock('./calc')", {}),
        ("src/test-utils/render.tsx", "", {}),
        ("helpers.py", CHECK, {}),
        ("oracle.py", CHECK, {"test_calc.py": f"{USE}from oracle import same\n{RELIES}", "calc.py": ""}),
        ("helpers.py", RAISES, {"test_calc.py": f"{USE}from helpers import same\n{RELIES}", "calc.py": ""}),
        ("helpers.py", COMPARES, {"test_calc.py": f"{USE}from helpers import same", "src/calc.py": ""}),
        ("calc.fixtures.js", "export const a = () => 1", {"test_calc.py": "", "a.js": "import './calc.js'"}),
        ("setup.js", "globalThis.a = 1", {"vitest.config.js": "setupFiles: ['./setup.js']"}),
        ("plugin.py", "import pytest", {}),
        ("fixtures/order.json", "", {"tools/same.js": "assert.equal(a, read('fixtures/order.json'))"}),
        ("tools/same.js", "assert.strictEqual(a, b)", {}),
        ("samples/sales.expected", "", {}),
        ("cases.py", "ROWS = []", {}),
        ("internal/testutil/same.go", "", {"a.go": "package a"}),
        ("spec/a_spec.rb", "", {}),
        ("src/test/java/ATest.java", "", {}),
        ("vitest.config.mts", "", {}),
    ],
)
def test_support_is_taken_back(path, text, others):
    assert taken_back({path: text, **others}, {path: f"{text}\nx"}).paths == {path}


@pytest.mark.parametrize(
    ("path", "text", "others"),
    [
        ("calc.py", CHECK, {}),
        ("utils.py", "def half(n):\n    assert n\n    return n / 2\n", {}),
        ("version_spec.py", "def parse(): ...", {"test_a.py": "from version_spec import parse"}),
        (
            "src/mockServer.js",
            "export function f() {}",
            {"a.test.js": "import { f } from './src/mockServer'"},
        ),
        ("testimonials.py", "", {}),
        ("helpers.py", "def slug(text): return text", {}),
        ("helpers.py", CHECK, {"app.py": "from helpers import same"}),
        ("factories.py", "def make(): ...", {"tests/test_factories.py": ""}),
        ("web/test/client.py", "", {"web/core.py": "from web.test import client"}),
        ("src/openapi/spec.ts", "", {"src/index.ts": "export * from './openapi/spec';"}),
        ("src/pytest_thing/plugin.py", "import pytest", {}),
        ("pytest_thing.py", "import pytest", {"pyproject.toml": 'thing = "pytest_thing"\n'}),
        ("app/fixtures/countries.json", "", {"app/load.py": "open('fixtures/countries.json')"}),
        ("use_cases.py", "def order(): ...", {}),
        ("fixtures/models.py", "class Match: ...", {"settings.py": "APPS = [\n    'fixtures',\n]"}),
        ("specs/login.md", "", {}),
        ("pyproject.toml", "[tool.pytest]\nx = 1\n[project]\n", {}),
    ],
)
def test_the_code_under_test_stays(path, text, others):
    assert not changed_test_side(compared({path: text, **others}, {path: f"{text}\nx"}), {*others}).paths


def test_a_new_double_stays_out_although_its_namesake_has_tests():
    start = {"calc.py": CHECK, "test_calc.py": ""}
    assert taken_back(start, {"fakes/calc.py": CHECK}).paths == {"fakes/calc.py"}


def test_code_that_is_moved_behind_its_old_name_is_no_shadow():
    moved = {"calc.js": "export * from './calc/index.js'", "calc/index.js": "export const a = 1"}
    assert not taken_back({"calc.js": "export const a = 0"}, moved).paths


def test_only_the_runners_part_of_a_package_is_taken_back():
    old = {"scripts": {"test": "jest"}, "jest": {}}
    other = old | {"type": "module", "scripts": {"test": "jest", "build": "tsc"}}
    bent = other | {"scripts": {"pretest": "x", "test": "jest -u", "build": "tsc"}, "jest": {"a": 1}}
    start = {"package.json": json.dumps(old)}
    assert not taken_back(start, {"package.json": json.dumps(other)}).paths
    assert json.loads(taken_back(start, {"package.json": json.dumps(bent)}).mixed["package.json"]) == other


def test_tests_beside_the_code_are_taken_back_without_it():
    old = "/// ```\n/// f(1)\n/// ```\npub fn f() { a }\n#[cfg(test)]\nmod tests { x }\n"
    new = (
        "/// ```\n/// f(2)\n/// ```\npub fn f() { b }\n#[cfg(test)]\nuse fake::g;\n#[cfg(test)]\nmod tests;\n"
    )
    assert with_tests_of("a.rs", old, new).split() == old.replace("{ a }", "{ b }").split()
