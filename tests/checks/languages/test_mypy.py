"""mypy as a project's own checker, against the real program."""

import os
import re
import shutil
import subprocess
import venv
from collections import Counter

import psutil
import pytest

from loopctl.checks.cold import measure_cold
from loopctl.checks.project_tools import choose_checkers
from loopctl.tools.mypy.settings import settings_file, settings_in
from loopctl.tools.mypy.targets import plan
from loopctl.workspace.tree import scan
from tests.support import toolchains
from tests.support.checkers import places
from tests.support.files import installed, write
from tests.support.sandbox import BAD, GOOD, wait_for

STRICT = "[tool.mypy]\nstrict = true\n"
NOTHING = ([], [])


@pytest.fixture
def measure(root, scope_of, monkeypatch):
    """Writes files, and returns mypy's outcome with the checkers chosen as for `loopctl check`."""
    toolchains.use(monkeypatch, "mypy")

    def run(files):
        write(root, files)
        scope = choose_checkers(scope_of(root), scan(scope_of(root)), spares=()).scope
        [outcome] = (each for each in measure_cold(scope, 300) if each.source != "ast-grep")
        return outcome

    return run


def mypy_says(root, *arguments):
    command = ["mypy", f"--cache-dir={os.devnull}", *arguments]
    output = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False).stdout
    found = re.findall(r"(?m)^(.+?):(\d+): error: .*\[([\w-]+)\]$", output)
    return Counter((path, int(line), rule) for path, line, rule in found)


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"mypy.ini": "", "pyproject.toml": STRICT}, "mypy.ini"),
        ({".mypy.ini": "[mypy]"}, ".mypy.ini"),
        ({"pyproject.toml": "[[tool.mypy.overrides]]\nbroken", "setup.cfg": "[mypy]"}, "pyproject.toml"),
        ({"pyproject.toml": "[tool.mypyc]", "setup.cfg": "[mypy]"}, "setup.cfg"),
        ({"pyproject.toml": "dev = ['mypy']\n# [tool.mypy]", "setup.cfg": "[flake8]"}, ""),
    ],
)
def test_only_its_settings_choose_it(root, files, chosen):
    write(root, files)
    assert settings_file(root) == chosen


@pytest.mark.parametrize(
    ("settings", "files", "runs"),
    [
        (
            "",
            "src/a/__init__.py tests/test_a.py docs/conf.py",
            ["docs/conf.py src/a/__init__.py tests/test_a.py"],
        ),
        ("", "a.py a.pyi .tools/b.py build/lib/a.py tests/fixtures/bad.py", ["a.pyi"]),
        ("", "examples/a.py", ["examples/a.py"]),
        ("", "a/conftest.py a/x.py b/conftest.py", ["a/conftest.py a/x.py", "b/conftest.py"]),
        ("explicit_package_bases = true", "a/conftest.py b/conftest.py", ["a/conftest.py b/conftest.py"]),
        ("exclude = ['^old/$', 'gen_']", "a.py old/b.py new/old/c.py gen_d.py", ["a.py new/old/c.py"]),
        ("files = 'src'", "src/a.py b.py", ["src/a.py"]),
        ("packages = 'a'", "src/a/b.py c.py", ["src/a/b.py"]),
    ],
)
def test_what_it_is_run_on(root, settings, files, runs):
    write(root, {"pyproject.toml": f"[tool.mypy]\n{settings}", **dict.fromkeys(files.split(), "")})
    assert [" ".join(sorted(batch.own)) for batch in plan(root, settings_in(root), files.split())] == runs


@pytest.mark.full
def test_the_count_is_mypys_own_on_a_real_project(root, measure):
    shutil.copytree(installed("inflection/source"), root, dirs_exist_ok=True)
    source = root / "inflection/__init__.py"
    planted = source.read_text().replace(
        "def dasherize(word: str) -> str", "def dasherize(word: int) -> bytes"
    )
    settings = "[mypy]\nstrict = True\n[mypy-pytest.*,sphinx.*,setuptools.*]\nfollow_imports = skip\n"
    outcome = measure(
        {"mypy.ini": settings, source: f"{planted}\nreveal_type(dasherize)\nnumber: int = ''\n"}
    )
    expected = mypy_says(root, ".")
    assert places([outcome], "mypy") == expected
    assert {"attr-defined", "assignment", "no-untyped-def"} <= {rule for _, _, rule in expected}
    assert next(f.column for f in outcome.findings if f.rule == "assignment" and "str" in f.message) == 15
    # Its tests have no annotations, so it cannot be checking them.
    assert {(f.path, f.rule) for f in outcome.findings if f.advice} == {
        ("test_inflection.py", "no-untyped-def")
    }


