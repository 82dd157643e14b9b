import os
import shutil
import subprocess

import pytest

from tests.support.files import write

pytestmark = pytest.mark.full

PASSES = "def test_ok():\n    pass\n"
FAILS = "def test_bad():\n    assert 1 == 2\n"
FAILS_ONCE = """\
from pathlib import Path

def test_moody():
    first = not Path("seen").exists()
    Path("seen").touch()
    assert not first
"""
MIXED = """\
import pytest

class TestCalc:
    @pytest.mark.parametrize("n", [1, 2])
    def test_sum(self, n):
        assert n + 1 == 2

@pytest.mark.skip
def test_skipped(): ...

@pytest.mark.xfail
def test_expected(): assert False

@pytest.mark.xfail
def test_unexpected(): ...

@pytest.fixture
def leaky():
    yield
    raise RuntimeError("left open")

def test_teardown(leaky): ...
"""


def found(outcome):
    return [(f.rule, f.path, f.subject) for f in outcome.findings]


@pytest.mark.quick("formats")
@pytest.mark.parametrize(
    "options", ["", "--color=yes -x", "-p xdist -n 1 -x", "-p no:junitxml -p no:cacheprovider"]
)
def test_each_test_has_a_result(root, measure, real_pytest, options):
    write(root, {"tests/test_café.py": MIXED})
    outcome = measure(f"{real_pytest} {options}")
    assert [(f.path, f.line, f.subject, f.message.split("\n")[0]) for f in outcome.findings] == [
        ("tests/test_café.py", 6, "TestCalc::test_sum[2]", "TestCalc::test_sum[2]: assert (2 + 1) == 2"),
        ("tests/test_café.py", 20, "test_teardown", "test_teardown: RuntimeError: left open"),
    ]
    assert outcome.tests_run == {
        "tests/test_café.py": ("TestCalc::test_sum[1]", "TestCalc::test_sum[2]", "test_teardown")
    }
    assert "\x1b" not in outcome.findings[0].message


def test_a_clean_run_leaves_nothing_behind(root, measure, real_pytest):
    write(root, {"test_a.py": PASSES})
    outcome = measure(real_pytest)
    assert (outcome.findings, outcome.tests_run) == ((), {"test_a.py": ("test_ok",)})
    assert os.listdir(root) == ["test_a.py"]


def test_a_coverage_tool_finds_no_file_of_the_reporter_to_measure(root, measure, real_pytest):
    test = "import loopctl_pytest_reporter as it\ndef test_ok():\n"
    write(root, {"test_a.py": f"{test}    assert it.Reporter.__init__.__code__.co_filename[0] == '<'\n"})
    outcome = measure(f"{real_pytest} -W error")
    assert (outcome.findings, outcome.tests_run) == ((), {"test_a.py": ("test_ok",)})


def test_the_programs_of_an_inactive_environment_are_found(root, measure, real_pytest):
    test = "import shutil, sys\ndef test_ok():\n    assert shutil.which('pytest').startswith(sys.prefix)\n"
    write(root, {"test_a.py": test})
    outcome = measure(f"PATH=/nowhere {real_pytest}")
    assert (outcome.findings, outcome.tests_run) == ((), {"test_a.py": ("test_ok",)})


def test_a_file_that_does_not_import_hides_no_other(root, measure, real_pytest):
    write(root, {"test_a.py": "\nimport nowhere\n", "test_b.py": PASSES})
    outcome = measure(real_pytest)
    assert found(outcome) == [("collection-error", "test_a.py", "collection")]
    assert "No module named 'nowhere'" in outcome.findings[0].message.split("\n")[0]
    assert outcome.findings[0].line == 2
    assert (outcome.blind, outcome.tests_run) == (("test_a.py",), {"test_b.py": ("test_ok",)})


def test_a_broken_conftest_hides_the_known_failures(root, measure, real_pytest):
    write(root, {"conftest.py": "import nowhere\n", "test_a.py": FAILS})
    outcome = measure(real_pytest, known_failures=[("test_a.py", "test_bad")])
    assert found(outcome) == [("collection-error", "conftest.py", "collection")]
    assert outcome.blind == ("conftest.py", "test_a.py")


@pytest.mark.parametrize("source", ["", "import pytest\n@pytest.mark.skip\ndef test_a(): ...\n"])
def test_no_tests_is_a_finding(root, measure, real_pytest, source):
    write(root, {"test_a.py": source})
    assert found(measure(real_pytest)) == [("no-tests", "", "no tests")]


@pytest.mark.parametrize("leave", ["os._exit(0)", "pytest.exit('bye', 0)"])
def test_a_run_that_quits_early_is_not_clean(root, measure, real_pytest, leave):
    write(root, {"test_a.py": f"import os, pytest\n{PASSES}def test_leave():\n    {leave}\n{FAILS}"})
    assert [f.rule for f in measure(real_pytest).findings] == ["command-failed"]


