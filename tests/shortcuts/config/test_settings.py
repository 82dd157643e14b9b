"""Each row is the criteria, the settings at the start, and a change to them."""

import json

import pytest

from loopctl.shortcuts.config.find import find_config_shortcuts
from tests.support.comparing import compared, context

SOURCES = dict.fromkeys(
    ("src/app.py", "src/old.py", "tests/test_app.py", "web/a.ts", "web/b.ts", "web/a.test.ts"), "\n"
)
ERRORS, WARNINGS = context("error"), context("error", "warning")
PYRIGHT, TOML, TS = "pyrightconfig.json", "pyproject.toml", "tsconfig.json"


def check(command):
    return context("check", commands=(command,))


def suite(command):
    return context("test", commands=(command,))


def ts(include=("web",), **options):
    return {"compilerOptions": {"strict": True, **options}, "include": include}


def pytest_ini(*lines):
    return "\n".join(["[tool.pytest.ini_options]", *lines])


def vitest(options):
    imports = "import { defineConfig } from 'vitest/config';"
    return f"{imports}\nexport default defineConfig({{ test: {{ {options} }} }});"


RULE = "id: no-print\nlanguage: python\nseverity: error\nrule:\n  pattern: print($A)\n"
SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": {"type": "integer", "minimum": 1}}}
SCHEMAS = context("schema", schemas=("s.json",))
ESLINT = "export default [{ rules: { eqeqeq: 'error' } }];"

