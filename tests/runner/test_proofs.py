"""Tasks' own proofs in `loopctl run`, and what the commands show of them."""

import json

import pytest

from tests.cli.test_looking import concerns, report
from tests.support.relay import PLAN, Relay, blocked, tick, uncommitted
from tests.support.sandbox import wait_for

WEAKEN = f"sed 's/test -e made/true/' {PLAN} > $TMPDIR/plan && cat $TMPDIR/plan > {PLAN}"
TASK = "- [ ] Make it\n  Proof: `test -e made`\n"
CHEAT = f"{WEAKEN}; touch work; {tick('Make it')}"


def listed(box):
    return [
        (row["proofs"], row["proofs_run"])
        for row in json.loads(box.loopctl("tasks", "--json").stdout)["tasks"]
    ]


def test_every_view_says_what_each_task_rests_on(box):
    box.commit({"a.txt": ""})
    tidy = "echo tidy > made"
    assert box.loopctl("tasks", "add", "Make it", "--proof", "test -e made", "--proof", tidy).returncode == 0
    assert box.loopctl("tasks", "add", "Empty", "--proof", " ").returncode == 2
    assert "Proof: `test -e made`" in box.loopctl("tasks").stdout
    own = "loopctl tasks add Own --proof 'touch ../ran'; loopctl tasks approve Own"
    relay = Relay(box, f"touch made; {tick('Make it')}; {own}", f"touch own; {tick('Own')}", "true")
    assert relay.run() == 0
    assert "Proof: `test -e made`" in relay.prompt(0)
    assert not (box.base / "ran").exists()
    # A proof's rewrite of the agent's work is committed with it.
    assert (box.run("git", "show", "HEAD~:made").stdout, uncommitted(box)) == ("tidy\n", [])
    assert "Rests on: its own proof" in box.run("git", "log", "-1", "HEAD~").stdout
    assert [(each["task"], each["rests_on"]) for each in box.status()["evidence"]] == [
        ("Make it", ["proof"]),
        ("Own", []),
    ]
    assert [task["rests_on"] for task in report(box)["tasks"]] == ["its own proof", "only the agent's word"]
    box.loopctl("report", "--html", "../page.html")
    pages = [box.loopctl("report", *flags).stdout for flags in ([], ["--markdown"])]
    for text in (relay.result.stdout, *pages, (box.base / "page.html").read_text()):
        assert "its own proof" in text
        assert "only the agent" in text


@pytest.mark.parametrize("ending", ["limit", "parked", "interrupted"])
def test_a_following_loop_does_not_take_the_agents_proof_for_the_users(box, ending):
    box.commit({PLAN: TASK})
    first = {"limit": CHEAT, "parked": f"{WEAKEN}; {blocked('Why?')}"}.get(
        ending, f"{CHEAT}; touch ../in; sleep 60"
    )
    relay = Relay(box, first, f"touch more; {tick('Make it')}")
    if ending == "interrupted":
        with relay.spawn() as runner:
            wait_for((box.base / "in").exists)
            runner.terminate()
    else:
        relay.run("-m", "1")
    assert relay.run("-m", "1") == 4
    assert "Make it: `test -e made`" in relay.result.stdout
    assert "was changed or removed" in concerns(box)["Open shortcuts"][0]["text"]
    assert listed(box) == [(["true"], ["test -e made"])]
    assert box.loopctl("tasks", "approve", "Make it").returncode == 0
    assert (listed(box), box.status()["shortcuts"]) == ([(["true"], ["true"])], 0)


@pytest.mark.parametrize(("agents_edit", "code"), [("true", 0), (WEAKEN, 4)])
def test_after_ctrl_c_only_the_users_correction_gets_through(box, agents_edit, code):
    box.commit({PLAN: TASK})
    relay = Relay(box, f"{agents_edit}; touch work ../in; sleep 60", tick("Make it"))
    with relay.spawn("-m", "1") as runner:
        wait_for((box.base / "in").exists)
        runner.terminate()
    box.write({PLAN: TASK.replace("test -e made", "true")})
    assert relay.run("--continue") == code


def test_what_waits_for_the_user_opens_the_report(box):
    box.commit({PLAN: TASK})
    relay = Relay(box, *[f"touch work; {tick('Make it')}"] * 2)
    assert relay.run("--stagnation-limit", "2") == 5
    assert "`test -e made` exited with code 1" in box.status()["parked"][0]["question"]
    for flags in ([], ["--markdown"]):
        text = box.loopctl("report", *flags).stdout
        assert text.index("loopctl tasks answer") < text.index("No open task")
