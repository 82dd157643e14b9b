import shlex
import shutil
import sys

import pytest

from tests.support.files import write


def rules(outcome):
    return [finding.rule for finding in outcome.findings]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("pass", ["no-tests"]),
        ("def test_a(self): self.skipTest('')", ["no-tests"]),
        ("def test_a(self): self.fail()", ["command-failed"]),
        ("def test_a(self): pass", []),
    ],
)
def test_unittest_out_of_the_reporters_reach(root, measure, body, expected):
    write(root, {"test_a.py": f"import unittest\nclass A(unittest.TestCase):\n    {body}\n"})
    assert rules(measure(f"{shlex.quote(sys.executable)} -E -m unittest")) == expected


def test_a_command_that_newly_fails_is_run_once_more(measure):
    command = "test -e seen || { touch seen; exit 1; }"
    outcome = measure(command, known_failures=[])
    assert (outcome.findings, outcome.flaky) == ((), (command,))


def test_a_rerun_that_hangs_clears_nothing(measure):
    outcome = measure("test -e seen && sleep 30; touch seen; exit 1", known_failures=[], timeout=1)
    assert rules(outcome) == ["command-failed"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [("sleep 30", "--command-timeout"), ("no-such-runner", "not found"), (" ", "empty")],
)
def test_no_verdict_is_unavailable(measure, command, reason):
    outcome = measure(command, timeout=1)
    assert (outcome.status, outcome.source, outcome.kinds) == ("unavailable", "tests", ("test",))
    assert reason in outcome.reason


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_a_runner_missing_behind_make_is_unavailable(root, measure):
    write(root, {"Makefile": "test:\n\tno-such-runner\n"})
    assert measure("make test").status == "unavailable"