def test_exit_code_and_report_must_both_be_clean(root, measure, real_pytest):
    write(root, {"test_a.py": PASSES, "test_b.py": FAILS})
    assert found(measure(f"{real_pytest} || true")) == [("test-failed", "test_b.py", "test_bad")]
    [finding] = measure(f"{real_pytest} test_a.py && echo coverage too low && exit 2").findings
    assert finding.rule == "command-failed"
    assert finding.message.endswith("coverage too low")


def test_several_runs_with_their_own_rootdirs_and_report(root, measure, real_pytest):
    write(root, {"app/pytest.ini": "", "app/unit/test_a.py": PASSES, "lib/test_b.py": FAILS})
    command = f"{real_pytest} --junitxml=mine.xml && cd ../../lib && {real_pytest}"
    outcome = measure(command, folder=root / "app/unit")
    assert outcome.tests_run == {"app/unit/test_a.py": ("test_ok",), "lib/test_b.py": ("test_bad",)}
    assert "test_ok" in (root / "app/unit/mine.xml").read_text()


def test_a_pytest_that_a_test_starts_is_not_counted(root, measure, real_pytest):
    outer = """\
import subprocess, sys, pytest

def test_outer():
    assert subprocess.run([sys.executable, "-m", "pytest", "inner.py"]).returncode == 1
    assert pytest.main(["inner.py"]) == 1
"""
    write(root, {"test_a.py": outer, "inner.py": FAILS})
    outcome = measure(real_pytest)
    assert (outcome.findings, outcome.tests_run) == ((), {"test_a.py": ("test_outer",)})


@pytest.mark.parametrize("command", ["{line}", "sh run.sh", "make test"])
def test_a_command_may_replace_pythonpath(root, measure, real_pytest, command):
    if command == "make test" and not shutil.which("make"):
        pytest.skip("make is not installed")
    line = f"PYTHONPATH=src {real_pytest}"
    source = "import calc\nclass TestA:\n    def test_bad(self):\n        assert 0\n"
    write(
        root, {"src/calc.py": "", "tests/test_a.py": source, "run.sh": line, "Makefile": f"test:\n\t{line}\n"}
    )
    assert found(measure(command.format(line=line))) == [
        ("test-failed", "tests/test_a.py", "TestA::test_bad")
    ]


def test_the_projects_own_report_survives_a_replaced_pythonpath(root, measure, real_pytest):
    settings = "[pytest]\naddopts = --junitxml=mine.xml\n"
    write(root, {"test_a.py": FAILS, "run.sh": f"PYTHONPATH=src {real_pytest}", "pytest.ini": settings})
    assert [f.rule for f in measure("sh run.sh").findings] == ["command-failed"]
    assert "test_bad" in (root / "mine.xml").read_text()


def test_bytecode_from_the_same_second_is_not_trusted(root, measure, real_pytest):
    test = "from calc import add\ndef test_add():\n    assert add(2, 1) == 3\n"
    write(root, {"calc.py": "def add(a, b): return a - b\n", "test_a.py": test})
    written = (root / "calc.py").stat()
    subprocess.run(real_pytest, shell=True, cwd=root, capture_output=True)
    write(root, {"calc.py": "def add(a, b): return a + b\n"})
    os.utime(root / "calc.py", ns=(written.st_atime_ns, written.st_mtime_ns))
    assert subprocess.run(real_pytest, shell=True, cwd=root, capture_output=True).returncode == 1
    assert measure(real_pytest).findings == ()


def test_a_new_failure_that_passes_next_time_is_flaky(root, measure, real_pytest):
    write(root, {"test_a.py": FAILS_ONCE + FAILS})
    outcome = measure(real_pytest, known_failures=[])
    assert (found(outcome), outcome.flaky) == ([("test-failed", "test_a.py", "test_bad")], ("test_moody",))


@pytest.mark.parametrize("known", [None, [("test_a.py", "test_moody")]])
def test_the_baseline_and_known_failures_run_once(root, measure, real_pytest, known):
    write(root, {"test_a.py": FAILS_ONCE})
    outcome = measure(real_pytest, known_failures=known)
    assert (len(outcome.findings), outcome.flaky) == (1, ())


def test_a_flaky_test_does_not_excuse_a_later_step(root, measure, real_pytest):
    write(root, {"test_a.py": FAILS_ONCE})
    outcome = measure(f"{real_pytest} && false", known_failures=[])
    assert ([f.rule for f in outcome.findings], outcome.flaky) == (["command-failed"], ("test_moody",))


@pytest.mark.parametrize("ending", ["", " | tail -5"])
def test_an_interpreter_without_pytest_is_unavailable(measure, real_pytest, ending):
    outcome = measure(real_pytest.replace(" -m ", " -S -m ") + ending)
    assert (outcome.status, outcome.missing) == ("unavailable", True)
    assert "No module named pytest" in outcome.reason
