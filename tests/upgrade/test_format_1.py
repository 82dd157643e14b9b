"""What release 0.1.0 (commit 87d1e2f) stored opens whole, and its loops go on.

Each archive is a project and a state folder as that release left them, with placeholders for this machine's
paths. They are never made again.
"""

import json
import sys
import tarfile
import time
from pathlib import Path

import pytest

from loopctl.workspace.project import Project
from tests.support.files import CHECKOUT
from tests.support.providers import DONE, run_agent, sessions
from tests.support.relay import PLAN, Relay, files_in, subjects, tick, uncommitted


def unpack(box, name):
    key = Project(box.root, box.state).key
    paths = {
        "BASE": box.base,
        "KEY": key,
        "PYTHON": sys.executable,
        "CHECKOUT": CHECKOUT,
        "PATH": box.env["PATH"],
    }
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extractall(box.base, filter="tar")
    for place in box.state.glob("*/@KEY@"):
        place.rename(place.with_name(key))
    for file in box.state.rglob("*"):
        if file.is_file() and "objects" not in file.parts:
            content = file.read_bytes()
            for placeholder, value in paths.items():
                content = content.replace(f"@{placeholder}@".encode(), str(value).encode())
            file.write_bytes(content)
    # The paths have changed the journal's length.
    for file in box.state.glob("projects/*/loops/*/state.json"):
        length = file.with_name("journal.jsonl").stat().st_size
        state = json.loads(file.read_text()) | {"journal_bytes": length}
        if state["loop"].get("running_since"):
            # Or the archive's age would count toward the loop's time limit.
            state["loop"]["running_since"] = time.time()
        file.write_text(json.dumps(state))


def relay_in_beacon(box):
    [beacon] = box.state.glob("active/*")
    return Path(beacon.read_text().split("\n")[4])


@pytest.mark.quick
def test_a_stopped_run_reads_alike_from_its_state_file_and_its_journal(box):
    unpack(box, "run")
    status = box.status()
    assert (status["state"], status["iteration"], status["open_tasks"]) == ("interrupted", 3, 2)
    assert (status["parked"][0]["question"], len(status["undelivered"])) == ("Which currency?", 1)
    Path(status["state_file"]).unlink()
    assert box.status() == status
    report = json.loads(box.loopctl("report", "--json").stdout)
    assert [each["tasks"] for each in report["iterations"]] == [["Alpha"], ["Beta"], ["Gamma"]]


def test_a_stopped_run_goes_on_and_delivers_what_it_owed(box):
    unpack(box, "run")
    (box.root / ".git/hooks/pre-commit").unlink()
    box.write({"later.txt": "mine\n"})
    Relay(box, f"echo delta > delta.txt; {tick('Delta')}")

    assert box.loopctl("resume").returncode == 5

    assert (subjects(box), uncommitted(box)) == (["Alpha", "Gamma", "Delta"], ["?? later.txt", "?? mine.txt"])
    assert (files_in(box, "HEAD~"), files_in(box)) == ([PLAN, "gamma.txt"], [PLAN, "delta.txt", "half.txt"])


def test_its_checkpoints_can_be_reverted_to(box):
    unpack(box, "run")
    box.loopctl(
        "checkpoint", "revert", box.status()["parked"][0]["checkpoint"], stdin="y\n"
    ).check_returncode()
    assert sorted(file.stem for file in box.root.glob("*.txt")) == ["a", "alpha", "beta", "mine"]
    box.loopctl("checkpoint", "revert", "named", stdin="y\n").check_returncode()
    assert sorted(file.stem for file in box.root.glob("*.txt")) == ["a", "alpha", "gamma", "half", "mine"]


def test_a_sessions_running_loop_is_found_by_its_beacon_and_completes(box):
    unpack(box, "session")
    assert not relay_in_beacon(box).exists()
    assert "deny" in str(
        box.hook("guard", "PreToolUse", tool_name="Bash", tool_input={"command": "git push -f"})
    )
    assert relay_in_beacon(box).exists()
    assert "test -e c.txt" in str(box.stop())
    box.edit({"c.txt": "c\n"})
    assert "COMPLETE | Iteration: 3/10" in box.stop()["systemMessage"]


@pytest.mark.parametrize("command", ["status", "install"])
def test_a_command_renews_the_beacon_for_a_session_that_still_has_the_old_hooks(command, box):
    unpack(box, "session")
    box.loopctl(command).check_returncode()
    assert relay_in_beacon(box).exists()


def test_a_session_of_the_built_in_agent_is_resumed_with_its_history(box):
    unpack(box, "agent")
    [session] = sessions(box)
    sent = json.dumps(run_agent(box, [DONE], "--resume", session["id"], "And again.").requests[0])
    assert all(words in sent for words in ("Read a.txt.", "read_file", "And again."))
    assert "first" in box.loopctl("checkpoint", "list").stdout
