import pytest

from loopctl.checks.cold import measure_cold
from tests.support import toolchains
from tests.support.checkers import kinds, ruff_says, ty_says
from tests.support.files import write
from tests.support.sandbox import BAD, GOOD, told

pytestmark = pytest.mark.full

UNUSED = "import os\n"
RUFF = 'fix = true\nexclude = ["old"]\n[lint]\nselect = ["F"]\n'
NOTHING = ([], [])


def test_ty(referee, monkeypatch):
    toolchains.use(monkeypatch, "ty")
    files = {"a.py": BAD, "lib.py": "size: int = 1\n", "app.py": "from lib import size\nn: int = size\n"}
    ty = referee(files | {"ty.toml": '[src]\nexclude = ["old"]\n', "old/a.py": BAD}, "ty", ty_says)
    assert len(ty.measure().findings) == 1
    assert ty.edit({"a.py": BAD + "import pytest\n", "old/a.py": BAD * 2}) == NOTHING
    assert ty.edit({"lib.py": "size: str = ''\n", "b.py": BAD}) == ([], ["app.py:2", "b.py:1"])
    assert ty.edit({"a.py": GOOD}) == (["a.py:1"], [])
    assert ty.edit({"b.py": None, "c.py": BAD}) == NOTHING
    assert len(ty.measure().findings) == 2
    assert ty.edit({"c.py": "def f(:\n"})[0] == []
    assert ty.measure().blind == ("c.py",)


def test_ruff(referee, monkeypatch):
    toolchains.use(monkeypatch, "ruff")
    ruff = referee({"ruff.toml": RUFF, "a.py": UNUSED, "old/a.py": UNUSED}, "ruff", ruff_says)
    assert ruff.measure().checked == ("a.py",)
    assert ruff.edit({"a.py": "\n" + UNUSED, "old/a.py": "import re\n"}) == NOTHING
    assert ruff.edit({"a.py": "", "sub/b.py": UNUSED}) == (["a.py:1"], ["sub/b.py:1"])
    assert ruff.edit({"sub/ruff.toml": '[lint]\nselect = ["E"]\n'}) == (["sub/b.py:1"], [])
    assert not ruff.measure().findings
    ruff.edit({"sub/b.py": None, "a.py": "def f(:\n"})
    assert ruff.measure().blind == ("a.py",)


def test_with_no_settings_they_run_only_if_named(root, scope_of, monkeypatch):
    toolchains.use(monkeypatch, "ty", "ruff")
    write(root, {"a.py": BAD})
    for chosen, sources in {(): ["pyright", "ast-grep"], ("ty", "ruff"): ["ty", "ruff"]}.items():
        assert [outcome.source for outcome in measure_cold(scope_of(root, checkers=chosen), 60)] == sources


def test_each_package_has_its_own_ty_settings(root, scope_of, monkeypatch):
    toolchains.use(monkeypatch, "ty")
    lenient = '[tool.ty.rules]\ninvalid-assignment = "warn"\n'
    write(root, {"a.py": BAD, "sub/pyproject.toml": lenient, "sub/b.py": BAD})
    found = kinds(measure_cold(scope_of(root, checkers=("ty",)), 60), "ty")
    assert found == {("a.py", 1, "error"): 1, ("sub/b.py", 1, "warning"): 1}


@pytest.mark.parametrize(("name", "bad"), [("ty", BAD), ("ruff", UNUSED)])
def test_a_loop_in_which_ignoring_a_file_hides_nothing(box, name, bad):
    toolchains.equip(box, name)
    box.commit({"a.py": bad})
    box.start("--checker", name, "--edit-timeout", "60s")
    box.prompt()
    box.edit({".gitignore": "a.py\n"})
    assert "a.py:1" in told(box.stop())
    assert "Fixed (1)" in box.edit({"a.py": GOOD, ".gitignore": "__pycache__/\nnode_modules\n"})
    box.stop()
    assert box.ending() == ("complete", 2)
