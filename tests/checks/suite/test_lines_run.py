"""Coverage from the real runners. In each project, the lines marked MISSED are the ones that no test runs."""

import json
import os
import shlex
import sys

import pytest

from loopctl.checks.changed_coverage import judge_coverage
from loopctl.model.outcomes import Unavailable
from tests.support.comparing import compared
from tests.support.files import installed, node_modules, write

pytestmark = pytest.mark.full

PYTHON = shlex.quote(sys.executable)
SHOP = '''"""Prices."""


def price(
    count,
):
    if count < 0:
        raise ValueError(  # MISSED
            "negative"
        )
    return count * 2
'''
PYTHON_PROJECT = {
    "shop/__init__.py": SHOP,
    "rates.py": "def rate():\n    return 1\n",
    "tool.py": "print('a child process')\n",
    "forked.py": "def work():\n    return 1\n",
    "unused.py": "LIMIT = 3  # MISSED\n",
    "test_shop.py": """
import multiprocessing, subprocess, sys, unittest
import forked, rates, shop

class Shop(unittest.TestCase):
    def test_price(self):
        assert shop.price(rates.rate()) == 2
        subprocess.run([sys.executable, "tool.py"], check=True)
        child = multiprocessing.get_context("fork").Process(target=forked.work)
        child.start()
        child.join()
""",
}
PRICE = """// Prices in € and 😀.
function price(count TYPE) {
  if (count < 0) {
    throw new Error('negative'); // MISSED
  }
  return count * 2;
}
const unused = (count TYPE) =>
  count + 1; // MISSED
"""
CHECK = "test('price', () => { if (price(1) !== 2) throw Error('wrong'); });\n"
COMMON_JS = {
    "price.js": PRICE.replace(" TYPE", "") + "module.exports = { price, unused };\n",
    "price.test.js": "const { price } = require('./price.js');\n" + CHECK,
}
TYPESCRIPT = {
    "price.ts": "interface Item {\n  count: number;\n}\n"
    + PRICE.replace(" TYPE", ": number")
    + "export { price, unused };\n",
    "price.test.ts": "import { price } from './price.ts';\n" + CHECK,
}


def judged(root, files, measure, command):
    write(root, files)
    tests = measure(command, coverage=True)
    change = compared({}, files)
    return tests, judge_coverage(100, tests, change.before, change.after, change.changed).outcome


def assert_misses_the_marked_lines(files, outcome):
    rows = ((path, at, row) for path in files for at, row in enumerate(files[path].split("\n"), 1))
    marked = sorted((path, at) for path, at, row in rows if "MISSED" in row)
    assert not isinstance(outcome, Unavailable), outcome.reason
    assert sorted((f.path, f.line) for f in outcome.findings) == marked
    assert outcome.share.added - outcome.share.run == len(marked)


def left_behind(root, files):
    return (
        set(os.listdir(root)) - {path.partition("/")[0] for path in files} - {"__pycache__", "node_modules"}
    )


@pytest.fixture
def coverage_py(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed("coverage")))


@pytest.mark.usefixtures("coverage_py")
@pytest.mark.parametrize(
    "command",
    ["make test", f"{PYTHON} -m unittest", f"{PYTHON} -m pytest -p no:cacheprovider -p xdist.plugin -n 1"],
    ids=["make", "unittest", "xdist"],
)
def test_python_is_measured_and_the_users_data_stays(root, measure, command):
    files = PYTHON_PROJECT | {
        "Makefile": f"test:\n\t{PYTHON} -m pytest -p no:cacheprovider\n",
        ".coverage": "mine",
    }
    tests, outcome = judged(root, files, measure, command)
    assert tests.findings == ()
    assert_misses_the_marked_lines(files, outcome)
    assert not left_behind(root, files)
    assert (root / ".coverage").read_text() == "mine"


@pytest.mark.usefixtures("coverage_py")
@pytest.mark.parametrize(
    "command",
    [
        f"{PYTHON} -m pytest -p pytest_cov.plugin --cov=shop --cov-branch --cov-report=json",
        f"{PYTHON} -m coverage run --source=shop -m pytest && {PYTHON} -m coverage json",
    ],
    ids=["pytest-cov", "coverage run"],
)
def test_the_projects_own_measurement_is_read_and_not_changed(root, measure, command):
    files = PYTHON_PROJECT | {".coveragerc": "[run]\nrelative_files = true\n[report]\nfail_under = 60\n"}
    # The project's measurement is not saved in a forked process.
    files["forked.py"] = "def work():\n    pass\n"
    tests, outcome = judged(root, files, measure, command)
    assert tests.findings == ()
    assert_misses_the_marked_lines(files, outcome)
    own = json.loads((root / "coverage.json").read_text())["files"]
    assert {path: own[path]["missing_lines"] for path in own} == {"shop/__init__.py": [8]}


