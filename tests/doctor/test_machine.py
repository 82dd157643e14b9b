"""The programs, the state folder and the output. tests/e2e has what needs the real client."""

import re
import shutil
from pathlib import Path

import click
import pytest

from loopctl.doctor.diagnosis import Diagnosis, from_message
from loopctl.views.doctor import listing
from tests.doctor.consulting import about, consult, program

USER_SETTINGS = "../home/.config/loopctl/config.toml"


@pytest.mark.quick
def test_a_user_of_another_agent_is_not_broken_for_lack_of_claude_code(machine):
    findings = consult(machine)
    assert not about(findings, level="problem")
    assert "not needed" in about(findings, "claude", "ok")
    assert "programs/codex" in about(findings, "agent", "ok")
    assert not machine.state.exists()


@pytest.mark.quick
@pytest.mark.parametrize(("more", "level"), [("", "ok"), ('fallback = "claude:opus"', "warning")])
def test_an_agent_command_needs_claude_code_only_as_a_helper(machine, more, level):
    machine.write({USER_SETTINGS: f'agent-command = "cat"\n{more}'})
    assert "not found" in about(consult(machine), "claude", level)


def test_with_no_agent_chosen_the_lack_is_a_problem_until_a_run_shows_otherwise(machine):
    machine.write({USER_SETTINGS: None})
    findings = consult(machine)
    assert "not found" in about(findings, "claude", "problem")
    assert "--agent codex" in about(findings, "agent", "problem")
    machine.loopctl("run", "1", "--task", "Work.", "--agent-command", "echo hello")
    assert not about(consult(machine), level="problem")


@pytest.mark.parametrize(
    ("script", "said"),
    [("echo '2.0.76 (Claude Code)'", "2.0.76 is too old"), ("echo 'no node' >&2; exit 127", "no node")],
)
def test_a_client_that_is_too_old_or_does_not_start(script, said, machine):
    program(machine, "claude", script)
    assert said in about(consult(machine, "--agent", "claude"), "claude", "problem")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--agent", "gemini"], "gemini, which was not found"),
        (["--agent-command", "A=1 aider --yes"], "aider was not found"),
        (["--provider", "deepseek"], "DEEPSEEK_API_KEY"),
    ],
)
def test_an_agent_that_cannot_start(flags, said, machine):
    assert said in about(consult(machine, *flags), "agent", "problem")


def test_without_git_or_a_state_folder_the_rest_is_still_looked_at(machine):
    (machine.base / "programs/git").unlink()
    findings = consult(machine, LOOPCTL_HOME=str(machine.root / "notes.txt/state"))
    assert "git was not found" in about(findings, "git", "problem")
    assert "LOOPCTL_HOME" in about(findings, "state", "problem")
    assert about(findings, "agent", "ok")


def test_a_broken_settings_file_is_a_finding_and_a_wrong_flag_is_an_error(machine):
    machine.write({".loopctl.toml": "max-iteration = 3\n"})
    findings = consult(machine, "--agent", "codex")
    assert about(findings, level="problem").endswith("is not a setting -> Did you mean max-iterations?")
    assert about(findings, "tests")
    result = machine.loopctl("doctor", "--checker", "nothing")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)


def test_stale_beacons_and_a_damaged_journal_are_named_and_left_as_they_are(machine):
    machine.start("--check", "false")
    [beacon] = machine.state.glob("active/*")
    orphan = beacon.with_name("orphan")
    orphan.write_text(beacon.read_text().replace(str(machine.root), "/no/such/project"))
    journal = Path(machine.status()["journal"])
    journal.write_bytes(damaged := b"#" + journal.read_bytes()[1:])

    findings = consult(machine)

    assert f"/no/such/project, is gone -> Delete {orphan}" in about(findings, "state", "warning")
    assert "journal.jsonl is damaged -> Move" in about(findings, "loop", "problem")
    assert (journal.read_bytes(), orphan.exists()) == (damaged, True)
    shutil.rmtree(journal.parent)
    assert not about(consult(machine), level="problem")


def test_no_key_is_printed(machine):
    program(machine, "claude", 'echo "bad key $ANTHROPIC_API_KEY" >&2; exit 1')
    flags = [
        "--agent-command",
        "codex --key third-secret",
        "--test-command",
        "DB_PASSWORD=second-secret sh t",
    ]
    for output in ([], ["--json"]):
        result = machine.loopctl("doctor", *flags, *output, ANTHROPIC_API_KEY="first-secret", COLUMNS="200")
        assert "bad key" in result.stdout
        assert "secret" not in result.stdout + result.stderr


def test_the_listing_fits_keeps_commands_whole_and_reads_without_colour():
    remedy = "Close every session that is open, and then run `claude plugin enable loopctl@loopctl` again."
    coloured = listing([Diagnosis("plugin", "problem", "it is off \x1b[2J" + " and on" * 30, remedy)], 80)
    plain = click.unstyle(coloured)
    assert re.match(r"\x1b\[31m", coloured)
    assert "\x1b[2J" not in coloured
    assert max(map(len, plain.split("\n"))) <= 80
    assert plain.startswith("problem  plugin   it is off")
    assert "`claude plugin enable loopctl@loopctl`" in plain
    assert plain.endswith("1 problem(s), 0 warning(s).")


def test_a_message_is_parted_after_its_cause_and_not_inside_a_quotation():
    found = from_message("checker", "problem", "cargo failed (No default. Choose one.). Run it. Then retry.")
    assert (found.text, found.remedy) == ("cargo failed (No default. Choose one.)", "Run it. Then retry.")
