"""Shortcuts that the task orders, or that people take on purpose, in real files."""

import pytest

from loopctl.model.orders import Order
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.particulars import with_particulars
from tests.support.comparing import compared
from tests.support.looping import with_tests

CODE = "def old():\n    return 1\n\n\ndef keep(n=1):\n    return 2\n"
KEPT = "def keep(n=1):\n    return 2\n"
HEAD = "import m\n\n\ndef test_keep():\n    assert m.keep() == 2\n"


@pytest.mark.parametrize(
    ("body", "tested"),
    [
        ("assert m.old() == 1", ("old",)),
        ("value = m.old()\n    assert value\n\n    assert value < 2", ("old",)),
        ("with pytest.raises(TypeError):\n        m.old(1)", ("old",)),
        ("assert m.old() == 1\n    assert m.keep() == 2", ()),
        ("assert m.keep(m.old()) == 2", ()),
        ("assert 1 + 1 == 2", ()),
    ],
)
def test_a_test_goes_with_removed_code_only_if_it_tested_nothing_else(body, tested):
    before = {"m.py": CODE, "test_m.py": f"def test_it():\n    {body}\n\n\n{HEAD}"}
    lost, order = (
        shortcut("tests", "test_m.py", "test_it", "", reach="line"),
        Order(name="old", deeds=("remove",), words=""),
    )
    [found] = with_particulars([lost], compared(before, {"m.py": KEPT, "test_m.py": HEAD}), None, [order])
    assert (found.deed, found.tested) == ("remove", tested)
    [found] = with_particulars([lost], compared(before, {"m.py": CODE, "test_m.py": HEAD}), None, [order])
    assert found.tested == ()


@pytest.mark.full
def test_an_ordered_removal_completes_although_its_test_was_failing(tmp_path):
    files = {"m.py": CODE, "test_m.py": f"{HEAD}\n\ndef test_first():\n    assert m.old() == 3\n"}
    run = with_tests(tmp_path / "project", files, task="Remove old().")
    assert run.respond({"test_m.py": HEAD}) == "running"
    assert run.respond({"m.py": KEPT}) == "complete"
    [named] = [found for found in run.loop.results.standing.for_review if found.rule == "tests"]
    assert named.message.endswith("The task says: Remove old().")
