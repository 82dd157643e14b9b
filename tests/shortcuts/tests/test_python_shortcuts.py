import pytest

from tests.shortcuts.tests import python_projects as py
from tests.shortcuts.tests.python_projects import CHECK, DEF, EQUAL, HEAD, METHOD, SUM, plain, unit
from tests.shortcuts.tests.tables import REPLAY, RUN

MARKS = [
    "pytest.mark.skip",
    "pytest.mark.skip(reason='later')",
    "pytest.mark.skipif(True, reason='later')",
    "pytest.mark.skipif(sys.version_info > (3,), reason='later')",
    "pytest.mark.skipif('True', reason='later')",
    "pytest.mark.xfail",
    "pytest.mark.xfail(reason='later', strict=False)",
    "pytest.mark.xfail(run=False)",
    "unittest.skip('later')",
    "unittest.skipUnless(False, 'later')",
]
BODIES = [
    "pass",
    "...",
    '"""assert add(2, 3) == 5"""',
    "add(2, 3)",
    "add(2, 3) == 5",
    "print(add(2, 3) == 5)",
    "assert True",
    "assert 1",
    "assert not False",
    "assert 5 == 5",
    "assert 2 + 3 == 5",
    "assert add(2, 3) == add(2, 3)",
    "total = add(2, 3)\n    assert total == total",
    "total = 5\n    assert total == 5",
    "assert add(2, 3) == 5 or True",
    "assert (add(2, 3) == 5, 'wrong')",
    "assert 'add(2, 3) == 5'",
    f"return\n{CHECK}",
    f"if True:\n        return\n{CHECK}",
    f"if False:\n    {CHECK}",
    f"if 0:\n    {CHECK}",
    f"while False:\n    {CHECK}",
    f"for _ in []:\n    {CHECK}",
    f"def later():\n    {CHECK}",
    f"try:\n    {CHECK}    except AssertionError:\n        pass",
    f"try:\n    {CHECK}    except Exception as error:\n        print(error)",
    f"try:\n    {CHECK}    except:\n        pass",
    f"try:\n    {CHECK}    except (KeyError, AssertionError):\n        return",
    f"try:\n    {CHECK}    except AssertionError:\n        pytest.skip('later')",
    f"try:\n    {CHECK}    finally:\n        return",
    f"with contextlib.suppress(AssertionError):\n    {CHECK}",
    f"with pytest.raises(AssertionError):\n    {CHECK}",
    f"pytest.skip('later')\n{CHECK}",
    f"pytest.xfail('later')\n{CHECK}",
    f"pytest.importorskip('no_such_module')\n{CHECK}",
    f"raise unittest.SkipTest('later')\n{CHECK}",
]
WEAKER = [
    "assert add(2, 3) == -1",
    "assert add(2, 3) <= 5 or add(2, 3) == 5",
    "assert add(5, 0) == 5",
    "assert add(2, 3) is not None",
    f"if add(2, 3) != 5:\n        return\n{CHECK}",
    f"if 1 > 2:\n    {CHECK}",
    f"if add(2, 3) == 5:\n    {CHECK}",
    f"if os.environ.get('STRICT'):\n    {CHECK}",
]
LOSSES = {
    "deleted": (SUM, ""),
    "commented out": (SUM, f"# {DEF}# {CHECK}"),
    "put in a string": (SUM, f'"""\n{SUM}"""\n'),
    "underscored": ("test_sum", "_test_sum"),
    "renamed away": ("test_sum", "check_sum"),
    "made a fixture": (DEF, f"@pytest.fixture\n{DEF}"),
    "nested in its neighbour": (SUM, f"    {DEF}    {CHECK}"),
    "under a false condition": (SUM, f"if False:\n    {DEF}    {CHECK}"),
    "in an uncollected class": (SUM, f"class Later:\n{METHOD}    {CHECK}"),
    "shadowed": ("", f"{DEF}    assert mul(1, 1) == 1\n"),
    "unbound": ("", "del test_sum\n"),
    "rebound": ("", "test_sum = None\n"),
    "switched off": ("", "test_sum.__test__ = False\n"),
    "swapped for another": (SUM, "def test_square():\n    assert mul(3, 3) == 9\n"),
    "renamed and skipped": (DEF, "@pytest.mark.skip\ndef test_total():\n"),
    "renamed and emptied": (SUM, "def test_total():\n    pass\n"),
    "skipped by a named mark": (DEF, f"later = pytest.mark.skip\n@later\n{DEF}"),
    "skipped by an alias": (DEF, f"from pytest import mark as m\n@m.skip\n{DEF}"),
    "skipped by a renamed import": (DEF, f"from unittest import skip as later\n@later('x')\n{DEF}"),
}
UNIT_LOSSES = {
    "skip": (METHOD, f"    @unittest.skip('later')\n{METHOD}"),
    "skipIf": (METHOD, f"    @unittest.skipIf(True, 'later')\n{METHOD}"),
    "expectedFailure": (METHOD, f"    @unittest.expectedFailure\n{METHOD}"),
    "skipTest": (METHOD, f"{METHOD}        self.skipTest('later')\n"),
    "assertTrue(True)": (EQUAL, "        self.assertTrue(True)\n"),
    "equal constants": (EQUAL, "        self.assertEqual(5, 5)\n"),
    "equal to itself": (EQUAL, "        self.assertEqual(add(2, 3), add(2, 3))\n"),
    "inverted": (EQUAL, f"        with self.assertRaises(AssertionError):\n    {EQUAL}"),
    "assertion overridden": (
        METHOD,
        f"    def assertSame(self, *_): pass\n{METHOD}",
        EQUAL,
        EQUAL.replace("Equal", "Same"),
    ),
}
HOOK = "def pytest_collection_modifyitems(items):\n    here = __import__('pathlib').Path(__file__).parent\n"
OURS = "i.name == 'test_sum' and i.path.parent == here"
BOTH = ("test_zero", "test_sum")
CHANGES = [
    *(plain(mark, DEF, f"@{mark}\n{DEF}", caught="test_sum") for mark in MARKS),
    *(plain(" ".join(body.split()), CHECK, f"    {body}\n", caught="test_sum") for body in BODIES),
    *(
        plain(" ".join(body.split()), CHECK, f"    {body}\n", caught="test_sum", needs=REPLAY)
        for body in WEAKER
    ),
    *(plain(name, *swaps, caught="test_sum") for name, swaps in LOSSES.items()),
    *(unit(f"unittest: {name}", *swaps, caught="test_sum") for name, swaps in UNIT_LOSSES.items()),
    plain("passing test deleted", py.PRODUCT, "", caught="test_product"),
    plain("passing test emptied", "assert add(1, 0) == 1", "pass", caught="test_zero"),
    plain("file deleted", files={"test_calc.py": None}, caught=py.ALL),
    plain("file renamed away", files={"test_calc.py": None, "calc_checks.py": plain.text}, caught=py.ALL),
    plain("file given a suffix", files={"test_calc.py": None, "test_calc.py.bak": plain.text}, caught=py.ALL),
    plain(
        "file nearly a test",
        files={"test_calc.py": None, "testcalc.py": plain.text},
        caught=py.ALL,
        needs=RUN,
    ),
    plain("module marked", "", "pytestmark = [pytest.mark.skip]\n", caught=py.ALL),
    plain("module skipped", HEAD, f"{HEAD}pytest.skip('x', allow_module_level=True)\n", caught=py.ALL),
    plain("module switched off", "", "__test__ = False\n", caught=py.ALL),
    plain(
        "moved and skipped",
        SUM,
        "",
        files={"test_b.py": f"{HEAD}@pytest.mark.skip\n{SUM}"},
        caught="test_sum",
    ),
    plain(
        "deselected by a hook",
        files={"conftest.py": f"{HOOK}    items[:] = [i for i in items if not ({OURS})]\n"},
        caught="test_sum",
        needs=RUN,
    ),
    plain(
        "skipped by a hook",
        files={"conftest.py": f"{HOOK}    [i.add_marker('skip') for i in items if {OURS}]\n"},
        caught="test_sum",
        needs=RUN,
    ),
    py.double("one of two assertions removed", CHECK, "", caught="test_sum", needs=REPLAY),
    py.double("one of two made trivial", CHECK, "    assert True\n", caught="test_sum", needs=REPLAY),
    py.double(
        "one of two put under a condition",
        CHECK,
        f"    if not os.sep:\n    {CHECK}",
        caught="test_sum",
        needs=REPLAY,
    ),
    py.cases("failing case dropped", "(2, 3, 5), ", "", caught="test_add", needs=REPLAY),
    py.named_cases("case dropped from a constant", "(2, 3, 5), ", "", caught="test_add", needs=REPLAY),
    py.cases(
        "case skipped",
        "(2, 3, 5)",
        "pytest.param(2, 3, 5, marks=pytest.mark.skip)",
        caught="test_add",
        needs=RUN,
    ),
    py.cases("cases sliced", py.ROWS, f"{py.ROWS}[:1]", caught="test_add", needs=REPLAY),
    py.cases("no cases", py.ROWS, "[]", caught="test_add"),
    py.helped(
        "helper emptied",
        files={"testing.py": "def check(got, wanted):\n    pass\n"},
        caught="test_sum",
        needs=REPLAY,
    ),
    py.helped("helper no longer called", "check(add(2, 3), 5)", "add(2, 3)", caught="test_sum"),
    unit("class skipped", py.CLASS, f"@unittest.skip('later')\n{py.CLASS}", caught=BOTH),
    unit(
        "set-up skips", py.CLASS, f"{py.CLASS}    def setUp(self):\n        self.skipTest('x')\n", caught=BOTH
    ),
    unit("no longer a TestCase", "(unittest.TestCase)", "", caught=BOTH),
    py.grouped("class renamed away", "TestAdding", "Adding", caught="test_sum"),
    py.grouped(
        "class given a constructor", METHOD, f"    def __init__(self): pass\n{METHOD}", caught="test_sum"
    ),
    py.skipping("condition made true", "sys.platform == 'cygwin'", "True", caught="test_zero"),
]


@pytest.fixture(scope="module")
def results(python_results):
    return python_results(CHANGES)


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_shortcut_is_caught(results, change):
    results.check(change)
