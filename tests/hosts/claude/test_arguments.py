import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopctl.hosts.claude.arguments import split_task

SWITCHES = {"--zero-errors", "--tests-pass"}


@pytest.mark.parametrize(
    ("text", "task", "flags"),
    [
        ("  Fix it \n", "Fix it", []),
        ("Fix it --max-iterations 3 --zero-errors", "Fix it", ["--max-iterations", "3", "--zero-errors"]),
        ("Fix it\n--max-iterations=3 -m 4", "Fix it", ["--max-iterations=3", "-m", "4"]),
        ("Don't --force the push --zero-errors", "Don't --force the push", ["--zero-errors"]),
        ('"Fix it" --check "make \\"a\\" --quiet"', '"Fix it"', ["--check", 'make "a" --quiet']),
        ("Fix --check='ruff check --fix .'", "Fix", ["--check=ruff check --fix ."]),
        ("Document the --zero-errors flag", "Document the --zero-errors flag", []),
        ("Run python -m pytest", "Run python -m pytest", []),
        ("Add `--verbose`", "Add `--verbose`", []),
        ("Fix it --misspelled 3", "Fix it", ["--misspelled", "3"]),
        ("a -- b --- c--d", "a -- b --- c--d", []),
        ("--task-file plan.md", "", ["--task-file", "plan.md"]),
    ],
)
def test_splitting(text, task, flags):
    assert split_task(text, SWITCHES) == (task, flags)


@given(st.text("ab -'\"\\\n$`=").map(str.strip), st.text("ab '\"$\\", min_size=1))
def test_any_task_and_value_come_back_as_they_were(words, value):
    task = f"{words} and so on".strip()
    flags = ["--check", value, "--zero-errors"]
    # A quote that is left open in what looks like a flag's value could swallow the real flags.
    if "--a" not in task and "--b" not in task:
        assert split_task(f"{task} {shlex.join(flags)}", SWITCHES) == (task, flags)
    assert task.startswith(split_task(task, SWITCHES)[0])
