"""Loops over the real `bd`: gates, what is no work, and claims."""

import json
import os

import pytest

from tests.support.crew import Crew
from tests.support.fake_bd import FakeBd, held, issue
from tests.support.files import installed
from tests.support.real_bd import RealBd, database
from tests.support.relay import Relay, blocked
from tests.support.sandbox import told, wait_for

pytestmark = pytest.mark.full
FREE, OURS, HERS = ("open", ""), ("in_progress", "Test"), ("in_progress", "alice")


@pytest.fixture
def bd(box):
    box.env["PATH"] = f"{installed('beads/bin')}{os.pathsep}{box.env['PATH']}"
    box.commit({"a.txt": ""})
    with database(box.base / "database") as port:
        yield RealBd(box.root, port, box.env)


def test_a_run_takes_only_its_own_work_and_ends_at_a_gate(box, bd):
    bd("config", "set", "types.custom", "gate,molecule")
    bd.create("bd-gate", "--type=gate")
    bd.create("bd-molecule", "--type=molecule")
    bd.create("bd-wisp", "--ephemeral")
    bd.create("bd-pin")
    bd.create("bd-gated", "--deps=bd-gate")
    bd.create("bd-step", "--priority=0", "--deps=parent-child:bd-molecule")
    bd.create("bd-hers")
    bd("sql", "update issues set pinned = (id = 'bd-pin'), await_type = if(id = 'bd-gate', 'human', '')")
    alice = "bd update bd-hers --claim --actor alice"
    relay = Relay(
        box,
        f"bd show bd-step --json > $TMPDIR/seen; {alice}; echo 1 > a.txt; bd close bd-step",
        "echo 2 > a.txt; bd close bd-gated",
    )
    assert relay.run("--plan", "beads") == 5, relay.result.stdout
    assert "the 2 open task(s) wait for " in relay.result.stdout
    assert "waits for gate bd-gate (human)" in relay.result.stdout
    assert "Once what they wait for is closed" in relay.result.stdout
    [seen] = json.loads((box.base / "t/seen").read_text())
    assert (seen["status"], seen["assignee"]) == OURS
    assert "already claimed for you" in relay.prompt(0)
    listing = box.loopctl("tasks").stdout
    assert "Waits for gate bd-gate (human)" in listing
    assert "Assigned to alice" in listing

    runner = relay.spawn("--plan", "beads", "--wait")
    wait_for(lambda: "Waiting for new tasks" in (box.base / "output").read_text())
    bd("close", "bd-gate")
    wait_for(lambda: relay.agents == 2 and box.status()["waiting"] and box.status()["iteration"])
    assert "Left to others: bd-hers (alice)" in box.loopctl("status").stdout
    box.loopctl("cancel-loop")
    runner.wait(60)
    assert (held(bd, "bd-gated"), held(bd, "bd-hers")) == (("closed", "Test"), HERS)


def test_a_session_claims_and_leaves_no_claim(box, bd):
    bd.create("bd-a", "--priority=0")
    bd.create("bd-b", "--assignee=Test")
    box.start("--plan", "beads")
    box.prompt()
    assert held(bd, "bd-a") == OURS
    answer = box.stop('<loopctl:blocked reason="Which?" />')
    assert "already claimed for you" in told(answer) + answer.get("reason", "")
    assert (held(bd, "bd-a"), held(bd, "bd-b")) == (FREE, OURS)
    box.loopctl("cancel-loop")
    assert held(bd, "bd-b") == ("open", "Test")


def test_jobs_claim_their_own_and_leave_no_claim(box, bd):
    for name in ("lands", "parks", "hangs", "hers"):
        bd.create(f"bd-{name}", title=name)
    bd.create("bd-late", "--deps=bd-hers", title="late")
    bd("update", "bd-hers", "--claim", "--actor=alice")
    crew = Crew(
        box,
        lands="await go; echo 1 > a.txt; bd close bd-lands",
        parks=f"await go; {blocked('How?')}",
        hangs="await never",
    )
    runner = crew.spawn("--plan", "beads", jobs=3)
    wait_for(lambda: crew.turns() == 3, 120)
    assert [held(bd, name) for name in ("bd-lands", "bd-parks", "bd-hangs")] == [OURS] * 3
    bd("close", "bd-hers", "--actor=alice")
    bd("update", "bd-late", "--claim", "--actor=alice")
    crew.tell("go")
    wait_for(lambda: box.status()["iteration"] == 2, 120)
    box.loopctl("cancel-loop")
    runner.wait(120)
    expected = {"lands": ("closed", "Test"), "parks": FREE, "hangs": FREE, "hers": ("closed", "alice")}
    assert {name: held(bd, f"bd-{name}") for name in expected} == expected
    assert (held(bd, "bd-late"), crew.turns()) == (HERS, 3)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_refused_claim_leads_to_the_next_task(box, jobs):
    """Only the stand-in can lose the race on cue."""
    issues = [
        issue("a", "alpha", description="Proof: `false`"),
        issue("b", "beta"),
        issue("c", blockers=["a"]),
    ]
    bd = FakeBd(box.root, box.base / "bin", issues[: 1 + jobs], rivals={"a": "alice"})
    box.env["PATH"] = f"{bd.bin}{os.pathsep}{box.env['PATH']}"
    box.commit({"a.txt": ""})
    work = "echo 1 > a.txt; bd close b"
    agents = Relay(box, work) if jobs == 1 else Crew(box, beta=work)
    assert agents.run("--plan", "beads") == (0 if jobs == 1 else 5), agents.result.stdout
    assert (held(bd, "a"), held(bd, "b"), box.status()["iteration"]) == (HERS, ("closed", "agent"), 1)


def test_a_run_that_gives_up_leaves_no_claim(box, bd):
    bd.create("bd-a")
    Relay(box, "echo 1 > a.txt").run("--plan", "beads", "--max-iterations", "1")
    assert (box.status()["iteration"], held(bd, "bd-a")) == (1, FREE)


def test_a_killed_run_leaves_no_claim(box, bd):
    bd.create("bd-a")
    relay = Relay(box, "sleep 90")
    with relay.spawn("--plan", "beads") as runner:
        wait_for(lambda: relay.agents)
        assert held(bd, "bd-a") == OURS
        runner.kill()
    wait_for(lambda: held(bd, "bd-a") == FREE)


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_agent_that_hands_every_task_over_has_not_finished(box, bd, jobs):
    bd.create("bd-a", title="alpha")
    bd.create("bd-b", "--deps=bd-a", title="beta")
    work = "bd update bd-a bd-b --assignee bob"
    agents = Relay(box, work) if jobs == 1 else Crew(box, alpha=work)
    assert agents.run("--plan", "beads") == 5, agents.result.stdout
    assert "the 2 open task(s) wait for bob" in agents.result.stdout


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_agent_that_closes_a_task_in_anothers_name_has_not_finished(box, bd, jobs):
    bd.create("bd-a", title="alpha")
    bd.create("bd-b", "--deps=bd-a", "--description=Proof: `false`", title="beta")
    first = "echo 1 > a.txt; bd close bd-a"
    work = f"{first}; bd update bd-b --assignee bob; bd close bd-b"
    agents = Relay(box, work, first) if jobs == 1 else Crew(box, alpha=work)
    assert agents.run("--plan", "beads") == 5, agents.result.stdout
    assert (held(bd, "bd-a")[0], held(bd, "bd-b")) == ("closed", ("open", "bob"))
