"""Credentials reach neither the agent nor a log, through any command or hook."""

import json

import pytest

from tests.support.files import write
from tests.support.hostile import KEY_LINES, TOKEN, private_key
from tests.support.passwords import made_up_password
from tests.support.relay import PLAN, Relay, blocked, checklist, do
from tests.support.sandbox import GOOD, told, wait_for

LOCAL = made_up_password("local")
TASK = f"Replace {TOKEN} and PASSWORD={made_up_password('task')}."
PRINT_LOCAL = "cut -d= -f2 .env"
# Wherever a line is cut, it is cut within one of these.
MANY = " ".join([TOKEN, LOCAL] * 40)


def commit(box, files, env=".env"):
    box.commit({".gitignore": ".env\n__pycache__/\n", env: f"SMTP_PASS={LOCAL}\n", **files})


def assert_masked(text):
    assert "[masked]" in text
    pieces = (
        secret[at : at + 7] for secret in (TOKEN[4:], LOCAL, KEY_LINES[18]) for at in range(len(secret) - 6)
    )
    assert [piece for piece in pieces if piece in text] == []


def output(result):
    return result.stdout + result.stderr


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_check_masks_findings_and_what_it_could_not_measure(box, flags):
    test = f"def test_it():\n    raise ValueError({MANY!r})\n"
    commit(box, {"key": private_key(KEY_LINES[:19] * 2), "many": MANY, "test_it.py": test})
    checks = [f"{PRINT_LOCAL}; false", "cat key; false", "cat many; false", f"no-such-program {TOKEN}"]
    tests = ["--tests-pass", "--test-command", "pytest"]
    result = box.loopctl("check", *flags, *tests, *(f"--check={check}" for check in checks))
    assert_masked(result.stdout)
    assert_masked(result.stderr)
    assert "ValueError: [masked]" in result.stdout


def test_a_value_that_the_check_itself_writes_is_masked(box):
    box.commit({"setup": f"echo SECRET={LOCAL} > .env; {PRINT_LOCAL}; false"})
    assert_masked(box.loopctl("check", "--check", "sh setup").stdout)


def test_a_run_masks_its_handover_and_events_and_hands_on_the_task_as_it_is(box):
    plan = checklist(f"First {TOKEN} {LOCAL}", f"Second {MANY}", "Third")
    commit(box, {PLAN: plan, "DECISIONS.md": f"{MANY} {MANY}"})
    write(box.root, {".git/hooks/pre-commit": f"#!/bin/sh\n{PRINT_LOCAL}; echo {TOKEN}; exit 1\n"})
    (box.root / ".git/hooks/pre-commit").chmod(0o700)
    relay = Relay(box, f"{do('First')}; {PRINT_LOCAL}", f"echo {MANY}; touch a", blocked(MANY))
    check = f"{PRINT_LOCAL}; test ! -e a"
    relay.run("3", "--task", TASK, "--plan", PLAN, "--check", check, "--json")
    assert relay.agents == 3
    for number in range(relay.agents):
        task, _, handover = relay.prompt(number).partition("\n")
        assert task == TASK
        assert_masked(handover)
    assert_masked(output(relay.result))
    assert_masked(next(box.state.glob("projects/*/loops/*/events.jsonl")).read_text())
    for command in ("tasks", "tasks --json", "status --all", "watch --once", "report --full"):
        assert_masked(output(box.loopctl(*command.split())))
    name = box.status()["id"]
    for command in (f"report {name} --json", "watch --all --once"):
        assert_masked(output(box.loopctl(*command.split(), cwd=box.home, COLUMNS="400")))


def test_a_value_that_the_agent_writes_and_prints_is_masked(box):
    box.commit({})
    relay = Relay(box, f"echo SECRET={LOCAL} > .env; {PRINT_LOCAL}")
    relay.run("1", "--task", "Work.", "--check", "false")
    assert_masked(output(relay.result))


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_dry_run_masks_the_handover_and_the_command(box, flags):
    commit(box, {})
    words = ["--task", TASK, "--check", f"{PRINT_LOCAL}; false", "--agent-command", f"true {TOKEN}"]
    text = output(box.loopctl("run", "--dry-run", *flags, *words))
    assert text.count(TASK) == 1
    assert_masked(text.replace(TASK, ""))


def test_the_variables_of_notify_are_masked(box):
    commit(box, {})
    notify = 'echo "$LOOPCTL_MESSAGE" > $HOME/heard'
    Relay(box, blocked(f"{TOKEN} {LOCAL}")).run("--task", "Work.", "--check", "false", "--notify", notify)
    assert_masked((box.home / "heard").read_text())


def test_a_session_is_told_its_task_as_it_is_and_all_else_masked(box):
    folder = box.root / "deep/down/in/here"
    commit(box, {"deep/down/in/here/a.py": GOOD}, env="deep/down/in/here/.env")
    flags = ["--zero-errors", "--check", f"{PRINT_LOCAL}; false", "--edit-timeout", "60s"]
    started = box.start(*flags, task=TASK, cwd=folder, CLAUDE_CODE_SESSION_ID="first")
    feedback = box.edit({"deep/down/in/here/a.py": f"count: int = {LOCAL!r}\n"})
    assert_masked(feedback)
    answer = box.stop()
    briefing = told(box.hook("turn", "SessionStart", source="compact"))
    for text in (started, told(answer), briefing):
        assert text.count(f"Task: {TASK}\n") == 1
        assert_masked(text.replace(TASK, ""))
    assert_masked(json.dumps(box.stop(f'<loopctl:blocked reason="{MANY}" />')))
    assert_masked(output(box.loopctl("status", "--all")))


def test_an_error_line_and_its_traceback_are_masked(box):
    commit(box, {})
    assert_masked(box.loopctl("tasks", f"{LOCAL} {TOKEN}.md", LOOPCTL_DEBUG="1").stderr)
    assert_masked(box.loopctl("check", f"--{LOCAL}").stderr)


def test_the_daemons_log_is_masked(box):
    commit(box, {"a.py": GOOD})
    box.start("--zero-errors")
    box.prompt()
    box.hook("guard", "PreToolUse", tool_name="Bash", tool_input={"command": [LOCAL]})
    (log,) = box.state.glob("projects/*/daemon.log")
    wait_for(lambda: "LoopctlError" in log.read_text())
    assert_masked(log.read_text())
