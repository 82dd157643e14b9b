"""A worktree's tests import its own code, and its installs leave the user's packages alone."""

import shlex
import sys

import pytest

from loopctl.delivery.worktrees import make_worktree, set_up
from loopctl.loop.scratch_runs import with_variables
from loopctl.model.scope import Scope
from loopctl.toolkit.interpreter import shell_python
from loopctl.workspace.installed import Installed
from tests.support.crew import Crew, after_landing
from tests.support.files import installed, write
from tests.support.relay import PLAN, Relay, checklist, subjects, tick
from tests.support.toolchains import from_the_system
from tests.support.worktrees import SAVE, inside, must, sh, worktree_of

PYTHON = shlex.quote(sys.executable)
APP = "count = 1\ndef main(): print(count)\n"
MANIFEST = """\
[build-system]
requires = []
build-backend = 'setuptools.build_meta'
[project]
name = 'app'
version = '1'
scripts = {app = 'app:main'}
[tool.uv]
no-build-isolation = true
"""
IMPORT = "-I -c 'import app; app.main()'"
TEST = "import unittest, app\nclass Test(unittest.TestCase):\n    def test(self): assert app.count == 2\n"


def site_of(environment):
    return next(environment.glob("lib/*/site-packages"))


@pytest.fixture
def installers(monkeypatch):
    """Puts uv on PATH, with what it needs to build a project with no network. Returns pip."""
    tools = installed("python-managers")
    monkeypatch.setenv("UV", str(tools / "bin/uv"))
    monkeypatch.setenv("PYTHONPATH", str(site_of(tools)))
    for name in ("UV_OFFLINE", "UV_NO_CACHE", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.setenv(name, "1")
    return next(site_of(tools).glob("virtualenv/seed/wheels/embed/pip-*.whl")) / "pip"


@pytest.mark.full
@pytest.mark.parametrize(
    ("folder", "place", "setup"),
    [
        ("src/", ".venv", "$UV run app"),
        ("", ".venv", "$UV venv && $UV pip install -e ."),
        ("src/", "../outer", "$UV pip install -e ."),
        ("", "../outer", "python {pip} install --no-index --no-build-isolation -e ."),
    ],
)
def test_an_editable_install_is_the_worktrees_own(root, monkeypatch, installers, folder, place, setup):
    module, environment = f"{folder}app/__init__.py", (root / place).resolve()
    write(root, {module: APP, "pyproject.toml": MANIFEST, ".gitignore": ".venv/\n*.egg-info/\n"})
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    sh(root, f"{SAVE}; {PYTHON} -m venv --without-pip {place}; $UV pip install -e .")
    before, users = (
        Installed(root).fingerprint([environment], deep=True),
        shlex.quote(f"{environment}/bin/python"),
    )

    made = worktree_of(root)
    write(made.root, {module: APP.replace("1", "2")})

    ways = f"cd /; app; python {IMPORT}; {users} {IMPORT.removeprefix('-I')}"
    assert inside(made, ways).split() == ["2", "2", "2"]
    [made] = set_up([made], setup.format(pip=installers), 600)
    assert inside(made, ways).split() == ["2", "2", "2"]
    made.remove()
    assert Installed(root).fingerprint([environment], deep=True) == before
    assert sh(root, f"{users} {IMPORT}") == "1"


def test_an_environment_that_the_setup_makes_is_used(root):
    write(root, {"requirements.txt": "", ".gitignore": ".venv\n"})
    sh(root, SAVE)
    made = worktree_of(root, "python3 -m venv --without-pip .venv")
    assert inside(made, "command -v python; git status --porcelain") == f"{made.root}/.venv/bin/python"


def test_a_worktree_of_a_worktree_imports_its_own_code(root, monkeypatch):
    write(root, {"src/app.py": APP})
    sh(root, f"{SAVE}; {PYTHON} -m venv --without-pip ../outer")
    (site_of(root.parent / "outer") / "app.pth").write_text(f"{root}/src\n")
    monkeypatch.setenv("VIRTUAL_ENV", str(root.parent / "outer"))
    first = worktree_of(root)

    with with_variables(first.environment):
        second = worktree_of(first.root)

    write(second.root, {"src/app.py": APP.replace("1", "2")})
    assert inside(second, f'python {IMPORT}; echo "$LOOPCTL_ORIGIN"').splitlines() == ["2", str(root)]
    outer = shlex.quote(f"{root.parent}/outer/bin/python")
    assert inside(second, f"git clean -qffdx; {outer} {IMPORT.removeprefix('-I')}") == "2"
    second.remove()
    assert not second.root.parent.exists()


@pytest.mark.parametrize(
    ("source", "place", "extra", "count"),
    [
        ("src/app.py", ".venv", "", "2"),
        ("app/__init__.py", "../outer", "", "2"),
        ("api/src/app/__init__.py", "../outer", "", "2"),
        ("src/app/__init__.py", "../outer", "app/fast.so", "1"),
    ],
)
def test_the_source_comes_before_an_installed_copy(root, monkeypatch, source, place, extra, count):
    write(root, {source: APP, "api/setup.py": "", ".gitignore": ".venv\n"})
    sh(root, f"{SAVE}; {PYTHON} -m venv --without-pip {place}")
    monkeypatch.setenv("VIRTUAL_ENV", str((root / place).resolve()))
    write(site_of(root / place), {source[source.index("app") :]: APP, extra or "other.py": ""})

    made = make_worktree(Scope(root=str(root), shell_python=shell_python()), [], root=root.parent / "job")

    write(made.root, {source: APP.replace("1", "2")})
    assert inside(made, f"cd /; python {IMPORT.removeprefix('-I')}") == count


def test_a_lone_worktree_imports_a_source_that_is_not_installed(root):
    write(root, {"src/app.py": APP, ".gitignore": ".venv\n"})
    sh(root, f"{SAVE}; {PYTHON} -m venv --without-pip .venv")
    assert inside(worktree_of(root), f"python {IMPORT.removeprefix('-I')}") == "1"


def test_the_layer_is_over_the_interpreter_that_a_shim_chooses_and_no_linter_sees_it(root, monkeypatch):
    shim = f'#!/bin/sh\n[ -e .python-version ] && exec {shlex.quote(str(root.parent))}/own/bin/python "$@"\n'
    write(root, {"api/setup.py": "", ".python-version": "own", "venv.py": "1 / 0", "../shims/python3": shim})
    sh(root, f"{SAVE}; chmod +x ../shims/python3; cd ..; {PYTHON} -m venv --without-pip own")
    write(site_of(root.parent / "own"), {"app.py": APP})
    monkeypatch.setenv("PATH", f"{root.parent}/shims", prepend=":")
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)

    made = worktree_of(root)

    line = f"cd /; python3 {IMPORT}; cd - >/dev/null; git status --porcelain; find .w* -name '*.py'"
    assert inside(made, line) == "1"


