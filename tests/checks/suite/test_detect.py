import shlex
import sys

import pytest

from loopctl.checks.suite.detect import detect_test_command
from tests.support.files import write

PYTEST = f"{shlex.quote(sys.executable)} -m pytest"
PACKAGE = '{"scripts": {"test": "vitest"}}'


def program(path, body=""):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, None),
        ({"tests/test_a.py": "", "package.json": PACKAGE}, PYTEST),
        ({"pyproject.toml": "[tool.pytest.ini_options]", "Cargo.toml": ""}, PYTEST),
        ({"pyproject.toml": ""}, PYTEST),
        ({"src/app.py": ""}, PYTEST),
        ({"package.json": PACKAGE, "build.py": "", "node_modules/x/test_a.py": ""}, "npm test"),
        ({"package.json": PACKAGE.encode("utf-16"), "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": PACKAGE, "yarn.lock": ""}, "yarn test"),
        (
            {"package.json": '{"packageManager": "pnpm@9", "scripts": {"test": "x"}}', "yarn.lock": ""},
            "pnpm test",
        ),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}, None),
        ({"package.json": "[", "go.mod": ""}, "go test ./..."),
        ({"Cargo.toml": "", "env/pyvenv.cfg": "", "env/lib/test_a.py": ""}, "cargo test"),
        ({"AGENTS.md": "- Tests: `make check`", "test_a.py": ""}, "make check"),
        ({"AGENTS.md": "- Tests: `[test command]`", "Cargo.toml": ""}, "cargo test"),
        ({".ralph/AGENT.md": "\ufeff## Running Tests\r\n```bash\r\nmake test\r\n```\r\n"}, "make test"),
    ],
)
def test_detection(root, files, expected):
    write(root, files)
    assert detect_test_command(root, root, sys.executable) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"AGENTS.md": "- Tests: `make test`", "app/a.py": ""}, "cd .. && make test"),
        ({"AGENTS.md": "- Tests: `make test`", "yarn.lock": "", "app/package.json": PACKAGE}, "yarn test"),
        ({"pyproject.toml": "", "app/test_a.py": ""}, PYTEST),
        ({"pyproject.toml": "", "tests/test_a.py": "", "app/a.py": ""}, f"cd .. && {PYTEST}"),
    ],
)
def test_started_below_the_root(root, files, expected):
    write(root, files)
    assert detect_test_command(root, root / "app", sys.executable) == expected


def test_the_projects_own_programs_are_named_by_relative_path(root):
    python = program(root / "my env/bin/python")
    write(root, {"app/test_a.py": ""})
    assert detect_test_command(root, root / "app", python) == "'../my env/bin/python' -m pytest"
    program(root / "my env/bin/pytest")
    write(root, {"AGENTS.md": "- Tests: `pytest -q`"})
    assert detect_test_command(root, root, python) == "'my env/bin/pytest' -q"


def test_pytest_on_path_serves_an_interpreter_without_it(root, tmp_path, monkeypatch):
    python = program(root / ".venv/bin/python", "exit 1")
    write(root, {"test_a.py": ""})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert detect_test_command(root, root, python) == ".venv/bin/python -m pytest"
    program(tmp_path / "bin/pytest")
    assert detect_test_command(root, root, python) == "pytest"
