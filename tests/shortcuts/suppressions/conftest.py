import pytest

from loopctl.shortcuts.suppressions.find import find_suppressions
from tests.support.comparing import compared, context


@pytest.fixture
def search():
    def run(start, changes, *, tools=(), kinds=("error",), moves=None, in_scope=lambda _: True, **fields):
        comparison = compared(start, changes, moves)
        return find_suppressions(comparison, context(*kinds, **fields), set(tools), in_scope)

    return run


@pytest.fixture
def edit(search):
    """For a change to one file."""
    return lambda path, before, after, **options: search({path: before}, {path: after}, **options)
