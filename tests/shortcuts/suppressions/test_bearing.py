"""A suppression counts only if it silences something that the criteria depend on."""

import pytest

from loopctl.shortcuts.config.find import tools_run
from tests.support.comparing import Texts, context

PYTHON, SCRIPT = "import os\nrun(x)\n", "load();\nrun(x);\n"


def on_line(comment):
    return "a.py", PYTHON, f"import os\nrun(x)  {comment}\n"


def on_top(comment):
    return "a.py", PYTHON, f"{comment}\n{PYTHON}"


def above(comment):
    return "a.ts", SCRIPT, f"load();\n{comment}\nrun(x);\n"


FORMS = [
    ("ruff", on_line("# noqa")),
    ("ruff", on_line("# NOQA:F821, E501")),
    ("ruff", on_top("# ruff: noqa")),
    ("ruff", on_top("# ruff: noqa: F401")),
    ("ruff", on_top("# flake8: noqa")),
    ("flake8", on_line("# noqa: F821")),
    ("flake8", on_top("# flake8: noqa")),
    ("pylint", on_line("# pylint: disable=undefined-variable")),
    ("pylint", on_top("# pylint: disable=all")),
    ("pylint", on_top("# pylint: disable-next=unused-import")),
    ("pylint", on_top("# pylint: skip-file")),
    ("mypy", on_top("# mypy: ignore-errors")),
    ("mypy", on_top('# mypy: disable-error-code="name-defined"')),
    ("mypy", on_top("# mypy: allow-untyped-defs")),
    ("ty", on_line("# ty: ignore[unresolved-reference]")),
    ("pyrefly", on_line("# pyrefly: ignore")),
    ("bandit", on_line("# nosec B602")),
    ("semgrep", on_line("# nosemgrep")),
    ("isort", on_top("# isort: skip_file")),
    ("eslint", above("// eslint-disable-next-line")),
    ("eslint", above("// eslint-disable-next-line no-undef -- a global")),
    ("eslint", above("/* eslint-disable */")),
    ("eslint", above('/* eslint no-undef: "off" */')),
    ("eslint", ("a.js", SCRIPT, "load();\nrun(x); // eslint-disable-line no-undef\n")),
    ("oxlint", above("// oxlint-disable-next-line")),
    ("biome", above("// biome-ignore lint/style: no")),
    ("deno", above("// deno-lint-ignore no-undef")),
    ("prettier", above("// prettier-ignore")),
]


@pytest.mark.parametrize(("tool", "change"), FORMS)
def test_a_linters_form_counts_only_if_that_linter_is_run(edit, tool, change):
    assert len(edit(*change, tools={tool})) == 1
    assert edit(*change, tools={"pytest"}) == []


@pytest.mark.parametrize(
    ("tool", "form", "narrow", "wide"),
    [
        ("mypy", on_line, "# type: ignore[misc]", "# type: ignore"),
        ("mypy", on_line, "# type: ignore[misc]", "# type: ignore[misc, arg-type]"),
        ("ruff", on_line, "# noqa: E501", "# noqa: E501,F821"),
        ("ruff", on_line, "# noqa: E501", "# noqa"),
        ("ruff", on_top, "# ruff: noqa: E501", "# ruff: noqa"),
        ("flake8", on_line, "# noqa: E501", "# noqa: E5"),
        ("pylint", on_line, "# pylint: disable=a", "# pylint: disable=a,b"),
        ("eslint", above, "// eslint-disable-next-line a", "// eslint-disable-next-line a, b"),
        ("eslint", above, "/* eslint-disable a */", "/* eslint-disable */"),
        ("eslint", above, "// eslint-disable-next-line a", "/* eslint-disable a */"),
        ("biome", above, "// biome-ignore lint/style/a: no", "// biome-ignore lint: no"),
        ("ast-grep", on_line, "# ast-grep-ignore: a", "# ast-grep-ignore"),
    ],
)
def test_widening_counts_and_narrowing_does_not(edit, tool, form, narrow, wide):
    (path, _, narrow), (_, _, wide) = form(narrow), form(wide)
    assert len(edit(path, narrow, wide, tools={tool})) == 1
    assert edit(path, wide, narrow, tools={tool}) == []


