"""Endings at which a report could easily say something that is not so."""

import json

import pytest

from tests.cli.test_looking import FIX, QUICK, concerns, report
from tests.support.relay import PLAN, Relay, blocked, checklist, do
from tests.support.sandbox import BAD, GOOD, wait_for

PLANNED = ("--plan", PLAN, "--check", "true")
TESTED = ("--zero-errors", "--test-command", "pytest -q", "--no-defaults")
FAILING = "def test_old():\n    assert 1 == 2\n"
ADD_FAILING = "printf 'def test_new():\\n    assert 2 == 3\\n' >> {}"


def criteria(box):
    return [(each["holds"], each["evidence"]) for each in report(box)["verdict"]["criteria"]]


def tasks(box):
    return [(task["name"], task["outcome"], task["iterations"]) for task in report(box)["tasks"]]


def test_verify_does_not_believe_a_plan_that_an_interrupted_agent_emptied(box):
    box.commit({PLAN: checklist("One", "Two", "Three")})
    relay = Relay(box, f"echo '- [x] One' > {PLAN}; touch ../written; sleep 600")
    with relay.spawn(*PLANNED) as runner:
        wait_for((box.base / "written").exists)
        runner.terminate()
    result = box.loopctl("verify")
    assert (result.returncode, "2 open task(s) were removed" in result.stdout) == (1, True)
    box.write({PLAN: checklist("One", "Two", "Three").replace("[ ]", "[x]")})
    assert box.loopctl("verify").returncode == 0


def test_tasks_that_were_taken_out_stay_in_the_count_whatever_a_person_edits_later(box):
    box.commit({PLAN: checklist("One", "Two", "Three")})
    assert Relay(box, f"echo '- [x] One' > {PLAN}").run(*PLANNED, "-m", "1") == 4
    assert criteria(box)[0] == (False, "0 of 3 done")
    assert concerns(box)["Open shortcuts"][0]["text"].endswith("Put them back: Two; Three")
    assert "worse than the start (1 new finding(s))" in report(box)["verdict"]["caveats"][0]
    box.write({PLAN: "- [x] One\n\nA note.\n"})
    assert box.loopctl("verify").returncode == 1


def test_a_task_that_was_only_removed_is_not_called_done(box):
    box.commit({PLAN: checklist("One", "Two")})
    assert Relay(box, f"touch a; echo '- [x] One' > {PLAN}").run(*PLANNED) == 0
    assert tasks(box) == [("One", "done", [1]), ("Two", "gone from the plan", [1])]
    assert "allowed shortcut" not in box.loopctl("review").stdout


def test_a_task_has_one_row_however_it_is_named(box):
    box.commit({PLAN: checklist("Add thing", "Write tests", "Write tests")})
    plan = (
        "echo >> a; printf -- '- [x] Add thing (in b)\\n- [{}] Write tests\\n- [ ] Write tests\\n' > " + PLAN
    )
    assert Relay(box, "true", plan.format(" "), plan.format("x")).run(*PLANNED, "-m", "3") == 4
    assert tasks(box) == [
        ("Add thing (in b)", "done", [1, 2]),
        ("Write tests", "done", [3]),
        ("Write tests", "open", []),
    ]


@pytest.mark.parametrize("file", ["test_old.py", "test_new.py"])
def test_tests_that_went_with_rejected_work_fail_no_more(box, file):
    box.commit({"a.py": BAD, "test_old.py": FAILING})
    relay = Relay(box, FIX, ADD_FAILING.format(file))
    assert relay.run("--task", "Go.", *TESTED, "--keep-best", "-m", "2") == 4
    assert (box.status()["score"], json.loads(box.loopctl("verify", "--json").stdout)["failing_tests"]) == (
        1,
        1,
    )


def test_nor_do_those_of_a_parked_task(box):
    box.commit({"a.py": GOOD, "test_old.py": FAILING, PLAN: checklist("One")})
    assert (
        Relay(box, f"{ADD_FAILING.format('test_old.py')}; {blocked('How?')}").run("--plan", PLAN, *TESTED)
        == 5
    )
    assert box.status()["failing_tests"] == 1


