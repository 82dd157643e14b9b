"""What becomes of the plan when several jobs work on it."""

import json
import os

import pytest

from tests.support.crew import Crew, after_landing
from tests.support.fake_bd import FakeBd, issue
from tests.support.relay import PLAN, blocked, checklist, subjects
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.full
WORK = "echo $turn > $task.txt"


def plan_in(box):
    return (box.root / PLAN).read_text()


def test_phases_parents_and_the_prompt(box):
    detail = "x" * 5000 + " the end"
    plan = f"## Phase 1\n- [ ] whole\n  - [ ] one\n    {detail}\n  - [ ] two\n## Phase 2\n- [ ] late\n"
    box.commit({PLAN: plan, "PROMPT.md": "Pick the most important task."})
    crew = Crew(
        box,
        one=f"await two; {WORK}; tick; tick late",
        two=f"await one; {WORK}; tick",
        whole="tick",
        late=f"grep -q 'x. whole' {PLAN} && {WORK} && tick",
    )
    assert crew.run() == 0, crew.result.stdout
    assert crew.turns() == 4
    assert "nothing was changed" not in crew.result.stdout
    assert "little to run side by side" in crew.result.stdout + crew.result.stderr
    assert detail in crew.prompt("one")
    assert "Your slot is 2" in crew.prompt("two")
    assert "working on these now:\n  - one\n" in crew.prompt("two")
    assert "Its parts have landed" in crew.prompt("whole")


def test_a_deleted_plan_goes_back_to_its_agent_alone(box):
    box.commit({PLAN: checklist("alpha", "beta")})
    crew = Crew(
        box,
        alpha=f"{WORK}; if [ $turn = 1 ]; then rm {PLAN}; else tick; fi",
        beta=f"{after_landing(box, 'alpha')}; {WORK}; tick",
    )
    assert crew.run() == 0, crew.result.stdout
    assert (crew.turns("alpha"), crew.turns("beta")) == (2, 1)
    assert "put back" in crew.prompt("alpha", 2)
    assert plan_in(box) == checklist("alpha", "beta").replace("[ ]", "[x]")


def test_a_person_and_the_agents_all_write_to_a_plan_that_git_ignores(box):
    box.commit({".gitignore": PLAN})
    box.write({PLAN: checklist("alpha", "beta")})
    found = f"printf -- '- [ ] found\\n  Proof: `touch {box.base}/agents`\\n' >> {PLAN}"
    split = f"printf -- '  - [ ] left\\n  - [ ] right\\n' >> {PLAN}"
    crew = Crew(
        box, alpha=f"await go; {WORK}; tick; {found}", beta=f"await go; [ $turn = 1 ] && {split} || tick"
    )
    runner = crew.spawn()
    wait_for(lambda: crew.has_told("alpha") and crew.has_told("beta"))
    assert box.loopctl("tasks", "add", "filed", "--proof", f"touch {box.base}/users").returncode == 0
    whole = plan_in(box)
    box.write({PLAN: "```\n" + whole})
    crew.tell("go")
    wait_for(lambda: "waits for your plan" in (box.base / "output").read_text())
    box.write({PLAN: whole.replace("# Plan", "# My plan")})
    assert runner.wait(300) == 0, (box.base / "output").read_text()
    assert plan_in(box).startswith(
        "# My plan\n\n- [x] alpha\n- [x] beta\n  - [x] left\n  - [x] right\n- [x] filed"
    )
    assert "- [x] found" in plan_in(box)
    assert ((box.base / "users").exists(), (box.base / "agents").exists()) == (True, False)


def tracker(box, *issues):
    bd = FakeBd(box.root, box.base / "bin", issues)
    box.env["PATH"] = f"{bd.bin}{os.pathsep}{box.env['PATH']}"
    box.commit({".beads/issues.jsonl": ""})
    return bd


def test_in_beads_a_close_counts_only_for_its_job_and_once_it_has_landed(box):
    bd = tracker(box, issue("a", "alpha"), issue("b", "beta"), issue("c", "next", blockers=["a"]))
    close = "echo $task > .beads/issues.jsonl; bd close"
    found = f"bd create --title found --description 'Proof: `touch {box.base}/agents`'"
    crew = Crew(
        box,
        alpha=f"{WORK}; {close} a; {close} c; tell closed; {after_landing(box, 'b.beta')}; {found}",
        beta=f"await closed; {WORK}; {close} b",
        next=f"test -e alpha.txt && {WORK} && {close} c",
        found=f"{WORK}; {close} bd-4",
    )
    assert crew.run("--plan", "beads", jobs=3) == 0, crew.result.stdout
    assert crew.turns() == 4
    assert subjects(box)[:2] == ["b beta", "a alpha"]
    assert {bd.issue(name)["status"] for name in ("a", "b", "c", "bd-4")} == {"closed"}
    assert not (box.base / "agents").exists()


def test_in_beads_work_that_does_not_land_is_open_again(box):
    proof = "Proof: `false`"
    bd = tracker(box, issue("a", "alpha", description=proof), issue("b", "beta"))
    part = "bd create --title part --parent b; bd close bd-3"
    crew = Crew(
        box,
        alpha=f"{WORK}; bd close a; {blocked('How?')}",
        beta=f"{part}; bd close b; tell done; await never",
    )
    runner = crew.spawn("--plan", "beads")
    wait_for(lambda: crew.has_told("done") and "needs-info" in bd.issue("a").get("labels", []))
    assert box.loopctl("cancel-loop").returncode == 0
    runner.wait(120)
    assert [each["status"] for each in json.loads(bd.file.read_text())["issues"]] == ["open"] * 3


def test_jobs_work_under_task_masters_current_tag(box):
    plan = ".taskmaster/tasks/tasks.json"
    tasks = [
        f'{{"id": {n}, "title": "{title}", "status": "pending"}}'
        for n, title in enumerate(["alpha", "beta"], 1)
    ]
    box.commit(
        {
            plan: '{"master": {"tasks": [{"id": 1, "title": "old"}]},\n"v2": {"tasks": [\n'
            + ",\n".join(tasks)
            + "]}}",
            ".taskmaster/state.json": '{"currentTag": "v2"}',
        }
    )
    work = "echo 1 > {0}.txt; sed /{0}/s/pending/done/ {1} > {1}.new; mv {1}.new {1}"
    crew = Crew(box, alpha=work.format("alpha", plan), beta=work.format("beta", plan))
    assert (crew.run("--plan", plan), crew.turns()) == (0, 2), crew.result.stdout
    assert (box.root / plan).read_text().count('"done"') == 2
    (box.root / ".taskmaster/state.json").write_text("{}")
    assert "old" in box.loopctl("tasks").stdout
