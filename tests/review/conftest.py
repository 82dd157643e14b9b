import pytest

from loopctl.review.order import review_range
from tests.support.files import git, write


@pytest.fixture
def commit(root):
    git(root, "init", "--quiet", "--initial-branch=main")

    def make(files):
        write(root, files)
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--allow-empty", "--message=step")

    return make


@pytest.fixture
def review_of(root, commit):
    """The review of some files that are written over a commit of others."""

    def make(changed, before=None):
        commit(before or {})
        write(root, changed)
        return review_range(root, None)

    return make
