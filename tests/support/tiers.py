"""Sorts the tests into two tiers.

The quick tier needs only Python and git. A test is in it unless it is marked `full` or uses the fixture
`box`, which has the real client and starts whole processes. A test's own mark outranks its module's
and the fixture.
"""

import os

import pytest

running = []
"""The test in progress, which tests/conftest.py keeps here."""


def is_quick(test):
    marks = [mark.name for mark in test.iter_markers() if mark.name in ("quick", "full")]
    return marks[0] == "quick" if marks else "box" not in test.fixturenames


def in_quick_test():
    return bool(running) and is_quick(running[0])


def needs_full_tier(what):
    """Fail a quick test that uses `what`. It might pass here, and would fail in a new clone."""
    if in_quick_test():
        pytest.fail(f"The quick tier has no {what}. Mark this test with `pytest.mark.full`.")


def lacking(reason):
    """Skip the test for want of a program, or fail it where every program should be there."""
    (pytest.fail if os.environ.get("LOOPCTL_REQUIRE_TOOLS") == "1" else pytest.skip)(reason)
