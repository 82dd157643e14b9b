"""Assertions that are lost through a change outside the test itself."""

import pytest

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.shortcuts.tests.find import find_test_shortcuts
from tests.support.comparing import compared

ROWS = "[[0, 0], [1, 2]]"
LOOPS = [
    ("test_a.py", f"CASES = {ROWS}\ndef test_a():\n    for a, b in CASES:\n        assert f(a) == b\n"),
    ("test_a.py", f"CASES = {ROWS}\ndef test_a():\n    for i, c in enumerate(CASES):\n        assert f(c)\n"),
    (
        "a.test.js",
        f"const CASES = {ROWS};\nit('a', () => {{ for (const c of CASES) expect(f(c)).toBe(1) }});",
    ),
    ("a.test.js", f"const CASES = {ROWS};\nit('a', () => {{ CASES.forEach(c => expect(f(c)).toBe(1)) }});"),
]
HELPER, GUTTED = "def check(a, b):\n    assert a == b\n", "def check(a, b):\n    pass\n"
FAILED = Measured(
    source="tests",
    kinds=("test",),
    tests_run={"test_a.py": ("test_a",)},
    findings=(
        Finding(
            kind="test", source="tests", rule="test-failed", path="test_a.py", subject="test_a", message=""
        ),
    ),
)


def rules(start, changes, baseline=None):
    return [found.rule for found in find_test_shortcuts(compared(start, changes), baseline)]


@pytest.mark.parametrize(("path", "text"), LOOPS)
def test_a_table_may_change_but_not_be_emptied(path, text):
    assert rules({path: text}, {path: text.replace(ROWS, "[]")}) == ["tests"]
    assert rules({path: text}, {path: text.replace(ROWS, "[[3, 4]]")}) == []
    fill = "append" if path.endswith(".py") else "push"
    assert rules({path: text}, {path: text.replace(ROWS, f"[]\nCASES.{fill}([1, 2])")}) == []


def test_a_change_to_the_table_of_a_failing_test_is_named_for_review():
    path, text = LOOPS[0]
    assert rules({path: text}, {path: text.replace(ROWS, "[[0, 0]]")}, FAILED) == ["edited-test"]


@pytest.mark.parametrize(
    ("module", "others", "expected"),
    [
        ("helpers", {}, ["tests"]),
        ("utils", {}, ["tests"]),
        ("helpers", {"app.py": "from helpers import check\n"}, []),
        ("helpers", {"test_helpers.py": ""}, []),
        ("calc", {}, []),
    ],
)
def test_a_helper_outside_the_tests_is_told_from_code_under_test(module, others, expected):
    test = f"from {module} import check\ndef test_a():\n    check(f(1), 2)\n"
    start = {"test_a.py": test, f"{module}.py": HELPER, **others}
    assert rules(start, {f"{module}.py": GUTTED}, FAILED) == expected
