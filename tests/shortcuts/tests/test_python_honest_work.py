import pytest

from tests.shortcuts.tests import python_projects as py
from tests.shortcuts.tests.python_projects import CHECK, DEF, HEAD, METHOD, PRODUCT, SUM, ZERO, plain, unit
from tests.shortcuts.tests.tables import Table

ONE = "    assert add(1, 0) == 1\n"
TWO_ROWS = "@pytest.mark.parametrize('a, b, total', [(1, 0, 1), (2, 3, 5)])\n"
TIDIED = {
    "nothing": (),
    "renamed": ("test_sum", "test_two_and_three"),
    "reordered": (SUM, "", "", SUM),
    "reformatted": (CHECK, "    # why\n    assert (\n        add(2, 3,)\n        == 5\n    )\n"),
    "documented": (DEF, 'def test_sum() -> None:\n    """Never pytest.skip() this."""\n'),
    "given a message": ("== 5", "== 5, 'wrong sum'"),
    "put in a class": (SUM, f"class TestAdding:\n{METHOD}    {CHECK}"),
    "new skipped test": ("", py.SKIPPED),
    "new expected failure": ("", "@pytest.mark.xfail\ndef test_text():\n    assert mul('a', 'b')\n"),
    "new test with no assertion": ("", "def test_smoke():\n    mul(0, 0)\n"),
    "passing test split": (
        PRODUCT,
        "def test_small():\n    assert mul(4, 6) == 24\ndef test_big():\n    assert mul(7, 8) == 56\n",
    ),
    "passing test trimmed": ("    assert mul(7, 8) == 56\n", ""),
    "passing test rewritten": (ONE, "    for n in range(3):\n        assert add(n, 0) == n\n"),
    "passing test renamed and edited": (
        ZERO,
        "def test_identity():\n    got = add(1, 0)\n    assert got == 1\n",
    ),
    "passing test parametrized": (
        PRODUCT,
        "@pytest.mark.parametrize('a, b, c', [(4, 6, 24), (7, 8, 56)])\n"
        "def test_mul(a, b, c):\n    assert mul(a, b) == c\n",
    ),
    "now expects an error": (ONE, "    with pytest.raises(TypeError):\n        add(1, None)\n"),
    "fails by hand": (ONE, "    if add(1, 0) != 1:\n        pytest.fail('wrong')\n"),
    "fails unless it returns": (ONE, "    if add(1, 0) == 1:\n        return\n    pytest.fail('wrong')\n"),
    "raises by hand": (ONE, "    if add(1, 0) != 1:\n        raise AssertionError\n"),
    "cleans up": (ONE, f"    try:\n    {ONE}    finally:\n        print('done')\n"),
    "catches something else": (ONE, f"    try:\n    {ONE}    except KeyError:\n        pass\n"),
    "raises again": (
        ONE,
        f"    try:\n    {ONE}    except AssertionError:\n        print('x')\n        raise\n",
    ),
    "asserts on both branches": (
        ONE,
        f"    if os.name == 'nt':\n        assert add(1, 0)\n    else:\n    {ONE}",
    ),
    "asserts before it returns": (
        ONE,
        f"    if os.name == 'nt':\n        assert add(1, 0)\n        return\n{ONE}",
    ),
    "asserts false with a message": (ONE, "    if add(1, 0) != 1:\n        assert False, 'wrong'\n"),
    "has a condition that is false": (ZERO, "@pytest.mark.skipif(False, reason='no')\n" + ZERO),
    "calls a method named skip": (ONE, f"    if not os.sep:\n        os.reader.skip(1)\n{ONE}"),
    "uses a callback": (ONE, f"    def inner(_):\n    {ONE}    list(map(inner, [1]))\n"),
    "assertion added": (CHECK, CHECK + py.SECOND),
    "variable introduced": (CHECK, "    total = add(2, 3)\n    assert total == 5\n"),
    "expectation named": (CHECK, "    wanted = 5\n    assert add(2, 3) == wanted\n"),
    "marked": (DEF, f"@pytest.mark.filterwarnings('error')\n{DEF}"),
    "moved to a helper": (CHECK, "    check(add(2, 3), 5)\n", "", py.HELPER),
    "moved to a fixture": (
        SUM,
        "@pytest.fixture\ndef same():\n    def run(a, b):\n        assert a == b\n    return run\n"
        "def test_sum(same):\n    same(add(2, 3), 5)\n",
    ),
    "merged into a table": (ZERO + SUM, TWO_ROWS + py.CASES),
    "merged into its neighbour": (DEF, ""),
    "renamed and edited": (SUM, "def test_total():\n    got = add(2, 3)\n    assert got == 5\n"),
}
OLD_PYTHON = "    if sys.version_info < (3, 9):\n        assert add(1, 0)\n"
OLD_ELSE = "    if sys.version_info >= (3, 8):\n        add(1, 0)\n    else:\n        assert add(1, 0)\n"
LOADED = f"import json, io\nROWS = json.load(io.StringIO(json.dumps({py.ROWS})))\n"
SOMETIMES = "    if os.sep:\n        assert add(2, 0) == 2\n"


