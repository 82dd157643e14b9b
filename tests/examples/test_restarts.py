"""`loopctl run --continue`, in the corners that a restart in a new container can fall into."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from loopctl.loop import lifecycle
from loopctl.workspace.project import Project
from loopctl.workspace.store import Store
from tests.support.relay import PLAN, Relay, checklist, do, subjects
from tests.support.sandbox import wait_for

DAY = 86400


@pytest.fixture
def project(box):
    box.commit({PLAN: checklist("Alpha")})
    return box


def killed(project, relay, *flags):
    runner = relay.spawn("--continue", *flags)
    relay.wait_for_agent(0)
    assert "running in another terminal" in project.loopctl("run", "--continue").stderr
    runner.kill()
    runner.wait()
    wait_for(lambda: not project.processes())
    return Store(Project(project.root, project.state))


def rewrite(store, owner, **status):
    loop = store.load()
    return store.save(
        "aged", replace(loop, host=loop.host.but(owner=owner), status=loop.status.but(**status))
    )


def test_a_dead_runner_is_not_taken_for_a_process_with_its_pid_and_its_clock_has_stopped(project):
    relay = Relay(project, "sleep 600", do("Alpha"))
    store = killed(project, relay, "--max-time", "1h")
    # As if it had died a day ago, and its pid and start time were those of this process.
    since = store.load().status.started_at - DAY
    loop = rewrite(store, lifecycle.runner(), state="running", reason="", running_since=since, ended_at=None)
    for file in store.folder(loop.id).iterdir():
        os.utime(file, (file.stat().st_mtime - DAY,) * 2)

    assert relay.run("--continue") == 0
    assert (project.status()["id"], subjects(project)) == (loop.id, ["Alpha"])


def test_a_loop_that_died_with_nothing_left_ends_at_its_limit(project):
    relay = Relay(project, "sleep 600")
    store = killed(project, relay, "--max-time", "1h")
    rewrite(store, store.load().host.owner, earlier_seconds=3600)
    assert (relay.run("--continue"), relay.agents, project.ending()) == (4, 1, ("budget", 0))


def test_an_ended_loop_gets_the_commit_that_it_is_owed_and_no_agent(project):
    refusing = Path(project.root, ".git/hooks/pre-commit")
    refusing.symlink_to("/usr/bin/false")
    relay = Relay(project, do("Alpha"))
    assert (relay.run("--continue"), subjects(project)) == (1, [])
    assert "Not delivered" in project.loopctl("report").stdout
    refusing.unlink()
    project.write({".loopctl.toml": "broken"})

    assert (relay.run("--continue", "--json"), relay.agents, subjects(project)) == (0, 1, ["Alpha"])
    assert [event["event"] for event in relay.events] == ["warning", "commit", "ended"]


def test_a_push_that_failed_is_reported_and_made_up_for(project):
    project.run("git", "remote", "add", "origin", "../remote").check_returncode()
    relay = Relay(project, do("Alpha"))
    assert relay.run("--continue", "--push") == 1
    assert "Commits are NOT pushed" in project.loopctl("report", "--markdown").stdout
    project.run("git", "init", "-q", "--bare", "../remote").check_returncode()
    assert (relay.run("--continue", "--push"), subjects(project, "@{upstream}")) == (0, ["Alpha"])
    assert "NOT pushed" not in project.loopctl("status").stdout


def test_another_job_is_refused_and_a_higher_limit_is_taken(project):
    relay, job = (
        Relay(project, "true", "touch one"),
        ("--continue", "--task", "One.", "--check", "test -e one"),
    )
    assert (relay.run(*job, "-m", "1"), relay.run(*job, "-m", "1", "--max-time", "0"), relay.agents) == (
        4,
        4,
        1,
    )
    assert (relay.run(*job, "-m", "2"), project.ending()) == (0, ("complete", 2))
    for other in (("--task", "Two."), ("--check", "test -e two"), ("--zero-errors",)):
        assert (relay.run(*job, *other), "another task or other criteria" in relay.result.stderr) == (2, True)
    assert (relay.run("--continue"), "had already ended" in relay.result.stdout) == (0, True)


@pytest.mark.parametrize("word", ["plan", "--worktree", "--dry-run"])
def test_what_cannot_be_continued_is_refused(word, project):
    result = project.loopctl("run", "--continue", word)
    assert (result.returncode, "--continue does not go with" in result.stderr) == (2, True)
