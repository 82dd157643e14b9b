"""Git hooks that fix, refuse, stage too much, hang, or want a form of subject."""

import json
import signal

import pytest

from loopctl.delivery.subjects import styled
from tests.support.relay import PLAN, do, subjects, uncommitted
from tests.support.repository import HOLD, LINES, TICK
from tests.support.sandbox import DONE, wait_for

TRIM = "sed 's/ *$//' a > $TMPDIR/a; cmp -s a $TMPDIR/a && exit 0; cat $TMPDIR/a > a"
CHECKED = ["--plan", PLAN, "--check", "cat a >> $TMPDIR/judged 2>/dev/null; ! grep -qs broken a"]


def pre_commit(repo, script):
    hook = {"id": "h", "name": "h", "language": "system", "entry": "sh hook.sh", "always_run": True}
    repo.box.write(
        {
            ".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]}),
            "hook.sh": script,
        }
    )
    repo.sh("git add .pre-commit-config.yaml hook.sh; git commit -q --amend --no-edit; pre-commit install")


@pytest.mark.parametrize(
    "hook",
    [
        f"{TRIM}; exit 1",
        f"{TRIM}; git add a",
        TRIM,
        "git update-index --cacheinfo 100644 $(git show :a | sed 's/ *$//' | git hash-object -w --stdin) a",
    ],
    ids=["fails", "stages", "passes", "only-the-index"],
)
def test_a_hooks_fix_is_measured_and_committed_with_no_agent(hook, repo, box):
    repo.start()
    repo.hook("pre-commit", hook)
    assert (repo.run(f"echo 'work  ' > a; {TICK}", flags=CHECKED), repo.relay.agents) == (0, 1)
    assert (repo.committed("a"), subjects(box), uncommitted(box)) == ("work\n", ["Alpha"], [])
    assert (box.base / "t/judged").read_text() == "work  \nwork\n"


def test_a_hook_that_changes_a_file_every_time_is_run_once(repo, box):
    repo.start()
    repo.hook("pre-commit", "echo stamp >> a; git add a")
    assert repo.run(f"echo work > a; {TICK}") == 0
    assert (repo.committed("a"), uncommitted(box)) == ("work\nstamp\n", [])


def test_a_file_that_a_hook_generates_goes_in_and_one_that_the_user_saves_does_not(repo, box):
    repo.start({"index": "\n", "mine": LINES})
    pre_commit(repo, f"ls *.txt > index; {HOLD}")
    repo.hold(f"echo a > a.txt; {TICK}")
    box.write({"draft": "mine\n"})
    assert (repo.let_go(), repo.committed("index"), uncommitted(box)) == (0, "a.txt\n", ["?? draft"])


def test_a_stamp_that_a_hook_writes_by_its_own_path_goes_in(repo, box):
    repo.start({"stamp": "0\n"})
    repo.hook("pre-commit", 'cd "$(dirname "$0")/../.."; echo $$ > stamp; git add stamp')
    assert (repo.run(do("Alpha")), uncommitted(box)) == (0, [])
    assert repo.committed("stamp") != "0\n"


def test_a_fix_that_pre_commit_rolls_back_beside_the_users_edit_costs_no_agent(repo, box):
    repo.start({"a": LINES})
    pre_commit(repo, TRIM)
    box.write({"a": LINES.replace("2", "mine")})
    assert repo.run(f"sed 's/5/five  /' a > $TMPDIR/b; cat $TMPDIR/b > a; {TICK}") == 0
    fixed = LINES.replace("5", "five")
    assert (repo.committed("a"), repo.read("a"), repo.relay.agents) == (fixed, fixed.replace("2", "mine"), 1)


def test_a_rewrite_that_breaks_the_work_goes_back_to_the_agent(repo, box):
    repo.start()
    repo.hook("pre-commit", "if grep -q fragile a; then echo broken > a; git add a; fi")
    assert repo.run(f"echo fragile > a; {TICK}", "echo sturdy > a", flags=CHECKED) == 0
    assert "a git hook rewrote a, and with that the work no longer passes" in repo.relay.prompt(1)
    assert (repo.committed("a"), subjects(box)) == ("sturdy\n", ["Alpha"])


def test_a_rewrite_that_breaks_the_last_iteration_is_not_complete(repo, box):
    repo.start()
    repo.hook("pre-commit", "echo broken > a; git add a")
    assert (repo.run(f"echo fine > a; {TICK}", flags=[*CHECKED, "-m", "1"]), subjects(box)) == (4, [])


def test_a_real_refusal_of_the_last_task_goes_to_an_agent(repo, box):
    repo.start()
    repo.hook("pre-commit", "if grep -q TODO a; then echo 'No TODO, please.'; exit 1; fi")
    assert repo.run(f"echo TODO > a; {TICK}", "echo done > a") == 0
    assert "No TODO, please." in repo.relay.prompt(1)
    assert (repo.committed("a"), subjects(box)) == ("done\n", ["Alpha"])


