"""`status --line` has a quick way and a full one, which must say the same."""

import json
import subprocess
import sys

import psutil
import pytest

from loopctl.loop.liveness import start_time
from loopctl.workspace.journal import Journal
from loopctl.workspace.project import job_root
from tests.support.crew import Crew
from tests.support.relay import PLAN, Relay, checklist
from tests.support.sandbox import wait_for

HEAVY = {"click", "pydantic", "subprocess", "pathlib", "dataclasses", "typing", "threading", "traceback"}
# The clock stands still, and far enough ahead to show that the time is worked out anew.
PROGRAM = """
import sys, time
time.time = lambda: {now}
if {is_quick}:
    before = set(sys.modules)
    import loopctl.cli.boundary
    from loopctl.cli.quick_line import quick_line
    print(quick_line() or "", *sorted(set(sys.modules) - before), sep="\\n")
else:
    from loopctl.cli.commands import run
    run(["status", "--line"])
"""


def line(box, cwd=None):
    """Return the line, having seen that both ways give it and that the quick one loads nothing heavy."""
    stored = (
        json.loads(file.read_text())["loop"] for file in box.state.glob("projects/*/loops/*/state.json")
    )
    now = next(stored, {}).get("running_since", 0) + 7200
    programs = (PROGRAM.format(now=now, is_quick=is_quick) for is_quick in (True, False))
    quick, full = (box.run(sys.executable, "-c", program, cwd=cwd).stdout for program in programs)
    said, *modules = quick.splitlines()
    assert said == full.strip()
    assert sys.platform != "linux" or HEAVY.isdisjoint(modules)
    return said


def test_both_ways_agree_through_a_run(box):
    box.commit({PLAN: checklist("one", "two"), "sub/a.txt": ""})
    assert line(box) == ""
    relay = Relay(box, "sleep 600")
    with relay.spawn("--check", "true") as runner:
        relay.wait_for_agent(0)
        assert line(box) == line(box, box.root / "sub") == "loop running 0/50 · 0/2 tasks · 2h"
        runner.kill()
    wait_for(lambda: set(box.processes()) <= set(box.daemons()))
    assert line(box).startswith("loop interrupted 0/50 · 0/2 tasks · ")
    assert "2h" not in line(box)
    box.loopctl("cancel-loop").check_returncode()
    assert line(box).startswith("loop cancelled")
    assert box.loopctl("status", "--line").stdout == f"{line(box)}\n"


def test_both_ways_agree_in_a_jobs_worktree(box):
    box.commit({PLAN: checklist("one")})
    crew = Crew(box, one="await never")
    with crew.spawn("--check", "true") as runner:
        try:
            wait_for(lambda: crew.has_told("one"))
            assert "1 job" in line(box)
            assert line(box, job_root(box.root, 1)).startswith("loop running")
        finally:
            runner.terminate()


def test_both_ways_agree_in_a_folder_without_git(box):
    box.write({"sub/a.txt": ""})
    box.start("--check", "false")
    assert line(box, box.root / "sub") == "loop running 0/10 · score 1→1 · 2h"


def test_another_working_tree_inside_the_project_has_no_line(box):
    box.commit({"a.txt": ""})
    box.start("--check", "false")
    box.run("git", "init", "-q", "inner")
    assert box.loopctl("status", "--line", cwd=box.root / "inner").stdout == ""


@pytest.mark.parametrize("fault", ["lost", "behind", "older"])
def test_a_saved_line_that_may_be_stale_is_not_used(fault, box):
    box.commit({"a.txt": ""})
    box.start("--check", "false")
    [file] = box.state.glob("projects/*/loops/*/state.json")
    earlier = file.read_text()
    box.loopctl("cancel-loop").check_returncode()
    if fault == "lost":
        file.unlink()
    elif fault == "behind":
        file.write_text(earlier)
    else:
        file.write_text(json.dumps({k: v for k, v in json.loads(file.read_text()).items() if k != "line"}))
    assert box.loopctl("status", "--line").stdout.startswith("loop cancelled")


def test_both_ways_agree_after_bookkeeping(box):
    box.commit({"a.txt": ""})
    box.start("--check", "false")
    [file] = box.state.glob("projects/*/loops/*/journal.jsonl")
    journal = Journal(file.parent)
    journal.append("stock", journal.load())
    assert line(box) == "loop running 0/10 · score 1→1 · 2h"


def test_the_start_time_is_the_one_that_stored_loops_have():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        since = psutil.boot_time() if sys.platform == "linux" else 0
        expected = psutil.Process(process.pid).create_time() - since
        assert start_time(process.pid) == pytest.approx(expected, abs=1.5)
        process.kill()
        wait_for(lambda: start_time(process.pid) is None)
