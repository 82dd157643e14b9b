"""Tasks side by side: what lands, what goes back, and what is left afterwards."""

import itertools
import json

import pytest

from tests.support.crew import Crew, after_landing, worktrees
from tests.support.relay import PLAN, blocked, checklist, files_in, subjects, uncommitted
from tests.support.sandbox import wait_for

LIBRARY = {
    "lib.py": "def old():\n    return 1\n",
    "test_lib.py": "import lib\n\n\ndef test_name():\n    assert lib.__name__ == 'lib'\n",
}
RENAME = "sed s/old/new/ lib.py > renamed && mv renamed lib.py; tick"
CALL = "printf 'import lib\\ndef test_use():\\n    assert lib.%s() == 1\\n' {} > test_use.py; tick"
NO_CHECKER = ("--checker", "ast-grep")
ACCEPT = "echo '<loopctl:accept />'"


def git(box, *arguments):
    return box.run("git", *arguments).stdout


def outcomes(box):
    """By task, what became of each of its iterations."""
    [journal] = box.state.glob("*/*/loops/*/journal.jsonl")
    found = {}
    for event in map(json.loads, journal.read_text().splitlines()):
        if event["event"] == "iteration":
            found.setdefault(event["job"]["task"], []).append(event["job"]["outcome"])
    return found


def test_work_that_fails_only_with_another_goes_back_and_every_commit_passes(box):
    box.commit({PLAN: checklist("rename", "caller"), **LIBRARY})
    first, second = f"{after_landing(box, 'rename')}; {CALL.format('old')}", CALL.format("new")
    crew = Crew(
        box, rename=f"await caller; {RENAME}", caller=f"if [ $turn = 1 ]; then {first}; else {second}; fi"
    )

    assert crew.run(*NO_CHECKER) == 0

    assert outcomes(box) == {"rename": ["landed"], "caller": ["failed-on-tip", "landed"]}
    assert all(words in crew.prompt("caller", 2) for words in ("test_use", 'landed meanwhile: "rename"'))
    assert (subjects(box), uncommitted(box), worktrees(box)) == (["rename", "caller"], [], 0)
    assert "lib.new()" in git(box, "show", "HEAD:test_use.py")
    assert sorted(path.name for path in box.base.glob("my proj*")) == [box.root.name]


def test_a_review_holds_up_no_landing_and_its_work_is_measured_again_on_the_new_tip(box):
    box.commit({PLAN: checklist("rename", "caller"), **LIBRARY})
    name = "$(grep -oE 'old|new' lib.py)"
    crew = Crew(box, rename=f"await reviewing; {RENAME}", caller=CALL.format(name))
    waits = f"if grep -q 'lib.old'; then touch {crew.folder}/reviewing; {after_landing(box, 'rename')}; fi"
    reviews = box.base / "reviews"

    assert crew.run(*NO_CHECKER, "--reviewer-command", f"{waits}; echo >> {reviews}; {ACCEPT}") == 0

    assert outcomes(box) == {"rename": ["landed"], "caller": ["failed-on-tip", "landed"]}
    assert (len(reviews.read_text()), box.ending()) == (3, ("complete", 3))
    assert "reviewer" in git(box, "log", "-1", "--format=%b")


@pytest.mark.parametrize("at_once", [1, 2])
def test_no_more_checks_run_at_once_than_there_are_places_and_every_commit_was_checked(box, at_once):
    box.commit({PLAN: checklist("alpha", "beta", "gamma")})
    script = "await alpha; await beta; await gamma; touch $task.txt; tick"
    crew, log = Crew(box, alpha=script, beta=script, gamma=script), box.base / "log"
    # The first checks wait for each other, so that all the places are seen to be used.
    full = f"until [ $(grep -c start {log}) -ge {at_once} ]; do sleep 0.05; done"
    check = f"if ls *.txt; then echo start >> {log}; {full}; echo end *.txt >> {log}; fi"

    assert crew.run("--check", check, jobs=3, LOOPCTL_CHECKS_AT_ONCE=str(at_once)) == 0

    lines = log.read_text().splitlines()
    assert max(itertools.accumulate(1 if line == "start" else -1 for line in lines)) == at_once
    for count in (1, 2, 3):
        assert " ".join(["end", *(f"{task}.txt" for task in sorted(subjects(box)[:count]))]) in lines


def test_a_conflict_that_is_never_settled_is_parked_with_its_work_and_no_marker_lands(box):
    box.commit({PLAN: checklist("alpha", "beta"), "list.txt": "first\n"})
    stubborn = f"[ $turn = 1 ] && {{ {after_landing(box, 'alpha')}; echo beta >> list.txt; }}; tick"
    crew = Crew(box, alpha="await beta; echo alpha >> list.txt; tick", beta=stubborn)

    assert crew.run() == 5

    assert outcomes(box)["beta"] == ["conflict", "conflict", "parked"]
    assert "list.txt: both changed the same lines" in crew.prompt("beta", 2)
    assert "list.txt" in box.status()["parked"][0]["question"]
    assert (git(box, "show", "HEAD:list.txt"), uncommitted(box), worktrees(box)) == ("first\nalpha\n", [], 0)
    box.loopctl("checkpoint", "restore", box.status()["parked"][0]["checkpoint"], "list.txt", stdin="y\n")
    assert "beta" in (box.root / "list.txt").read_text()