def test_a_refusal_that_no_agent_can_lift_is_delivered_later_without_one(repo, box):
    repo.start()
    repo.hook("pre-commit", "echo Frozen.; exit 1")
    assert (repo.run(f"echo a > a; {TICK}", f"echo '{DONE}'"), box.status()["state"]) == (1, "complete")
    repo.sh("rm .git/hooks/pre-commit")
    assert (repo.go_on(), repo.committed("a"), repo.relay.agents) == (0, "a\n", 2)


def test_a_hook_that_stages_everything_commits_nothing_of_the_users(repo, box):
    repo.start({"mine": LINES})
    repo.hook("pre-commit", "git add -A")
    repo.hook("commit-msg", 'echo "Change-Id: 1" >> "$1"')
    repo.hook("post-commit", "git show --name-only --format= >> $TMPDIR/published")
    repo.sh("git config commit.verbose true")
    box.write({"mine": "draft\n", "new": "draft\n"})
    assert repo.run(f"echo a > a; echo KEY=1 > .env; {TICK}") == 0
    assert (uncommitted(box), subjects(box)) == ([" M mine", "?? .env", "?? new"], ["Alpha"])
    assert (box.base / "t/published").read_text().split() == [PLAN, "a"]
    assert repo.sh("git log -1 --format=%b").split("\n")[-3:] == ["Change-Id: 1", "", ""]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_pre_commit_gives_back_the_users_edits_however_the_runner_ends(number, repo, box):
    repo.start({"mine": LINES})
    pre_commit(repo, HOLD)
    box.write({"mine": "draft\n"})
    repo.hold(f"echo a > a; {TICK}")
    assert repo.read("mine") == LINES

    repo.runner.send_signal(number)

    assert repo.runner.wait(60) == (-number if number == signal.SIGKILL else 130)
    wait_for(lambda: not box.processes())
    assert repo.read("mine") == "draft\n"
    repo.let_go()
    assert (box.loopctl("resume").returncode, repo.relay.agents) == (0, 1)
    assert (repo.committed("a"), uncommitted(box)) == ("a\n", [" M mine"])


def test_an_agents_own_commit_that_is_broken_off_gives_them_back_too(repo, box):
    repo.start({"mine": LINES})
    pre_commit(repo, f"trap 'sleep 3; exit 1' INT; {HOLD}")
    box.write({"mine": "draft\n"})
    repo.hold("echo a > a; git add a; git commit -qm Mine")
    repo.runner.terminate()
    assert (repo.runner.wait(60), repo.read("mine")) == (130, "draft\n")


def test_edits_that_a_hook_put_aside_and_lost_at_its_deadline_are_put_back(repo, box):
    repo.start({"mine": LINES})
    repo.hook("pre-commit", "git checkout -q -- mine; sleep 600")
    box.write({"mine": "draft\n"})
    assert (repo.run(f"echo a > a; {TICK}", flags=["--command-timeout", "2s"]), repo.read("mine")) == (
        1,
        "draft\n",
    )
    assert "it timed out" in repo.said


def test_subjects_follow_the_history_then_the_hook_and_a_template_over_both(repo, box):
    repo.start(tasks=["Add the export", "Fix the import", "Alpha"])
    repo.hook("commit-msg", "head -n 1 \"$1\" | grep -qE '^(feat|fix|ABC-1): '")
    assert repo.run(do("Add"), do("Fix"), do("Alpha"), flags=["-m", "2"]) == 4
    assert repo.go_on("-m", "3", "--commit-subject", "ABC-1: {task} ({type})") == 0
    assert subjects(box) == ["feat: add the export", "fix: fix the import", "ABC-1: Alpha (feat)"]
    assert "only {task} and {type}" in box.loopctl("run", "--commit-subject", "{name}").stderr


def test_a_conventional_history_needs_no_hook(repo, box):
    repo.start()
    repo.sh("git commit -q --allow-empty -m 'fix(api): one'; git commit -q --allow-empty -m 'docs: two'")
    assert (repo.run(do("Alpha")), subjects(box)[-1]) == (0, "feat: alpha")


@pytest.mark.parametrize(
    ("task", "subject"),
    [
        ("T2 Write tests for the cart.", "test: t2 Write tests for the cart"),
        ("HTTPClient retries", "feat: `HTTPClient` retries"),
        ("perf(db): Use an index", "perf(db): Use an index"),
        ("Take back the work", "chore: take back the work"),
        ("x" * 100, f"feat: {'x' * 63}…"),
        ("表" * 50, f"feat: {'表' * 31}…"),
    ],
)
def test_a_conventional_message_fits_72_columns(task, subject):
    first, *body = styled(f"{task}\n\nTask: {'word ' * 40}", "", is_conventional=True).split("\n")
    assert (first, max(map(len, body)) <= 72) == (subject, True)