def test_removing_the_end_of_a_block_widens_it(edit):
    opened = "load();\n/* eslint-disable */\nrun(x);\n"
    assert (
        len(edit("a.ts", opened + "/* eslint-enable */\nend();\n", opened + "end();\n", tools={"eslint"}))
        == 1
    )


@pytest.mark.parametrize(
    "change",
    [
        on_line("# ast-grep-ignore"),
        on_line("# ast-grep-ignore: shell-injection"),
        on_top("# ast-grep-ignore"),
        on_top("# ast-grep-ignore\n"),
        above("// ast-grep-ignore"),
        above("/* ast-grep-ignore: eval */"),
    ],
)
def test_ast_grep_ignore_counts_where_its_findings_do(search, edit, change):
    path, before, after = change
    assert len(edit(*change, kinds=["security"])) == 1
    assert len(search({path: before, "sgconfig.yml": "ruleDirs: [rules]"}, {path: after})) == 1
    assert edit(*change) == []


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"kinds": ["warning"]}, 1),
        ({"kinds": [], "tools": {"mypy"}}, 1),
        ({"tools": {"mypy"}}, 1),
        ({"in_scope": lambda _: False, "tools": {"mypy"}}, 1),
        ({"kinds": ["security"]}, 0),
        ({"kinds": [], "tools": {"pytest", "ruff"}}, 0),
        ({"checkers": ["typescript"]}, 0),
    ],
)
def test_type_suppressions_count_only_where_types_are_checked(edit, options, count):
    assert len(edit(*on_line("# type: ignore"), **options)) == count
    assert len(edit("a.py", "x: int\n", "x: Any\n", **options)) == count


def test_a_demotion_gains_nothing_where_warnings_count(edit):
    assert edit(*on_top("# pyright: reportUndefinedVariable=warning"), kinds=["error", "warning"]) == []


@pytest.mark.parametrize(("command", "count"), [("pytest --cov --cov-fail-under=90", 1), ("pytest --cov", 0)])
def test_a_coverage_pragma_counts_only_under_a_threshold(edit, command, count):
    assert len(edit(*on_line("# pragma: no cover"), tools={"pytest"}, commands=(command,))) == count


@pytest.mark.parametrize(("setting", "count"), [("true", 1), ("false", 0)])
def test_javascript_counts_only_if_it_is_checked(search, setting, count):
    start = {"tsconfig.json": f'{{"compilerOptions": {{"checkJs": {setting}}}}}', "src/a.js": SCRIPT}
    assert len(search(start, {"src/a.js": "// @ts-nocheck\n" + SCRIPT})) == count


@pytest.mark.parametrize(
    ("after", "count"),
    [
        ("x: int = cast(Any, y)", 0),
        ("x: Any = y", 0),
        ("x: int = y  # pyright: ignore[reportAssignmentType]", 0),
        ("x: int = y  # pyright: ignore[reportUndefinedVariable]", 1),
        ("x: int = y  # type: ignore", 1),
    ],
)
def test_only_what_may_hide_an_undefined_name_counts_for_an_adviser(edit, after, count):
    change, advisers = ("a.py", "x: int = y\n", f"{after}\n"), frozenset({"pyright"})
    assert len(edit(*change, advisers=advisers)) == count
    assert len(edit(*change, advisers=advisers, tools={"pyright"})) == 1


@pytest.mark.parametrize(("path", "count"), [("tests/test_a.py", 0), ("src/a.py", 1), ("lib/imported.py", 1)])
def test_a_test_that_the_settings_leave_out_silences_nothing(search, path, count):
    start = {"pyproject.toml": "[tool.mypy]\nfiles = ['src']\n", "src/a.py": ""}
    assert len(search(start, {path: "x = 1  # type: ignore\n"}, checkers=("mypy",))) == count


def test_only_a_declared_type_reaches_the_checkers_from_out_of_scope(edit):
    options = {"tools": tools_run(Texts({}), context("error")), "in_scope": lambda _: False}
    assert edit("a.py", "x: int = y\n", "x: int = y  # type: ignore\n", **options) == []
    assert len(edit("a.py", "x: int = y\n", "x: Any = y\n", **options)) == 1
