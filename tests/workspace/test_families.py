"""Processes as macOS shows them. Its faults are injected, as psutil documents them."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from loopctl.cli import callers
from loopctl.hosts.claude import folders, guarding
from loopctl.landing import stale_locks
from loopctl.runner import process_cleanup
from loopctl.workspace import processes
from loopctl.workspace.families import following, recorded
from loopctl.workspace.inspection import alive

# Its children have neither form of the mark.
RUNNER = """
import sys
from pathlib import Path
from loopctl.runner import process_cleanup
from loopctl.workspace import processes
from loopctl.workspace.project import Project

process_cleanup.pass_on_limit = lambda mark: None
with process_cleanup.watching(Project(Path.cwd(), Path.cwd() / "home"), "hidden"):
    processes.run(["env", "-i", "/bin/sh", "-c", sys.argv[1]], Path.cwd(), 60)
"""
ORPHAN = "(sleep 60 & echo $! > new; mv new pid)"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def orphan_in(folder):
    wait_until((folder / "pid").exists)
    return psutil.Process(int((folder / "pid").read_text()))


@pytest.mark.parametrize("error", [SystemError(), OSError(0, "Undefined error"), psutil.AccessDenied()])
def test_a_process_that_cannot_be_read_is_passed_over(monkeypatch, tmp_path, error):
    def fail(_):
        raise error

    for method in ("environ", "cmdline", "cwd"):
        monkeypatch.setattr(psutil.Process, method, fail)
    assert process_cleanup.marked("LOOPCTL_RUN_none") == []
    assert guarding._environment_of(os.getpid()) == {}
    assert folders.added_folders(None, os.getpid()) == []
    assert list(stale_locks._programs_in(tmp_path)) == []
    assert not callers._is_measuring(psutil.Process(), None)


def test_an_orphan_in_a_group_of_its_own_ends_with_its_command(tmp_path):
    start = "import subprocess as s; print(s.Popen(['sleep', '60'], process_group=0).pid)"
    pid = int(processes.run([sys.executable, "-c", start], tmp_path, 60).output)
    wait_until(lambda: not alive(processes.family_of(pid)))


def test_an_unmarked_orphan_in_a_session_that_was_seen_is_ended(tmp_path):
    inner = f"touch begun; read line; {ORPHAN}"
    start = f"import subprocess as s; s.run({inner!r}, shell=True, start_new_session=True)"
    command = [sys.executable, "-c", start]
    with (
        subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, start_new_session=True) as agent,
        following(agent.pid) as family,
    ):
        wait_until((tmp_path / "begun").exists)
        family.count()
        agent.communicate(b"\n")
        orphan = orphan_in(tmp_path)
        process_cleanup.end_all("LOOPCTL_RUN_none", family)
    assert not alive([orphan])


@pytest.mark.parametrize("cleaner_dies_too", [False, True])
def test_unmarked_orphans_are_ended_after_the_runner_is_killed(tmp_path, cleaner_dies_too):
    with subprocess.Popen([sys.executable, "-c", RUNNER, f"{ORPHAN}; sleep 60"], cwd=tmp_path) as runner:
        orphan = orphan_in(tmp_path)
        wait_until(lambda: any(json.loads(f.read_text()) for f in tmp_path.rglob("processes.json")))
        if cleaner_dies_too:
            children = psutil.Process(runner.pid).children()
            processes.send((c for c in children if process_cleanup.__name__ in c.cmdline()), signal.SIGKILL)
        runner.kill()
    if cleaner_dies_too:
        assert alive([orphan])
        subprocess.run([sys.executable, "-c", RUNNER, "true"], cwd=tmp_path, check=True)
    wait_until(lambda: not alive([orphan]))


@pytest.mark.parametrize("is_fresh", [False, True])
def test_a_stranger_with_a_recorded_id_is_spared(tmp_path, is_fresh):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        earlier = psutil.Process(stranger.pid).create_time() - 100
        (roll := tmp_path / "roll").write_text(json.dumps([[stranger.pid, earlier, True]]))
        assert not recorded(roll, is_fresh=is_fresh).count()


def test_an_old_record_claims_no_session_that_has_lost_its_leader(tmp_path):
    with subprocess.Popen(ORPHAN, shell=True, cwd=tmp_path, start_new_session=True) as leader:
        stranger = orphan_in(tmp_path)
    (roll := tmp_path / "roll").write_text(json.dumps([[leader.pid, 1.0, True]]))
    try:
        assert not recorded(roll, is_fresh=False).count()
        assert recorded(roll, is_fresh=True).count() == {stranger}
    finally:
        stranger.kill()
