"""The hook commands, run as the client runs them, with real servers behind them."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.support.files import CHECKOUT
from tests.support.sandbox import BAD, DONE, GOOD, HOOKS, command_line, hook_command, told, wait_for

PATIENT = ("--edit-timeout", "60s")


@pytest.fixture
def running(box):
    """A loop with two errors, owned by the session "first"."""
    box.commit({"a.py": BAD, "b.py": BAD})
    box.start(*PATIENT)
    box.prompt()
    return box


def spy_on_python(box):
    """Makes the beacon name an interpreter that only records being started."""
    spy = box.base / "python"
    spy.write_text(f"#!/bin/sh\ntouch {box.base}/started\n")
    spy.chmod(0o755)
    [beacon] = box.state.glob("active/*")
    lines = beacon.read_text().split("\n")
    beacon.write_text("\n".join([*lines[:3], str(spy), *lines[4:]]))
    return box.base / "started"


def test_no_hook_has_args_which_a_client_may_drop():
    assert [hook for hook in HOOKS if "args" in hook] == []


@pytest.mark.parametrize("line", sorted({hook["command"] for hook in HOOKS}))
def test_no_hook_runs_its_payload(line, box):
    payload = json.dumps({"session_id": "first", "prompt": "What do `touch a` and $(touch b) do?"})
    result = box.run("/bin/sh", "-c", line, stdin=payload, CLAUDE_PLUGIN_ROOT=str(CHECKOUT))
    assert (result.returncode, result.stderr, list(box.root.iterdir())) == (0, "", [])


@pytest.mark.quick
def test_with_no_loop_no_hook_needs_any_program(box):
    """With an empty PATH, starting anything would show on standard error."""
    for kind in ("guard", "tool", "turn", "session", "clear"):
        assert box.hook(kind, "Stop", env={"PATH": "/nowhere"}) == {}


def test_python_starts_only_for_the_session_that_owns_the_loop(running):
    started = spy_on_python(running)
    for kind in ("guard", "tool", "turn", "session"):
        running.hook(kind, "Stop", session="second")
    assert not started.exists()
    running.hook("turn", "Stop")
    assert started.exists()


def test_only_a_session_in_the_project_can_claim_its_loop(box):
    box.commit({"m.py": BAD})
    box.start()
    box.run("git", "worktree", "add", "-q", ".claude/worktrees/other").check_returncode()
    assert box.prompt(session="elsewhere", cwd=str(box.home)) == {}
    assert box.stop(session="worktree", cwd=str(box.root / ".claude/worktrees/other")) == {}
    assert box.prompt("<task-notification>", session="machine") == {}
    assert "Iteration: 1/10" in box.stop(session="inside")["systemMessage"]
    assert box.status()["session"] == "inside"


@pytest.mark.quick
def test_an_edit_is_reported_once_and_recorded_per_file(running):
    assert "Fixed (1):\n  a.py:1:14 reportAssignmentType" in running.edit({"a.py": GOOD})
    assert running.edit({"b.py": "\n" + BAD, "notes.txt": "hello"}) == ""
    assert "New (1):\n  c.py:2:1 py-shell-injection" in running.edit(
        {"c.py": "import os\nos.system('ls ' + input())\n"}
    )
    assert running.edit({"b.py": None, "moved.py": "\n" + BAD}) == ""

    files = json.loads(Path(running.status()["state_file"]).read_text())["loop"]["files"]
    assert {path: [f["line"] for f in findings] for path, findings in files.items()} == {
        "c.py": [2],
        "moved.py": [2],
    }


def test_a_slow_server_makes_the_edit_pending_and_the_next_hook_delivers(box):
    box.commit({"a.py": BAD})
    box.start("--edit-timeout", "1s")
    box.prompt()
    [server] = box.daemons()[0].children()
    server.suspend()

    assert "pending" in box.edit({"a.py": GOOD})

    server.resume()
    wait_for(lambda: "Fixed (1):\n  a.py:1:14" in box.edit({}, tool="Read"))


def test_settings_that_an_edit_breaks_are_reported_and_twice_unmeasured_is_an_error(running):
    assert "pyrightconfig.json" in running.edit({"a.py": GOOD, "b.py": GOOD, "pyrightconfig.json": "{"})
    assert "could not be measured" in told(running.stop(DONE))
    assert "Ralph Loop: STOPPED" in running.stop(DONE)["systemMessage"]
    assert (running.ending(), running.status()["errors"]) == (("error", 2), 2)


def test_a_killed_daemon_is_replaced_and_misses_nothing(running):
    [daemon] = running.daemons()
    daemon.kill()
    wait_for(lambda: not running.processes())

    assert "Fixed (1):\n  a.py" in running.edit({"a.py": GOOD})

    running.daemons()[0].kill()
    running.write({"b.py": GOOD})
    assert "COMPLETE" in running.stop()["systemMessage"]


def test_the_daemon_searches_for_stop_unless_the_loop_would_end(running):
    def stop():
        payload = {"session_id": "first", "hook_event_name": "Stop", "cwd": str(running.root)}
        command = (sys.executable, "-X", "importtime", "-m", "loopctl", "hook")
        imports = running.run(*command, stdin=json.dumps(payload)).stderr
        shortcuts = [found for found in running.status()["findings"] if found["kind"] == "shortcut"]
        return "loopctl.shortcuts.find\n" in imports, shortcuts

    running.write({"a.py": f"{BAD.rstrip()}  # type: ignore\n"})
    has_searched_itself, shortcuts = stop()
    assert (has_searched_itself, [found["path"] for found in shortcuts]) == (False, ["a.py"])

    running.write({"a.py": GOOD, "b.py": GOOD})
    assert stop() == (True, [])


def test_an_edit_that_reaches_a_dying_daemon_is_still_reported(running):
    [daemon] = running.daemons()
    daemon.suspend()
    with ThreadPoolExecutor() as pool:
        told_of_edit = pool.submit(running.edit, {"a.py": GOOD})
        [relay] = wait_for(lambda: [p for p in running.processes() if "-S" in command_line(p)])
        wait_for(lambda: relay.net_connections("unix") and relay.status() == psutil.STATUS_SLEEPING)
        daemon.kill()
        assert "Fixed (1):\n  a.py" in told_of_edit.result()


def test_the_daemon_and_its_servers_leave_when_the_loop_is_cancelled(running):
    assert len(running.processes()) == 2
    running.loopctl("cancel-loop")
    wait_for(lambda: not running.processes(), 5)
    assert running.stop() == {}


@pytest.mark.parametrize("raw", ["", "{", "[]", '{"hook_event_name": "Stop"}', '{"session_id": 3}'])
def test_a_malformed_payload_gets_one_line_and_changes_nothing(raw, running):
    for kind in ("tool", "turn"):
        answer = running.hook(kind, "Stop", raw=raw)
        assert list(answer) == ["systemMessage"]
        assert "input could not be read" in answer["systemMessage"]
        assert "\n" not in answer["systemMessage"]
    assert running.ending() == ("running", 0)


def test_a_fault_lets_the_session_stop_and_completes_nothing(running):
    running.write({"a.py": GOOD, "b.py": GOOD})
    answer = running.stop(DONE, env={"PATH": "/nowhere"})
    assert list(answer) == ["systemMessage"]
    assert "git was not found" in answer["systemMessage"]
    assert running.ending() == ("error", 0)

    running.loopctl("resume")
    assert "COMPLETE" in running.stop()["systemMessage"]


def test_a_background_shell_delays_nothing(running):
    server = [{"id": "1", "type": "shell", "status": "running"}]
    assert "Iteration: 1/10" in running.stop(background_tasks=server)["systemMessage"]


def test_a_hint_in_mid_turn_or_a_notification_is_no_interruption(running):
    assert running.prompt("Try harder") == {}
    assert running.prompt("<task-notification>done</task-notification>") == {}
    assert running.prompt("/loopctl:status", prompt_id="p3") == {}
    assert running.ending() == ("running", 0)


def test_after_an_api_error_the_next_prompt_goes_on(running):
    running.hook("session", "StopFailure", error="rate_limit")
    assert "rate_limit" in running.status()["reason"]
    assert "Task: Fix all errors." in told(running.prompt("Again", prompt_id="p2"))
    assert running.ending() == ("running", 0)


def test_a_client_that_was_killed_leaves_the_loop_interrupted(running):
    with subprocess.Popen(["sleep", "600"]) as client:
        running.stop(env={"CLAUDE_PID": str(client.pid)})
        assert (
            running.hook(
                "clear", "SessionStart", "second", env={"CLAUDE_PID": str(os.getpid())}, source="clear"
            )
            == {}
        )
        client.kill()
    wait_for(lambda: not running.processes(), 5)
    assert running.ending() == ("interrupted", 1)


def test_a_stop_that_is_killed_takes_its_check_with_it_and_spends_nothing(box):
    box.commit({"m.py": GOOD})
    box.start("--check", "test ! -e hang || sleep 600")
    box.write({"hang": ""})
    payload = json.dumps({"session_id": "first", "hook_event_name": "Stop", "cwd": str(box.root)})
    with subprocess.Popen(hook_command("turn"), cwd=box.root, env=box.env, stdin=subprocess.PIPE) as hook:
        hook.stdin.write(payload.encode())
        hook.stdin.close()
        [sleep] = wait_for(
            lambda: [process for process in box.processes() if command_line(process)[:1] == ["sleep"]]
        )
        hook.terminate()
    wait_for(lambda: sleep not in box.processes())
    assert box.ending() == ("running", 0)


def test_a_state_folder_too_long_for_a_socket_and_a_project_that_shadows_imports(box):
    box.env["LOOPCTL_HOME"] = str(box.home / ("long" * 40))
    box.write(
        {"a.py": BAD, **{f"{name}.py": "raise SystemExit(9)\n" for name in ("json", "loopctl", "pydantic")}}
    )
    box.start(*PATIENT)
    box.prompt()
    assert "Fixed (1)" in box.edit({"a.py": GOOD})
    assert "COMPLETE" in box.stop()["systemMessage"]


def test_clear_carries_over_a_loop_that_waits_after_a_failed_request(running):
    client = {"CLAUDE_PID": str(os.getpid())}
    running.stop(env=client)
    running.hook("session", "StopFailure", env=client, error="invalid_request")
    assert "still open" in running.loopctl("start-loop", "-t", "Another").stderr

    running.hook("clear", "SessionStart", "second", env=client, source="clear")

    assert "Iteration: 2/10" in running.stop(session="second")["systemMessage"]


def test_a_new_loop_says_which_one_it_replaces(running):
    running.hook("session", "SessionEnd", reason="other")
    assert "Replaces: the interrupted loop" in running.start(task="Another")


def test_a_session_cannot_start_a_second_loop_elsewhere(running):
    result = running.loopctl("start-loop", "-t", "x", cwd=running.base / "t", CLAUDE_CODE_SESSION_ID="first")
    assert str(running.root) in result.stderr


def test_a_pending_move_is_no_fix_and_waits_for_the_agent_that_made_it(box):
    insecure = BAD + "import os\nos.system(input())\n"
    box.commit({"a.py": insecure, "other.py": BAD})
    box.start("--edit-timeout", "1s")
    box.prompt()
    [server] = box.daemons()[0].children()
    server.suspend()
    said = box.edit({"a.py": None, "b.py": insecure, "other.py": GOOD})
    assert "pending" in said
    server.resume()

    assert box.edit({}, tool="Read", agent_id="helper") == ""
    while "pending" in (news := box.edit({}, tool="Read")):
        said += news
    assert "Fixed (1):\n  other.py" in said + news
    assert "b.py" not in said + news
