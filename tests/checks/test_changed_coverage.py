"""Which lines count as added code."""

import pytest

from loopctl.checks.changed_coverage import judge_coverage
from loopctl.model.findings import signature
from loopctl.model.outcomes import LinesRun, Measured, Unavailable
from tests.support.comparing import compared

TOTAL = "def total(items):\n    result = sum(items)\n    return result\n"
NO_CODE = '''"""A docstring."""
from __future__ import annotations
# A comment.
name: str
if TYPE_CHECKING:
    import os
def excused():  # pragma: no cover
    return 1
try:
    pass
finally:
    ...
'''
ONLY_TYPES = "import a from 'a';\ninterface A {\n  b: 1;\n}\ntype B = A;\ndeclare const c: B;\nlet d;\n"


def judge(before, after, ran=None, percent=100):
    lines = {path: dict.fromkeys(numbers, True) for path, numbers in (ran or {}).items()}
    tests = Measured(source="tests", kinds=("test",), tests_run={"": ("t",)}, lines_run=LinesRun(files=lines))
    change = compared(before, after)
    return judge_coverage(percent, tests, change.before, change.after, change.changed)


def places(findings):
    return [f"{finding.path}:{finding.line}" for finding in findings]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"a.py": NO_CODE, "a.ts": ONLY_TYPES, "a.md": TOTAL, "a.json": "{}", "run.sh": "ls"}),
        ({}, dict.fromkeys(["tests/util.py", "test_a.py", "conftest.py", "docs/conf.py", "setup.py"], TOTAL)),
        ({}, dict.fromkeys(["a.test.js", "vite.config.ts", "a.min.js", "a_test.go"], "run();")),
        ({"a.py": TOTAL}, {"a.py": None, "b/c.py": TOTAL}),
        ({"a.py": TOTAL + "A = 1\n"}, {"a.py": "A = 1\n", "b.py": TOTAL}),
        ({"a.py": TOTAL}, {"a.py": TOTAL.replace("sum(items)", "sum(  # Why.\n        items,\n    )")}),
        ({"a.js": "if (a) { run('x') }\n"}, {"a.js": 'if (a) { run("x"); }\n'}),
        ({".coveragerc": "[run]\nomit = */old/*\n"}, {".coveragerc": "", "app/old/a.py": TOTAL}),
        ({".coveragerc": "[report]\nexclude_also = def total\n"}, {"a.py": TOTAL}),
        ({"package.json": '{"jest": {"collectCoverageFrom": ["!gen/**"]}}'}, {"gen/a.js": "run();"}),
        (
            {"vitest.config.js": "export default {test: {coverage: {exclude: ['gen']}}}"},
            {"gen/a.js": "run();"},
        ),
    ],
)
def test_what_is_no_added_code(before, after):
    assert judge(before, after).outcome.share.added == 0


@pytest.mark.parametrize(
    ("before", "after", "ran", "missed"),
    [
        ({}, {"a.py": TOTAL}, {}, ["a.py:1"]),
        ({}, {"a.py": TOTAL}, {"a.py": [1]}, ["a.py:2"]),
        ({}, {"a.py": TOTAL}, {"a.py": [2]}, ["a.py:1", "a.py:3"]),
        ({"a.py": TOTAL}, {"a.py": TOTAL.replace("sum", "max")}, {}, ["a.py:2"]),
        (
            {"a.py": TOTAL},
            {"a.py": TOTAL.replace("total", "copy") + TOTAL},
            {"a.py": [1, 4, 5, 6]},
            ["a.py:2"],
        ),
        (
            {},
            {"a.py": TOTAL, ".coveragerc": "[run]\nomit = a.py\n[report]\nexclude_also = def"},
            {},
            ["a.py:1"],
        ),
        ({}, {"a.py": "type A = int\nmatch a:\n    case 1:\n        b()\n"}, {"a.py": [1, 2, 3]}, ["a.py:4"]),
        ({}, {"a.vue": "<template>a</template>\n<script setup>\nrun();\n</script>\n"}, {}, ["a.vue:3"]),
        ({}, {"a.tsx": "export function A() {\n  return <b />;\n}\n"}, {}, ["a.tsx:2"]),
    ],
)
def test_each_run_of_missed_lines_is_a_finding(before, after, ran, missed):
    assert places(judge(before, after, ran).outcome.findings) == missed


def test_a_finding_is_the_same_after_its_lines_shift_and_shrink():
    [first] = judge({}, {"a.py": TOTAL}, {"a.py": [1]}).outcome.findings
    [second] = judge({}, {"a.py": "\n\n" + TOTAL}, {"a.py": [3, 4]}).outcome.findings
    assert (first.line, second.line, signature(first)) == (2, 5, signature(second))


@pytest.mark.parametrize(("percent", "findings", "doubts"), [(66, [], ["a.py:3"]), (67, ["a.py:3"], [])])
def test_missed_lines_are_doubts_once_the_share_is_met(percent, findings, doubts):
    judged = judge({}, {"a.py": TOTAL}, {"a.py": [1, 2]}, percent)
    assert (places(judged.outcome.findings), places(judged.doubts)) == (findings, doubts)


def test_code_in_another_language_is_never_clean():
    outcome = judge({}, {"fast.c": "int one() { return 1; }\n"}).outcome
    assert isinstance(outcome, Unavailable)
    assert "fast.c" in outcome.reason
