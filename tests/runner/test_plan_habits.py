"""What agents do to their plan and how they answer, in whole runs with one job and with several."""

import json

import pytest

from tests.support.crew import Crew, after_landing
from tests.support.relay import PLAN, Relay, checklist, do, tick, uncommitted

pytestmark = pytest.mark.full
WORK = "echo $task > $task.txt"
FILE_AWAY = f"mkdir done; mv {PLAN} done/"


def edit(script):
    return f"sed '{script}' {PLAN} > plan.new && mv plan.new {PLAN}"


def tracked(box):
    return box.run("git", "ls-files", ":!.gitignore").stdout.split()


def assert_it_reads_back(box, done):
    listed = json.loads(box.loopctl("tasks", "--json").stdout)
    assert (listed["open"], listed["done"], uncommitted(box)) == (0, done, [])
    assert [box.loopctl(command).returncode for command in ("verify", "report")] == [0, 0]


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_task_is_deleted(box, jobs):
    box.commit({PLAN: checklist("alpha", "beta")})
    crew = Crew(box, **{task: f"{WORK}; {edit(f'/{task}/d')}" for task in ("alpha", "beta")})
    assert crew.run("--check", "true", jobs=jobs) == 0, crew.result.stdout
    assert (crew.turns(), (box.root / PLAN).read_text().strip()) == (2, "# Plan")
    assert_it_reads_back(box, 0)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("save", ["commit", "write"])
def test_the_last_task_files_the_plan_away(box, jobs, save):
    box.commit({"a.txt": "", PLAN: checklist("alpha")} if save == "commit" else {"a.txt": ""})
    box.write({PLAN: checklist("alpha", "beta")})
    crew = Crew(box, beta=f"{after_landing(box, 'alpha')}; {WORK}; tick; {FILE_AWAY}")
    assert crew.run("--check", "true", jobs=jobs) == 0, crew.result.stdout
    assert (crew.turns(), tracked(box)) == (2, ["a.txt", "alpha.txt", "beta.txt", f"done/{PLAN}"])
    assert_it_reads_back(box, 2)


def test_a_jobs_tick_follows_a_plan_that_another_has_moved(box):
    box.commit({PLAN: checklist("alpha", "beta")})
    late = f"{after_landing(box, 'alpha')}; {WORK}; tick"
    crew = Crew(box, alpha=f"await beta; {WORK}; tick; {FILE_AWAY}", beta=late)
    assert crew.run("--check", "true") == 0, crew.result.stdout
    assert (crew.turns(), tracked(box)) == (2, ["alpha.txt", "beta.txt", f"done/{PLAN}"])
    assert_it_reads_back(box, 2)


@pytest.mark.parametrize("change", [f"{tick('Alpha')}; {FILE_AWAY}", edit("/Alpha/d")])
def test_a_worktrees_plan_is_merged_as_it_was_left(box, change):
    box.commit({PLAN: checklist("Alpha")})
    assert Relay(box, f"echo a > a.txt; {change}").run("--worktree", "--check", "true") == 0
    merged = box.loopctl("merge")
    assert merged.returncode == 0, merged.stdout + merged.stderr
    [plan] = [path for path in tracked(box) if path.endswith(PLAN)]
    assert ("[ ]" in (box.root / plan).read_text(), uncommitted(box)) == (False, [])


def test_resume_finds_the_plan_that_the_user_has_moved(box):
    box.commit({PLAN: checklist("Alpha", "Beta")})
    relay = Relay(box, do("Alpha"), f"echo more >> work.txt; {tick('Beta', 'todo.md')}")
    assert relay.run("-m", "1") == 4
    (box.root / PLAN).rename(box.root / "todo.md")
    assert box.loopctl("resume", "-m", "2").returncode == 0
    assert (tracked(box), uncommitted(box)) == (["todo.md", "work.txt"], [])


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_task_marked_blocked_is_parked_until_it_is_answered(box, jobs):
    box.commit({PLAN: checklist("alpha", "beta")})
    mark, unmark = edit(r"s/\[ \] alpha/[BLOCKED] alpha/"), edit("s/BLOCKED/ /")
    stuck = f"echo half > half.txt; {mark}; echo Which key?"
    crew = Crew(box, alpha=f"if [ $turn = 1 ]; then {stuck}; else {unmark}; {WORK}; tick; fi")
    assert crew.run(jobs=jobs) == 5, crew.result.stdout
    assert "Which key?" in box.loopctl("tasks").stdout
    assert not (box.root / "half.txt").exists()
    box.loopctl("tasks", "answer", "alpha", "The red one.").check_returncode()
    assert (box.loopctl("resume").returncode, crew.turns()) == (0, 3)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_complaint_on_standard_error_is_a_failure_and_a_log_is_none(box, jobs):
    box.commit({PLAN: checklist("alpha")})
    script = f"if [ $turn = 1 ]; then echo no such model >&2; else echo working >&2; {WORK}; tick; fi"
    crew = Crew(box, alpha=script)
    assert crew.run(jobs=jobs) == 0, crew.result.stdout
    assert "changed nothing: no such model" in crew.result.stdout + crew.result.stderr
    assert (box.ending(), "broken off" in crew.result.stdout) == (("complete", 1), False)


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_emoji_tick_counts_and_a_line_that_was_not_read_is_named_at_the_end(box, jobs):
    box.commit({PLAN: "- [x] alpha\n\n## More\n- ⬜ beta\n"})
    crew = Crew(box, beta=f"{WORK}; {edit('s/⬜/✅/')}; printf '## Remaining tasks\\n- gamma\\n' >> {PLAN}")
    assert crew.run("--check", "true", jobs=jobs) == 0, crew.result.stdout
    for text in (crew.result.stdout, box.loopctl("report").stdout):
        assert "line 6: Not read as a task" in text
        assert "eft the plan" not in text
    assert_it_reads_back(box, 2)