def test_packages_are_copies_and_links_lead_into_the_worktree(root):
    write(root, {".gitignore": "node_modules\n", "own/index.js": "", "../beside/index.js": ""})
    write(root, {"node_modules/dep/index.js": "theirs", "node_modules/.cache/stale": ""})
    sh(root, f'{SAVE}; cd node_modules; ln -s ../own near; ln -s "{root}/own" far; ln -s ../../beside .')

    made = worktree_of(root, "echo patched >node_modules/dep/index.js").root

    ends = [(made / "node_modules" / name).resolve() for name in ("near", "far", "beside")]
    assert ends == [made / "own", made / "own", root.parent / "beside"]
    assert (root / "node_modules/dep/index.js").read_text() == "theirs"
    assert not (made / "node_modules/.cache").exists()


@pytest.mark.parametrize("flags", [("--jobs", "2"), ("--worktree",)])
def test_the_verdict_is_that_of_the_worktrees_code(box, flags):
    """Each command fails on the main folder's code, which the outer environment and the paths lead to."""
    here = f"grep -q 2 '{box.root}/src/app.py'"
    box.commit({"src/app.py": APP, "tests/test_app.py": TEST, PLAN: checklist("a") + f"  Verify: `{here}`\n"})
    must(box, f"{PYTHON} -m venv --without-pip ../outer")
    (site_of(box.base / "outer") / "app.pth").write_text(f"{box.root}/src\n")
    box.env |= {"VIRTUAL_ENV": f"{box.base}/outer", "PATH": f"{box.base}/outer/bin:{box.env['PATH']}"}
    relay = Relay(box, f"sed -i.old s/1/2/ src/app.py; rm src/*.old; {tick('a')}")

    setup = ("--setup", "touch generated", "--check", "test -e generated")
    assert relay.run(*flags, *setup, "--tests-pass", "--check", here) == 0, relay.result.stdout

    assert (relay.agents, subjects(box, "--all")) == (1, ["a"])
    assert ".worktree-python" not in box.loopctl("status", "--json").stdout


@pytest.mark.full
def test_a_node_workspace_and_a_package_that_another_task_added(box):
    from_the_system("npm")
    top = '{"name": "top", "workspaces": ["own"]}'
    box.commit({PLAN: checklist("a", "b"), "package.json": top, "own/index.js": "exports.n = 1"})
    box.write({"own/package.json": '{"name": "own", "version": "1.0.0"}', "check.js": "require('own')\n"})
    write(box.base / "package", {"package.json": '{"name": "dep", "version": "1.0.0"}', "index.js": ""})
    npm = "npm install --offline --no-audit --no-fund --silent"
    must(box, f"{npm}; git add -A; git commit -qm installed; tar -czf ../dep.tgz -C .. package")
    first = f"await b; {npm} {box.base}/dep.tgz; echo \"require('dep')\" >>check.js; tick"
    crew = Crew(box, a=first, b=f"{after_landing(box, 'a')}; echo 'exports.n = 2' >own/index.js; tick")

    check = 'node check.js && { [ "$LOOPCTL_TASK" != b ] || node -e \'process.exit(require("own").n - 2)\'; }'
    assert crew.run("--check", check) == 0, crew.result.stdout

    assert (crew.turns(), subjects(box)[1:]) == (2, ["a", "b"])
    assert not (box.root / "node_modules/dep").exists()
