"""False or misleading alarms of the kinds that benchmarks/false_alarms.py brought up."""

import pytest

from loopctl.shortcuts.config.find import find_config_shortcuts
from tests.support.comparing import compared, context

START = '[project]\nversion = "1"\n[tool.ruff.lint]\nselect = ["ALL"]\n'
RELEASED = START.replace('"1"', '"2"')


def found(before, after):
    start = {"pyproject.toml": before, "src/a.py": "", "src/a.pyi": "", "docs/conf.py": ""}
    comparison = compared(start, {"pyproject.toml": after})
    return find_config_shortcuts(comparison, context("error", commands=("ruff check .",)))


@pytest.mark.parametrize(("old", "new"), [("TCH", "TC"), ("TCH002", "TC002"), ("PGH001", "S307")])
@pytest.mark.parametrize("form", [START + 'ignore = ["CODE"]\n', START.replace("ALL", "CODE")])
def test_a_renamed_ruff_code_is_the_same_rule(form, old, new):
    assert found(form.replace("CODE", old), form.replace("CODE", new)) == []


def test_a_rule_that_is_off_for_some_files_names_one():
    (finding,) = found(START, START + 'per-file-ignores = {"*.pyi" = ["F403"]}\n')
    assert "no longer include F403 for src/a.pyi." in finding.message


def test_the_line_is_that_of_the_rule_and_not_the_first_that_changed():
    (finding,) = found(START, RELEASED + 'fixable = ["I"]\nignore = ["E402"]\n')
    assert finding.line == 6
    assert "no longer include E402." in finding.message


def test_the_line_is_in_the_section_of_the_tool():
    (finding,) = found(START, START + '[tool.flit]\ninclude = ["docs"]\n[tool.pyright]\ninclude = ["src"]\n')
    assert finding.line == 8
