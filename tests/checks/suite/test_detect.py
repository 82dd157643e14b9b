import json
import shlex
import sys

import pytest

from loopctl.checks.suite.detect import detect_suites, detect_test_command
from loopctl.model.scope import Scope
from tests.support.files import write

PYTHON = shlex.quote(sys.executable)
PYTEST = f"{PYTHON} -m pytest"
DJANGO = f"{PYTHON} manage.py test --noinput"
TEST = "def test_a(): assert 1\n"
CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
NODE_TEST = "require('node:test')('a', () => {});\nconst test = require('node:test');\ntest('b', () => {});\n"
SETTINGS = "[tool.pytest.ini_options]\n"
MANAGE = "from django.core.management import execute_from_command_line\n"


def package(**scripts):
    return json.dumps({"scripts": {name.replace("_", ":"): script for name, script in scripts.items()}})


WEB = {"web/package.json": package(test="vitest"), "web/a.test.ts": ""}
API = {"api/pyproject.toml": "", "api/tests/test_a.py": TEST}


def program(path, body=""):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return str(path)


def suites(root, files, **scope):
    write(root, files)
    found = detect_suites(Scope(root=str(root), shell_python=sys.executable, **scope), list(files))
    return [f"{each.suite.name}: {each.suite.command}" for each in found]


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": SETTINGS, "app.py": "", "AGENTS.md": "- Tests: `pytest`\n- `make test`"},
        {"test_data.py": "ROWS = [1]\nclass TestData: pass\n", "tests/__init__.py": ""},
        {"test_connection.py": "def test_it(): print(1)\nif __name__ == '__main__': test_it()\n"},
        {"examples/test_a.py": TEST, "vendor/x/a_test.go": "func TestA(", "node_modules/x/test_a.py": TEST},
        {"manage.py": MANAGE, "polls/tests.py": "from django.test import TestCase\n"},
        {"package.json": package(test='echo "Error: no test specified" && exit 1'), "test.js": "run();"},
        {"package.json": package(test="vitest"), "src/a.ts": ""},
        {"package.json": package(test="playwright test"), "tests/a.spec.ts": "test('a', () => {});"},
        {"package.json": package(test="mocha --watch"), "test/a.js": "it('a', () => {});"},
        {"go.mod": "", "a.go": "", "Cargo.toml": "", "src/lib.rs": "fn a() {}"},
    ],
)
def test_what_only_looks_like_tests_makes_no_suite(root, files):
    assert suites(root, files) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"test_a.py": "def test_a(:\n"}, [f"Python: {PYTEST}"]),
        ({"tests.py": CASE}, [f"Python: {PYTEST} -o 'python_files=test*.py *_test.py'"]),
        ({"pytest.ini": "[pytest]\npython_files = check_*.py\n", "check_a.py": TEST}, [f"Python: {PYTEST}"]),
        ({"test_a.py": TEST, **WEB}, [f"Python: {PYTEST}", "JavaScript in web: cd web && npm test"]),
        (
            {"test_a.py": TEST, "examples/test_b.py": TEST, **API},
            [f"Python: {PYTEST} --ignore=api --ignore=examples", f"Python in api: cd api && {PYTEST}"],
        ),
        ({"pyproject.toml": SETTINGS, **API}, [f"Python: {PYTEST}", f"Python in api: cd api && {PYTEST}"]),
        (
            {"pyproject.toml": SETTINGS, **API, "api/pyproject.toml": SETTINGS},
            [f"Python in api: cd api && {PYTEST}"],
        ),
        (
            {"my site/manage.py": MANAGE, "my site/a/tests.py": CASE},
            [f"Python in my site: cd 'my site' && {DJANGO}"],
        ),
        (
            {"manage.py": MANAGE, "a/test_a.py": TEST, "pytest.ini": "DJANGO_SETTINGS_MODULE = s"},
            [f"Python: {PYTEST}"],
        ),
        (
            {
                "package.json": package(test="run-s test:*", test_unit="vitest", test_e2e="cypress run"),
                "src/__tests__/a.ts": "",
                "yarn.lock": "",
            },
            ["JavaScript: yarn run test:unit"],
        ),
        (
            {"package.json": package(test="turbo run test"), "pnpm-lock.yaml": "", **WEB},
            ["JavaScript: pnpm test", "JavaScript in web: cd web && pnpm test"],
        ),
        (
            {"package.json": package(test="jest"), "bun.lock": "", **WEB},
            ["JavaScript in web: cd web && bun run test"],
        ),
        (
            {"package.json": package(test="ng test"), "a.spec.ts": ""},
            ["JavaScript: npm test -- --watch=false"],
        ),
        ({"api/requirements.txt": "", "api/test_a.py": TEST}, [f"Python in api: cd api && {PYTEST}"]),
        ({"a/__init__.py": "", "a/setup.py": "", "a/test_a.py": TEST}, [f"Python: {PYTEST}"]),
        ({"tests/pytest.ini": "", "tests/test_a.py": TEST}, [f"Python: {PYTEST} tests"]),
        ({"a.test.js": NODE_TEST}, ["JavaScript: node --test"]),
        (
            {"a.test.js": NODE_TEST, **WEB},
            ["JavaScript: node --test ./a.test.js", "JavaScript in web: cd web && npm test"],
        ),
        ({"a.test.ts": "import { test } from 'bun:test';\ntest('a', () => {});"}, ["JavaScript: bun test"]),
        (
            {"go.mod": "", "a_test.go": "func TestA(", "x/go.mod": "", "x/a_test.go": "func TestA("},
            ["Go: go test ./...", "Go in x: cd x && go test ./..."],
        ),
        (
            {"Cargo.toml": "[workspace]", "a/Cargo.toml": "", "a/src/lib.rs": "#[test]\nfn a() {}"},
            ["Rust: cargo test --workspace"],
        ),
    ],
)
def test_a_suite_for_each_language_and_package(root, files, expected):
    assert suites(root, files) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"CLAUDE.md": "- `cd api && tox`\n- `cd web && npm run test:ci`", **API, **WEB},
            ["Python in api: cd api && tox", "JavaScript in web: cd web && npm run test:ci"],
        ),
        (
            {".claude/CLAUDE.md": "See @../docs/a.md", "docs/a.md": "```\nnox\ngo test ./...\n```", **API},
            ["Python in api: cd api && nox"],
        ),
        (
            {"AGENTS.md": "- `pnpm --filter ui test`\n- `npm --prefix web run test:ci`", **WEB},
            ["JavaScript in web: cd web && npm run test:ci"],
        ),
        ({"web/AGENTS.md": "Run `yarn test`.", **WEB}, ["JavaScript in web: cd web && yarn test"]),
        ({"AGENTS.md": "- Tests: `make check`", "test_a.py": TEST}, ["Tests: make check"]),
        (
            {"AGENTS.md": "- Tests: `make check`", **API, **WEB},
            [
                "Tests: make check",
                f"Python in api: cd api && {PYTEST}",
                "JavaScript in web: cd web && npm test",
            ],
        ),
        ({"AGENTS.md": "- `mvn test`", "src/test/java/ATest.java": ""}, ["Tests: mvn test"]),
        (
            {"AGENTS.md": "- `npm run test:e2e`\n- `cd gone && jest`", **WEB},
            ["JavaScript in web: cd web && npm test"],
        ),
    ],
)
def test_named_commands_take_the_place_of_detected_ones(root, files, expected):
    assert suites(root, files) == expected


