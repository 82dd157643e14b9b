"""The built-in agent in a job's worktree."""

from tests.support.providers import DONE, KEY, Api, call, flags, say
from tests.support.relay import PLAN, checklist, files_in, uncommitted
from tests.support.sandbox import BAD, GOOD, TYPED, wait_for


def test_its_feedback_and_its_guards_are_those_of_its_worktree(box):
    box.commit({PLAN: checklist("Count"), "golden.txt": "1\n", **TYPED})
    box.write({"users.py": BAD})
    script = [
        call("write_file", path="count.py", content=BAD),
        call("write_file", path="count.py", content=GOOD),
        call("write_file", path="golden.txt", content="2\n"),
        call("write_file", path=str(box.root / "mine.txt"), content="mine\n"),
        call("run_command", cmd="touch ../job-2"),
        call("run_command", cmd="git branch mine"),
        call("run_command", cmd='echo "$LOOPCTL_TASK in slot $LOOPCTL_SLOT"; loopctl status; loopctl tasks'),
        call("edit_file", path=PLAN, old_string="[ ]", new_string="[x]"),
        DONE,
        say("<loopctl:accept />"),
    ]
    terms = ["--jobs", "2", "--protect", "golden.txt", "--allow-tool", "Bash", "--edit-timeout", "60s"]
    with Api("deepseek", script) as api:
        result = box.loopctl("run", "--agent", "builtin", *flags(api), *terms, DEEPSEEK_API_KEY=KEY)

    assert result.returncode == 0, result.stdout + result.stderr
    assert ("count.py:1:14" in api.heard(1), "users.py" in api.heard(1)) == (True, False)
    assert "Fixed (1)" in api.heard(2)
    assert "golden.txt is protected" in api.heard(3)
    assert "outside the" in api.heard(4)
    assert "job-2 is " in api.heard(5)
    assert "shares its branches" in api.heard(6)
    assert all(words in api.heard(7) for words in ("Count in slot 1", "running"))
    assert (files_in(box), uncommitted(box)) == ([PLAN, "count.py"], ["?? users.py"])
    wait_for(lambda: not box.processes())
