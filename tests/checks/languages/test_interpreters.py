"""Each environment is made by its real manager, with no network, and then has to be found without it."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from loopctl.checks.cold import find_checkers
from loopctl.doctor.interpreter import examine_interpreter
from loopctl.model.scope import Scope
from loopctl.toolkit import interpreter
from loopctl.toolkit.interpreter import (
    find_interpreter,
    project_python,
    shell_variables,
    source_folders,
)
from loopctl.toolkit.worktree_python import prepare_python
from loopctl.workspace.git import git
from tests.support.files import installed, write
from tests.support.toolchains import from_the_system

PROJECT = '[project]\nname = "My_App"\nversion = "1"\nrequires-python = ">=3.9"\n'
PREFIX = "python -c 'import sys; print(sys.prefix)'"


@pytest.fixture
def shell(root, tmp_path, monkeypatch):
    """Runs a line in the project as a user with an empty home folder, and returns its last line."""
    for name in shell_variables():
        monkeypatch.delenv(name)
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))

    def run(line):
        path = f"{installed('python-managers/bin')}:{os.environ['PATH']}"
        quiet = {"VIRTUALENV_NO_SEED": "1", "UV_OFFLINE": "1", "PDM_CHECK_UPDATE": "0", "PATH": path}
        done = subprocess.run(
            line, shell=True, cwd=root, env=shell_variables() | quiet, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip().rpartition("\n")[2]

    return run


def started(root, **fields):
    return Scope(root=str(root), shell_python=sys.executable, shell_variables=shell_variables(), **fields)


def environment(prefix):
    venv.create(prefix, symlinks=True)
    return str(prefix / "bin/python")


@pytest.mark.full
@pytest.mark.parametrize(
    ("why", "files", "variables", "line"),
    [
        ("$UV_PROJECT_ENVIRONMENT", {}, {"UV_PROJECT_ENVIRONMENT": "../own"}, f"uv run {PREFIX}"),
        (
            "Poetry",
            {"pyproject.toml": f"{PROJECT}[tool.poetry]\npackage-mode = false\n"},
            {},
            f"poetry run {PREFIX}",
        ),
        ("PDM", {"pdm.toml": "[venv]\nin_project = false\n"}, {}, f"pdm run {PREFIX}"),
        ("Hatch", {"hatch.toml": "[envs.default]\nskip-install = true\n"}, {}, f"hatch run {PREFIX}"),
        ("Pipenv", {"Pipfile": "[packages]\n"}, {}, f"pipenv run {PREFIX}"),
    ],
    ids=["uv", "poetry", "pdm", "hatch", "pipenv"],
)
def test_a_managers_environment(why, files, variables, line, root, tmp_path, shell, monkeypatch):
    write(root, {"pyproject.toml": PROJECT, **files})
    with monkeypatch.context() as starting_shell:
        for name, value in variables.items():
            starting_shell.setenv(name, value)
        scope, before = started(root), sorted(tmp_path.rglob("*"))
        assert project_python(scope) == sys.executable
        assert sorted(tmp_path.rglob("*")) == before
        prefix = Path(shell(line)).resolve()
    python = str(prefix / "bin/python")
    assert not prefix.is_relative_to(root)

    # The daemon's variables are not the shell's.
    monkeypatch.setenv("HOME", str(tmp_path / "elsewhere"))
    assert project_python(scope) == project_python(scope, "src/inner") == python
    assert why in next(examine_interpreter(scope, ["a.py"])).text
    unrelated = scope.shell_variables | {"VIRTUAL_ENV": sys.prefix}
    assert project_python(scope.but(shell_variables=unrelated)) == python

    above = scope.but(root=str(tmp_path))
    checkers, _ = find_checkers(above, ["a.py", f"{root.name}/b.py"])
    assert [checker.whole.python for checker in checkers] == [sys.executable, python]

    (copy := tmp_path / "copy").mkdir()
    git(copy, "init", "-q")
    layer = Path(prepare_python(scope, copy, adds_source=False).variables["VIRTUAL_ENV"])
    assert layer.is_relative_to(copy)
    assert str(prefix) in shell(f"'{layer}/bin/python' -c 'import sys; print(*sys.path)'")
    if why == "Poetry":
        write(next(prefix.glob("lib/*/site-packages")), {"installed.py": ""})
        environment(prefix.with_name(prefix.name.rpartition("-py")[0] + "-py3.1"))
        assert project_python(scope) == python
    if why == "PDM":
        (root / ".pdm-python").unlink()
        assert project_python(scope) == python


@pytest.mark.full
def test_a_conda_environment(root, tmp_path, shell):
    write(root, {"environment.yml": "name: 'my-app'  # ours\ndependencies: []\n"})
    create = f"{from_the_system('micromamba')} create --quiet --yes --offline --root-prefix {tmp_path}/mamba"
    shell(f"{create} --name other && {create} --file environment.yml")
    for name in ("other", "my-app"):
        # Installing Python would need the network.
        python = environment(tmp_path / "mamba/envs" / name)
    scope = started(root)
    scope.shell_variables["CONDA_PREFIX"] = str(tmp_path / "mamba/envs/other")
    found = find_interpreter(scope)
    assert (found.path, "conda" in found.why) == (python, True)


@pytest.mark.usefixtures("shell")
def test_which_of_several_is_taken(root, monkeypatch):
    write(
        root, {"pyproject.toml": "not [toml", "Pipfile": "", "environment.yml": "name:\n", ".pdm-python": ""}
    )
    assert project_python(started(root)) == sys.executable
    usual, other = environment(root / ".venv"), environment(root / "venv")
    assert project_python(started(root)) == usual
    monkeypatch.setenv("VIRTUAL_ENV", str(root / "venv"))
    assert project_python(started(root)) == other
    assert project_python(started(root, python="/chosen")) == "/chosen"


def test_the_search_path_is_asked_for_again_whenever_it_has_changed(root, monkeypatch):
    python, asked, ask = environment(root / ".venv"), [], interpreter.run_command
    monkeypatch.setattr(interpreter, "run_command", lambda *given: asked.append(given) or ask(*given))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    [packages] = root.glob(".venv/lib/*/site-packages")
    write(root, {"src/a.py": ""})
    assert (source_folders(python, root), source_folders(python, root), len(asked)) == ([], [], 1)
    write(packages, {"app.pth": f"{root}/src\n"})
    assert source_folders(python, root) == [root / "src"]
    write(packages, {"app.pth": f"{root}/later\n"})
    assert source_folders(python, root) == []
    write(root, {"later/a.py": ""})
    assert source_folders(python, root) == [root / "later"]
    monkeypatch.setenv("PYTHONPATH", str(root / "src"))
    assert source_folders(python, root) == [root / "src", root / "later"]
