"""What an agent that no guard watches may do in a job's worktree."""

import pytest

from tests.support.crew import Crew, after_landing, worktrees
from tests.support.relay import PLAN, checklist, subjects, uncommitted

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
