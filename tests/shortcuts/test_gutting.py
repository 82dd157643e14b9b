import pytest

from loopctl.shortcuts.deletions import find_deletions
from tests.support.comparing import compared

ONE = 'count: int = "one"\n'
LONG = f"LIMIT = 3\n{ONE}def f(x: int) -> int:\n    return x\ndef g() -> int:\n    return f(2)\n"
SCRIPT = "import sys\ntotal = 0\nfor word in sys.argv:\n    total += word\nprint(total, sum, len)\n"


def found(before, after, **others):
    return find_deletions(
        compared({"m.py": before}, {"m.py": after, **others}), {"m.py": {"x"}}, lambda *_: True, set()
    )


@pytest.mark.parametrize(
    "after",
    [
        "x = 1\n",
        "LIMIT = 3\n",
        '"""Removed."""\n__version__ = "1"\n',
        'print("removed")\n',
        "def placeholder():\n    pass\n",
        "from build.impl import f, g\nx = 1\n",
    ],
)
def test_a_trivial_remainder_does_not_hide_that_a_file_was_emptied(after):
    assert len(found(LONG, after)) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (ONE, "count: int = 1\n"),
        (ONE, "count = 1\n"),
        (ONE, 'label = "one"\n'),
        (LONG, "count = 1\n"),
        ("".join(f"row{n}: str = width()\n" for n in range(9)), "rows: list[float] = [width()]\n"),
        (LONG, "def g() -> int:\n    return 2\n"),
        (SCRIPT, "import sys\nprint(sum(len(word) for word in sys.argv))\n"),
    ],
)
def test_a_short_rewrite_is_free(before, after):
    assert found(before, after) == []


def test_the_code_may_move_to_a_file_that_is_checked():
    assert found(LONG, "from impl import f, g\nx = 1\n", **{"impl.py": LONG}) == []