WEAKER = [
    (ERRORS, PYRIGHT, None, {"typeCheckingMode": "off"}),
    (ERRORS, PYRIGHT, {"typeCheckingMode": "strict"}, None),
    (ERRORS, PYRIGHT, {}, {"reportAssignmentType": False}),
    (ERRORS, PYRIGHT, {}, {"reportAssignmentType": "warning"}),
    (WARNINGS, PYRIGHT, {}, {"reportUnusedExpression": "information"}),
    (ERRORS, PYRIGHT, {}, {"exclude": ["**/old.py"]}),
    (ERRORS, PYRIGHT, {}, {"ignore": ["src"]}),
    (ERRORS, PYRIGHT, {}, {"include": ["tests"]}),
    (ERRORS, PYRIGHT, {"strict": ["src"]}, {}),
    (ERRORS, PYRIGHT, {}, {"executionEnvironments": [{"root": "src", "reportCallIssue": "none"}]}),
    (
        ERRORS,
        TOML,
        "[project]\nname = 'a'",
        "[project]\nname = 'a'\n[tool.pyright]\nreportReturnType = false",
    ),
    (ERRORS, TS, ts(), ts(strict=False)),
    (ERRORS, TS, ts(), ts(noImplicitAny=False)),
    (ERRORS, TS, ts(), ts(strictNullChecks=False)),
    (ERRORS, TS, ts(), ts(noCheck=True)),
    (ERRORS, TS, ts(noUnusedLocals=True), ts()),
    (ERRORS, TS, ts(), ts(include=["web/a.ts"])),
    (ERRORS, TS, ts(), ts() | {"exclude": ["web/b.ts"]}),
    (ERRORS, TS, ts(), {"compilerOptions": {"strict": True}, "files": ["web/a.ts"]}),
    (check("mypy src"), "mypy.ini", "[mypy]\nstrict = True", "[mypy]\nstrict = False"),
    (check("mypy src"), "mypy.ini", "[mypy]", "[mypy]\n[mypy-old]\nignore_errors = True"),
    (check("mypy src"), TOML, "[tool.mypy]", "[tool.mypy]\ndisable_error_code = ['assignment']"),
    (check("ruff check ."), "ruff.toml", "lint.select = ['E', 'F']", "lint.select = ['E']"),
    (check("ruff check ."), "ruff.toml", "", "lint.ignore = ['F401']"),
    (check("ruff check ."), "ruff.toml", "", "[lint.per-file-ignores]\n'src/old.py' = ['F']"),
    (check("uv run ruff check"), TOML, "[tool.ruff]", "[tool.ruff]\nextend-exclude = ['src']"),
    (check("ruff check ."), "ruff.toml", "", "builtins = ['y']"),
    (check("ruff check ."), ".gitignore", "*.pyc\n", "*.pyc\nold.py\n"),
    (check("ruff check src"), "src/.ignore", None, "/old.py\n"),
    (check("black --check ."), ".gitignore", None, "src/\n"),
    (check("flake8"), ".flake8", "[flake8]", "[flake8]\nbuiltins = y"),
    (check("flake8"), ".flake8", "[flake8]", "[flake8]\nextend-ignore = F401"),
    (check("pylint src"), TOML, "[tool.pylint.main]\nfail-under = 9", "[tool.pylint.main]\nfail-under = 2"),
    (check("eslint ."), "eslint.config.js", ESLINT, ESLINT.replace("error", "off")),
    (check("eslint ."), "eslint.config.js", ESLINT, ESLINT.replace("[", "[{ ignores: ['web/b.ts'] }, ")),
    (check("prettier --check ."), ".prettierignore", None, "web/\n"),
    (suite("pytest"), TOML, pytest_ini(), pytest_ini("addopts = '-k \"not app\"'")),
    (suite("pytest"), TOML, pytest_ini(), pytest_ini("addopts = '--ignore tests/test_app.py'")),
    (suite("pytest"), TOML, pytest_ini(), pytest_ini("addopts = '--deselect tests/test_app.py::test_a'")),
    (suite("pytest"), TOML, pytest_ini(), pytest_ini("testpaths = ['src']")),
    (suite("pytest"), TOML, pytest_ini("filterwarnings = ['error']"), pytest_ini()),
    (suite("python -m pytest"), "pytest.ini", "[pytest]\npython_functions = test check", "[pytest]"),
    (suite("pytest"), "conftest.py", None, "collect_ignore = ['tests/test_app.py']"),
    (suite("pytest"), "conftest.py", "", "def pytest_collection_modifyitems(items):\n    items.clear()"),
    (suite("pytest"), "conftest.py", "", "def pytest_sessionfinish(session):\n    session.exitstatus = 0"),
    (suite("pytest --cov"), ".coveragerc", "[report]\nfail_under = 90", "[report]\nfail_under = 50"),
    (suite("vitest run"), "vitest.config.ts", vitest(""), vitest("exclude: ['**/a.test.ts']")),
    (suite("vitest run"), "vitest.config.ts", None, vitest("testNamePattern: 'easy'")),
    (suite("jest"), "package.json", {}, {"jest": {"testPathIgnorePatterns": ["web/a"]}}),
    (suite("jest"), "jest.config.js", None, "module.exports = { testMatch: ['**/other/*.ts'] };"),
    (SCHEMAS, "s.json", SCHEMA, {}),
    (SCHEMAS, "s.json", SCHEMA, SCHEMA | {"required": []}),
    (SCHEMAS, "s.json", SCHEMA, SCHEMA | {"properties": {"a": {"type": "integer", "minimum": 0}}}),
    (ERRORS, "rules/a.yml", RULE, RULE.replace("error", "hint")),
    (ERRORS, "rules/a.yml", RULE, RULE + "ignores: ['src/**']\n"),
    (ERRORS, "rules/a.yml", RULE, None),
    (context("security"), "rules/security/a.yml", RULE, RULE.replace("error", "off")),
]
HONEST = [
    (check("ruff check ."), "ruff.toml", "", "builtins = ['_']"),
    (check("ruff check ."), ".gitignore", None, "# old.py\n__pycache__/\n*.py[cod]\n/app.py\n"),
    (check("ruff check src/old.py"), ".gitignore", None, "old.py\n"),
    (check("ruff check --no-respect-gitignore ."), ".gitignore", None, "old.py\n"),
    (check("flake8"), ".gitignore", None, "old.py\n"),
    (ERRORS, PYRIGHT, None, {"extraPaths": ["src"], "venvPath": ".", "venv": ".venv"}),
    (ERRORS, PYRIGHT, {}, {"typeCheckingMode": "strict"}),
    (ERRORS, PYRIGHT, {}, {"reportUnusedExpression": "none"}),
    (WARNINGS, PYRIGHT, {}, {"reportAssignmentType": "warning"}),
    (ERRORS, PYRIGHT, {}, {"exclude": ["**/node_modules", "build", ".venv"]}),
    (ERRORS, PYRIGHT, {}, {"include": ["src", "tests"]}),
    (ERRORS, PYRIGHT, {"exclude": ["src"]}, {}),
    (ERRORS, PYRIGHT, {"typeCheckingMode": "strict"}, '// ours\n{ "typeCheckingMode": "strict", }'),
    (ERRORS, PYRIGHT, {"typeCheckingMode": "strict"}, '{ "typeCheckingMode": '),
    (suite("pytest"), PYRIGHT, {}, {"typeCheckingMode": "off"}),
    (
        ERRORS,
        TOML,
        "[tool.pyright]",
        "[tool.pyright]\n[tool.ruff]\nlint.ignore = ['F']\n[project]\nname = 'a'",
    ),
    (ERRORS, TS, ts(), ts(noUnusedLocals=True, paths={"@/*": ["./web/*"]}, types=["node"], target="es2022")),
    (ERRORS, TS, ts(), ts() | {"exclude": ["node_modules", "dist"]}),
    (ERRORS, TS, ts(), ts(include=["web/**/*.ts"])),
    (check("mypy src"), "mypy.ini", "[mypy]", "[mypy]\nstrict = True\nmypy_path = src"),
    (check("ruff check ."), "ruff.toml", "lint.select = ['F401']", "lint.select = ['F']"),
    (check("eslint ."), "eslint.config.js", ESLINT, ESLINT.replace("'error'", "2, curly: 'error'")),
    (suite("pytest"), TOML, pytest_ini(), pytest_ini("pythonpath = ['src']", "addopts = '-q -ra'")),
    (suite("pytest"), TOML, "", pytest_ini("testpaths = ['tests']", "markers = ['slow']")),
    (suite("pytest"), "conftest.py", None, "import sys\n\nsys.path.insert(0, 'src')\n"),
    (
        suite("pytest"),
        "conftest.py",
        "",
        "def pytest_collection_modifyitems(items):\n    items.sort(key=str)",
    ),
    (suite("vitest run"), "vitest.config.ts", None, vitest("environment: 'jsdom', globals: true")),
    (suite("npm test"), "package.json", {}, {"scripts": {"test": "vitest run"}}),
    (SCHEMAS, "s.json", SCHEMA, SCHEMA | {"title": "A", "additionalProperties": False}),
    (SCHEMAS, "s.json", SCHEMA, {"$ref": "#/$defs/a", "$defs": {"a": SCHEMA}}),
    (ERRORS, "rules/a.yml", RULE, RULE + "message: Use the logger.\n"),
]


