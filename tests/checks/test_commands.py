import pytest

from loopctl.checks.check import Context
from loopctl.checks.user_check import Command
from loopctl.model.outcomes import Measured
from loopctl.model.scope import Scope
from tests.support.files import write


def run_check(command, folder, timeout):
    return Command(command).run(Context(Scope(root=str(folder)), timeout))


def test_exit_0_in_the_folder_is_clean(root):
    write(root, {"here": ""})
    command = "echo here:1: bad; test -e here"
    clean = Measured(source=f"check: {command}", kinds=("check",))
    assert run_check(command, folder=root, timeout=10) == clean


def test_a_failure_gives_the_code_and_the_end_of_the_output(root):
    command = r"seq 5000; printf '10%%\r\033[31mtoo slow\033[0m\n' >&2; exit 3"
    [finding] = run_check(command, folder=root, timeout=10).findings
    lines = finding.message.split("\n")
    assert (finding.kind, finding.rule, finding.subject) == ("check", "check-failed", command)
    assert "exited with code 3. Below are the last 12 of 5,001 lines" in lines[0]
    assert lines[-2:] == ["5000", "too slow"]
    assert len(lines) < 30


def test_a_signal_is_a_failure(root):
    [finding] = run_check("kill -TERM $$", folder=root, timeout=10).findings
    assert "signal 15" in finding.message


@pytest.mark.parametrize(
    ("command", "reason", "missing"),
    [
        ("sleep 30", "--command-timeout", False),
        ("echo a\nno-such-program", "no-such-program", True),
        ("./script", "make it executable", False),
        ("", "empty", False),
        ("true\0", "could not start", False),
    ],
)
def test_no_verdict_is_unavailable(root, command, reason, missing):
    write(root, {"script": "true"})
    outcome = run_check(command, folder=root, timeout=1)
    assert (outcome.status, outcome.missing) == ("unavailable", missing)
    assert reason in outcome.reason
    assert "\n" not in outcome.reason


def test_a_folder_that_is_gone_is_unavailable(root):
    assert run_check("true", folder=root / "gone", timeout=10).status == "unavailable"
