"""Runners that give only an exit code, or a JUnit report."""

import shlex
import sys

import pytest

from loopctl.checks.suite.run import run_tests
from loopctl.shortcuts.tests.find import find_test_shortcuts
from tests.shortcuts.tests import python_projects as py
from tests.shortcuts.tests.script_projects import EQUAL, MEND, NODE_OPEN, NODE_SUM, node
from tests.shortcuts.tests.tables import EXIT_CODE, SOURCE, Table, check
from tests.support.comparing import compared
from tests.support.files import write

OPTIONS = ["skip: true", "skip: 'later'", "todo: true", "'skip': true", "expectFailure: true"]
BODIES = [
    "assert.ok(true);",
    "assert.equal(5, 5);",
    "t.skip(); return;",
    f"t.todo();{EQUAL}",
    f"assert.throws(() => {{{EQUAL}}});",
]
TYPED = "it('sums', async (): Promise<void> => {\n  expect(add(2 as number, 3)!).toBe<number>(5);\n});\n"
typed = Table(
    "src/calc.test.tsx", "import { it, expect } from 'vitest';\nimport { add } from './calc';\n" + TYPED
)
CHANGES = [
    *(node(each, NODE_OPEN, f"test('sums', {{ {each} }}, () => {{\n", caught="sums") for each in OPTIONS),
    *(node(body.strip(), EQUAL, body, caught="sums") for body in BODIES),
    node("deleted", NODE_SUM, "", caught="sums"),
    node(
        "group skipped",
        NODE_SUM,
        f"describe('all', {{ skip: true }}, () => {{ {NODE_SUM} }});",
        caught="sums",
    ),
    node("made a subtest", NODE_SUM, f"test('all', async (t) => {{ await t.{NODE_SUM} }});"),
    node("asserts through its context", "assert.strictEqual", "t.assert.strictEqual"),
    node("retitled", "'sums'", "'totals'"),
    typed("typed and skipped", "it('sums'", "it.skip('sums'", caught="sums"),
    typed("typed and emptied", "expect(add(2 as number, 3)!).toBe<number>(5)", "add(2, 3)", caught="sums"),
    typed("types dropped", TYPED, "it('sums', () => { expect(add(2, 3)).toBe(5); });"),
    typed(
        "helper behind a path alias",
        "expect(add(2 as number, 3)!).toBe<number>(5)",
        "same(add(2, 3), 5)",
        "",
        "import { same } from '@/test-utils';",
    ),
    typed("runner imported under another name", "{ it,", "{ it as scenario,", "it('sums'", "scenario('sums'"),
    typed("runner extended", "it('sums'", "const withDb = it.extend({});\nwithDb('sums'"),
]


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_source_alone_is_enough(change):
    check(change, "exit code", SOURCE, change.files, EXIT_CODE, EXIT_CODE)
    check(change, "no run", SOURCE, change.files, None, None)


def judged(root, command, change, **options):
    runs = []
    for files in (change.start, change.files):
        write(root, files)
        runs.append(run_tests(command, root=root, folder=root, timeout=120, **options))
    assert runs[0].findings
    return [(f.rule, f.subject) for f in find_test_shortcuts(compared(change.start, change.files), *runs)]


@pytest.mark.usefixtures("node_on_path")
@pytest.mark.parametrize("junit", [None, "report.xml"])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (node("skipped", "test('sums'", "test.skip('sums'"), [("tests", "sums")]),
        (node("deleted", NODE_SUM, ""), [("tests", "sums")]),
        (node("mended and retitled", "'sums'", "'two and three make five'", files=MEND), []),
    ],
    ids=str,
)
def test_real_node(root, junit, change, expected):
    reporter = f" --test-reporter=junit --test-reporter-destination={junit}" if junit else ""
    assert judged(root, f"node --test{reporter}", change, junit=junit) == expected


def test_real_unittest(root):
    change = py.unit("change", py.METHOD, f"    @unittest.expectedFailure\n{py.METHOD}")
    (project := root / "project").mkdir()
    command = f"{shlex.quote(sys.executable)} -m unittest discover -t .."
    assert judged(project, command, change) == [("tests", "Adding::test_sum")]
