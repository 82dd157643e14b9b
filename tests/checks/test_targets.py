"""A checker is held to the paths that the project's scripts give it."""

import json

import pytest

from loopctl.checks.choosing import paths_for
from loopctl.checks.targets import scripted_targets
from loopctl.model.scope import Scope
from tests.support.files import write

PYTHON = ["lib/b.py", "setup.py", "src/a.py", "tests/test_a.py"]
SCRIPTS = ["build.js", "src/a.js", "tests/a.js"]


def scripts(*commands):
    return {"package.json": json.dumps({"scripts": {str(at): each for at, each in enumerate(commands)}})}


@pytest.mark.parametrize(
    ("tool", "files", "taken"),
    [
        ("eslint", scripts("eslint --ext .js src && tsc"), ["src/a.js"]),
        ("eslint", scripts('eslint "src/**/*.{js,ts}"', "eslint tests/"), SCRIPTS[1:]),
        ("eslint", scripts("eslint src", "eslint --fix"), SCRIPTS),
        ("eslint", scripts('eslint src "**/*.js"'), SCRIPTS),
        ("biome", scripts("biome check --write ./src"), ["src/a.js"]),
        ("ruff", {"Makefile": "lint:\n\t.venv/bin/ruff check \\\n src\n"}, ["src/a.py"]),
        ("ruff", {"Makefile": "a:\n\truff check src", ".pre-commit-config.yaml": "- id: ruff"}, PYTHON),
        ("ruff", {"Makefile": "a:\n\truff check src", ".github/workflows/a.yml": "run: ruff check"}, PYTHON),
        # src may import lib.
        ("mypy", {"tox.ini": "deps =\n mypy\ncommands = mypy src {posargs}"}, ["lib/b.py", "src/a.py"]),
        ("mypy", {"noxfile.py": 'i("mypy", "pytest")\nrun("mypy", "src")'}, ["lib/b.py", "src/a.py"]),
        ("mypy", {"Makefile": "a:\n\tmypy src $(MORE)"}, PYTHON),
        ("mypy", {"Makefile": "a:\n\tmypy src\n\tmypy -p tests"}, PYTHON),
    ],
)
def test_only_paths_that_every_run_leaves_out_are_dropped(root, tool, files, taken):
    paths, set_up = PYTHON if tool in ("mypy", "ruff") else SCRIPTS, {tool: {"": "settings"}}
    write(root, dict.fromkeys(paths, "") | files)
    scope = Scope(root=str(root)).but(
        set_up=set_up, targets=scripted_targets(Scope(root=str(root)), set_up, paths)
    )
    assert list(paths_for(scope, tool, paths)) == taken


def test_a_script_that_is_narrowed_during_the_loop_hides_nothing(root):
    write(root, dict.fromkeys(SCRIPTS, "") | scripts("eslint src"))
    set_up = {"eslint": {"": "eslint.config.js"}}
    assert scripted_targets(Scope(root=str(root)).but(set_up=set_up), set_up, SCRIPTS) == {}