def test_the_loops_folder_and_scope_narrow_the_list(root):
    files = {**API, **WEB, "api/src/a.py": "", "CLAUDE.md": "- `make test`\n- `cd web && yarn test`"}
    assert suites(root, files, folder="web") == ["JavaScript in web: yarn test"]
    assert suites(root, files, folder="api/src") == [f"Python in api: cd .. && {PYTEST}"]
    assert suites(root, files, folder="api/tests") == [f"Python in api/tests: {PYTEST}"]
    (root / "CLAUDE.md").unlink()
    assert suites(root, API | WEB, excludes=("api",)) == ["JavaScript in web: cd web && npm test"]
    assert suites(root, API | WEB, paths=("api/pyproject.toml",)) == [f"Python in api: cd api && {PYTEST}"]
    [candidate] = detect_suites(Scope(root=str(root)), list(API))
    assert (candidate.suite.folder, candidate.files) == ("api", {"api/tests/test_a.py"})


def test_each_package_is_run_by_its_own_interpreter(root, tmp_path, monkeypatch):
    program(root / "api/.venv/bin/python", "exit 1")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    files = {"test_a.py": TEST, "api/requirements.txt": "", "api/tests/test_a.py": CASE}
    assert suites(root, files) == [
        f"Python: {PYTEST} --ignore=api",
        "Python in api: cd api && .venv/bin/python -m unittest discover -s tests",
    ]
    assert suites(root, API) == ["Python in api: cd api && .venv/bin/python -m pytest"]
    program(tmp_path / "bin/pytest")
    assert suites(root, API) == ["Python in api: cd api && pytest"]
    program(root / "api/.venv/bin/pytest")
    named = {**API, "AGENTS.md": "- Tests: `cd api && CI=1 pytest -q`"}
    assert suites(root, named) == ["Python in api: cd api && CI=1 .venv/bin/pytest -q"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, None),
        ({"test_a.py": TEST, **WEB}, PYTEST),
        ({"src/app.py": ""}, PYTEST),
        ({"manage.py": MANAGE}, DJANGO),
        ({"package.json": package(test="x").encode("utf-16"), "pnpm-lock.yaml": "", "a.py": ""}, "pnpm test"),
        (
            {"package.json": '{"packageManager": "pnpm@9", "scripts": {"test": "x"}}', "yarn.lock": ""},
            "pnpm test",
        ),
        ({"package.json": "[", "go.mod": ""}, "go test ./..."),
        ({"Cargo.toml": "", "env/pyvenv.cfg": "", "env/lib/test_a.py": TEST}, "cargo test"),
        ({"AGENTS.md": "- Tests: `[test command]`", "Cargo.toml": ""}, "cargo test"),
        ({"AGENTS.md": "```bash\n# Node.js\nnpm test\n\n# Python\ntox\n```", "a.py": ""}, "tox"),
        ({".ralph/AGENT.md": "\ufeff## Running Tests\r\n```bash\r\nmake test\r\n```\r\n"}, "make test"),
    ],
)
def test_one_command_is_given_also_before_there_are_tests(root, files, expected):
    write(root, files)
    assert detect_test_command(root, root, sys.executable) == expected


def test_the_projects_own_programs_are_named_by_relative_path(root):
    python = program(root / "my env/bin/python")
    write(root, {"app/test_a.py": TEST})
    assert detect_test_command(root, root / "app", python) == "'../my env/bin/python' -m pytest"
