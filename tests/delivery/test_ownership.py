"""The user goes on working while the loop runs."""

import contextlib
import os
import time

import psutil
import pytest

from tests.support.relay import PLAN, blocked, checklist, subjects, tick, uncommitted
from tests.support.repository import HOLD, LINES, TICK
from tests.support.sandbox import wait_for

COMMIT_MINE = "echo mine > mine; git add mine; git commit -qm Mine"
HELD_CHECK = ["--plan", PLAN, "--check", f"if [ -e a ]; then {HOLD}; fi"]


def colleague_pushes(repo):
    repo.add_remote()
    repo.sh("git clone -q ../remote ../other; cd ../other; echo fix > theirs")
    repo.sh("cd ../other; git add theirs; git commit -qm Theirs; git push -q")


@pytest.mark.parametrize("pull", ["git pull -q --no-rebase --no-edit", "git pull -q --rebase"])
def test_parking_takes_back_the_agents_commit_and_nobody_elses(pull, repo, box):
    repo.start()
    colleague_pushes(repo)
    repo.hold(
        f"echo half > half; git add half; git commit -qm Half; {HOLD}; {blocked('How?')}", flags=["--push"]
    )
    repo.sh(f"{COMMIT_MINE}; {pull}")
    assert (repo.let_go(), uncommitted(box)) == (5, [])
    assert [repo.committed(path, "origin/main") for path in ("mine", "theirs", "half")] == [
        "mine\n",
        "fix\n",
        None,
    ]


def test_what_the_agent_pulls_is_not_its_work_and_it_may_build_on_that(repo, box):
    repo.start(tasks=["Alpha", "Beta"])
    colleague_pushes(repo)
    assert (
        repo.run(f"git pull -q; echo more >> theirs; {TICK}", f"echo half >> theirs; {blocked('How?')}") == 5
    )
    assert (subjects(box), repo.committed("theirs"), uncommitted(box)) == (
        ["Theirs", "Alpha"],
        "fix\nmore\n",
        [],
    )


@pytest.mark.parametrize("command", ["git reset -q --hard HEAD~", "git commit -q --amend -m Agents"])
def test_the_users_commit_that_the_agent_removes_is_put_back(command, repo, box):
    repo.start()
    repo.hold(f"{HOLD}; {command}; echo a > a; {TICK}")
    repo.sh(COMMIT_MINE)
    assert (repo.let_go(), subjects(box), repo.committed("mine")) == (0, ["Mine", "Alpha"], "mine\n")
    assert (uncommitted(box), "it was put back" in repo.concerns()) == ([], True)


def test_a_lock_file_that_a_check_updates_is_part_of_the_work(repo, box):
    repo.start({"wanted": "a\n", "lock": "a\n"})
    assert repo.run(f"echo b >> wanted; {TICK}", flags=["--plan", PLAN, "--check", "cp wanted lock"]) == 0
    assert (repo.committed("lock"), uncommitted(box)) == ("a\nb\n", [])


def test_without_a_reflog_no_commit_is_taken_back(repo, box):
    repo.start()
    repo.sh("git config core.logAllRefUpdates false; rm -r .git/logs")
    assert repo.run(f"{COMMIT_MINE}; echo half > half; {blocked('How?')}") == 5
    assert (subjects(box), uncommitted(box)) == (["Mine"], [])


def test_planning_keeps_the_users_commit(repo, box):
    repo.start({"specs/a.md": "Count.\n"})
    repo.hold(f"echo code > code; {HOLD}", flags=["plan"])
    repo.sh(COMMIT_MINE)
    assert (repo.let_go(), subjects(box), uncommitted(box)) == (0, ["Mine"], [])


def test_keeping_the_best_keeps_the_users_commit_and_undoes_a_newly_ignored_file(repo, box):
    repo.start()
    flags = ["--task", "Go.", "--check", "! test -e bad", "--keep-best", "-m", "1"]
    repo.hold(
        f"touch bad; git add bad; git commit -qm Bad; touch junk; echo junk >> .gitignore; {HOLD}",
        flags=flags,
    )
    repo.sh(COMMIT_MINE)
    assert (repo.let_go(), uncommitted(box)) == (4, [])
    assert (repo.committed("mine"), repo.committed("bad"), (box.root / "junk").exists()) == (
        "mine\n",
        None,
        False,
    )


def test_parking_in_a_session_keeps_a_commit_and_the_edits_of_a_break(repo, box):
    repo.start(tasks=["Alpha", "Beta"])
    box.start("--plan", PLAN, "-m", "1", CLAUDE_CODE_SESSION_ID="first")
    box.write({"half": "half\n"})
    assert "max-iterations" in box.stop()["systemMessage"]
    box.write({"draft": "draft\n"})
    box.loopctl("resume", "-m", "5", CLAUDE_CODE_SESSION_ID="first").check_returncode()
    repo.sh(COMMIT_MINE)
    box.stop('<loopctl:blocked reason="How?" />')
    assert uncommitted(box) == ["?? draft"]


def test_an_edit_made_while_the_agent_works_is_named_when_parked_and_can_be_restored(repo, box):
    repo.start()
    repo.hold(f"{HOLD}; {blocked('How?')}")
    box.write({"draft": "mine\n", ".env": "KEY=1\n"})
    assert (repo.let_go(), uncommitted(box)) == (5, ["?? .env"])
    name = box.status()["parked"][0]["checkpoint"]
    assert "Changes to draft were set aside" in repo.said
    assert (
        box.loopctl("checkpoint", "restore", name, "draft", stdin="y\n").returncode,
        repo.read("draft"),
    ) == (0, "mine\n")