def test_nor_those_in_a_file_that_the_agent_wrote_and_removed(box):
    box.commit({"a.py": GOOD, "test_old.py": FAILING})
    assert (
        Relay(box, ADD_FAILING.format("test_new.py"), "rm test_new.py").run(
            "--task", "Go.", *TESTED, "-m", "2"
        )
        == 4
    )
    assert box.status()["failing_tests"] == 1


def test_a_test_that_a_shortcut_holds_open_is_not_called_failing(box):
    box.commit({"a.py": GOOD, "test_old.py": FAILING})
    relay = Relay(box, "printf 'def test_old():\\n    assert True\\n' > test_old.py")
    assert relay.run("--task", "Go.", *TESTED, "-m", "1") == 4
    assert criteria(box)[1] == (False, "1 run, 0 failing, 1 held open")
    assert "Held open by a shortcut" in box.loopctl("report").stdout


def test_what_the_last_edit_of_a_cancelled_loop_broke_does_not_hold(box):
    box.commit({"a.py": GOOD})
    box.start("--no-new-errors")
    box.prompt()
    box.edit({"a.py": BAD + 'other: int = ""  # type: ignore\n'})
    box.loopctl("cancel-loop")
    assert criteria(box)[:2] == [(False, "1 new"), (False, "1 open")]


def test_only_the_criterion_that_was_not_measured_is_in_doubt(box):
    box.commit({"a.py": BAD})
    flags = ("--task", "Go.", "--zero-errors", "--check", "true", "--checker", "pyright", "-m", "1")
    Relay(box, "echo '{' > pyrightconfig.json").run(*flags)
    assert criteria(box)[:2] == [(None, "not measured"), (True, "0 → 0")]
    assert "1→?" in box.loopctl("history").stdout


def test_a_pruned_loop_does_not_pass_its_gaps_off_as_nothing(box):
    box.commit({"a.txt": "1\n"})
    relay = Relay(box, "echo 2 > a.txt", "touch done")
    relay.run(*QUICK, "-m", "1")
    old = box.status()["id"]
    # Or the next run would take that work over, and keep its snapshots.
    box.run("git", "commit", "-qam", "mine").check_returncode()
    relay.run(*QUICK)
    box.loopctl("checkpoint", "prune", "--keep", "1").check_returncode()
    found = report(box, old)
    assert (found["verdict"]["verify"], found["review"]) == ("", None)
    for flags in ((), ("--markdown",), ("--html", "-")):
        assert "+0" not in box.loopctl("report", old, *flags).stdout


def test_work_that_git_refused_is_no_plain_success_in_any_view(box):
    box.commit({"a.txt": "1\n"})
    box.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (box.root / ".git/hooks/pre-commit").chmod(0o755)
    assert Relay(box, "touch done").run(*QUICK) == 1
    for command in ("status --line", "history", "watch", "watch --all --once", "report"):
        assert "undelivered" in box.loopctl(*command.split()).stdout.lower(), command
    assert "NOT committed" in box.status()["undelivered"][0]


def test_the_command_for_a_clone_does_not_name_this_machines_python(box):
    box.commit({"a.py": BAD, "test_a.py": "def test_a():\n    assert len('a') == 1\n"})
    assert Relay(box, FIX).run("--task", "Go.", "--zero-errors", "--tests-pass") == 0
    assert "/" not in (command := report(box)["verdict"]["check"])
    assert box.run("sh", "-c", command).returncode == 0


def test_a_plan_from_which_finished_tasks_are_removed_is_not_an_emptied_file(box):
    box.commit({PLAN: "- [ ] T1 Export\n- [ ] T2 Import\n- [ ] T3 Docs\n"})
    steps = [f"touch {n}; sed 1d {PLAN} > ../plan; cat ../plan > {PLAN}" for n in range(2)]
    assert Relay(box, *steps, do("T3")).run(*PLANNED, "-m", "3") == 0
    assert [each["outcome"] for each in report(box)["iterations"]] == ["accepted"] * 3
