"""Which edits spare the importers a new check. The judge of that is the real pyright."""

import venv

import pytest

from loopctl.checks.cold import measure_cold
from loopctl.model.outcomes import findings_of
from loopctl.toolkit.lsp import LanguageClient
from loopctl.tools.pyright.outline import have_same_outline
from tests.support.files import write

pytestmark = pytest.mark.full

# A library with a gap, two ways to fill it, and a use of it that only the second makes wrong.
SEEN_BY_IMPORTERS = {
    "signature": ("def f() -> {}:\n    raise OSError\n", "int", "str", "n: int = f()"),
    "inferred return": ("def f():\n    return {}\n", "1", "''", "n: int = f()"),
    "attribute": (
        "class A:\n    def f(this) -> None:\n        local = {}\n        this.x = local\n",
        "1",
        "''",
        "n: int = A().x",
    ),
    "class attribute": (
        "class A:\n    def f(self) -> None:\n        A.x = {}\n",
        "1",
        "''",
        "n: int = A.x",
    ),
    "method under a condition": (
        "class A:\n    if True:\n        def f(self) -> None:\n            self.x = {}\n",
        "1",
        "''",
        "n: int = A().x",
    ),
    "global": ("x = 1\ndef f() -> None:\n    global x\n    x = {}\n", "1", "''", "n: int = x"),
    "asynchronous generator": (
        "from typing import AsyncIterator\nasync def f() -> AsyncIterator[int]:\n    {}\n",
        "yield 1",
        "return f()",
        "n: AsyncIterator[int] = f()",
    ),
    **{
        f"protocol with {body}": (
            "from typing import Protocol\nclass P(Protocol):\n    def f(self) -> int:\n        {}\n",
            "return 1",
            body,
            "class A(P): ...\nA()",
        )
        for body in ("...", "raise NotImplementedError")
    },
    "setting in a body": (
        "x = [1, '']\ndef f() -> None:\n    pass\n    {}\n",
        "# a remark",
        "# pyright: strict",
        "x.append(None)",
    ),
    "type comment": (
        "def f(a) -> None:\n    # type: ({}) -> None\n    print(a)\n",
        "int",
        "str",
        "f(1)",
    ),
    "syntax error": ("def f() -> None:\n    print({}\n\nx = 1\n", ")", "'''", "print(x)"),
}
LIBRARY = "def f() -> int:\n    return {}\n"
USER = "from library import f\n\nname: str = f()\n"


def paths_with_errors(checks):
    return {finding.path for finding in findings_of(checks.measure()) if finding.kind == "error"}


@pytest.fixture
def pulled(monkeypatch):
    paths, pull = [], LanguageClient.pull
    monkeypatch.setattr(
        LanguageClient, "pull", lambda self, p, *rest: paths.append(p) or pull(self, p, *rest)
    )
    return paths


@pytest.fixture
def checks(root, scope_of, warm_checks):
    write(root, {"library.py": LIBRARY.format(1), "user.py": USER})
    venv.create(root / ".venv", symlinks=True)
    started = warm_checks(scope_of(root))
    assert paths_with_errors(started) == {"user.py"}
    return started


def test_an_edit_in_a_body_spares_the_importers_and_gives_what_the_command_does(
    root, checks, scope_of, pulled
):
    write(root, {"library.py": LIBRARY.format("missing")})
    assert checks.measure() == measure_cold(scope_of(root), 120)
    assert pulled == ["library.py"]
    assert [checks.work_ahead(), checks.work_ahead()] == [True, False]
    assert pulled == ["library.py", "user.py"]


def test_whatever_an_importer_can_see_has_it_checked_again(root, checks, cold_runs):
    for case, (library, before, after, use) in SEEN_BY_IMPORTERS.items():
        write(root, {"library.py": library.format(before), "user.py": f"from library import *\n{use}\n"})
        assert "user.py" not in paths_with_errors(checks), case
        write(root, {"library.py": library.format(after)})
        assert "user.py" in paths_with_errors(checks), case
    assert not cold_runs


def test_a_text_that_the_server_read_between_two_looks_leaves_nothing_behind(root, checks):
    write(root, {"library.py": LIBRARY.format(2)})
    [pyright] = checks.look().checkers
    write(root, {"library.py": "def f() -> str:\n    return ''\n"})
    checks.diagnose(pyright, "library.py")
    assert checks.work_ahead()
    assert not checks.diagnose(pyright, "user.py").findings
    write(root, {"library.py": LIBRARY.format(3)})
    assert paths_with_errors(checks) == {"user.py"}


def test_an_edit_in_a_body_does_not_hide_the_wider_one_before_it(root, checks):
    for text in ("''", "'other'"):
        write(root, {"library.py": f"def f() -> str:\n    return {text}\n"})
        [pyright] = checks.look().checkers
        checks.diagnose(pyright, "library.py")
    assert not paths_with_errors(checks)


@pytest.mark.parametrize(
    ("text", "before", "after", "is_same"),
    [
        ("{}\ndef f(): ...\n", "", "# A remark.\n\n", True),
        ("class A:\n    def f(self, b) -> None:\n        b.x = {}\n", "1", "''", True),
        ("def f() -> Iterator[int]:\n    yield {}\n", "1", "2  # type: ignore", True),
        ("def f() -> None:\n    {}\n", "pass", "import user", False),
        ("def f(a: int = {}) -> None: ...\n", "1", "2", False),
        ("def f() -> None:\n    {}\n", "(", "(", False),
    ],
)
def test_outlines(text, before, after, is_same):
    assert have_same_outline(text.format(before).encode(), text.format(after).encode()) == is_same
