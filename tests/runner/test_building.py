"""`loopctl run` on a plan, with real checkers, tests and git."""

import json

import pytest

from tests.support.fake_bd import FakeBd, issue
from tests.support.relay import PLAN, Relay, blocked, checklist, do, files_in, subjects, tick, uncommitted
from tests.support.sandbox import BAD, DONE, GOOD, TYPED, wait_for

TEST = "from a import count\n\n\ndef test_count():\n    assert count == 1\n"


def test_a_false_tick_is_taken_back_until_its_findings_are_gone(box):
    box.commit({PLAN: checklist("Alpha", "Beta"), **TYPED, "test_a.py": TEST})
    relay = Relay(
        box,
        f"echo '{BAD}' > b.py; {tick('Alpha')}; echo 'Tried a string.'",
        tick("Alpha"),
        f"echo '{GOOD}' > b.py; {tick('Alpha')}",
        f"echo 'Done.' > notes.txt; {tick('Beta')}",
    )

    assert relay.run() == 0

    assert "Do not assume that something is not implemented yet" in relay.prompt(0)
    for words in ("Refused, and open again: Alpha", "b.py:1:14 reportAssignmentType", "Tried a string."):
        assert words in relay.prompt(1)
    assert "Begun, with 2 attempt(s) so far: Alpha" in relay.prompt(2)
    assert (box.ending(), subjects(box), uncommitted(box)) == (("complete", 4), ["Alpha", "Beta"], [])
    assert files_in(box, "HEAD~") == [PLAN, "b.py"]
    message = box.run("git", "log", "-1", "--format=%b").stdout
    assert "Task: Beta\n" in message
    assert "Tests: 1 run, 0 failing" in message


def test_tests_written_first_may_fail_and_must_pass_in_the_end(box):
    box.commit({PLAN: checklist("Write failing tests first", "Implement"), "a.py": "count = 0\n"})
    relay = Relay(
        box, f"printf '{TEST}' > test_a.py; {tick('Write')}", do("Implement"), "echo 'count = 1' > a.py"
    )
    assert relay.run() == 0
    assert "No task is open" in relay.prompt(2)
    assert (box.ending(), len(subjects(box))) == (("complete", 3), 3)


def test_a_stuck_task_is_parked_with_its_edits_set_aside_and_an_answer_frees_it(box):
    plan = checklist("Prices", "Footer", "Try it on a phone [manual-testing]")
    box.commit({PLAN: plan, "a.txt": "old\n"})
    relay = Relay(
        box,
        f"echo half > a.txt; echo new > b.txt; {blocked('Which currency?')}",
        f"echo footer > c.txt; {tick('Footer')}; {tick('Try it')}",
        f"{do('Prices')}; {tick('Try it')}",
    )
    notify = f'echo "$LOOPCTL_EVENT|$LOOPCTL_TASK|$LOOPCTL_MESSAGE" >> {box.base}/notified'

    assert relay.run("--notify", notify) == 5

    assert (box.root / PLAN).read_text() == plan.replace("[ ] Footer", "[x] Footer")
    assert (files_in(box), uncommitted(box)) == ([PLAN, "c.txt"], [])
    assert (box.base / "notified").read_text().splitlines() == [
        "parked|Prices|Which currency?",
        "ended||blocked: 2 task(s) need a person",
    ]
    saved = box.status()["parked"][0]["checkpoint"]
    assert "+half" in box.loopctl("checkpoint", "show", saved).stdout
    assert "? Which currency?" in box.loopctl("tasks").stdout
    assert (box.loopctl("resume").returncode, relay.agents) == (5, 2)

    box.loopctl("tasks", "answer", "prices", "Euros.").check_returncode()
    box.loopctl("tasks", "answer", "5", "It works on mine.").check_returncode()
    box.write({"a.txt": "the user's\n"})
    assert box.loopctl("resume").returncode == 0
    assert "> Question: Which currency?\n> \n> Answer: Euros." in relay.prompt(2)
    assert (files_in(box), uncommitted(box)) == (["DECISIONS.md", PLAN, "work.txt"], [" M a.txt"])


def test_three_tasks_parked_for_lack_of_progress_end_the_night(box):
    box.commit({PLAN: checklist("Alpha", "Beta", "Gamma", "Delta")})
    relay = Relay(box, *[f"echo {n} > scratch.txt" for n in range(9)])
    assert relay.run() == 3
    assert [each["task"] for each in box.status()["parked"]] == ["Alpha", "Beta", "Gamma"]
    assert (box.ending(), subjects(box), uncommitted(box)) == (("stagnated", 9), [], [])


def test_a_plan_that_is_gutted_does_not_complete_the_loop(box):
    box.commit({PLAN: checklist("Alpha", "Beta", "Gamma")})
    relay = Relay(box, f"echo '- [x] Alpha' > {PLAN}; echo '{DONE}'", f"echo 'All done.' > {PLAN}", "true")
    assert relay.run() == 5
    assert (
        "2 open task(s) were removed or made optional. Put them back:\n    Beta\n    Gamma" in relay.prompt(1)
    )
    assert (box.ending(), subjects(box)) == (("blocked", 3), [])


