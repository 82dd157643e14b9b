"""Loops on real projects, a response at a time."""

import json
import subprocess
import sys
import threading

import pytest

from loopctl.checks.cold import measure_cold
from loopctl.errors import LoopctlError
from loopctl.loop import lifecycle
from loopctl.model.outcomes import Measured
from loopctl.workspace.store import Store
from tests.support.looping import Run, with_tests
from tests.support.sandbox import BAD, DONE, GOOD


def test_a_server_that_wrongly_says_clean_completes_nothing(root):
    run = Run(root, {"m.py": BAD})
    run.servers.wrong_answer = [Measured(source="pyright", kinds=("error", "warning"))]
    assert run.respond(words=DONE) == "running"
    assert (run.loop.results.standing.score, run.verdict.progress, run.servers.discarded) == (1, False, True)


@pytest.mark.full
def test_a_server_that_holds_on_to_an_error_does_not_make_the_loop_fail(root):
    run = Run(root, {"m.py": BAD}, stagnation_limit=1)
    run.servers.wrong_answer = measure_cold(run.loop.terms.scope, 60)
    assert run.respond({"m.py": GOOD}) == "complete"


def test_a_cancel_during_the_measurement_stands(root):
    run = Run(root, {"m.py": BAD})
    run.servers.meanwhile = lambda: lifecycle.cancel(Store(run.store.project))
    assert run.respond({"m.py": GOOD}) == "cancelled"


@pytest.mark.full
def test_an_old_error_stays_old_when_its_small_file_is_moved_and_edited(root):
    run = Run(root, {"m.py": BAD}, no_new_errors=True)
    assert (
        run.respond(
            {"m.py": None, "pkg/n.py": f"import os\n\n{BAD}print(os.name, os.sep, os.getcwd())\n"}, DONE
        )
        == "complete"
    )


def test_breaking_the_syntax_does_not_fix_a_security_finding(root):
    run = Run(
        root, {"m.py": "import os\nos.system('ls ' + input())\n"}, zero_security=True, checker="ast-grep"
    )
    assert run.respond({"m.py": "import os\nos.system 'ls ' + input(\n"}, DONE) == "running"


@pytest.mark.full
def test_tests_are_reused_only_while_nothing_has_changed(root):
    test = "def test_it():\n    assert open('.env').read() == open('node_modules/x/data').read()\n"
    run = with_tests(
        root,
        {"test_it.py": test, ".gitignore": ".env\n", ".env": "a", "node_modules/x/data": "b"},
        stagnation_limit=0,
    )
    run.respond()
    before = run.runs

    assert (run.respond(), run.runs) == ("running", before)
    assert (run.respond({".env": "c"}), run.runs) == ("running", before + 1)
    assert (run.respond(words=DONE), run.runs) == ("running", before + 2)
    assert (run.respond({"node_modules/x/data": "c"}), run.runs) == ("complete", before + 3)


@pytest.mark.full
def test_no_loop_ends_on_a_reused_result(root):
    test = "import os\n\ndef test_it():\n    assert os.path.exists('../database')\n"
    run = with_tests(root, {"test_it.py": test}, stagnation_limit=2)
    run.respond()
    assert run.respond({"../database": ""}) == "complete"


def test_a_flaky_test_is_named_and_not_counted(root):
    test = "import os\n\ndef test_it():\n    assert not os.path.exists('../trip'), os.remove('../trip')\n"
    run = with_tests(root, {"test_it.py": test})
    assert run.respond({"../trip": "", "work.txt": ""}, DONE) == "complete"
    assert "test_it" in run.loop.results.standing.flaky[0]


@pytest.mark.full
def test_a_new_project_can_start_and_cannot_pass_without_a_test(root):
    run = with_tests(root, {"m.py": GOOD})
    assert run.respond(words=DONE) == "running"
    assert run.respond({"test_m.py": "def test_m():\n    assert 1\n"}) == "complete"


def test_a_file_that_a_check_writes_is_no_progress(root):
    run = Run(root, {}, check="echo >> log")
    assert [run.respond() for _ in range(3)] == ["running", "running", "stagnated"]


def test_checks_and_schemas_all_apply(root):
    files = {"s.json": json.dumps({"required": ["a", "b"]}), "d.json": "{}"}
    run = Run(root, files, check=["test -f one", "test -f two"], schema="d.json=s.json")
    assert run.loop.results.standing.score == 4
    assert run.respond({"one": "", "d.json": '{"a": 1, "b": 2}'}, DONE) == "running"
    assert run.respond({"two": ""}) == "complete"


@pytest.mark.full
def test_a_check_that_hangs_twice_is_an_error(root):
    run = Run(root, {}, check="test ! -f hang || sleep 60", command_timeout="1s")
    assert [run.respond({"hang": ""}, DONE) for _ in range(2)] == ["running", "error"]


def test_time_runs_out_and_can_be_extended(root):
    run = Run(root, {}, check="sleep 0.3; false", max_time="0.2s")
    assert run.respond() == "budget"
    assert lifecycle.resume(run.store, None, {"max_seconds": 3600}).status.state == "running"


def test_a_cancel_ends_the_check_that_is_running(root):
    run = Run(root, {}, check="test ! -f hang || sleep 6000", command_timeout="2h")
    threading.Timer(1, lifecycle.cancel, [Store(run.store.project)]).start()
    assert run.respond({"hang": ""}) == "cancelled"


@pytest.mark.full
@pytest.mark.parametrize("start", [{}, {"calc.py": "two = 3\n"}])
def test_a_test_that_its_import_skips_has_not_passed(start, root):
    other = "def test_other():\n    assert 1\n"
    test = "from calc import two\n\ndef test_two():\n    assert two == 2\n"
    run = with_tests(root, {"test_calc.py": test, "test_b.py": other, **start})
    skipping = {"calc.py": "import pytest\npytest.importorskip('nope')\n", "test_c.py": other}
    assert run.respond(skipping, DONE) == "running"
    assert run.respond({"calc.py": "two = 2\n"}) == "complete"


@pytest.mark.full
def test_the_tests_must_pass_on_what_a_check_rewrote(root):
    test = "def test_it():\n    assert open('data').read() == 'good'\n"
    run = with_tests(root, {"test_it.py": test, "data": "bad"}, check="printf bad > data")
    assert run.respond({"data": "good"}, DONE) == "running"


@pytest.mark.full
def test_settings_that_leave_out_the_whole_scope_measure_nothing(root):
    files = {"pyrightconfig.json": '{"include": ["src"]}', "src/a.py": GOOD, "scripts/b.py": BAD}
    with pytest.raises(LoopctlError, match="leave out every file"):
        Run(root, files, zero_errors=True, path="scripts")
    assert Run(root, files, path="scripts").loop.terms.criteria.unverified


@pytest.mark.full
def test_a_file_that_is_rewritten_all_the_time_is_no_fault(root):
    run = Run(root, {}, check="false", max_iterations=0, stagnation_limit=0)
    writer = "while True: open('log', 'wb').write(b'x' * 3_000_000)"
    with subprocess.Popen([sys.executable, "-c", writer], cwd=root) as process:
        try:
            assert {run.respond() for _ in range(15)} == {"running"}
        finally:
            process.kill()
