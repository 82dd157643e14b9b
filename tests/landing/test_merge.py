"""`loopctl merge`, with real git."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.crew import Crew, worktrees
from tests.support.files import write
from tests.support.relay import PLAN, Relay, checklist, files_in, subjects, tick, uncommitted
from tests.support.sandbox import wait_for

# Each line of a file that begins with "needs" names a file that must exist.
CHECK = """\
echo >> {log}
for file in *.txt; do
    for name in $(sed -n 's/^needs //p' "$file"); do [ -e $name ] || echo "$file:1: $name is missing"; done
done | grep . && exit 1
exit 0
"""


def make(name, text="done"):
    return f"echo '{text}' > {name}.txt; {tick(name)}"


def git(box, *arguments):
    return box.run("git", *arguments).stdout.strip()


def run(box, *steps, tasks=("a", "b"), flags=(), code=0, files=None):
    check = CHECK.format(log=box.base / "checks")
    box.commit(
        {PLAN: checklist(*tasks), "check.sh": check, "lib": "", "shared.txt": "old\n", **(files or {})}
    )
    relay = Relay(box, *steps)
    assert relay.run("--worktree", "--check", "sh check.sh", *flags) == code, relay.result.stdout
    (box.base / "checks").write_text("")
    return relay


def folder(box):
    return max(Path(f"{box.root}.loopctl").glob("[0-9]*"))


def there(box, line):
    return box.run("sh", "-c", f"cd '{folder(box)}' && {line}")


def merge(box, *words):
    result = box.loopctl("merge", "--json", *words)
    assert result.stdout, result.stderr
    document = json.loads(result.stdout)
    assert result.returncode == (document["state"] != "merged")
    return document


def refusal(box, *words):
    result = box.loopctl("merge", *words)
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr


def measurements(box):
    return len((box.base / "checks").read_text())


def is_cleared(box):
    return not (
        worktrees(box) or git(box, "branch", "--list", "loopctl/*") or list(box.base.glob("*.loopctl"))
    )


def test_on_an_unmoved_tip_the_commits_land_as_they_are_and_the_loop_still_opens(box):
    assert "no --worktree loop" in refusal(box)
    relay = run(box, make("a"), f"loopctl merge 2> $TMPDIR/said; {make('b')}")
    assert "`loopctl merge`" in relay.result.stdout.splitlines()[-1]
    assert "the user's decision" in Path(box.env["TMPDIR"], "said").read_text()
    commit = there(box, "git rev-parse HEAD").stdout.strip()

    result = there(box, "loopctl merge")

    assert result.returncode == 0, result.stderr
    assert (git(box, "rev-parse", "HEAD"), measurements(box), uncommitted(box)) == (commit, 0, [])
    assert is_cleared(box)
    [loop] = json.loads(box.loopctl("history", "--json").stdout)["loops"]
    assert loop["id"] in result.stdout
    assert "was merged into master" in box.loopctl("report").stdout
    assert "no --worktree loop" in refusal(box)


def test_on_a_new_tip_each_task_is_one_measured_commit_through_the_hooks(box):
    by_agent = f"echo 'needs x' > a.txt; git add a.txt; git commit -qm wip; {make('a')}; git commit -qam more"
    run(box, by_agent, make("b"))
    there(box, "echo mine > mine; git add mine; git commit -qm Mine --author 'Pat <p@x>'").check_returncode()
    box.commit({PLAN: checklist("first", "a", "b"), "broken.txt": "needs nothing\n"})
    box.write({PLAN: checklist("first", "a", "b", "last"), "shared.txt": "edited\n"})
    write(box.root, {".git/hooks/commit-msg": '#!/bin/sh\nprintf "\\nHooked: yes\\n" >> "$1"\n'})
    (box.root / ".git/hooks/commit-msg").chmod(0o755)

    assert [each["subject"] for each in merge(box)["commits"]] == ["a", "b", "Mine"]

    assert [files_in(box, f"HEAD~{n}") for n in (2, 1, 0)] == [[PLAN, "a.txt"], [PLAN, "b.txt"], ["mine"]]
    assert git(box, "log", "-3", "--format=%B").count("Hooked: yes") == 3
    assert git(box, "log", "-1", "--format=%an") == "Pat"
    assert (box.root / PLAN).read_text() == "# Plan\n\n- [ ] first\n- [x] a\n- [x] b\n- [ ] last\n"
    assert (uncommitted(box), measurements(box)) == ([" M shared.txt"], 4)
    assert is_cleared(box)


@pytest.mark.parametrize(
    ("change", "state", "reason", "repair"),
    [
        ("echo theirs > shared.txt", "conflict", "shared.txt: both changed", "echo both > shared.txt"),
        ("git rm -q lib; echo needs z > z.txt", "failed", "lib is missing", "echo both | tee z > shared.txt"),
    ],
)
def test_a_failure_changes_nothing_and_goes_back_to_the_agent(box, change, state, reason, repair):
    relay = run(box, make("a"), f"echo 'needs lib' > shared.txt; {tick('b')}", repair)
    box.run("sh", "-c", f"{change}; git add -A; git commit -qm theirs").check_returncode()
    before = git(box, "for-each-ref")

    result = box.loopctl("merge")

    assert result.returncode == 1
    assert reason in result.stdout
    assert "z is missing" not in result.stdout
    assert ("conflict" in result.stdout) == (state == "conflict")
    assert (git(box, "for-each-ref"), uncommitted(box), worktrees(box)) == (before, [], 1)

    again = box.run("sh", "-c", result.stdout.splitlines()[-2])

    assert again.returncode == 0, again.stdout + again.stderr
    assert reason in relay.prompt(2)
    assert (subjects(box), git(box, "rev-list", "--merges", "HEAD")) == (["theirs", "a", "b"], "")
    assert (box.root / "shared.txt").read_text() == "both\n"
    assert is_cleared(box)


def test_a_proof_is_run_on_the_tip_and_markers_never_land(box):
    plan = "- [ ] a\n  Proof: `test -e a.txt -a -e lib`\n"
    run(box, f"echo ours > shared.txt; {make('a')}", "echo more > c.txt", files={PLAN: plan})
    box.run("sh", "-c", "git rm -q lib; git commit -qm theirs").check_returncode()
    assert "proof did not pass" in merge(box)["findings"][0]

    box.commit({"lib": "", "shared.txt": "theirs\n"})
    assert list(merge(box)["conflicts"]) == ["shared.txt"]
    assert there(box, "loopctl resume").returncode == 0
    assert list(merge(box)["conflicts"]) == ["shared.txt"]


def test_accepted_work_must_be_committed_and_what_it_fixed_must_stay_fixed(box):
    write(box.root, {".git/hooks/pre-commit": "#!/bin/sh\n! grep -q x IMPLEMENTATION_PLAN.md\n"})
    (hook := box.root / ".git/hooks/pre-commit").chmod(0o755)
    run(box, f"touch x; {make('a')}", tasks=["a"], files={"want.txt": "needs x\n"}, code=1)
    assert "accepted work that is not committed" in refusal(box)

    hook.unlink()
    there(box, "loopctl resume").check_returncode()
    box.commit({"check.sh": "echo 'want.txt:1: x is missing'; exit 1\n"})

    assert "x is missing" in merge(box)["findings"][0]


def test_the_users_files_hold_it_and_unaccepted_work_stays(box):
    unaccepted = "echo 'needs x' > b.txt; git add b.txt; git commit -qm wip; echo half > half"
    finish = f"rm half; {make('b')}"
    run(box, make("a"), unaccepted, finish, flags=["--max-iterations", "2"], code=4)
    box.commit({"other": ""})
    box.write({"a.txt": "mine"})
    assert (merge(box)["in_the_way"], (box.root / "a.txt").read_text()) == (["a.txt"], "mine")

    (box.root / "a.txt").unlink()
    merged = merge(box)

    assert (subjects(box)[1:], files_in(box), merged["is_removed"]) == (["a"], [PLAN, "a.txt"], False)
    assert [line.partition(":")[0] for line in merged["kept"]] == [
        "commits that were not accepted",
        "files that no commit holds",
    ]
    assert merge(box)["commits"] == []

    box.commit({"a.txt": "rewritten\n"})
    there(box, "loopctl resume --max-iterations 3").check_returncode()

    assert [each["subject"] for each in merge(box)["commits"]] == ["b"]
    assert (box.root / "a.txt").read_text() == "rewritten\n"
    assert is_cleared(box)


@pytest.mark.parametrize("ignored", ["", PLAN])
def test_a_plan_that_was_never_committed_gets_its_ticks(box, ignored):
    box.commit({".gitignore": ignored})
    box.write({PLAN: checklist("a")})
    assert Relay(box, make("a")).run("--worktree") == 0
    box.write({PLAN: "Half written"})
    assert PLAN in refusal(box)
    box.write({PLAN: checklist("a", "later")})

    assert merge(box)["is_removed"]

    assert ((box.root / PLAN).read_text(), uncommitted(box)) == ("# Plan\n\n- [x] a\n- [ ] later\n", [])


def test_one_of_several_is_named_and_lands_on_its_own_branch(box):
    relay = run(box, make("a"), make("a", "again"), tasks=["a"])
    first = git(box, "branch", "--list", "loopctl/*", "--format=%(refname:short)")
    assert relay.run("--worktree") == 0
    assert first in refusal(box)
    assert "is called 'nope'" in refusal(box, "nope")
    git(box, "switch", "-qc", "side")

    assert merge(box, first)["into"] == "master"
    assert (subjects(box, "master"), subjects(box), uncommitted(box)) == (["a"], [], [])

    # The loops of earlier releases have no record of their branch.
    for file in Path(box.env["LOOPCTL_HOME"]).glob("projects/*/origin.json"):
        file.unlink()
    assert merge(box)["into"] == "side"
    assert is_cleared(box)


def test_it_is_refused_while_a_loop_runs_here_or_there_or_an_exception_waits(box):
    wait = "touch $TMPDIR/at$n; until [ -e $TMPDIR/go$n ]; do sleep 0.05; done"
    asks = """echo '<loopctl:exception for="keep" reason="needed" />'"""
    box.commit({PLAN: checklist("a"), "keep": ""})
    relay = Relay(box, f"{wait}; echo > keep; {make('a')}; {asks}", wait)

    def refusal_during(turn, *flags):
        with relay.spawn("1", *flags):
            try:
                wait_for(Path(box.env["TMPDIR"], f"at{turn}").exists)
                return refusal(box)
            finally:
                Path(box.env["TMPDIR"], f"go{turn}").touch()

    assert "is running in its worktree" in refusal_during(0, "--worktree", "--protect", "keep")
    assert "exceptions that you have not allowed" in refusal(box)
    assert f"is running in {box.root}" in refusal_during(1)


@pytest.mark.parametrize(
    ("hook", "when"),
    [
        ("pre-commit", "true"),
        ("reference-transaction", '[ $1 = committed ] && grep -q " refs/heads/master"'),
        ("reference-transaction", '[ $1 = prepared ] && grep -q "0000 refs/heads/loopctl/" && fail=1'),
    ],
)
def test_after_a_kill_it_finishes_and_nothing_lands_twice(box, hook, when):
    run(box, make("a"), tasks=["a"])
    box.commit({"other": ""})
    pid, script = box.base / "pid", box.root / ".git/hooks" / hook
    write(
        script.parent,
        {hook: f"#!/bin/sh\n{when} || exit 0\nrm $0; kill -9 $(cat {pid}); exit ${{fail:-0}}\n"},
    )
    script.chmod(0o755)
    line = f"echo $$ > {pid}; exec loopctl merge"
    assert subprocess.run(["sh", "-c", line], cwd=box.root, env=box.env, check=False).returncode == -9

    assert merge(box)["is_removed"]

    assert (subjects(box)[1:], uncommitted(box), is_cleared(box)) == (["a"], [], True)


def test_a_worktree_with_jobs_merges(box):
    box.commit({PLAN: checklist("a", "b"), ".gitignore": "ready\n"})
    crew = Crew(box)
    assert crew.run("--worktree", "--setup", "touch ready", "--check", "test -e ready") == 0, (
        crew.result.stdout
    )
    box.commit({"other": ""})

    assert sorted(each["subject"] for each in merge(box)["commits"]) == ["a", "b"]

    assert ((box.root / PLAN).read_text().count("[x]"), is_cleared(box)) == (2, True)


def test_the_combination_is_measured_with_the_included_files_and_its_own_paths(box):
    box.commit({".gitignore": ".env\n.worktreeinclude\n"})
    box.write({".env": "A=1\n", ".worktreeinclude": ".env\n"})
    box.env["DATA_PATH"] = str(box.root)
    check = 'test -e .env && ! [ -e "$DATA_PATH/a.txt" -a -e "$DATA_PATH/mine" ]'
    run(box, make("a"), tasks=("a",), flags=("--check", check))
    box.commit({"mine": ""})
    assert merge(box)["state"] == "failed"
