import pytest

from tests.support.repository import Repository


@pytest.fixture
def repo(box):
    return Repository(box)
