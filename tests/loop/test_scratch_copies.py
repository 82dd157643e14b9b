"""The start's files pass in a copy while the project's own are broken, and the project stays as it is."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from loopctl.loop.scratch_runs import in_scratch_copy, run_suites_in
from loopctl.model.scope import Scope
from loopctl.workspace import scratch_copy as copying
from loopctl.workspace.project import find_project
from loopctl.workspace.relocation import Relocation
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.tree import capture_ignore_rules
from tests.support import toolchains
from tests.support.files import git, installed, node_modules, write
from tests.support.looping import Run

PYTHON = shlex.quote(sys.executable)
TEST = "import unittest, app\nclass T(unittest.TestCase):\n    def test_it(self): assert app.VALUE == 1\n"
SCRIPT_TEST = """import subprocess, sys, unittest
class T(unittest.TestCase):
    def test_it(self):
        assert subprocess.check_output([sys.prefix + "/bin/app"], env=%s) == b"1\\n"
"""
APP = "VALUE = 1\ndef main(): print(VALUE)\n"
DISCOVER = "-P -m unittest discover -s tests"
BACKENDS = {
    "setuptools": "setuptools.build_meta",
    "poetry": "poetry.core.masonry.api",
}


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))


def shell(folder, line, **variables):
    done = subprocess.run(
        line, shell=True, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def stamps(*tops):
    paths = (
        Path(at, name) for top in tops for at, folders, files in os.walk(top) for name in folders + files
    )
    return {path: path.lstat().st_mtime_ns for path in paths}


def replayed(root, broken, *watched, **settings):
    """Start a loop, break the project, and run the start's files in a copy."""
    run = Run(root, {}, tests_pass=True, checker="ast-grep", **settings)
    assert run.loop.results.standing.score == 0, run.loop.results.files
    write(root, broken)
    before = stamps(root, *watched)
    with in_scratch_copy(run.store.project, run.loop, run.loop.start.tree) as copy:
        outcomes = run_suites_in(copy, run.loop, run.loop.terms.criteria.suites)
    assert stamps(root, *watched) == before
    assert not copy.exists()
    return list(outcomes.values())


def passes(*arguments, **settings):
    outcomes = replayed(*arguments, **settings)
    assert [(outcome.status, getattr(outcome, "findings", outcome)) for outcome in outcomes] == [
        ("measured", ())
    ] * len(outcomes)
    return sum(len(names) for outcome in outcomes for names in outcome.tests_run.values())


def install_editable(package, environment, backend="setuptools", options=""):
    manifest = f"[build-system]\nrequires = []\nbuild-backend = '{BACKENDS[backend]}'\n"
    manifest += "[project]\nname = 'app'\nversion = '1'\nscripts = {app = 'app:main'}\n"
    write(package, {"pyproject.toml": manifest, ".gitignore": ".venv/\nbuild/\n*.egg-info/\n"})
    tools, python = installed("python-managers"), shlex.quote(f"{environment}/bin/python")
    shell(package, f"{PYTHON} -m venv --without-pip {shlex.quote(str(environment))}")
    line = f"{tools}/bin/uv pip install --offline --no-cache --no-build-isolation -p {python} {options} -e ."
    shell(package, line, PYTHONPATH=str(next(tools.glob("lib/*/site-packages"))))
    return python


@pytest.mark.full
@pytest.mark.parametrize(
    ("backend", "folder", "options", "is_inside"),
    [
        ("setuptools", "", "", True),
        ("setuptools", "", "", False),
        ("setuptools", "src/", "-C editable_mode=strict", False),
        ("setuptools", "src/", "", True),
        ("poetry", "", "", False),
    ],
)
def test_an_editable_install_leads_to_the_copy(tmp_path, backend, folder, options, is_inside):
    root, module = tmp_path / "my app", f"{folder}app/__init__.py"
    environment = root / ".venv" if is_inside else tmp_path / "environment"
    # A script that is started with no variables can be redirected only in the copy's own environment.
    script_test = SCRIPT_TEST % ({} if is_inside else None)
    write(root, {module: APP, "tests/test_app.py": TEST, "tests/test_script.py": script_test})
    python = install_editable(root, environment, backend, options)
    command = f"PYTHONPATH=tests {python} {DISCOVER}"
    assert passes(root, {module: APP.replace("1", "2")}, environment, test_command=command) == 2


