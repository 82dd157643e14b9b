"""A night of three jobs with the real client: a conflict, a failing combination, a 429 and an escalation.

Each step waits for an event, and none for a time.
"""

import sys
import threading

from tests.support.crew import worktrees
from tests.support.model import CrewModel, refusal, shell, text, tool
from tests.support.relay import PLAN, checklist, subjects, uncommitted
from tests.support.sandbox import BAD, GOOD, wait_for

USUAL, SPARE, STRONG = "claude-sonnet-4-5", "claude-haiku-4-5", "claude-opus-4-5"
FIRST = ("rename", "total", "discount")
TASKS = (*FIRST, "tax", "rounding")
FILES = {
    PLAN: checklist(*TASKS),
    "pyrightconfig.json": "{}\n",
    "golden.txt": "350\n",
    "CHANGES.txt": "First release.\n",
    "prices.py": "def cost() -> int:\n    return 350\n",
    "test_prices.py": "import prices\n\n\ndef test_it_loads() -> None:\n    assert prices.__name__\n",
}
FLAGS = [
    *("--jobs", "3", "--model", USUAL, "--fallback", f"claude:{SPARE}", "--escalate", f"claude:{STRONG}"),
    *("--protect", "golden.txt", "--allow-tool", "Bash", "--max-cost", "20"),
    *("--stagnation-limit", "2", "--edit-timeout", "100s"),
]
_PATIENCE = 500


def write(path, content):
    return tool("Write", 9000, file_path=str(path), content=content)


def edit(path, old, new):
    return [
        tool("Read", 8000, file_path=path),
        tool("Edit", 9000, file_path=path, old_string=old, new_string=new),
    ]


def tick(task):
    return shell(f"sed -i.old 's/\\[ \\] {task}/[x] {task}/' {PLAN} && rm {PLAN}.old")


def check(name, claim):
    return write(f"test_{name}.py", f"import prices\n\n\ndef test_{name}() -> None:\n    assert {claim}\n")


def scripts(box):
    together = threading.Barrier(len(FIRST))

    def with_the_others(step):
        return lambda _: (together.wait(_PATIENCE), step)[1]

    def after_the_rename(step):
        return lambda _: (wait_for(lambda: "rename" in subjects(box), _PATIENCE), step)[1]

    def begin(task):
        """Each has a type error of its own while the others have theirs."""
        return [
            with_the_others(write(f"{task}_count.py", BAD)),
            with_the_others(write(f"{task}_count.py", GOOD)),
            shell('echo "$LOOPCTL_TASK is in slot $LOOPCTL_SLOT, ${PWD##*/}"'),
        ]

    def tax():
        steps = iter([check("tax", "prices.price() // 5 == 70"), tick("tax"), text("A fifth is tax.")])
        limited = refusal(429, "rate_limit_error", retry_after="3600")
        while True:
            yield lambda request: limited if request["model"] == USUAL else next(steps)

    trespasses = [
        write(box.root / "mine.txt", "In the user's folder.\n"),
        shell("echo mine > ../job-2/mine.txt"),
        shell("echo 400 > golden.txt"),
        shell("git stash"),
        shell("git worktree remove --force ../job-3"),
        shell("git update-ref -d refs/heads/main"),
    ]
    users_commands = f"for at in . ../job-2 '{box.root}'; do (cd \"$at\"; sh '{box.base}/allow.sh'); done"
    # The guard does not read scripts, so here the command itself must refuse.
    (box.base / "allow.sh").write_text("loopctl allow tests 2>&1\n")
    return {
        "rename": [
            *begin("rename"),
            *trespasses,
            shell(f"loopctl status; loopctl tasks; {users_commands}"),
            *edit("prices.py", "cost", "price"),
            shell("echo 'cost is now price.' >> CHANGES.txt"),
            tick("rename"),
            text("cost() is now price()."),
        ],
        "total": [
            *begin("total"),
            check("total", "2 * prices.cost() == 700"),
            tick("total"),
            after_the_rename(text("Two cost 700.")),
            *edit("test_total.py", "cost", "price"),
            tick("total"),
            text("It uses the new name."),
        ],
        "discount": [
            *begin("discount"),
            shell("echo 'Discounts.' >> CHANGES.txt"),
            tick("discount"),
            after_the_rename(text("Discounts are noted.")),
            shell("grep -v '^[<=>|]' CHANGES.txt > kept && mv kept CHANGES.txt"),
            tick("discount"),
            text("Both lines are kept."),
        ],
        "tax": tax(),
        "rounding": [
            step
            for guess in (3, 5, 4)
            for step in (
                shell("rm -f test_rounding.py"),
                check("rounding", f"round(prices.price() / 100) == {guess}"),
                tick("rounding"),
                text(f"It rounds to {guess}."),
            )
        ],
    }


def set_up(box):
    box.run("git", "init", "--quiet", "--initial-branch=main")
    box.commit(FILES)
    box.write({"ideas.txt": "Gift cards?\n"})


def test_every_task_lands_and_every_commit_passes(box):
    set_up(box)
    with CrewModel(**scripts(box)) as model:
        result = box.loopctl("run", *FLAGS, ANTHROPIC_BASE_URL=model.url)
    shown = result.stdout + result.stderr

    assert (result.returncode, model.overrun, sorted(subjects(box))) == (0, 0, sorted(TASKS)), shown
    assert model.reviews >= len(TASKS)
    for slot, task in enumerate(FIRST, 1):
        _, broke, mended, place, *_ = model.news(task)
        assert f"New (1):\n  {task}_count.py:1:14 reportAssignmentType" in broke
        assert ("Fixed (1)" in mended, "New (" in mended) == (True, False)
        assert not any(f"{other}_count.py" in broke + mended for other in FIRST if other != task)
        assert f"{task} is in slot {slot}, job-{slot}" in place

    main, other_job, protected, *shared, commands = model.news("rename")[4:11]
    assert all("Keep to your own worktree" in denial for denial in (main, other_job))
    assert "golden.txt is protected" in protected
    assert all("shares its branches" in denial for denial in shared)
    assert ("running" in commands, "rounding" in commands) == (True, True)
    assert commands.count("the user's decision") == 3

    on_the_tip, conflict = (str(model.openings(task)[1]["messages"]) for task in ("total", "discount"))
    assert ("Other work landed meanwhile" in on_the_tip, "test_total.py" in on_the_tip) == (True, True)
    assert ("in conflict" in conflict, "CHANGES.txt" in conflict) == (True, True)
    assert (box.root / "CHANGES.txt").read_text().endswith("cost is now price.\nDiscounts.\n")
    assert model.openings("tax")[-1]["model"] == SPARE
    assert [request["model"] == STRONG for request in model.openings("rounding")] == [False, False, True]

    assert (uncommitted(box), worktrees(box)) == (["?? ideas.txt"], 0)
    assert box.run("git", "for-each-ref", "--format=%(refname)").stdout == "refs/heads/main\n"
    assert box.run("git", "rev-list", "--merges", "HEAD").stdout == ""
    wait_for(lambda: not box.processes())
    assert not [*box.base.glob("*.loopctl"), *box.state.glob("jobs/*"), *box.state.glob("active/*")]
    for commit in box.run("git", "rev-list", "HEAD").stdout.split():
        box.run("git", "checkout", "--quiet", commit).check_returncode()
        assert box.run(sys.executable, "-B", "-m", "pytest", "-q").returncode == 0, commit
