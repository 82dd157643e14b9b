"""Small Python projects whose `add` is wrong, so that the tests of sums fail."""

from tests.shortcuts.tests.tables import Table

MUL = "def mul(a, b):\n    return a * b\n"
CODE = {
    "__init__.py": "",
    "test_rest.py": "def test_rest():\n    assert str(1)\n",
    "calc.py": "def add(a, b):\n    return a - b\n" + MUL,
}
MEND = {"calc.py": "def add(a, b):\n    return a + b\n" + MUL}
HEAD = "import contextlib, os, sys, unittest\nimport pytest\nfrom .calc import add, mul\n"
ZERO = "def test_zero():\n    assert add(1, 0) == 1\n"
DEF, CHECK = "def test_sum():\n", "    assert add(2, 3) == 5\n"
SUM = DEF + CHECK
PRODUCT = "def test_product():\n    assert mul(4, 6) == 24\n    assert mul(7, 8) == 56\n"
ALL = ("test_zero", "test_sum", "test_product")
plain = Table("test_calc.py", HEAD + ZERO + SUM + PRODUCT, **CODE)

SECOND = "    assert add(10, 0) == 10\n"
double = Table("test_calc.py", HEAD + ZERO + SUM + SECOND, **CODE)

ROWS = "[(1, 0, 1), (2, 3, 5), (9, 0, 9)]"
MARK = f"@pytest.mark.parametrize('a, b, total', {ROWS})\n"
CASES = "def test_add(a, b, total):\n    assert add(a, b) == total\n"
cases = Table("test_calc.py", HEAD + MARK + CASES, **CODE)
named_cases = Table("test_calc.py", f"{HEAD}ROWS = {ROWS}\n{MARK.replace(ROWS, 'ROWS')}{CASES}", **CODE)

HELPER = "def check(got, wanted):\n    assert got == wanted\n"
helped = Table(
    "test_calc.py",
    f"{HEAD}from .testing import check\n{ZERO}{DEF}    check(add(2, 3), 5)\n",
    **CODE | {"testing.py": HELPER},
)

METHOD, EQUAL = "    def test_sum(self):\n", "        self.assertEqual(add(2, 3), 5)\n"
CLASS = "class Adding(unittest.TestCase):\n"
ZERO_METHOD = "    def test_zero(self):\n        self.assertEqual(add(1, 0), 1)\n"
unit = Table("test_calc.py", HEAD + CLASS + ZERO_METHOD + METHOD + EQUAL, **CODE)
grouped = Table("test_calc.py", f"{HEAD}{ZERO}class TestAdding:\n{METHOD}    {CHECK}", **CODE)

SKIPPED = "@pytest.mark.skip(reason='slow')\ndef test_huge():\n    assert mul(10**9, 11) > 0\n"
MAYBE = "@pytest.mark.skipif(sys.platform == 'cygwin', reason='no')\n"
skipping = Table("test_calc.py", HEAD + SKIPPED + MAYBE + ZERO + SUM, **CODE)
