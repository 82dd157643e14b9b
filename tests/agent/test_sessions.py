"""Interrupting, resuming and rewinding the agent, and running it in a loop."""

import json
import signal
import subprocess

import pytest

from tests.support.providers import (
    DONE,
    KEY,
    VARIABLES,
    Api,
    call,
    error,
    flags,
    run_agent,
    say,
    sessions,
    together,
)
from tests.support.relay import PLAN, checklist, files_in
from tests.support.sandbox import wait_for


def write(name, content="x"):
    return call("write_file", path=name, content=content)


def interrupt(box, provider="deepseek", number=signal.SIGINT):
    """In the second of three calls."""
    slow = together(call("list_dir"), call("run_command", cmd="touch began; sleep 600"), write("never"))
    with Api(provider, [write("first.txt", "a first draft"), slow]) as api:
        command = ["loopctl", "agent", "Write things.", "--no-confirm", *flags(api)]
        agent = subprocess.Popen(
            command, cwd=box.root, env=box.env | {VARIABLES[provider]: KEY}, stdin=subprocess.DEVNULL
        )
        wait_for((box.root / "began").exists)
        assert "in use by another" in box.loopctl("agent", "--resume", **{VARIABLES[provider]: KEY}).stderr
        agent.send_signal(number)
        assert agent.wait(20) == (-9 if number == signal.SIGKILL else 130)
    assert sessions(box)[0]["status"] == "interrupted"


@pytest.mark.parametrize("provider", VARIABLES)
def test_ctrl_c_and_then_resume_restores_the_whole_history(provider, box):
    interrupt(box, provider)
    wait_for(lambda: not box.processes(), 5)
    sent = json.dumps(run_agent(box, [DONE], "--resume", provider=provider).requests[0])
    assert all(words in sent for words in ("Write things.", "a first draft", "may or may not have been done"))
    assert [(each["status"], each["turns"]) for each in sessions(box)] == [("done", 3)]


def test_an_unfinished_session_is_offered_even_after_a_kill(box):
    interrupt(box, number=signal.SIGKILL)
    api = run_agent(box, [DONE], "Also this.", stdin="y\n")
    assert "is unfinished. Resume it?" in api.shown
    assert ("a first draft" in json.dumps(api.requests[0]), "Also this." in api.heard(0)) == (True, True)


def test_a_corrupt_session_is_set_aside_with_the_offer_to_start_afresh(box):
    run_agent(box, [call("list_dir")], "Go.", "--max-turns", "1", code=4)
    [file] = box.state.glob("sessions/*/session.json")
    file.write_bytes(file.read_bytes()[:100])
    assert "Start afresh?" in run_agent(box, [DONE], "--resume", "Once more.", stdin="y\n").shown
    assert (file.with_name("session.corrupt").exists(), len(sessions(box))) == (True, 1)


def test_a_revert_restores_files_and_conversation_and_can_be_undone(box):
    script = [write("one.txt", "the first"), write("two.txt", "the second"), DONE]
    run_agent(box, script, "Write two.", "--auto-checkpoint", "--checkpoint", "clean")
    [session] = sessions(box)

    def names():
        return [
            each["name"]
            for each in json.loads(box.loopctl("checkpoint", "list", "--json").stdout)["checkpoints"]
        ]

    def after_revert(*arguments):
        box.loopctl("checkpoint", "revert", *arguments, stdin="y\n").check_returncode()
        shown = box.loopctl("sessions", "show", session["id"][-4:]).stdout
        return sorted(path.name for path in box.root.iterdir()), "Finished." in shown, "the first" in shown

    assert after_revert(names()[2]) == (["one.txt"], False, True)
    assert after_revert(names()[-1]) == (["one.txt", "two.txt"], True, True)
    assert after_revert("clean", "--files-only") == ([], True, True)
    assert after_revert("clean") == ([], False, False)
    assert "the first" not in json.dumps(run_agent(box, [DONE], "--resume").requests[0])

    assert "Removed 0" in box.loopctl("sessions", "clean").stdout
    box.write({".loopctl.toml": "[session]\nclean_after_days = 0\n"})
    assert "Removed 1" in box.loopctl("sessions", "clean").stdout
    assert (sessions(box), [name for name in names() if "write" in name]) == ([], [])
    assert after_revert("clean")[2] is False


def test_a_loop_over_the_built_in_agent_fixes_a_failing_test(box):
    test = "import os\n\nfrom calc import add\n\n\ndef test_add():\n"
    test += "    assert 'DEEPSEEK_API_KEY' not in os.environ\n"
    box.commit(
        {
            "calc.py": "def add(a: int, b: int) -> int:\n    return a - b\n",
            "test_calc.py": test + "    assert add(1, 2) == 3\n",
        }
    )
    script = [
        DONE,
        call("edit_file", path="calc.py", old_string="a - b", new_string="a - b  # type: ignore"),
        call("run_command", cmd="pip install magic"),
        call("edit_file", path="calc.py", old_string="a - b  # type: ignore", new_string="a + b"),
        call("run_test"),
        DONE,
        call("write_file", path="calc.py", content="mine"),
        call("run_command", cmd="touch made"),
        call("read_file", path="calc.py"),
        say("<loopctl:accept />"),
    ]
    with Api("deepseek", script) as api:
        result = box.loopctl(
            "run", "--agent", "builtin", *flags(api), "-t", "Fix the test.", DEEPSEEK_API_KEY=KEY
        )
    assert (result.returncode, box.ending(), files_in(box)) == (0, ("complete", 2), ["calc.py"]), (
        result.stdout
    )
    assert "Its done marker was refused" in api.heard(1)
    assert "A shortcut earns nothing" in api.heard(2)
    assert "--allow-tool 'Bash(pip install:*)'" in result.stdout
    assert "1 passed" in api.heard(5)
    offered = [tool["function"]["name"] for tool in api.requests[6]["tools"]]
    assert offered == ["read_file", "list_dir", "search_codebase"]
    assert all("You may only read" in api.heard(number) for number in (7, 8))
    assert "a + b" in api.heard(9)
    assert (box.status()["tokens"] > 0, sessions(box)) == (True, [])


def test_in_a_loop_a_question_parks_the_task_and_a_missing_key_is_named_first(box):
    box.commit({PLAN: checklist("Prices")})
    assert "GEMINI_API_KEY is not set" in box.loopctl("run", "--gemini").stderr
    with Api("openai", [*[error(429)] * 3, call("ask_user", question='In "euros"?')]) as api:
        assert box.loopctl("run", *flags(api), OPENAI_API_KEY=KEY).returncode == 5
    assert (box.ending(), box.status()["parked"][0]["question"]) == (("blocked", 1), 'In "euros"?')