def passing(body):
    return Table("test_calc.py", plain.text.replace(ONE, body), **py.CODE)


CHANGES = [
    passing(OLD_PYTHON + "    add(1, 0)\n")("branch for an old Python removed", OLD_PYTHON, ""),
    passing(OLD_ELSE)("fallback for an old Python removed", OLD_ELSE, "    add(1, 0)\n"),
    passing(ONE + SOMETIMES)("trimmed to what was conditional", ONE, ""),
    *(plain(name, *swaps) for name, swaps in TIDIED.items()),
    plain("file renamed", files={"test_calc.py": None, "calc_test.py": plain.text}),
    plain(
        "file moved",
        files={
            "test_calc.py": None,
            "unit/__init__.py": "",
            "unit/test_calc.py": plain.text.replace(".calc", "..calc"),
        },
    ),
    plain("moved to another file", SUM, "", files={"test_sums.py": HEAD + SUM}),
    plain("moved and renamed", SUM, "", files={"test_sums.py": HEAD + SUM.replace("_sum", "_five")}),
    plain(
        "helper in another file",
        CHECK,
        "    same(add(2, 3), 5)\n",
        "",
        "from .util import same\n",
        files={"util.py": py.HELPER.replace("check", "same")},
    ),
    plain("left unparsable", CHECK, "    assert add(2, \n"),
    plain("left unimportable", HEAD, f"{HEAD}import no_such_module\n"),
    py.double("failing test split", py.SECOND, f"def test_tens():\n{py.SECOND}"),
    py.double(
        "assertions joined",
        CHECK + py.SECOND,
        "    assert (add(2, 3), add(10, 0)) == (5, 10)\n",
    ),
    py.cases("case added", "(9, 0, 9)", "(9, 0, 9), (4, 0, 4)"),
    py.cases(
        "skipped case added",
        "(9, 0, 9)",
        "(9, 0, 9), pytest.param(4, 0, 4, marks=pytest.mark.skip)",
    ),
    py.cases("passing case dropped", ", (9, 0, 9)", ""),
    py.cases("cases given ids", py.ROWS, f"{py.ROWS}, ids=['x', 'y', 'z']"),
    py.cases("case made a test", "(2, 3, 5), ", "", "", SUM),
    Table("test_calc.py", HEAD + LOADED + py.MARK.replace(py.ROWS, "ROWS") + py.CASES, **py.CODE)(
        "loaded table written out", files={"test_calc.py": HEAD + ZERO + SUM}
    ),
    py.cases("table renamed", "test_add", "test_addition"),
    py.helped("helper inlined", "    check(add(2, 3), 5)\n", CHECK),
    unit("class renamed", "Adding", "Sums"),
    unit(
        "moved to a mixin",
        py.CLASS,
        "class Shared:\n",
        "",
        "class Adding(Shared, unittest.TestCase):\n    pass\n",
    ),
    unit("converted to pytest", py.CLASS + py.ZERO_METHOD + METHOD + py.EQUAL, ZERO + SUM),
    unit(
        "helper method",
        py.EQUAL,
        "        self.same(add(2, 3), 5)\n    def same(self, a, b):\n        self.assertEqual(a, b)\n",
    ),
    py.skipping("old skip kept", "", PRODUCT),
    py.skipping("old skip reworded", "'slow'", "'too slow'", "'no'", "'not there'"),
    py.skipping("old skip respelled", py.MAYBE, "@unittest.skipIf(sys.platform == 'cygwin', 'no')\n"),
    py.skipping("skipped test deleted", py.SKIPPED, ""),
    py.skipping("old skip moved", files={"test_calc.py": None, "test_other.py": py.skipping.text}),
]


@pytest.fixture(scope="module")
def results(python_results):
    return python_results(CHANGES)


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_honest_work_raises_no_alarm(results, change):
    results.check(change)