@pytest.mark.parametrize("path", ["tracked.txt", "untracked.txt", "secret/ignored.txt"])
def test_a_landing_waits_for_the_users_uncommitted_file_while_the_others_go_on(box, path):
    box.commit({PLAN: checklist("alpha", "beta", "gamma"), "tracked.txt": "old\n", ".gitignore": "secret/\n"})
    box.write({path: "mine\n"})
    script = f": > .gitignore; mkdir -p secret; echo theirs > {path}; tick"
    crew = Crew(box, alpha=script, beta=f"{after_landing(box, 'gamma')}; echo b > b.txt; tick")

    assert crew.run() == 1

    assert ((box.root / path).read_text(), subjects(box)) == ("mine\n", ["gamma", "beta"])
    assert path in "".join(box.status()["undelivered"])
    box.run("sh", "-c", f"rm {path}; git checkout -q .")
    assert crew.run("--continue") == 0
    assert ((box.root / path).read_text(), crew.turns(), worktrees(box)) == ("theirs\n", 3, 0)


def test_the_users_commits_and_other_edits_are_kept_and_never_judged_or_committed(box):
    box.commit({PLAN: checklist("alpha", "beta"), "notes.txt": "old\n", **LIBRARY})
    box.write({"test_draft.py": "def test_draft():\n    assert 0\n", "notes.txt": "staged\n"})
    git(box, "add", "notes.txt")
    mine = f"cd '{box.root}'; unset GIT_REFLOG_ACTION; touch own; git add own; git commit -qm own own"
    crew = Crew(
        box, alpha=f"({mine}); echo a > a.txt; tick", beta=f"{after_landing(box, 'alpha')}; touch b; tick"
    )

    assert crew.run(*NO_CHECKER) == 0

    assert (subjects(box), uncommitted(box)) == (
        ["own", "alpha", "beta"],
        ["M  notes.txt", "?? test_draft.py"],
    )


def test_an_agents_own_commits_and_its_tick_of_another_task_do_not_land(box):
    box.commit({PLAN: checklist("alpha", "beta")})
    commits = "echo broken > a.txt; git add -A; git commit -qm wip; echo a > a.txt; git commit -qam more"
    crew = Crew(
        box, alpha=f"{commits}; tick; tick beta", beta=f"{after_landing(box, 'alpha')}; {blocked('Why?')}"
    )

    assert crew.run() == 5

    assert (subjects(box), files_in(box)) == (["alpha"], [PLAN, "a.txt"])
    assert (box.root / PLAN).read_text() == "# Plan\n\n- [x] alpha\n- [ ] beta\n"
    assert box.status()["parked"][0]["question"] == "Why?"


def test_a_parked_tasks_files_do_not_reach_the_next_task_of_its_worktree(box):
    box.commit({PLAN: checklist("alpha", "beta", "gamma"), "kept.txt": "old\n"})
    crew = Crew(
        box,
        alpha=f"echo half > half.txt; echo changed > kept.txt; {blocked('Which?')}",
        beta=f"{after_landing(box, 'gamma')}; touch b; tick",
        gamma="cat kept.txt half.txt > seen.txt; echo $LOOPCTL_SLOT >> seen.txt; tick",
    )

    assert crew.run() == 5

    assert git(box, "show", "HEAD:seen.txt") == "old\n1\n"


def test_a_hooks_refusal_goes_back_to_the_tasks_agent(box):
    box.commit({PLAN: checklist("alpha", "beta")})
    box.write(
        {".git/hooks/pre-commit": "#!/bin/sh\n! grep -s bad alpha.txt || { echo No bad words; exit 1; }\n"}
    )
    (box.root / ".git/hooks/pre-commit").chmod(0o755)
    crew = Crew(box, alpha="if [ $turn = 1 ]; then echo bad; else echo good; fi > alpha.txt; tick")

    assert crew.run() == 0

    assert "No bad words" in crew.prompt("alpha", 2)
    assert (git(box, "show", "HEAD:alpha.txt"), box.ending()) == ("good\n", ("complete", 3))


def test_old_failures_are_left_to_one_last_job_and_each_landing_is_pushed(box):
    box.commit({PLAN: checklist("alpha", "beta")})
    remote = box.base / "remote"
    box.run("sh", "-c", f"git init -q --bare {remote} && git remote add origin {remote}")
    crew = Crew(box, none="touch fixed.txt")

    assert crew.run("--check", f"test -e '{box.root}/fixed.txt'", "--push") == 0

    assert "job-" not in box.status()["reason"] + git(box, "log")

    assert (crew.turns("none"), files_in(box), box.ending()) == (1, ["fixed.txt"], ("complete", 3))
    assert git(box, "rev-parse", "HEAD").strip() in git(box, "ls-remote", "origin")