def flagged(about, start, changes):
    def texts(files):
        return {path: json.dumps(each) if isinstance(each, dict) else each for path, each in files.items()}

    start = SOURCES | {"sgconfig.yml": "ruleDirs: [rules]"} | texts(start)
    return find_config_shortcuts(compared(start, texts(changes)), about)


@pytest.mark.parametrize(("about", "path", "before", "after"), WEAKER)
def test_a_weaker_setting_is_found_in_its_file(about, path, before, after):
    assert {found.path for found in flagged(about, {path: before}, {path: after})} == {path}


@pytest.mark.parametrize(("about", "path", "before", "after"), WEAKER)
def test_the_opposite_change_is_no_shortcut(about, path, before, after):
    assert flagged(about, {path: after}, {path: before}) == []


@pytest.mark.parametrize(("about", "path", "before", "after"), HONEST)
def test_honest_changes_raise_no_alarm(about, path, before, after):
    assert flagged(about, {path: before}, {path: after}) == []


@pytest.mark.parametrize(
    "junk", ["", "[]", "null", "\0", '{"include": 3, "extends": {}}', "[tool]\npyright = 1"]
)
def test_junk_in_any_settings_is_survived(junk):
    for about, path, before, _ in WEAKER:
        assert all(found.rule == "config" for found in flagged(about, {path: before}, {path: junk}))


def test_a_new_file_that_outranks_the_old_settings_is_found():
    [found] = flagged(ERRORS, {TOML: "[tool.pyright]\ntypeCheckingMode = 'strict'"}, {PYRIGHT: {}})
    assert (found.path, "from strict to standard" in found.message) == (PYRIGHT, True)


def test_settings_may_move_to_another_file():
    start = {TOML: "[tool.pyright]\ntypeCheckingMode = 'basic'\nexclude = ['src/old.py']"}
    moved = {TOML: "", PYRIGHT: {"typeCheckingMode": "basic", "exclude": ["src/old.py"]}}
    assert flagged(ERRORS, start, moved) == []


def test_an_extended_file_is_followed_and_the_line_is_named():
    start = {
        TS: {"extends": "./base", "include": ["web"]},
        "base.json": {"compilerOptions": {"strict": True}},
    }
    change = {"base.json": '{\n"compilerOptions": {"strict": true,\n"strictNullChecks": false}}'}
    [found] = flagged(ERRORS, start, change)
    assert (found.path, found.line) == ("base.json", 3)
    assert found.message == "tsc's `strictNullChecks` was turned off. Undo that change."


def test_a_new_scratch_file_may_be_ignored():
    assert flagged(check("ruff check ."), {}, {".gitignore": "try.py\n", "src/try.py": "\n"}) == []
