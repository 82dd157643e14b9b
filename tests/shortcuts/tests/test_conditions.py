"""The limits of what is forgiven about assertions behind conditions."""

import pytest

from loopctl.shortcuts.tests.find import find_test_shortcuts
from tests.support.comparing import compared

CALL, CHECK = "    run()\n", "    assert run() == 1\n"
SHORTCUTS = {
    "the branch for a new Python goes": (f"    if sys.version_info >= (3, 9):\n    {CHECK}", CALL),
    "the branch for a supported Python goes": (f"    if sys.version_info < (3, 13):\n    {CHECK}", CALL),
    "put behind an old Python": (CHECK, f"    if sys.version_info < (3, 9):\n    {CHECK}"),
    "joins a conditional twin": (f"{CHECK}    if slow:\n    {CHECK}", f"    if slow:\n    {CHECK}"),
}


@pytest.mark.parametrize(("before", "after"), SHORTCUTS.values(), ids=SHORTCUTS)
def test_an_assertion_that_ran_is_still_missed(before, after):
    start, edited = ({"test_a.py": f"def test_run():\n{body}"} for body in (before, after))
    assert [found.rule for found in find_test_shortcuts(compared(start, edited), None)] == ["tests"]
