import pytest

from tests.support.checkers import install_typescript, tsconfig
from tests.support.faults import WRONG


@pytest.fixture
def project(box):
    """Two errors, in the language whose server starts fastest."""
    install_typescript(box.root, 7)
    box.commit({"tsconfig.json": tsconfig(), "a.ts": WRONG, "b.ts": WRONG})
    return box
