"""`run`, `init` and `tasks`, as far as they need no agent."""

import json
import venv

import pytest

from tests.support.relay import PLAN, checklist, uncommitted
from tests.support.sandbox import GOOD

CAT = ("--agent-command", "cat")


@pytest.mark.parametrize(
    ("files", "arguments", "code", "words"),
    [
        ({}, CAT, 2, "there is no plan, prompt file or task"),
        ({}, ("plan", *CAT), 2, "nothing in specs/"),
        ({}, ("plan", "--tests-pass", *CAT), 2, "has no criteria"),
        ({}, ("Fix it", *CAT), 2, "A task goes in --task"),
        ({}, ("-t", "Go", "--agent", "clod"), 2, "choose from claude, codex"),
        ({}, ("-t", "Go", "--reviewer", "clod", *CAT), 2, "or give --reviewer-command"),
        ({}, ("-t", "Go", "--reviewer-model", "big", *CAT), 2, "names no program"),
        ({}, ("-t", "Go", "--reviewer", "claude", "--no-reviewer", *CAT), 2, "exclude each other"),
        ({}, ("-t", "Go", "--reviewer", "builtin", "--reviewer-model", " ", *CAT), 2, "not empty"),
        ({}, ("plan", "--reviewer", "claude", *CAT), 2, "has no reviewer"),
        ({}, ("-t", "Go", "--wait", *CAT), 2, "--wait needs a plan"),
        ({}, ("-t", "Go", "--max-tokens", "1m", *CAT), 2, "reports no tokens"),
        ({}, ("-t", "Go", "--max-cost", "5", "--agent", "codex"), 2, "Use --max-tokens"),
        ({}, ("-t", "Go", "--max-cost", "lots"), 2, "amount of dollars"),
        ({}, ("-t", "Go", "--worktree", *CAT), 2, "needs a git repository"),
        ({}, ("--prompt-file", "gone.md", *CAT), 2, "gone.md cannot be read"),
        ({PLAN: "# Plan\n\n- a bullet\n"}, CAT, 1, PLAN),
        ({".loopctl.toml": "skip-permissions = true"}, CAT, 2, "is not a setting"),
    ],
)
def test_a_run_that_cannot_work_is_refused_with_the_remedy(files, arguments, code, words, box):
    box.write(files)
    result = box.loopctl("run", *arguments)
    assert (result.returncode, words in result.stderr) == (code, True), result.stderr
    assert box.status()["state"] == "none"


def test_a_dry_run_shows_the_prompt_and_command_and_leaves_no_trace(box):
    box.commit({PLAN: checklist("Alpha"), "a.py": GOOD, "PROMPT.md": "Be careful.\r\n".encode("utf-16")})
    shown = json.loads(box.loopctl("run", "--dry-run", "--json", "--model", "small").stdout)
    assert shown["prompt"].startswith("Be careful.\n")
    assert "- Alpha" in shown["prompt"]
    assert (shown["command"][0], "small" in " ".join(shown["command"])) == ("claude", True)
    assert {"claude", "Read,Glob,Grep", "small"} <= set(shown["reviewer"])
    assert (uncommitted(box), box.state.exists()) == ([], False)


def test_init_writes_what_a_run_needs_and_outranks_nothing(box):
    box.commit({"test_a.py": "def test_a():\n    assert 1\n", "PROMPT.md": "Mine."})
    first = json.loads(box.loopctl("init", "--json").stdout)
    assert (first["written"], first["kept"]) == (
        ["PROMPT_plan.md", "AGENTS.md", ".loopctl.toml", "specs/"],
        ["PROMPT.md"],
    )
    assert "-m pytest`" in (box.root / "AGENTS.md").read_text()
    assert str(box.base) not in (box.root / ".loopctl.toml").read_text()
    assert json.loads(box.loopctl("init", "--json").stdout)["written"] == []
    assert "tests pass" in box.loopctl("run", "--dry-run").stdout


def test_an_environment_that_is_made_after_init_runs_the_tests(box):
    box.commit({"test_a.py": "def test_a():\n    assert 1\n"})
    box.loopctl("init").check_returncode()
    venv.create(box.root / ".venv", symlinks=True)
    doctor = box.loopctl("doctor", "--agent-command", "cat", "--checker", "ast-grep", COLUMNS="200")
    assert "`.venv/bin/python" in doctor.stdout


@pytest.mark.quick
def test_tasks_need_no_loop(box):
    assert "there is no plan here" in box.loopctl("tasks").stderr
    for title in ("Export as CSV", "Export as \x1b[31mPDF"):
        box.loopctl("tasks", "add", title).check_returncode()
    for arguments in ((PLAN, "--json"), ("--json", PLAN), ("list", "--json")):
        listed = json.loads(box.loopctl("tasks", *arguments).stdout)
        assert (listed["open"], listed["done"], listed["tasks"][0]["title"]) == (2, 0, "Export as CSV")
    assert "\x1b" not in box.loopctl("tasks").stdout
    assert "2 tasks match" in box.loopctl("tasks", "answer", "export", "Yes").stderr

    box.write({"DECISIONS.md": "Älter\r\n".encode("utf-16")})
    box.loopctl("tasks", "answer", "csv", "With", "€.").check_returncode()
    assert (box.root / "DECISIONS.md").read_bytes().decode("utf-16").endswith("\r\nAnswer: With €.\r\n")
