"""Real daemons, servers and hooks that are killed, stopped or crowded."""

import contextlib
import json
import random
import shutil
import sys
import sysconfig
import time
from pathlib import Path

import psutil
import pytest

from tests.support.checkers import install_typescript, tsconfig
from tests.support.faults import RIGHT, WRONG, answer_of, begin, finish, judged, servers, spawn_hook
from tests.support.files import CHECKOUT, write
from tests.support.sandbox import DONE, told, wait_for


@pytest.mark.parametrize("seed", range(4))
def test_fifty_kills_at_random_instants(seed, project):
    journal, chance = begin(project), random.Random(seed)
    kills = 0

    def recorded():
        project.edit({"b.ts": (project.root / "b.ts").read_text() + "\n"})
        return len(json.loads(journal.with_name("state.json").read_text())["loop"]["files"].get("b.ts", ()))

    while kills < 50:
        errors = chance.randint(0, 3)
        project.write({"b.ts": "".join(WRONG.replace(" n:", f" n{at}:") for at in range(errors)) + RIGHT})
        is_stop = chance.random() < 0.3
        kind, event = ("turn", "Stop") if is_stop else ("tool", "PostToolUse")
        daemons, children = project.daemons(), servers(project)
        hook = spawn_hook(project, kind, event, tool_name="Bash", last_assistant_message=DONE)
        victims = chance.choice([daemons, children, [psutil.Process(hook.pid)]])
        time.sleep(chance.random() ** 2 * (0.8 if is_stop else 0.1))
        with contextlib.suppress(psutil.Error):
            for victim in (each for each in victims[:1] if each.status() != psutil.STATUS_ZOMBIE):
                victim.kill()
                kills += 1
        with hook:
            output = hook.stdout.read()
        assert "Traceback" not in output
        if is_stop and hook.returncode == 0:
            assert f"Current: {errors + 1} error(s)" in output
        # Later edits bring back whatever was killed. The first may still meet it dying.
        wait_for(lambda: recorded() == errors, 30)  # noqa: B023
    finish(project, journal)


def test_a_server_that_hangs_costs_no_verdict(project):
    journal = begin(project, "--edit-timeout", "1s", "--command-timeout", "6s")
    [server] = servers(project)
    server.suspend()
    assert "pending" in project.edit({"a.ts": RIGHT})
    assert "Current: 1 error(s)" in project.stop()["systemMessage"]
    assert not server.is_running()
    finish(project, journal)


def test_a_late_answer_is_not_taken_for_the_next_questions(project):
    journal = begin(project, "--edit-timeout", "1s")
    [server] = servers(project)
    server.suspend()
    assert "pending" in project.edit({"a.ts": RIGHT})
    assert "pending" in project.edit({"a.ts": WRONG, "b.ts": RIGHT})
    server.resume()
    said = wait_for(lambda: (words := project.edit({})) and "pending" not in words and words)
    assert ("b.ts:1" in said, "a.ts" in said) == (True, False)
    finish(project, journal)


@pytest.mark.skipif(sys.platform != "linux", reason="it writes to the server's output through /proc")
@pytest.mark.parametrize(
    "garbage",
    [
        b"\xff" * 5000,
        b"Content-Length: 2\r\n\r\n[]",
        b'Content-Length: 36\r\n\r\n{"method":"workspace/configuration"}',
    ],
)
def test_a_server_that_sends_garbage_is_replaced(garbage, project):
    journal = begin(project)
    [server] = servers(project)
    Path(f"/proc/{server.pid}/fd/1").write_bytes(garbage)
    assert "Not measured: the TypeScript server sent" in project.edit({"a.ts": RIGHT})
    assert "Fixed (1):\n  a.ts" in project.edit({})
    finish(project, journal)


def test_a_server_past_its_memory_cap_is_restarted(project):
    journal = begin(project, LOOPCTL_SERVER_MB="1")
    assert "Fixed (1):\n  b.ts" in project.edit({"b.ts": RIGHT})
    wait_for(lambda: not servers(project))
    assert "Fixed (1):\n  a.ts" in project.edit({"a.ts": RIGHT})
    finish(project, journal)


def test_twenty_hooks_at_once_start_one_server_and_lose_no_update(project):
    journal = begin(project)
    project.daemons()[0].kill()
    wait_for(lambda: not project.processes())
    hooks = []
    for number in range(20):
        project.write({f"new{number}.ts": WRONG})
        hooks.append(spawn_hook(project, "tool", "PostToolUse", tool_name="Write"))
    said = [told(answer_of(hook)) for hook in hooks]
    assert (len(project.daemons()), len(servers(project)), project.status()["errors"]) == (1, 1, 22)
    assert [sum(f"new{number}.ts:" in words for words in said) for number in range(20)] == [1] * 20
    project.write({f"new{number}.ts": None for number in range(20)})
    finish(project, journal)


def test_two_projects_loop_side_by_side(project):
    other = project.base / "other"
    write(other, {"tsconfig.json": tsconfig(), "c.ts": WRONG})
    install_typescript(other, 7)
    journal = begin(project)
    project.start(cwd=other, CLAUDE_CODE_SESSION_ID="second")
    write(other, {"c.ts": RIGHT})
    assert (len(project.daemons()), project.edit({})) == (2, "")
    assert "COMPLETE" in project.stop(session="second")["systemMessage"]
    assert "Current: 2 error(s)" in project.stop()["systemMessage"]
    finish(project, journal)


def test_a_daemon_leaves_when_loopctl_is_upgraded_under_it(project):
    project.run("python", "-m", "venv", "--without-pip", project.base / "env").check_returncode()
    [packages] = project.base.glob("env/lib/*/site-packages")
    shutil.copytree(CHECKOUT / "loopctl", packages / "loopctl")
    (packages / "others.pth").write_text(sysconfig.get_path("purelib"))
    command = [project.base / "env/bin/python", "-m", "loopctl", "start-loop", "-t", "Fix errors."]
    project.run(*command, CLAUDE_CODE_SESSION_ID="first").check_returncode()
    [old] = project.daemons()

    (packages / "loopctl/__init__.py").write_text('__version__ = "99.0"\n')

    wait_for(lambda: old not in project.daemons(), 10)
    assert "Current: 2 error(s)" in project.stop()["systemMessage"]
    journal = Path(project.status()["journal"])
    assert (len(project.daemons()), judged(journal)) == (1, [1])
    finish(project, journal)