@pytest.mark.full
def test_packages_with_environments_of_their_own(root, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    for name in ("api", "worker"):
        write(root / name, {"src/app/__init__.py": APP, "tests/test_app.py": TEST})
        install_editable(root / name, root / name / ".venv", "poetry")
    assert passes(root, {f"{name}/src/app/__init__.py": "" for name in ("api", "worker")}) == 2


@pytest.mark.full
def test_pip_does_not_point_an_outer_environment_at_the_copy(root, tmp_path):
    write(root, {"app/__init__.py": APP, "tests/test_app.py": TEST})
    python = install_editable(root, environment := tmp_path / "environment", "poetry")
    tools = next(installed("python-managers").glob("lib/*/site-packages"))
    pip = next(tools.glob("virtualenv/seed/wheels/embed/pip-*.whl")) / "pip"
    command = f"PYTHONPATH={tools} {python} {pip} install --no-index --no-build-isolation -e ."
    command += f" && {python} {DISCOVER}"
    settings = {"test_command": command, "python": f"{environment}/bin/python"}
    assert passes(root, {"app/__init__.py": ""}, environment, **settings) == 1


@pytest.mark.parametrize("way", ["variable", "command", "test"])
def test_the_projects_absolute_path_leads_to_the_copy(root, monkeypatch, way):
    added = f"import sys; sys.path.insert(0, {str(root / 'src')!r})\n" * (way == "test")
    write(root, {"src/app.py": APP, "tests/test_app.py": added + TEST})
    if way == "variable":
        monkeypatch.setenv("PYTHONPATH", str(root / "src"))
    command = f"cd '{root}' && PYTHONPATH='{root}/src' " * (way == "command") + f"{PYTHON} {DISCOVER}"
    assert passes(root, {"src/app.py": ""}, test_command=command) == 1


@pytest.mark.full
def test_a_script_that_goes_back_to_the_project_proves_nothing(root):
    write(
        root, {"a.test.js": "require('node:test')('it', () => {});", "test.sh": f"cd '{root}'; node --test"}
    )
    (outcome,) = replayed(root, {}, test_command="sh test.sh")
    assert "left the copy" in outcome.reason


@pytest.mark.parametrize(
    ("line", "moved"),
    [
        ("cd {home}/app && x --dir={home}/app/a/", "cd /copy && x --dir=/copy/a/"),
        ('cd ~/app; cd "$HOME/app/a"; cd {home}/alias/a', 'cd /copy; cd "/copy/a"; cd /copy/a'),
        ("{home}/app-2 /mnt{home}/app ./app http://host/app", None),
        ("{home}/app/tools/run", None),
    ],
)
def test_paths_in_a_command(tmp_path, monkeypatch, line, moved):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path, {"app/tools/run": ""})
    (tmp_path / "app/tools/run").chmod(0o755)
    (tmp_path / "alias").symlink_to("app")
    line = line.format(home=tmp_path)
    assert Relocation(tmp_path / "app", Path("/copy")).command(line) == (moved or line)


@pytest.mark.full
def test_tox_keeps_its_environments_between_copies(root, monkeypatch):
    settings = "[testenv]\nskip_install = true\ncommands = python -m unittest\n"
    write(root, {"app.py": APP, "test_app.py": TEST, "tox.ini": settings, ".gitignore": ".tox\n"})
    monkeypatch.setenv("VIRTUALENV_NO_SEED", "1")
    assert passes(root, {"app.py": ""}, test_command=f"{installed('python-runners/bin/tox')} -e py") == 1
    assert list(find_project(root).state.glob("builds/*/.tox/py/pyvenv.cfg"))


@pytest.mark.full
def test_a_workspace_link_leads_to_the_copy_and_caches_stay_there(root):
    test = "import { expect, test } from 'vitest'; import one from '@my/lib';"
    test += "test('it', () => expect(one).toBe(1));"
    manifest = {"workspaces": ["packages/*"], "type": "module", "scripts": {"test": "vitest run"}}
    library = {"name": "@my/lib", "version": "1.0.0", "type": "module", "main": "dist/index.js"}
    files = {"package.json": json.dumps(manifest), "packages/lib/package.json": json.dumps(library)}
    files |= {"packages/lib/dist/index.js": "export { default } from '../one.js';", "a.test.js": test}
    files |= {"packages/lib/one.js": "export default 1;", "vitest.config.js": "export default {};"}
    write(root, files | {".gitignore": "dist\nnode_modules\n"})
    shell(root, "npm install --offline --no-audit")
    (root / "node_modules/.bin").mkdir(exist_ok=True)
    for name in ("vitest", ".bin/vitest"):
        (root / "node_modules" / name).symlink_to((node_modules("vitest") / name).resolve())
    assert passes(root, {"packages/lib/one.js": "export default 2;"}) == 1


