"""What an agent that no guard watches may do in a job's worktree."""

import pytest

from tests.support.crew import Crew, after_landing, worktrees
from tests.support.relay import PLAN, checklist, subjects, uncommitted
from tests.support.sandbox import wait_for

DIVERGE = """
echo theirs > list.txt; git commit -qam theirs; theirs=$(git rev-parse HEAD); git checkout -q --detach HEAD~
git checkout -qb mine; echo ours > list.txt; git commit -qam ours
"""


def branches(box):
    return box.run("git", "branch", "--format=%(refname:short)").stdout.split()


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_an_unfinished_operation_goes_back_as_a_conflict(box, verb):
    box.commit({PLAN: checklist("alpha"), "list.txt": "first\n"})
    before = branches(box)
    crew = Crew(
        box, alpha=f"if [ $turn = 1 ]; then {DIVERGE} git {verb} $theirs; else echo both > list.txt; fi; tick"
    )

    assert crew.run() == 0, crew.result.stdout
    assert "list.txt" in crew.prompt("alpha", 2)
    assert (box.root / "list.txt").read_text() == "both\n"
    assert (subjects(box), branches(box), uncommitted(box), worktrees(box)) == (["alpha"], before, [], 0)


def test_the_agents_branches_go_and_the_users_stay(box):
    box.commit({PLAN: checklist("alpha", "beta", "gamma")})
    box.run("git", "branch", "earlier")
    before, start = branches(box), box.run("git", "rev-parse", "earlier").stdout
    work = "echo $task > $task.txt; tick"
    crew = Crew(
        box,
        alpha=f"git checkout -qb left; {work}; git add -A; git commit -qm mine; git checkout -qb kept",
        beta=f"git -C '{box.root}' branch meanwhile; git checkout -q earlier; git bisect start; {work}",
        gamma=f"{after_landing(box, 'alpha')}; git checkout -q --orphan bare; {work}",
    )

    assert crew.run() == 0, crew.result.stdout
    assert (sorted(subjects(box)), crew.turns()) == (["alpha", "beta", "gamma"], 3)
    assert set(branches(box)) == {*before, "meanwhile"}
    assert box.run("git", "rev-parse", "earlier").stdout == start


def test_work_on_a_branch_of_the_users_lands_without_that_branch(box):
    box.commit({PLAN: checklist("alpha")})
    box.run(
        "sh",
        "-c",
        "git checkout -qb draft; echo a > draft.txt; git add .; git commit -qm draft; git checkout -",
    )
    box.commit({"later.txt": "Not on the draft.\n", PLAN: checklist("alpha", "beta")})
    draft = box.run("git", "rev-parse", "draft").stdout
    crew = Crew(box, alpha="git checkout -q draft; echo a > alpha.txt; git add .; git commit -qm mine; tick")

    assert crew.run() == 0, crew.result.stdout
    assert box.run("git", "ls-files", "*.txt").stdout.split() == ["alpha.txt", "beta.txt", "later.txt"]
    assert (box.run("git", "rev-parse", "draft").stdout, crew.turns()) == (draft, 2)


def test_the_users_commands_refuse_it_in_every_folder(box):
    box.commit({PLAN: checklist("alpha", "beta")})
    tries = f"""
        await beta
        for folder in . ../job-2 '{box.root}'; do
            for words in cancel-loop 'allow tests' 'tasks approve beta'; do
                (cd "$folder"; loopctl $words) >> $here/refusals 2>&1
            done
        done
        loopctl status > $here/status; loopctl tasks > $here/tasks
        tell tried; echo a > alpha.txt; tick
    """
    crew = Crew(box, alpha=tries, beta=f"{after_landing(box, 'alpha')}; echo b > beta.txt; tick")

    assert crew.run() == 0, crew.result.stdout
    assert (crew.folder / "refusals").read_text().count("the user's decision") == 9
    assert "running" in (crew.folder / "status").read_text()
    assert "beta" in (crew.folder / "tasks").read_text()


def test_in_a_worktree_the_user_is_sent_to_their_own_folder(box):
    box.commit({PLAN: checklist("alpha")})
    crew = Crew(box, alpha="await go; echo a > alpha.txt; tick")
    runner = crew.spawn()
    wait_for(lambda: crew.has_told("alpha"))
    [worktree] = box.base.glob("*.loopctl/job-1")
    for words in ("resume", "allow tests", "tasks approve alpha"):
        assert f"Give this command in {box.root}" in box.loopctl(*words.split(), cwd=worktree).stderr
    crew.tell("go")
    assert (runner.wait(300), crew.turns()) == (0, 1)