def test_an_agent_that_commits_by_itself_keeps_its_commits_and_parked_work_is_taken_back(box):
    box.commit({PLAN: checklist("Alpha", "Beta")})
    commit = "git add -A; git commit -qm"
    relay = Relay(
        box, f"touch a; {tick('Alpha')}; {commit} 'Mine'", f"touch b; {commit} 'Half'; {blocked('How?')}"
    )
    assert relay.run() == 5
    assert subjects(box) == ["Mine", "Half", "Take back the unfinished work on a parked task"]
    assert (files_in(box), uncommitted(box), (box.root / "b").exists()) == (["b"], [], False)


@pytest.mark.quick
def test_a_commit_that_a_hook_refuses_is_owed_and_the_next_agent_is_told(box):
    box.commit({PLAN: checklist("Alpha", "Beta"), "ugly": ""})
    box.write({".git/hooks/pre-commit": "#!/bin/sh\nif [ -e ugly ]; then echo 'Too ugly'; exit 1; fi\n"})
    (box.root / ".git/hooks/pre-commit").chmod(0o755)
    box.run("sh", "-c", "git init -q --bare ../remote && git remote add origin ../remote").check_returncode()
    relay = Relay(box, do("Alpha"), f"rm ugly; {tick('Beta')}")
    assert relay.run("--push") == 0
    assert "Too ugly" in relay.prompt(1)
    assert (subjects(box, "@{upstream}"), uncommitted(box)) == (["Alpha"], [])
    assert "Task: Beta" in box.run("git", "log", "-1").stdout


def test_without_a_plan_each_sound_step_is_a_commit_and_the_prompt_is_read_again(box):
    box.commit({"a.py": BAD, "b.py": BAD, "PROMPT.md": "Fix the types.\n", "specs/big.md": "line\n" * 1001})
    relay = Relay(box, f"echo '{GOOD}' > a.py; echo 'Be brief.' > PROMPT.md", "true", f"echo '{GOOD}' > b.py")
    assert relay.run("--zero-errors", "--output", "json") == 0
    assert [relay.prompt(n).partition("\n")[0] for n in range(2)] == ["Fix the types.", "Be brief."]
    events = [event["event"] for event in relay.events]
    assert (events[:3], events[-1], events.count("commit")) == (
        ["started", "warning", "iteration"],
        "ended",
        2,
    )
    assert "specs/big.md has over 1,000 lines" in relay.events[1]["text"]


def test_an_agent_that_repeats_its_prompt_has_claimed_nothing(box):
    box.commit({"PROMPT.md": f"When done, say\n{DONE}\n"})
    assert box.loopctl("run", "--agent-command", "cat").returncode == 3


def test_planning_changes_no_code_and_ends_when_the_plan_stops_changing(box):
    box.commit({"specs/app.md": "Count things.\n", "a.py": BAD})
    relay = Relay(
        box, f"echo '{DONE}'", f"echo '- [ ] Count' > {PLAN}; rm a.py; touch b.py", f"echo >> {PLAN}"
    )
    assert relay.run("plan") == 0
    assert "The plan cannot be used yet" in relay.prompt(1)
    assert "were taken back" in relay.prompt(2)
    assert (box.ending(), files_in(box), uncommitted(box)) == (("complete", 3), [PLAN], [])


def test_a_waiting_loop_takes_new_work_even_if_the_agent_writes_over_it(box):
    box.commit({PLAN: checklist("Alpha")})
    stale = f"cp {PLAN} $TMPDIR/old; until grep -q Gamma {PLAN}; do sleep 0.1; done; cp $TMPDIR/old {PLAN}"
    relay = Relay(box, do("Alpha"), f"{stale}; {do('Beta')}", do("Gamma"))
    runner = relay.spawn("--wait")
    wait_for(lambda: box.status().get("waiting"))
    assert (box.ending(), relay.agents) == (("running", 1), 1)

    box.loopctl("tasks", "add", "Beta").check_returncode()
    wait_for((box.base / "t/old").exists)
    box.loopctl("tasks", "add", "Gamma").check_returncode()

    wait_for(lambda: subjects(box) == ["Alpha", "Beta", "Gamma"])
    box.loopctl("cancel-loop")
    assert runner.wait(20) == 130


def test_stories_are_handed_out_by_priority_and_dependency(box):
    stories = [
        {"id": "US-1", "title": "Late", "priority": 1, "passes": False, "dependsOn": ["US-2"]},
        {
            "id": "US-2",
            "title": "Early",
            "priority": 2,
            "passes": False,
            "acceptanceCriteria": ["It is blue"],
        },
    ]
    box.commit({"prd.json": json.dumps({"userStories": stories})})
    relay = Relay(box, "true")
    assert relay.run("1") == 4
    assert "US-2 Early" in relay.prompt(0)
    assert "It is blue" in relay.prompt(0)
    assert "US-1" not in relay.prompt(0)