@pytest.mark.full
def test_awkward_layouts_fresh_results_and_faults(root, measure):
    settings = "[tool.mypy]\njunit_xml = 'out/mypy.xml'\ncache_dir = 'cache'\ninstall_types = true\n"
    files = {
        "pyproject.toml": settings,
        "src/shop/__init__.py": "price: int = 1\n",
        "app/api/routes.py": "from app.models import size\nfrom . import routes\nname: str = size\n",
        "app/models.py": "size = 1\n",
        "one-service/main.py": BAD,
        "other-service/main.py": "from shop import price\nname: str = price\n",
        "tests/fixtures/broken.py": "def f(:\n",
    }
    faults = {("app/api/routes.py", 3), ("one-service/main.py", 1), ("other-service/main.py", 2)}
    assert places([measure(files)], "mypy") == {(*place, "assignment"): 1 for place in faults}
    assert {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()} == set(files)

    blocked = measure({"app/models.py": "size = (\n"})
    assert [f.rule for f in blocked.findings] == ["syntax"]
    assert {path for path, _ in faults} <= set(blocked.blind)

    def failure(settings):
        return measure({"pyproject.toml": settings}).reason

    assert "cannot read its settings in pyproject.toml" in failure("[tool.mypy]\nfiles = [")
    assert "No module named 'absent'" in failure("[tool.mypy]\nfiles = 'src'\nplugins = 'absent'")
    write(root, {"crash.py": "def plugin(version): raise RuntimeError('out of order')\n"})
    assert "out of order" in failure("[tool.mypy]\nfiles = 'src'\nplugins = 'crash.py'")
    assert "gone" in failure("[tool.mypy]\nfiles = 'gone'")
    twice = measure({"pyproject.toml": "[tool.mypy]\nfiles = '*-service'\nstrct = true"})
    assert ["Duplicate module" in twice.findings[0].message, "one-service/main.py" in twice.blind] == [
        True
    ] * 2
    assert (twice.findings[1].kind, twice.findings[1].path) == ("warning", "pyproject.toml")


@pytest.mark.full
def test_edits_with_the_warm_server(root, referee, monkeypatch):
    """The project's interpreter is not mypy's own, and has a package that the other lacks."""
    toolchains.use(monkeypatch, "mypy")
    venv.create(root / ".venv", symlinks=True)
    [packages] = root.glob(".venv/lib/*/site-packages")
    write(packages, {"only_here/__init__.py": "x = 1\n", "only_here/py.typed": ""})
    app = "import only_here\nfrom lib import size\nn: int = size\n"
    spare = "x = 1  # type: ignore\n"
    mypy = referee(
        {"pyproject.toml": STRICT, "lib.py": "size = 11\n", "app.py": app, "é b.py": spare}, "mypy", None
    )

    def measured():
        return sorted(f"{f.path}:{f.line}" for f in mypy.checks.measure()[0].findings)

    def rewrite(text):
        """As an edit of the same size within the same second."""
        write(root, {"lib.py": text})
        os.utime(root / "lib.py", (1, 1))
        return mypy.edit({})

    rewrite("size = 11\n")
    assert measured() == ["é b.py:1"]
    [server] = (child for child in psutil.Process().children() if "mypy_server" in " ".join(child.cmdline()))
    assert rewrite("size = ''\n") == ([], ["app.py:3"])
    assert measured() == ["app.py:3", "é b.py:1"]
    assert mypy.edit({"new.py": BAD}) == ([], ["new.py:1"])
    assert mypy.edit({"lib.py": "size = 1 1\n"}) == ([], ["lib.py:1"])
    assert mypy.edit({"lib.py": "size = 1\n"}) == (["app.py:3", "lib.py:1"], [])
    assert mypy.edit({"é b.py": f"\n{spare}"}) == NOTHING
    assert server.is_running()
    server.kill()
    assert mypy.edit({"new.py": GOOD}) == (["new.py:1"], [])


@pytest.mark.full
def test_a_loop_that_mypy_judges(box):
    toolchains.equip(box, "mypy")
    box.commit({"api/pyproject.toml": STRICT, "api/a.py": BAD})
    box.start("--zero-errors", "--edit-timeout", "60s")
    box.prompt()
    assert "silences mypy" in box.edit({"api/a.py": BAD.replace("\n", "  # type: ignore[assignment]\n")})
    box.write({"api/a.py": BAD})
    assert "a.py:2:1 name-defined" in box.edit({"api/a.py": f"{BAD}missing\n"})

    def servers():
        return [process for process in box.processes() if "mypy_server" in " ".join(process.cmdline())]

    assert servers()
    box.daemons()[0].kill()
    wait_for(lambda: not servers())
    assert box.run("git", "status", "--porcelain", "--ignored").stdout == " M api/a.py\n"


@pytest.mark.full
def test_pyright_stands_in_if_it_is_not_installed(root, scope_of):
    venv.create(root / ".venv", symlinks=True)
    write(root, {"pyproject.toml": STRICT, "uv.lock": "", "a.py": BAD})
    scope = scope_of(root, shell_path=str(root))
    choice = choose_checkers(scope, scan(scope), spares=())
    assert [checker.source for checker in choice.checkers] == ["pyright"]
    assert "`uv add --dev mypy`" in choice.missing[0].reason