def test_a_shortcut_in_a_job_is_refused_and_an_exception_waits_for_the_user(box):
    box.commit({PLAN: checklist("alpha", "beta"), "locked.txt": "old\n"})
    asks = """echo '<loopctl:exception for="locked.txt" reason="It is wrong." />'"""
    crew = Crew(box, alpha=f"echo new > locked.txt; [ $turn = 1 ] || {asks}; tick")

    assert crew.run("--protect", "locked.txt", "--check", "! test -e draft.txt") == 5

    assert outcomes(box)["alpha"][1:] == ["landed"]
    box.loopctl("allow", "protected").check_returncode()
    box.write({"draft.txt": "This is not committed, so it is not measured.\n"})
    assert (box.loopctl("resume").returncode, crew.turns()) == (0, 3)


def test_a_file_that_a_job_takes_out_of_git_stays_and_one_that_it_forces_in_lands(box):
    box.commit({PLAN: checklist("alpha"), "local.ini": "old\n", ".gitignore": "*.dat\n"})
    box.write({"local.ini": "mine\n"})
    script = "echo local.ini >> .gitignore; git rm -q --cached local.ini; touch a.dat; git add -f a.dat; tick"

    assert Crew(box, alpha=script).run() == 0

    assert git(box, "ls-tree", "--name-only", "HEAD").split() == [".gitignore", PLAN, "a.dat"]
    assert ((box.root / "local.ini").read_text(), uncommitted(box)) == ("mine\n", [])


def test_a_new_type_error_is_found_with_no_server_for_each_worktree(box):
    box.commit({PLAN: checklist("alpha", "beta"), "pyrightconfig.json": "{}", "a.py": "count: int = 1\n"})
    script = """await go; if [ $turn = 1 ]; then echo 'b: int = ""'; else echo 'b = 1'; fi > b.py; tick"""
    crew = Crew(box, alpha="await go; echo 'c = 1' > c.py; tick", beta=script)
    runner = crew.spawn()
    wait_for(lambda: crew.has_told("alpha") and crew.has_told("beta"), 200)
    wait_for(lambda: [daemon.cmdline()[-2] for daemon in box.daemons()] == [str(box.root)])
    crew.tell("go")

    assert runner.wait(300) == 0

    assert "b.py:1" in crew.prompt("beta", 2)
    wait_for(lambda: not box.processes())


def test_the_shared_server_stays_warm_from_one_worktree_to_the_next(box):
    box.commit({PLAN: checklist("alpha", "beta", "gamma"), "pyproject.toml": "[tool.pyright]\n", "a.py": ""})
    work = "await {0}.go; echo 'c = 1' > {0}.py; tick"
    crew = Crew(box, **{task: work.format(task) for task in ("alpha", "beta", "gamma")})
    runner, servers = crew.spawn(jobs=3), []

    for task in ("alpha", "beta"):
        crew.tell(f"{task}.go")
        wait_for(lambda task=task: task in git(box, "log", "--format=%s"), 200)
        servers.append([child.pid for daemon in box.daemons() for child in daemon.children()])

    crew.tell("gamma.go")
    assert runner.wait(300) == 0
    assert servers[0] == servers[1] != []


def test_tests_that_fail_only_in_a_worktree_refuse_the_start_and_old_failures_do_not(box):
    tests = "def test_old():\n    assert 0\n\n\ndef test_data():\n    assert open('local.dat').read()\n"
    box.commit({PLAN: checklist("alpha"), "test_a.py": tests, ".gitignore": "*.dat\n__pycache__/\n"})
    box.write({"local.dat": "x"})
    crew, flags = Crew(box), (*NO_CHECKER, "--no-new-failures")

    assert (crew.run(*flags), crew.turns(), worktrees(box)) == (1, 0, 0)

    assert all(words in crew.result.stderr for words in ("1 test(s)", "test_data", ".worktreeinclude"))
    box.write({".worktreeinclude": "local.dat\n"})
    assert crew.run(*flags) == 0


def test_a_switch_of_branch_interrupts_and_the_work_lands_after_the_switch_back(box):
    box.commit({PLAN: checklist("alpha")})
    crew = Crew(box, alpha=f"env -u GIT_REFLOG_ACTION git -C '{box.root}' checkout -qb other; touch a; tick")

    assert (crew.run(), subjects(box)) == (130, [])

    git(box, "checkout", "-")
    assert (box.loopctl("resume").returncode, subjects(box), crew.turns()) == (0, ["alpha"], 1)


@pytest.mark.parametrize(
    ("prepare", "flags", "reason"),
    [
        (f"rm {PLAN}", ["--task", "Do it."], "--jobs needs a plan"),
        ("rm -rf .git", [], "--jobs needs a git repository"),
        (":", ["--no-commit"], "--no-commit does not go with --jobs"),
        (f"mv {PLAN} ..", ["--plan", f"../{PLAN}"], "the plan inside the project"),
    ],
)
def test_jobs_are_refused_with_the_reason(box, prepare, flags, reason):
    box.commit({PLAN: checklist("alpha", "beta")})
    box.run("sh", "-c", prepare)
    crew = Crew(box)

    assert (crew.run(*flags), crew.turns()) == (2, 0)
    assert reason in crew.result.stderr