def test_what_the_user_adds_to_the_agents_file_during_the_checks_is_not_committed(repo, box):
    repo.start()
    repo.hold(f"echo work > a; {TICK}", flags=HELD_CHECK)
    repo.sh("echo mine >> a")
    assert (repo.let_go(), repo.committed("a"), repo.read("a")) == (0, "work\n", "work\nmine\n")


def test_work_that_the_user_removes_during_the_checks_is_judged_again(repo, box):
    repo.start()
    check = f"grep -q '.x. Alpha' {PLAN} || exit 0; test -e a || exit 1; {HOLD}"
    repo.hold(f"echo work > a; {TICK}", flags=["--plan", PLAN, "--check", check, "-m", "1"])
    repo.sh("rm a")
    assert (repo.let_go(), subjects(box)) == (4, [])


def test_a_formatter_among_the_checks_is_part_of_the_work(repo, box):
    repo.start()
    check = "[ ! -e a ] || { tr a-z A-Z < a > $TMPDIR/a; cat $TMPDIR/a > a; }"
    assert repo.run(f"echo work > a; {TICK}", flags=["--plan", PLAN, "--check", check]) == 0
    assert (repo.committed("a"), uncommitted(box)) == ("WORK\n", [])


@pytest.mark.parametrize(("change", "code"), [("rm a", 0), ("echo mine > a", 1)])
def test_unjudged_work_that_the_user_undoes_or_rewrites_is_not_committed(change, code, repo, box):
    repo.start()
    assert repo.run("echo half > a", f"echo b > b; {TICK}", flags=["-m", "1"]) == 4
    repo.sh(change)
    assert (repo.go_on("-m", "2"), repo.committed("a"), repo.committed("b")) == (code, None, "b\n")


def test_the_users_edit_that_an_agent_overwrites_is_named_and_kept(repo, box):
    repo.start({"a": LINES})
    assert repo.run("true", f"git checkout -q a; {TICK}", flags=["-m", "1"]) == 4
    box.write({"a": "draft\n"})
    assert repo.go_on("-m", "2") == 0
    assert "The agent overwrote changes" in repo.concerns()
    [name] = [
        word for word in box.loopctl("checkpoint", "list").stdout.split() if word.startswith("before-agent")
    ]
    assert "+draft" in box.loopctl("checkpoint", "show", name).stdout


@pytest.mark.parametrize("moment", ["agent", "check", "hook"])
def test_a_switch_of_branch_interrupts_and_the_work_lands_after_switching_back(moment, repo, box):
    repo.start()
    repo.sh("git checkout -qb feature; echo f > f; git add f; git commit -qm Feature")
    repo.hook("pre-commit", HOLD if moment == "hook" else "true")
    repo.hold(
        f"echo a > a; {TICK}; {HOLD if moment == 'agent' else ''}", flags=HELD_CHECK * (moment == "check")
    )
    repo.sh("git checkout -q main")

    assert (repo.let_go(), box.status()["state"], repo.read("a")) == (130, "interrupted", "a\n")

    assert "from the branch feature to the branch main" in repo.said
    assert box.loopctl("resume").returncode == 130
    repo.sh("git checkout -q feature")
    assert (box.loopctl("resume").returncode, repo.relay.agents) == (0, 1)
    assert (subjects(box, "main"), subjects(box), repo.committed("f"), uncommitted(box)) == (
        [],
        ["Feature", "Alpha"],
        "f\n",
        [],
    )


@pytest.mark.parametrize(("command", "code"), [("git checkout -qb mine", 0), ("git checkout -q old", 130)])
def test_the_agent_is_followed_to_its_own_branch_only(command, code, repo, box):
    repo.start()
    repo.sh("git branch old")
    assert repo.run(f"{command}; echo a > a; {TICK}") == code
    assert (subjects(box), "follows the agent to the branch mine" in repo.said) == (
        ["Alpha"] * (not code),
        not code,
    )


def test_the_users_merge_conflict_is_neither_parked_nor_committed(repo, box):
    repo.start({"c": "c\n"})
    repo.sh("git checkout -qb other; echo theirs > c; git commit -qam Theirs")
    repo.sh("git checkout -q main; echo ours > c; git commit -qam Ours")
    repo.hold(f"echo a > a; {HOLD}; {TICK}")
    repo.sh("git merge other || true")
    assert (repo.let_go(), "<<<<<<<" in repo.read("c")) == (130, True)
    repo.sh("echo both > c; git add c; git commit -qm Merge")
    assert (box.loopctl("resume").returncode, repo.committed("c"), repo.committed("a")) == (
        0,
        "both\n",
        "a\n",
    )


def test_after_a_power_cut_later_edits_are_the_users(repo, box):
    box.commit({PLAN: checklist("Alpha")})
    repo.hold(f"echo half > half; {HOLD}", tick("Alpha"))
    for act in ("suspend", "kill"):
        for process in box.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                getattr(process, act)()
    repo.runner.wait()
    box.write({"mine": "the next morning\n"})
    os.utime(box.root / "mine", (time.time() + 3600,) * 2)
    wait_for(lambda: not box.processes())
    assert (repo.go_on(), repo.committed("half"), uncommitted(box)) == (0, "half\n", ["?? mine"])
