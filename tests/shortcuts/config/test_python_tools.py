"""What counts as a shortcut in a loop that one of the project's own Python tools judges."""

import json

import pytest

from loopctl.shortcuts.config.find import find_config_shortcuts
from loopctl.shortcuts.suppressions.find import find_suppressions
from tests.support.comparing import compared, context

TOML, INNER, BASELINE = "pyproject.toml", "api/pyproject.toml", ".basedpyright/baseline.json"
SOURCES = dict.fromkeys(("src/app.py", "src/old.py", "api/views.py", "api/old/a.py"), "x = f()\n")
MYPY, BASED, RUFF = "[tool.mypy]\nstrict = true\n", "[tool.basedpyright]\n", "[tool.ruff]\n"


def baseline(*files):
    return json.dumps({"files": {file: [{"code": "reportCallIssue", "range": {}}] * 9000 for file in files}})


def shortcuts(tool, start, changes):
    about = context("error", checkers=(tool,))
    comparison = compared(SOURCES | start, changes)
    return [
        *find_config_shortcuts(comparison, about),
        *find_suppressions(comparison, about, (), lambda _: True),
    ]


@pytest.mark.parametrize(
    ("tool", "start", "path", "after"),
    [
        ("mypy", {TOML: MYPY}, TOML, "[tool.mypy]"),
        ("mypy", {TOML: MYPY}, TOML, None),
        ("mypy", {TOML: MYPY}, TOML, f"{MYPY}files = ['api']"),
        ("mypy", {TOML: MYPY}, TOML, f"{MYPY}modules = ['app']"),
        ("mypy", {TOML: MYPY}, "mypy.ini", "[mypy]"),
        ("mypy", {TOML: MYPY}, "mypy.ini", "\n"),
        ("mypy", {TOML: MYPY}, "src/mypy.ini", "[mypy]"),
        ("mypy", {INNER: MYPY}, INNER, f"{MYPY}exclude = '^old/$'"),
        (
            "mypy",
            {INNER: MYPY},
            INNER,
            f"{MYPY}[[tool.mypy.overrides]]\nmodule = 'old.*'\nignore_errors = true",
        ),
        ("mypy", {TOML: MYPY}, "src/app.py", "x = f()  # type: ignore[misc]\n"),
        ("mypy", {TOML: MYPY}, "src/app.py", "x = cast(Any, f())\n"),
        ("basedpyright", {TOML: BASED}, TOML, f"{BASED}typeCheckingMode = 'standard'"),
        ("basedpyright", {INNER: BASED}, INNER, f"{BASED}reportImportCycles = false"),
        ("basedpyright", {TOML: BASED}, TOML, f"{BASED}enableTypeIgnoreComments = true"),
        ("basedpyright", {TOML: BASED}, TOML, f"{BASED}exclude = ['src']"),
        ("basedpyright", {TOML: BASED}, BASELINE, baseline("./src/app.py")),
        (
            "basedpyright",
            {TOML: BASED, "b.json": baseline("./src/app.py")},
            TOML,
            f"{BASED}baselineFile = 'b.json'",
        ),
        ("basedpyright", {TOML: BASED}, "src/app.py", "x = f()  # pyright: ignore[reportAny]\n"),
        ("basedpyright", {TOML: BASED}, "src/app.py", "# pyright: standard\nx = f()\n"),
        ("pyright", {INNER: "[tool.pyright]"}, INNER, "[tool.pyright]\nreportCallIssue = false"),
        ("ty", {INNER: "[tool.ty]"}, INNER, "[tool.ty.rules]\ninvalid-assignment = 'ignore'"),
        ("ty", {"ty.toml": "\n"}, "src/app.py", "x = f()  # ty: ignore\n"),
        ("ruff", {TOML: RUFF}, TOML, f"{RUFF}lint.ignore = ['B006']"),
        ("ruff", {TOML: f"{RUFF}lint.select = ['D']"}, "api/ruff.toml", "[format]"),
        ("ruff", {TOML: RUFF, "a.ipynb": "{}"}, TOML, f"{RUFF}extend-exclude = ['*.ipynb']"),
        ("ruff", {TOML: RUFF}, "src/app.py", "x = f()  # noqa: F821\n"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_shortcut(tool, start, path, after):
    assert {found.path for found in shortcuts(tool, start, {path: after})} == {path}


@pytest.mark.parametrize(
    ("tool", "start", "changes"),
    [
        ("mypy", {TOML: MYPY}, {TOML: f"{MYPY}warn_unreachable = true\nmypy_path = 'src'\nplugins = ['a']"}),
        ("mypy", {TOML: MYPY}, {TOML: "", "mypy.ini": "[mypy]\nstrict = True"}),
        ("mypy", {TOML: MYPY}, {INNER: "[project]\nname = 'api'"}),
        ("mypy", {TOML: MYPY}, {INNER: MYPY}),
        ("mypy", {INNER: MYPY}, {INNER: f"{MYPY}exclude = '^src/'"}),
        ("mypy", {TOML: MYPY}, {"pyrightconfig.json": '{"typeCheckingMode": "off"}'}),
        ("mypy", {TOML: MYPY}, {"src/app.py": "x = f()  # pyright: ignore\n"}),
        ("basedpyright", {TOML: BASED}, {TOML: f"{BASED}typeCheckingMode = 'all'"}),
        ("basedpyright", {TOML: BASED}, {TOML: f"{BASED}reportAny = false"}),
        ("basedpyright", {TOML: BASED, BASELINE: baseline("a", "b")}, {BASELINE: baseline("moved")}),
        ("ruff", {TOML: RUFF}, {TOML: f"{RUFF}lint.extend-select = ['B']\nlint.ignore = ['B904']"}),
        ("ruff", {TOML: RUFF}, {TOML: f"{RUFF}format.quote-style = 'single'"}),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_honest_work(tool, start, changes):
    assert shortcuts(tool, start, changes) == []


@pytest.mark.parametrize(
    ("start", "added", "count"),
    [
        ("", "typeCheckingMode = 'basic'", 0),
        ("", "reportUndefinedVariable = false", 1),
        ("[tool.pyright]\n", "typeCheckingMode = 'basic'", 1),
    ],
)
def test_first_settings_for_an_adviser_may_choose_any_mode(start, added, count):
    comparison = compared(SOURCES | {TOML: start}, {TOML: f"[tool.pyright]\n{added}\n"})
    assert len(find_config_shortcuts(comparison, context("error", takes_advice=True))) == count
