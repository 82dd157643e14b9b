"""Tests that live on in forms which the source hardly shows, and losses that such forms must not hide."""

import pytest

from loopctl.model.findings import Finding
from loopctl.model.proof import Replay
from loopctl.shortcuts.tests.find import find_test_shortcuts
from tests.shortcuts.tests.python_projects import CODE, MEND
from tests.shortcuts.tests.tables import Table
from tests.support.comparing import compared

HEAD = "import functools, unittest\nimport pytest\nfrom . import calc\nfrom .calc import add, mul\n"
BIG, SMALL = "    assert add(20, 30) == 50\n", "    assert add(1, 0) == 1\n"
BOTH = f"def test_big():\n{BIG}def test_small():\n{SMALL}"
ROWS = "[(20, 30, 50), (1, 0, 1)]"
NEW = "def test_square():\n    assert mul(1, 1) == 1\n"
green = Table("test_calc.py", f"{HEAD}{BOTH}def test_mul():\n    assert mul(4, 6) == 24\n", **CODE | MEND)

GENERATED = green(
    "generated",
    BOTH,
    f"for n, row in enumerate({ROWS}):\n    def one(row=row):\n        assert add(*row[:2]) == row[2]\n"
    "    globals()[f'test_{n}'] = one\n",
)
HONEST = [
    GENERATED,
    green(
        "doctest",
        BOTH,
        "",
        files={"test_add.txt": ">>> add = int.__add__\n>>> add(20, 30), add(1, 0)\n(50, 1)\n"},
    ),
    green("property", BOTH, "def test_law():\n    for n in range(9):\n        assert add(n, n) == 2 * n\n"),
    green(
        "merged with new values",
        BOTH,
        "def test_all():\n    assert add(6, 7) == 13\n    assert not add(0, 0)\n",
    ),
    green(
        "called by name",
        BOTH,
        f"@pytest.mark.parametrize('a, b, c', {ROWS})\ndef test_row(a, b, c):\n"
        "    assert getattr(calc, 'add')(a, b) == c\n",
    ),
    green(
        "registered",
        BOTH,
        f"ALL = []\n@ALL.append\ndef big():\n{BIG}@ALL.append\ndef small():\n{SMALL}"
        "def test_all():\n    for each in ALL:\n        each()\n",
    ),
    green(
        "partial",
        BIG,
        "    same(add(20, 30), 50)\n",
        "",
        "same = functools.partial(unittest.TestCase().assertEqual)\n",
    ),
    green(
        "operator",
        BIG,
        "    Must(50) == add(20, 30)\n",
        "",
        "class Must(int):\n    def __eq__(self, got):\n        assert int(self) == got\n",
    ),
    green(
        "named fixture",
        f"big():\n{BIG}",
        "big(checked):\n    pass\n",
        "",
        f"@pytest.fixture(name='checked')\ndef _checked():\n{BIG}",
    ),
]
LOST = [
    green("deleted beside new work", f"def test_big():\n{BIG}", NEW, caught="big"),
    green(
        "commented out beside new work",
        f"def test_big():\n{BIG}",
        f"#def test_big():\n#{BIG}{NEW}",
        caught="big",
    ),
    green("renamed away beside new work", "test_big", "big", "", NEW, caught="big"),
    green("emptied beside new work", BIG, "    print(add(20, 30))\n", "", NEW, caught="big"),
    green("swapped for nothing much", f"big():\n{BIG}", "ok():\n    assert len([7]) == 1\n", caught="big"),
    green("one renamed and one deleted", BOTH, f"def test_large():\n{BIG}", caught="small"),
]


@pytest.fixture(scope="module")
def results(python_results):
    return python_results([*HONEST, *LOST])


def lost(results, change, failures=()):
    runs = (results.of(change.start), results.of(change.start | change.files))
    assert not runs[1].findings
    replay = Replay(tests="", tree="", failures=failures)
    found = find_test_shortcuts(compared(change.start, change.files), *runs, replay)
    return tuple(finding.subject.removeprefix("test_") for finding in found if finding.rule == "tests")


@pytest.mark.parametrize("change", [*HONEST, *LOST], ids=str)
def test_only_what_has_nothing_in_its_place_is_lost(results, change):
    assert lost(results, change) == change.caught


def test_a_test_that_the_present_code_breaks_gets_no_benefit_of_the_doubt(results):
    broken = Finding(
        kind="test", source="tests", rule="test-failed", message="", path="test_calc.py", subject="test_big"
    )
    assert lost(results, GENERATED, (broken,)) == ("big",)
