"""`loopctl note` and `loopctl pause`, for a run and for a session."""

import json
import subprocess

import pytest

from tests.support.crew import Crew
from tests.support.relay import PLAN, Relay, checklist, do, subjects
from tests.support.sandbox import wait_for

NOTE = '- the prices: $(touch pwned) `in` "€"\n\t<b>--json</b> '
HOLD = "await go; echo $task > $task.txt; tick"


def test_a_pause_lands_the_work_in_hand_and_later_agents_and_reviewers_get_the_note(box):
    box.commit({PLAN: checklist("alpha", "beta", "gamma")})
    own = "loopctl note Mine 2> $here/refusal || loopctl pause || tell refused"
    crew = Crew(box, alpha=f"{own}; {HOLD}", beta=HOLD)
    reviewer = f"cat >> {crew.folder}/review; echo '<loopctl:accept />'"
    runner = crew.spawn("--reviewer-command", reviewer)
    try:
        wait_for(lambda: crew.has_told("refused") and crew.has_told("beta"))
        worktree = box.status()["jobs"][0]["folder"]
        assert json.loads(box.loopctl("note", NOTE, "--json", cwd=worktree).stdout)["user_notes"] == [NOTE]
        assert json.loads(box.loopctl("pause", "--json", cwd=worktree).stdout)["pausing"]
    finally:
        crew.tell("go")
    assert (runner.wait(120), sorted(subjects(box)), crew.turns()) == (130, ["alpha", "beta"], 2)
    assert "the user's decision" in (crew.folder / "refusal").read_text()
    assert (crew.folder / "review").read_text().count("| - the prices") == 2
    assert box.loopctl("resume").returncode == 0
    assert f"\n{NOTE}\n" in crew.prompt("gamma")
    assert "no agent would get it" in box.loopctl("note", "Too late").stderr


def test_a_loop_that_only_waits_stops_at_once(box):
    box.commit({PLAN: checklist("alpha")})
    runner = Relay(box, do("alpha")).spawn("--wait")
    wait_for(lambda: "Waiting for new tasks" in (box.base / "output").read_text())
    box.loopctl("pause")
    assert (runner.wait(60), box.status()["reason"]) == (130, "the user paused it")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_note_during_the_baseline_is_kept_and_a_pause_ends_the_wait_for_a_limit(jobs, box):
    box.commit({PLAN: checklist("alpha")})
    crew = Crew(box, alpha="await noted; exit 75")
    check = f"cd {crew.folder}; touch measuring; until [ -e go ]; do sleep 0.05; done"
    runner = crew.spawn("--check", check, jobs=jobs)
    try:
        wait_for(lambda: crew.has_told("measuring"))
        note = subprocess.Popen(["loopctl", "note", "Early"], cwd=box.root, env=box.env)
        with pytest.raises(subprocess.TimeoutExpired):
            note.wait(2)
        crew.tell("go")
        assert note.wait(60) == 0
        crew.tell("noted")
        wait_for(lambda: "is at a limit" in (box.base / "output").read_text())
    finally:
        crew.tell("go")
        crew.tell("noted")
        box.loopctl("pause")
    assert (runner.wait(60), box.ending(), box.status()["user_notes"]) == (130, ("interrupted", 0), ["Early"])


def test_a_session_gets_the_note_with_its_next_prompt_and_stops_at_the_end_of_its_response(box):
    box.commit({"a.txt": ""})
    box.start("--check", "test -e done.txt")
    box.prompt()
    box.loopctl("note", NOTE)
    assert NOTE in box.stop()["hookSpecificOutput"]["additionalContext"]
    box.loopctl("pause")
    assert "hookSpecificOutput" not in box.stop()
    assert box.ending() == ("interrupted", 2)
    box.loopctl("note", "long " * 400)
    box.loopctl("resume")
    assert "Note 1:" in box.loopctl("status").stdout
    briefing = box.prompt()["hookSpecificOutput"]["additionalContext"]
    with open(briefing.partition("Read them from ")[2].split("\n")[0]) as notes:
        assert NOTE in notes.read()
    assert not box.status()["pausing"]


@pytest.mark.parametrize(
    ("words", "code", "reason"),
    [
        (["note", " "], 2, "there is no note"),
        (["note", "x" * 10_001], 2, "10,000 characters"),
        (["note", "Hello", "--jsno"], 2, "no option --jsno"),
        (["pause"], 1, "no loop has run"),
    ],
    ids=["empty", "long", "flag", "no loop"],
)
def test_bad_input_is_refused_with_the_reason(words, code, reason, box):
    result = box.loopctl(*words)
    assert (result.returncode, reason in result.stderr) == (code, True)
