"""What one job would never lose or let through, several do not either."""

import re
from pathlib import Path

import pytest

from tests.support.crew import Crew, after_landing, worktrees
from tests.support.relay import PLAN, checklist, subjects


def test_files_that_no_commit_holds_reach_the_user_and_credentials_the_other_jobs(box):
    box.commit({PLAN: checklist("alpha", "beta"), ".gitignore": "*.cfg\n.env.local\n"})
    box.write({"own.cfg": "mine\n"})
    alpha = "await beta; echo A=1 | tee .env > .env.local; echo new | tee new.cfg > own.cfg; touch a; tick"
    crew = Crew(box, alpha=alpha, beta=f"{after_landing(box, 'alpha')}; echo B=2 > .env.local; touch b; tick")

    assert crew.run("--check", "! test -e a || cat .env .env.local") == 0, crew.result.stdout

    names = (".env", ".env.local", "new.cfg", "own.cfg")
    assert [(box.root / name).read_text() for name in names] == ["A=1\n", "A=1\nB=2\n", "new\n", "mine\n"]
    assert box.run("git", "ls-files").stdout.split() == [".gitignore", PLAN, "a", "b"]
    assert all(f"\n{name}: " in crew.result.stdout for name in names)
    assert Path(re.search(r"Its own is (.*)\.\n", crew.result.stdout)[1]).read_text() == "new\n"
    assert (crew.turns(), worktrees(box)) == (2, 0)


def test_a_file_that_cannot_be_committed_holds_the_landing_and_is_kept(box):
    box.commit({PLAN: checklist("alpha")})
    crew = Crew(box, alpha="dd if=/dev/zero of=data.bin bs=1 count=1 seek=60000000; touch a; tick")

    assert (crew.run(), crew.turns(), subjects(box)) == (1, 2, [])

    assert "data.bin" in "".join(box.status()["undelivered"])
    Path(box.status()["jobs"][0]["folder"], "data.bin").unlink()
    assert (box.loopctl("resume").returncode, crew.turns(), subjects(box)) == (0, 2, ["alpha"])


def test_dropping_the_other_side_of_a_conflict_is_named_and_fails_that_tasks_proof(box):
    proofs = "  Proof: `grep alpha list.txt`\n- [ ] gamma\n  Proof: `test -e out/built`\n"
    box.commit({PLAN: f"- [ ] alpha\n{proofs}- [ ] beta\n", "list.txt": "", ".gitignore": "out/\n"})
    late = f"{after_landing(box, 'alpha')}; {after_landing(box, 'gamma')}"
    crew = Crew(
        box,
        alpha="await beta; echo alpha > list.txt; tick",
        gamma="await beta; mkdir out; touch out/built gamma.txt; tick",
        beta=f"{late}; echo beta > list.txt; [ $turn != 3 ] || echo alpha >> list.txt; tick",
    )

    assert (crew.run(jobs=3), crew.turns("beta")) == (0, 3)

    assert 'breaks the proof of "alpha"' in crew.prompt("beta", 3)
    assert '"beta" kept its own lines' in box.loopctl("report", "--markdown").stdout


def test_resume_changes_the_number_of_jobs(box):
    box.commit({PLAN: checklist("alpha", "beta", "gamma", "delta")})
    together = "await beta; await gamma; await delta; echo $LOOPCTL_SLOT > $task.txt; tick"
    crew = Crew(box, beta=together, gamma=together, delta=together)
    assert crew.run("-m", "1") == 4

    assert box.loopctl("resume", "-m", "9", "--jobs", "3").returncode == 0

    slots = {(box.root / f"{task}.txt").read_text() for task in ("beta", "gamma", "delta")}
    assert slots == {"1\n", "2\n", "3\n"}


@pytest.mark.full
def test_the_shared_servers_do_not_pass_work_whose_ignored_code_they_have_not_seen(box):
    files = {".gitignore": "made.py\n", ".worktreeinclude": "made.py\n", "pyrightconfig.json": "{}"}
    box.commit({PLAN: checklist("alpha", "beta"), "a.py": "import made\n\ncount: int = made.x\n", **files})
    box.write({"made.py": "x = 1\n"})
    value = """if [ $turn = 1 ]; then echo 'x = ""'; else echo 'x = 2'; fi"""
    crew = Crew(
        box,
        alpha=f"await beta; {value} > made.py; touch a.txt; tick",
        beta=f"{after_landing(box, 'alpha')}; touch b.txt; tick",
    )

    assert crew.run() == 0

    assert "a.py:3" in crew.prompt("alpha", 2)
