"""From the agent's request to the user's decision, with real commands."""

import json

import pytest

from tests.support.relay import PLAN, Relay, checklist, subjects, tick, uncommitted
from tests.support.sandbox import DONE, told, wait_for

MARKER = '<loopctl:exception for="locked.txt" reason="The old text is wrong." />'
EDIT = f"echo new > locked.txt; echo '{MARKER}'"
GUARDED = ("--protect", "locked.txt", "--no-defaults", "--plan", PLAN)


@pytest.fixture
def pushed(box):
    """Returns the subjects of the commits that the remote has."""
    box.commit({"locked.txt": "old\n", PLAN: checklist("One", "Two")})
    box.run("git", "init", "-q", "--bare", str(box.base / "remote"))
    box.run("git", "remote", "add", "origin", str(box.base / "remote"))
    return lambda: subjects(box, "--remotes")


def the_id(box):
    [approval] = box.status()["approvals"]
    assert (approval["path"], approval["kind"]) == ("locked.txt", "protected")
    return approval["id"]


def slash(box, name, words=""):
    return box.hook("command", "UserPromptExpansion", command_name=f"loopctl:{name}", command_args=words)


def test_the_work_is_committed_and_is_pushed_only_once_the_user_allows_it(box, pushed):
    own = "loopctl allow protected || env -i PATH=$PATH LOOPCTL_HOME=$LOOPCTL_HOME loopctl allow protected"
    relay = Relay(box, f"{EDIT}; {tick('One')}", f"{own}; touch two; {tick('Two')}")
    assert relay.run(*GUARDED, "--push", "-m", "2") == 5
    which = the_id(box)
    assert f"`loopctl allow {which}`" in relay.result.stdout
    assert (subjects(box), pushed()) == (["One", "Two"], [])
    top = json.loads(box.loopctl("report", "--json").stdout)["concerns"][0]
    assert top["items"][0]["command"] == f"loopctl allow {which}"
    words = {"_LOOPCTL_COMPLETE": "bash_complete", "COMP_WORDS": "loopctl deny ", "COMP_CWORD": "2"}
    assert which in box.run("loopctl", **words).stdout

    assert [relay.run("--continue"), relay.run("--push"), box.loopctl("resume").returncode] == [5, 5, 5]
    assert which in box.loopctl("allow", "nonsense").stderr
    assert pushed() == []

    assert box.loopctl("allow", which).returncode == 0
    assert box.loopctl("resume").returncode == 0
    assert (pushed(), relay.agents, box.ending()) == (["One", "Two"], 2, ("complete", 2))
    assert "The old text is wrong." in box.loopctl("report", "--json").stdout


def test_a_denied_exception_is_undone_by_an_agent_before_anything_is_pushed(box, pushed):
    box.commit({PLAN: checklist("One")})
    relay = Relay(box, f"{EDIT}; {tick('One')}", f"echo '{MARKER}'", "echo old > locked.txt; touch other")
    assert relay.run(*GUARDED, "--push") == 5
    assert box.loopctl("deny", the_id(box)).returncode == 0
    assert (box.status()["approvals"], box.status()["shortcuts"]) == ([], 1)
    assert (box.loopctl("resume", "-m", "2").returncode, pushed()) == (4, [])
    assert "The user has denied an exception" in relay.prompt(1)

    assert box.loopctl("resume", "-m", "3").returncode == 0
    assert (pushed(), uncommitted(box)) == (subjects(box), [])
    assert box.run("git", "show", "HEAD:locked.txt").stdout == "old\n"


def test_after_an_approval_the_files_are_measured_again_and_no_check_can_approve(box, pushed):
    box.commit({PLAN: checklist("One")})
    relay = Relay(box, f"{EDIT}; {tick('One')}", "rm broken")
    check = "loopctl allow protected >/dev/null 2>&1; test ! -e broken"
    assert relay.run(*GUARDED, "--check", check) == 5, relay.result.stdout + relay.result.stderr
    box.run("loopctl", "verify")
    box.loopctl("allow", the_id(box))
    box.write({"broken": ""})
    assert (relay.run("--continue"), relay.agents) == (0, 2)


def test_in_a_session_only_the_slash_command_decides_and_no_turn_is_needed(box):
    box.commit({"locked.txt": "old\n"})
    box.start(*GUARDED[:3], "--check", "true", "-m", "2")
    box.prompt()
    box.write({"locked.txt": "new\n"})
    assert "The user will decide" in told(box.stop(MARKER))
    push = box.hook("guard", "PreToolUse", tool_name="Bash", tool_input={"command": "git push"})
    assert push["hookSpecificOutput"]["permissionDecision"] == "deny"
    which = the_id(box)
    assert f"`/loopctl:allow {which}`" in box.stop(DONE)["systemMessage"]

    refused = box.loopctl("allow", which, CLAUDE_CODE_SESSION_ID="first")
    assert (refused.returncode, "/loopctl:allow" in refused.stderr) == (1, True)
    assert "Allowed" in slash(box, "allow", which)["stopReason"]
    assert "Ralph Loop: COMPLETE" in slash(box, "resume")["stopReason"]
    assert box.ending() == ("complete", 2)


def test_a_sessions_agent_cannot_answer_for_the_user(box):
    box.commit({PLAN: "- [ ] Alpha\n- [ ] Beta\n"})
    box.start("--plan", PLAN, CLAUDE_CODE_SESSION_ID="first")
    refused = box.loopctl("tasks", "answer", "Alpha", "Skip it.", CLAUDE_CODE_SESSION_ID="first")
    assert ("the user's decision" in refused.stderr, (box.root / "DECISIONS.md").exists()) == (True, False)
    box.loopctl("tasks", "answer", "Alpha", "Do it.", CLAUDE_CODE_SESSION_ID="second").check_returncode()


def test_a_tick_whose_denied_work_is_only_undone_ends_unverified(box):
    box.commit({PLAN: "- [ ] Alpha\n", "locked.txt": "old\n"})
    box.start(*GUARDED[:3], "--plan", PLAN, "--check", "true")
    box.prompt()
    box.write({PLAN: "- [x] Alpha\n", "locked.txt": "new\n"})
    box.stop(MARKER)
    slash(box, "deny", the_id(box))
    slash(box, "resume")
    box.prompt()
    box.write({"locked.txt": "old\n"})
    assert "nothing was changed" in told(box.stop(DONE))
    assert "unverified" in box.stop(DONE)["systemMessage"]


def test_a_waiting_run_pushes_as_soon_as_the_user_allows(box, pushed):
    box.commit({PLAN: checklist("One")})
    runner = Relay(box, f"{EDIT}; {tick('One')}").spawn(*GUARDED, "--push", "--wait")
    try:
        wait_for(lambda: subjects(box)[-1:] == ["One"] and box.status()["waiting"])
        assert pushed() == []
        box.loopctl("allow", the_id(box)).check_returncode()
        wait_for(lambda: pushed() == subjects(box))
    finally:
        runner.terminate()
        runner.wait()


def test_a_cancelled_loop_leaves_its_exception_to_the_user_and_still_holds_back_a_push(box, pushed):
    relay = Relay(box, f"{EDIT}; {tick('One')}", f"touch two; {tick('Two')}")
    assert relay.run(*GUARDED, "-m", "1") == 4
    assert relay.run(*GUARDED) == 5
    box.loopctl("cancel-loop").check_returncode()
    assert (relay.run(*GUARDED, "--push"), relay.agents) == (5, 1)
    assert (relay.run(*GUARDED), pushed()) == (0, [])
