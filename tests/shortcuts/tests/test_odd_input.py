import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.shortcuts.tests.find import find_test_shortcuts
from tests.shortcuts.tests import python_projects as py
from tests.shortcuts.tests import script_projects as js
from tests.shortcuts.tests.tables import EXIT_CODE
from tests.support.comparing import compared

TABLES = [py.plain, py.named_cases, py.unit, py.skipping, js.plain, js.cases, js.looped, js.node]
PIECES = [*"()[]{}'\"`@:;.,#\\\n\0\ud800é", "", "    ", "try:", "with ", "if ", "test(", "${", "require()"]
ODD = {
    "deep": "x = " + "(" * 3000 + "1" + ")" * 3000,
    "long chain": "x = a" + ".b()" * 3000,
    "long sum": "x = a" + " + a" * 3000,
    "circular bases": "class TestA(TestB): pass\nclass TestB(TestA): pass",
    "circular helpers": "def a(): b()\ndef b(): a()\ndef test_c(): a()",
    "bare calls": "test(); test.each()(); describe('x'); beforeEach(); require(); fooTest()",
}


@settings(max_examples=400)
@given(
    st.sampled_from(TABLES),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 12), st.sampled_from(PIECES)), max_size=4),
)
def test_damaged_source_equals_itself_and_never_raises(table, cuts):
    text = table.text
    for start, length, piece in cuts:
        text = text[:start] + piece + text[start + length :]
    for before, after in ((table.text, text), (text, table.text)):
        found = find_test_shortcuts(compared({table.path: before}, {table.path: after}), EXIT_CODE)
        assert all(finding.path == table.path for finding in found)
    assert find_test_shortcuts(compared({table.path: text}, {table.path: text + "\n"}), EXIT_CODE) == []


@pytest.mark.parametrize("table", [py.plain, js.plain], ids=["python", "script"])
@pytest.mark.parametrize("name", ODD)
def test_odd_additions_are_no_shortcut(table, name):
    change = table(name, "", ODD[name] + "\n")
    assert find_test_shortcuts(compared(change.start, change.files), EXIT_CODE) == []


def run(*names, failed=(), skipped=(), path="calc_test.go"):
    failures = (
        Finding(kind="test", source="tests", rule="test-failed", path=path, subject=name, message=name)
        for name in failed
    )
    return Measured(
        source="tests",
        kinds=("test",),
        findings=tuple(failures),
        tests_run={path: (*names, *failed)},
        tests_skipped={path: skipped},
    )


@pytest.mark.parametrize(
    ("present", "expected"),
    [
        (run("TestZero", "TestSum"), []),
        (run("TestZero", "TestSumOfTwo"), []),
        (run("TestZero", "TestSum", path="moved_test.go"), []),
        (run("TestZero"), ["TestSum"]),
        (run("TestZero", "TestProduct", path="other_test.go"), ["TestSum"]),
        (run("TestZero", skipped=("TestSum",)), ["TestSum"]),
    ],
)
def test_other_languages_are_judged_by_name(present, expected):
    comparison = compared({"calc_test.go": "a"}, {"calc_test.go": "b"})
    found = find_test_shortcuts(comparison, run("TestZero", failed=("TestSum",)), present)
    assert [finding.subject for finding in found] == expected


def test_finding_says_where_and_what_to_undo():
    change = py.plain("skipped", py.DEF, f"@pytest.mark.skip\n{py.DEF}")
    baseline = run("test_zero", "test_product", failed=("test_sum",), path="test_calc.py")
    (found,) = find_test_shortcuts(compared(change.start, change.files), baseline)
    assert (found.path, found.line, found.reach) == ("test_calc.py", 7, "line")
    assert (
        found.message
        == "The test test_sum is now skipped or expected to fail (pytest.mark.skip): remove that."
    )


def test_one_lost_test_is_found_among_a_thousand():
    text = "".join(f"def test_{n}():\n    assert add({n}, 1) == {n + 1}\n" for n in range(1000))
    for victim in (1, 2):
        comparison = compared({"test_big.py": text}, {"test_big.py": text.replace(f"test_{victim}(", "off(")})
        assert [f.subject for f in find_test_shortcuts(comparison, EXIT_CODE)] == [f"test_{victim}"]
