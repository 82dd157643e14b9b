"""basedpyright, ty and ruff as a project's own tools, against the real programs."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from loopctl.checks.cold import measure_cold
from loopctl.checks.project_tools import choose_checkers
from loopctl.workspace.tree import scan
from tests.support import toolchains
from tests.support.checkers import kinds, places, ruff_says, ty_says
from tests.support.files import git, installed, write
from tests.support.sandbox import BAD, GOOD

pytestmark = pytest.mark.full

TOML = "pyproject.toml"


@pytest.fixture
def choose(root, scope_of, monkeypatch):
    """Writes files, and returns the choice of checkers that they lead to."""
    toolchains.use(monkeypatch, "ty", "ruff")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{installed('basedpyright/bin')}")

    def run(files):
        write(root, files)
        return choose_checkers(scope_of(root), scan(scope_of(root)), spares=())

    return run


@pytest.fixture
def inflection(root):
    """A real project, with faults planted in it."""
    shutil.copytree(installed("inflection/source"), root, dirs_exist_ok=True)
    (root / "setup.cfg").unlink()  # It chooses mypy.
    with (root / "inflection/__init__.py").open("a") as source:
        source.write("import os\nnumber: int = camelize(3)\nprint(missing)\n")


def basedpyright_says(root):
    command = ["basedpyright", "--pythonpath", sys.executable]
    output = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False).stdout
    found = re.findall(rf"(?m)^ +{re.escape(str(root))}/(.+):(\d+):\d+ - (error|warning)", output)
    return Counter((path, int(line), kind) for path, line, kind in found)


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({TOML: "[tool.basedpyright]"}, "basedpyright"),
        ({TOML: "[tool.pyright]\n[dependency-groups]\ndev = ['basedpyright>=1']"}, "basedpyright"),
        ({"pyrightconfig.json": "{}", "requirements-dev.txt": "basedpyright==1.40.2"}, "basedpyright"),
        ({TOML: "[tool.pyright]\n# basedpyright is too strict"}, "pyright"),
        ({TOML: "[dependency-groups]\ndev = ['basedpyright', 'mypy', 'ruff', 'ty']"}, "pyright"),
        ({TOML: "[tool.mypy]\n[tool.pyright]"}, "pyright mypy"),
        ({TOML: "[tool.ty.rules]\n[tool.ruff]\nline-length = 100"}, "ty ruff"),
        ({TOML: "[tool.ruff]\nline-length = 100\n[tool.ruff.format]\nquote-style = 'single'"}, "pyright"),
        ({"ruff.toml": "[format]\n[lint]\nselect = ['F']"}, "pyright ruff"),
        ({".ruff.toml": "not toml"}, "pyright ruff"),
    ],
)
def test_the_settings_choose(files, chosen, choose):
    assert " ".join(checker.source for checker in choose({"a.py": GOOD, **files}).checkers) == chosen


@pytest.mark.usefixtures("inflection")
def test_basedpyright_on_a_real_project(root, choose, warm_checks, cold_runs):
    scope = choose({TOML: "[tool.basedpyright]\ninclude = ['inflection']"}).scope
    expected = basedpyright_says(root)
    assert {kind for _, _, kind in expected} == {"error", "warning"}
    assert kinds(warm_checks(scope).measure(), "basedpyright") == expected
    assert not cold_runs


def test_basedpyrights_baseline_is_obeyed_and_left_as_it_is(root, choose, warm_checks, monkeypatch):
    monkeypatch.setenv("CI", "true")
    scope = choose({TOML: "[tool.basedpyright]\nbaselineFile = 'old.json'", "a.py": BAD, "b.py": BAD}).scope
    subprocess.run(["basedpyright", "--writebaseline"], cwd=root, capture_output=True, check=False)
    baseline = (root / "old.json").read_text()
    write(root, {"b.py": GOOD})
    assert places(measure_cold(scope, 120), "basedpyright") == {}
    write(root, {"c.py": BAD})
    assert places(warm_checks(scope).measure(), "basedpyright") == {("c.py", 1, "reportAssignmentType"): 1}
    assert (root / "old.json").read_text() == baseline


def test_pyright_stands_in_for_a_basedpyright_that_would_rewrite_its_baseline(root, choose):
    write(root, {".venv/bin/basedpyright": "#!/bin/sh\necho Unexpected option $1. >&2\n"})
    (root / ".venv/bin/basedpyright").chmod(0o755)
    (root / ".venv/bin/python").symlink_to(sys.executable)
    choice = choose({TOML: "[tool.basedpyright]", ".basedpyright/baseline.json": "{}", "a.py": GOOD})
    assert [checker.source for checker in choice.checkers] == ["pyright"]
    assert "Upgrade it" in choice.left_out["basedpyright"]


@pytest.mark.usefixtures("inflection")
def test_ty_and_ruff_on_a_real_project(root, choose):
    git(root, "init", "-q")
    cell = {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": None,
        "source": "import re",
    }
    files = {
        TOML: "[tool.ty.src]\nexclude = ['notes']\n[tool.ruff]\nfix = true\nextend = 'shared/base.toml'",
        "shared/base.toml": "exclude = ['setup.py']\n[lint]\nselect = ['E', 'F', 'UP']",
        "docs/ruff.toml": "[lint]\nselect = ['D']",
        "notes/a.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}),
        # With `exclude` set, only git's rules keep ruff from these.
        ".gitignore": "downloads\n",
        "downloads/other/ruff.toml": "required-version = '<0.1'",
        "downloads/other/a.py": "",
    }
    scope = choose(files).scope
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    outcomes = measure_cold(scope, 120)
    assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before
    assert kinds(outcomes, "ty") == ty_says(root) != {}
    assert kinds(outcomes, "ruff") == ruff_says(root) + Counter({("notes/a.ipynb", 1, "error"): 1})
    assert {"ruff check --no-fix", "cd docs && ruff check"} <= set(scope.commands)

    write(root, {TOML: "[tool.ty]\nunknown = 1\n[tool.ruff]\nrequired-version = '<0.1'"})
    reasons = {each.source: each.reason for each in measure_cold(scope, 120) if each.status == "unavailable"}
    assert "unknown" in reasons["ty"]
    assert "Required version `<0.1`" in reasons["ruff"]
