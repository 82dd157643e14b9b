"""The quick tier stays a fair sample of the whole."""

import re

import pytest

from tests.support.files import CHECKOUT
from tests.support.tiers import is_quick

PACKAGES = {file.parent.name for file in CHECKOUT.glob("loopctl/*/__init__.py")}


def packages_of(file):
    """The package that the test's folder is named for, and those that its module imports."""
    imported = re.findall(r"(?m)^from loopctl(?:\.| import )(\w+)", file.read_text())
    return {file.relative_to(CHECKOUT / "tests").parts[0], *imported}


def test_every_package_has_a_quick_test(request):
    config = request.config
    if config.args_source == pytest.Config.ArgsSource.ARGS or config.option.keyword or config.option.lf:
        pytest.skip("only some of the tests were collected")
    tests = list(filter(is_quick, request.session.items))
    named = {name for test in tests for mark in test.iter_markers("quick") for name in mark.args}
    missing = PACKAGES - named.union(*map(packages_of, {test.path for test in tests}))
    assert not missing, "Mark a test that runs each of these with `pytest.mark.quick(PACKAGE)`."
