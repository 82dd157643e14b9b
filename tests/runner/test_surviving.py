"""Agents that hang, linger and crash, and runners that are stopped."""

import signal

import pytest

from tests.support.relay import PLAN, Relay, blocked, checklist, do, subjects, tick, uncommitted
from tests.support.sandbox import wait_for

STUBBORN = """trap '' INT TERM HUP
python -c 'import os, time; os.setsid(); os.fork() and os._exit(0); time.sleep(600)' &
echo half > half.txt; sleep 600"""


@pytest.fixture
def project(box):
    box.commit({PLAN: checklist("Alpha")})
    return box


@pytest.mark.parametrize(
    ("flag", "hang"),
    [("--idle-timeout", STUBBORN), ("--iteration-timeout", "while :; do echo; sleep 0.1; done")],
)
def test_a_stalled_agent_is_ended_and_its_work_is_still_measured(flag, hang, project):
    project.write({PLAN: checklist("Alpha", "Beta")})
    relay = Relay(project, f"{do('Alpha')}\n{hang}", do("Beta"))
    assert relay.run(flag, "2s") == 0
    assert f"({flag})" in relay.prompt(1)
    assert project.ending() == ("complete", 2)
    wait_for(lambda: not project.processes(), 5)


def test_a_silent_agent_that_keeps_editing_is_not_stalled(project):
    relay = Relay(project, f"for n in 1 2 3 4 5 6 7 8; do echo $n > work; sleep 0.5; done; {tick('Alpha')}")
    assert (relay.run("--idle-timeout", "3s"), relay.agents) == (0, 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_runner_leaves_nothing_alive_and_resumes(number, project):
    relay = Relay(project, STUBBORN, tick("Alpha"))
    runner = relay.spawn()
    wait_for((project.root / "half.txt").exists)

    runner.send_signal(number)

    assert runner.wait(30) == (-number if number == signal.SIGKILL else 130)
    wait_for(lambda: not project.processes(), 15)
    assert project.ending() == ("interrupted", 0)
    project.write({"mine.txt": "written while it was stopped\n"})
    assert project.loopctl("resume").returncode == 0
    assert uncommitted(project) == ["?? mine.txt"]
    assert "The last agent did not finish" in relay.prompt(1)
    assert "Changed, and not accepted yet: half.txt" in relay.prompt(1)
    assert (project.ending(), subjects(project)) == (("complete", 1), ["Alpha"])


def test_a_cancel_ends_the_agent_and_is_not_the_agents_to_give(project):
    relay = Relay(project, f"loopctl cancel-loop 2> $TMPDIR/said\n{STUBBORN}")
    runner = relay.spawn()
    wait_for((project.root / "half.txt").exists)
    assert "the user's decision" in (project.base / "t/said").read_text()
    assert "already running" in project.loopctl("run", *relay.flags).stderr
    assert "another terminal" in project.loopctl("resume").stderr
    project.loopctl("cancel-loop")
    assert (runner.wait(30), project.ending()) == (130, ("cancelled", 0))
    wait_for(lambda: not project.processes(), 5)


def test_the_time_limit_ends_an_agent_and_holds_across_a_restart(project):
    assert Relay(project, "sleep 600").run("--max-time", "8s") == 4
    assert project.ending() == ("budget", 1)
    assert "Give a higher --max-time" in project.loopctl("resume").stderr


@pytest.mark.parametrize("command", ["no-such-agent", "echo no-such-agent; exit 1"])
def test_an_agent_that_cannot_start_spends_no_iteration_and_parks_no_task(command, project):
    result = project.loopctl("run", "--agent-command", command)
    assert (result.returncode, project.ending(), project.status()["parked"]) == (1, ("error", 0), [])
    assert "no-such-agent" in project.status()["reason"]


def test_a_new_run_takes_back_an_unjudged_tick_and_parking_spares_the_users_commit(project):
    relay = Relay(
        project, f"{tick('Alpha')}; touch half.txt; sleep 600", "touch more.txt; sleep 600", blocked("How?")
    )
    for name in ("half.txt", "more.txt"):
        runner = relay.spawn()
        wait_for((project.root / name).exists)
        runner.terminate()
        assert runner.wait(30) == 130
    assert "The last agent did not finish" in relay.prompt(1)
    assert "- Alpha" in relay.prompt(1)
    project.run("sh", "-c", "touch mine.txt && git add mine.txt && git commit -qm Mine").check_returncode()
    assert project.loopctl("resume").returncode == 5
    assert (subjects(project), uncommitted(project)) == (["Mine"], [])