@pytest.mark.full
def test_packages_and_settings_above_the_project(tmp_path):
    test = "import assert from 'assert'; import test from 'node:test'; import one from 'app/one.js';"
    test += "import two from '../sibling/two.js'; test('it', () => assert.equal(one + two, 3));"
    above, root = tmp_path / "above", tmp_path / "above/app"
    write(above, {"package.json": '{"type": "module"}', "sibling/two.js": "export default 2;"})
    write(root, {"one.js": "export default 1;", "a.test.js": test})
    (above / "node_modules").mkdir()
    (above / "node_modules/app").symlink_to("../app")
    assert passes(root, {"one.js": "export default 0;"}, above, test_command="node --test") == 1


@pytest.mark.full
def test_cargo_builds_apart_from_the_project(root, monkeypatch):
    toolchains.use(monkeypatch, "cargo")
    source = "#[test]\nfn it() { assert_eq!(1, 1); }\n"
    manifest = "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2021'\n[lib]\ndoctest = false\n"
    write(root, {"Cargo.toml": manifest, "src/lib.rs": source, ".gitignore": "/target\n"})
    assert passes(root, {"src/lib.rs": "broken"}, test_command="cargo test") == 1
    assert list(find_project(root).state.glob("builds/*/target/debug/deps/app-*"))


def copy_of(root, **options):
    project, scope = find_project(root), Scope(root=str(root), ignore=capture_ignore_rules(root))
    project.make_state_folder()
    return copying.scratch_copy(project, scope, Snapshots(project).now(scope), **options)


def test_which_ignored_files_come_along(root, monkeypatch):
    monkeypatch.setattr(copying, "MOST_BYTES", 100)
    monkeypatch.setattr(copying, "MOST_IN_A_FOLDER", 5)
    wanted = ["app/_version.py", "app/fast.so", "app.egg-info/PKG-INFO", "build/lib/a.py"]
    unwanted = [".cache/a", "build/a.pyc", "new.env", *(f"data/{n}" for n in range(6))]
    rules = "_version.py\n*.so\n*.egg-info\nbuild\n.cache\n*.env\ndata\n"
    write(root, dict.fromkeys(wanted + unwanted, "x") | {".gitignore": rules, "huge.so": "x" * 101})
    with copy_of(root, without=["new.env"]) as copy:
        files = {str(path.relative_to(copy.root)) for path in copy.root.rglob("*") if path.is_file()}
    assert files == {".gitignore", *wanted}


def test_a_submodule_comes_along_and_an_absolute_link_stays_in_the_copy(root, tmp_path):
    write(tmp_path / "library", {"a.txt": "a"})
    shell(tmp_path / "library", "git init -q && git add . && git commit -qm A")
    shell(root, "git init -q && git -c protocol.file.allow=always submodule add -q ../library")
    (root / "link").symlink_to(root / "library/a.txt")
    git(root, "commit", "-qm", "B")
    with copy_of(root) as copy:
        (copy.root / "link").write_text((copy.root / "link").read_text() + "b")
        assert (copy.root / "library/a.txt").read_text() == "ab"
        assert git(copy.root, "rev-parse", "HEAD") == git(root, "rev-parse", "HEAD")
    assert (root / "library/a.txt").read_text() == "a"


def test_a_killed_processs_copy_is_cleared_and_a_live_one_is_not(root):
    write(root, {"a.txt": ""})
    if not (child := os.fork()):
        try:
            with copy_of(root) as copy:
                write(copy.root, {"locked/litter": ""})
                (copy.root / "locked").chmod(0o500)
                os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    (shelf,) = Path(tempfile.gettempdir()).glob("loopctl-copies-*")
    assert list(shelf.rglob("litter"))
    with copy_of(root) as first, copy_of(root) as second:
        assert first.root != second.root
        assert (first.root / "a.txt").exists()
        assert not list(shelf.rglob("litter"))
    assert not list(shelf.iterdir())