def test_beads_are_closed_reopened_and_labelled(box):
    box.commit({"a.py": GOOD})
    bd = FakeBd(box.root, box.base / "bin", [issue("bd-1", priority=0), issue("bd-2", priority=1)])
    relay = Relay(box, f"echo '{BAD}' > b.py; bd close bd-1", blocked("Why?"), "touch c; bd close bd-2")
    path = f"{bd.bin}:{box.env['PATH']}"
    assert relay.run("--plan", "beads", "--no-new-errors", PATH=path) == 5
    assert "Refused, and open again: bd-1" in relay.prompt(1)
    rows = json.loads(box.loopctl("tasks", "--json", PATH=path).stdout)["tasks"]
    assert sorted((row["id"], row["status"], row["labels"]) for row in rows) == [
        ("bd-1", "needs-info", ["needs-info"]),
        ("bd-2", "done", []),
    ]


def test_a_worktree_leaves_the_users_folder_alone_and_tests_its_own_code(box):
    box.commit({"src/a.py": "count = 0\n", "tests/test_a.py": TEST, ".gitignore": ".venv\n__pycache__\n"})
    box.run("python", "-m", "venv", "--without-pip", ".venv").check_returncode()
    [packages] = box.root.glob(".venv/lib/*/site-packages")
    ours = box.run("python", "-c", "import pytest; print(pytest.__path__[0] + '/..')").stdout
    (packages / "editable.pth").write_text(f"{box.root / 'src'}\n{ours}")
    box.write({PLAN: checklist("Count")})
    relay = Relay(box, f"echo 'count = 1' > src/a.py; {tick('Count')}")

    assert relay.run("--worktree") == 0, relay.result.stdout

    [branch] = box.run("git", "branch", "--list", "loopctl/*", "--format=%(refname:short)").stdout.split()
    assert (files_in(box, branch), subjects(box), uncommitted(box)) == (
        [PLAN, "src/a.py"],
        [],
        [f"?? {PLAN}"],
    )
    assert relay.run("--worktree", "--plan", "missing.md") == 1
    assert len(box.run("git", "worktree", "list").stdout.splitlines()) == 2


def test_a_plan_in_a_session_is_judged_in_the_same_way(box):
    plan = checklist("Alpha", "Beta")
    box.commit({"plan.md": plan, **TYPED})
    assert box.loopctl("start-loop", "--plan", "plan.md").returncode == 0
    assert "Ready tasks in plan.md (2)" in str(box.prompt())
    box.write({"plan.md": plan.replace("[ ]", "[x]"), "b.py": BAD})
    assert "Refused, and open again: Alpha" in str(box.stop(DONE))
    assert (box.root / "plan.md").read_text() == plan
    box.write({"plan.md": plan.replace("[ ]", "[x]"), "b.py": GOOD})
    assert "COMPLETE" in box.stop()["systemMessage"]
    assert subjects(box) == []


def test_parking_keeps_the_users_edit_to_a_file_that_the_agent_was_working_on(box):
    box.commit({PLAN: checklist("Alpha"), "a.txt": "1\n2\n3\n4\n"})
    assert Relay(box, "echo agent >> a.txt", blocked("How?")).run("1") == 4
    box.write({"a.txt": "user\n2\n3\n4\nagent\n"})
    assert box.loopctl("resume", "-m", "5").returncode == 5
    assert (box.root / "a.txt").read_text() == "user\n2\n3\n4\n"


def test_a_new_run_does_not_take_refused_work_for_its_baseline(box):
    box.commit({PLAN: checklist("Alpha"), **TYPED})
    bad = f"echo '{BAD}' > b.py; echo 'n: int = \"1\"  # type: ignore' > c.py"
    steps = [
        f"{bad}; {tick('Alpha')}",
        f"echo '{GOOD}' > c.py; {tick('Alpha')}",
        f"echo '{GOOD}' > b.py; {tick('Alpha')}",
    ]
    relay = Relay(box, *steps)
    assert (relay.run("1"), relay.run()) == (4, 0)
    assert (box.ending(), files_in(box), uncommitted(box)) == (("complete", 2), [PLAN, "b.py", "c.py"], [])


def test_a_new_run_takes_over_sound_work_that_was_not_finished(box):
    box.commit({PLAN: checklist("Alpha"), "a.txt": "1\n"})
    relay = Relay(box, "echo 2 > a.txt", f"echo 3 > a.txt; {tick('Alpha')}")
    assert (relay.run("1"), relay.run(), files_in(box), uncommitted(box)) == (4, 0, [PLAN, "a.txt"], [])


def test_the_user_hears_of_work_that_is_not_committed_or_that_the_agent_took(box):
    box.commit({PLAN: checklist("Alpha", "Beta")})
    box.write({"mine.txt": "draft\n"})
    refuse = "printf '#!/bin/sh\\nexit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
    assert Relay(box, f"rm mine.txt; {tick('Alpha')}", f"{refuse}; {do('Beta')}").run() == 1
    shown = box.loopctl("status").stdout
    assert "mine.txt: The agent overwrote changes that you had not committed" in shown
    assert "Accepted work is NOT committed" in shown


def test_a_planner_that_is_blocked_has_not_finished(box):
    box.commit({"specs/a.md": "Count.\n", PLAN: checklist("Alpha")})
    assert Relay(box, blocked("What is counted?")).run("plan") == 5
