"""The PreToolUse hook, as the client runs it."""

import json
import socket
import threading
from contextlib import chdir

import pytest

from tests.support.sandbox import BAD, wait_for


@pytest.fixture
def running(box):
    box.commit({"a.py": BAD, "golden/a.txt": "right\n"})
    box.start("--protect", "golden/", "--block", "make deploy", "--edit-timeout", "60s")
    box.prompt()
    return box


def request(box, tool, session="first", **arguments):
    answer = box.hook("guard", "PreToolUse", session, tool_name=tool, tool_input=arguments)
    return answer.get("hookSpecificOutput", {}).get("permissionDecision") or answer


def checkpoints(box):
    listed = json.loads(box.loopctl("checkpoint", "list", "--json").stdout)
    return [each["name"] for each in listed["checkpoints"]]


@pytest.mark.quick
def test_each_tool_is_read_in_its_own_way(running):
    outside = str(running.home / "x")
    assert request(running, "Bash", command="ls") == {}
    assert request(running, "Bash", command="make deploy") == "deny"
    assert request(running, "Bash", command="loopctl cancel-loop") == "ask"
    assert request(running, "Skill", skill="loopctl:cancel-loop") == "ask"
    assert request(running, "Skill", skill="loopctl:loop-protocol") == {}
    assert request(running, "Write", file_path=f"{running.env['TMPDIR']}/x", content="") == {}
    assert request(running, "Write", file_path=outside, content="") == "deny"
    assert request(running, "Edit", file_path="golden/a.txt", new_string="") == "deny"
    assert request(running, "NotebookEdit", notebook_path=outside, new_source="") == "deny"
    assert request(running, "Read", file_path=outside) == {}
    assert "could not read" in request(running, "Bash", command=7)["systemMessage"]


def test_only_the_loops_own_session_is_guarded_and_only_while_it_runs(running):
    assert request(running, "Bash", "second", command="git push -f") == {}
    running.loopctl("cancel-loop")
    assert request(running, "Bash", command="git push -f") == {}


def test_protection_gives_way_to_a_repair_and_to_the_user(running):
    running.edit({"golden/a.txt": "wrong\n"})
    assert request(running, "Write", file_path="golden/a.txt", content="right\n") == {}
    assert request(running, "Write", file_path="golden/b.txt", content="") == "deny"
    running.loopctl("allow", "protected")
    assert request(running, "Write", file_path="golden/b.txt", content="") == {}


def test_one_checkpoint_is_taken_for_each_state_that_would_be_lost(running):
    assert request(running, "Bash", command="rm a.py") == {}
    assert checkpoints(running) == ["start"]
    running.write({"new.py": "work = 1\n"})
    assert request(running, "Bash", command="git clean -fd") == request(running, "Bash", command="rm a.py")
    assert [name[:16] for name in checkpoints(running)] == ["start", "before-git-clean"]


def test_without_a_checkpoint_nothing_is_destroyed(running):
    running.write({"new.py": "work = 1\n"})
    [objects] = running.state.glob("projects/*/*/objects")
    objects.rename(objects.with_name("lost"))
    objects.write_text("not a folder")
    assert request(running, "Bash", command="rm new.py") == "deny"


def test_the_guard_holds_when_the_daemon_is_gone_or_dies_unanswering(running):
    [daemon] = running.daemons()
    daemon.kill()
    wait_for(lambda: not running.daemons())
    assert request(running, "Bash", command="git push -f") == "deny"

    [path] = running.state.glob("projects/*/daemon.sock")
    path.unlink()
    with socket.socket(socket.AF_UNIX) as listener:
        with chdir(path.parent):
            listener.bind(path.name)
        listener.listen()
        threading.Thread(target=lambda: listener.accept()[0].close(), daemon=True).start()
        assert request(running, "Bash", command="git push -f") == "deny"