def test_an_installed_copy_counts_for_its_source(root, measure, monkeypatch, tmp_path):
    write(tmp_path, {"site-packages/shop.py": SHOP})
    monkeypatch.setenv("PYTHONPATH", f"{installed('coverage')}:{tmp_path}/site-packages")
    files = {
        "src/shop.py": SHOP,
        "test_shop.py": "import shop\ndef test_price():\n    assert shop.price(1)\n",
    }
    assert_misses_the_marked_lines(files, judged(root, files, measure, f"{PYTHON} -m pytest")[1])


def test_python_without_coverage_py_is_not_measured(root, measure):
    command = f"{PYTHON} -m venv --without-pip ../bare && ../bare/bin/python -m unittest"
    tests, outcome = judged(root, PYTHON_PROJECT, measure, command)
    assert tests.findings == ()
    assert "pip install coverage" in outcome.reason


def test_a_command_that_gives_no_coverage_is_not_measured(root, measure):
    assert "gave no coverage" in judged(root, {}, measure, "true")[1].reason


def script_project(root, tool, script, sources, imports="", **manifest):
    (root / "node_modules").symlink_to(node_modules(tool))
    files = {path: imports * (".test." in path) + text for path, text in sources.items()}
    manifest = json.dumps({"scripts": {"test": script}, **manifest})
    return files | {"package.json": manifest, "unused.js": "console.log(1); // MISSED\n"}


NODE_TEST, NODE_TEST_MODULE = (
    "const { test } = require('node:test');\n",
    "import { test } from 'node:test';\n",
)
VITEST = "import { test } from 'vitest';\n"
STRICT_JEST = {"jest": {"coverageThreshold": {"global": {"lines": 100}}, "collectCoverageFrom": ["lib/**"]}}
STRICT_BUN = {
    "bunfig.toml": '[test]\ncoverageThreshold = 1.0\npreload = ["./test/setup.js"]\n',
    "test/setup.js": "",
}
STRICT_VITEST = {
    "vitest.config.mjs": "export default { test: { coverage: { thresholds: { lines: 100 } } } };\n"
}


@pytest.mark.usefixtures("node")
@pytest.mark.parametrize(
    ("tool", "script", "sources", "imports", "manifest"),
    [
        ("jest", "jest", COMMON_JS, "", STRICT_JEST),
        ("vitest-coverage", "vitest", TYPESCRIPT | STRICT_VITEST, VITEST, {}),
        ("c8", "node --test", COMMON_JS, NODE_TEST, {}),
        ("c8", "node --test --experimental-test-coverage", TYPESCRIPT, NODE_TEST_MODULE, {"type": "module"}),
        ("c8", "node --import tsx --test", TYPESCRIPT, NODE_TEST_MODULE, {}),
        ("mocha", "mocha --ui tdd price.test.js", COMMON_JS, "", {}),
        ("bun", "bun test", TYPESCRIPT | STRICT_BUN, "import { test } from 'bun:test';\n", {}),
    ],
    ids=["jest", "vitest", "node", "node's own", "tsx", "mocha", "bun"],
)
def test_javascript_is_measured_with_no_threshold_and_no_files(
    root, measure, tool, script, sources, imports, manifest
):
    files = script_project(root, tool, script, sources, imports, **manifest)
    tests, outcome = judged(root, files, measure, "npm test")
    assert tests.findings == ()
    assert_misses_the_marked_lines(files, outcome)
    assert not left_behind(root, files)


@pytest.mark.usefixtures("node")
@pytest.mark.parametrize(
    ("tool", "script", "sources", "imports"),
    [
        ("jest", """jest --coverage --coverageThreshold '{"global": {"lines": 100}}'""", COMMON_JS, ""),
        ("vitest-coverage", "vitest --coverage", TYPESCRIPT | STRICT_VITEST, VITEST),
        ("c8", "c8 --100 node --test", COMMON_JS, NODE_TEST),
    ],
    ids=["jest", "vitest", "c8"],
)
def test_a_projects_own_threshold_and_report_stay(root, measure, tool, script, sources, imports):
    files = script_project(root, tool, script, sources, imports)
    tests, outcome = judged(root, files, measure, "npm test")
    assert [finding.rule for finding in tests.findings] == ["command-failed"]
    assert_misses_the_marked_lines(files, outcome)
    assert left_behind(root, files) == {"coverage"}


@pytest.mark.usefixtures("node")
def test_vitest_without_a_provider_is_not_measured(root, measure):
    files = script_project(root, "vitest", "vitest", TYPESCRIPT, VITEST)
    tests, outcome = judged(root, files, measure, "npm test")
    assert tests.findings == ()
    assert "@vitest/coverage-v8" in outcome.reason
