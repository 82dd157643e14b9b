"""Whole loops in the real client."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.checkers import install_typescript, tsc_says, tsconfig
from tests.support.client import converse, rewrite
from tests.support.files import node_modules
from tests.support.model import NEARLY_FULL, shell, text, tool
from tests.support.sandbox import BAD, DONE, GOOD, wait_for

PATIENT = ("--edit-timeout", "60s")


def test_a_python_loop(box):
    box.commit(
        {
            "lib.py": "def size() -> int:\n    return '1'\n",
            "app.py": "from lib import size\n\nn: int = size()\n",
        }
    )
    box.start(*PATIENT, task="Fix the type errors.")
    script = [
        *rewrite(box, "lib.py", "def size() -> str:\n    return '1'\n"),
        text(f"All fixed.\n\n{DONE}"),
        shell("printf 'def size() -> int:\\n    return 1\\n' > lib.py; exit 3"),
        text("Now it is."),
    ]

    talk = converse(box, script)

    assert "Task: Fix the type errors." in talk.model.heard(0)
    assert "lib.py:2:12 reportReturnType" in talk.model.heard(0)
    assert "loopctl" not in talk.model.heard(1)
    assert "Fixed (1):\n  lib.py:2:12 reportReturnType" in talk.model.heard(2)
    assert "New (1):\n  app.py:3:10 reportAssignmentType" in talk.model.heard(2)
    assert "done marker was refused" in talk.model.heard(3)
    assert "Fixed (1):\n  app.py:3:10" in talk.model.heard(4)
    shown = "\n".join(talk.notices)
    assert "Ralph Loop: CONTINUE | Iteration: 1/10 | Current: 1 error(s), 0 warning(s)" in shown
    assert "Ralph Loop: COMPLETE | Iteration: 2/10 | Current: 0 error(s), 0 warning(s)" in shown
    assert box.ending() == ("complete", 2)
    wait_for(lambda: not box.processes(), 5)
    assert box.run("git", "status", "--porcelain").stdout == " M lib.py\n"


@pytest.mark.parametrize("major", [5, 7])
def test_a_typescript_loop_is_not_fooled_by_a_syntax_error(major, box):
    bad, good = 'export const n: number = "1";\n', "export const n: number = 1;\n"
    install_typescript(box.root, major)
    box.commit({"tsconfig.json": tsconfig(), "a.ts": bad, "b.ts": bad, "c.ts": bad})
    box.start("--max-iterations", "10", *PATIENT, task="Fix all TypeScript errors")
    script = [
        *rewrite(box, "a.ts", "export const n: number = ;\n"),
        text(DONE),
        *rewrite(box, "a.ts", good),
        *rewrite(box, "b.ts", good),
        text("Two down."),
        *rewrite(box, "c.ts", good),
        text(DONE),
    ]

    talk = converse(box, script)

    assert "Current: 4 error(s)" in talk.model.heard(3)
    assert "No progress: 1/3" in talk.model.heard(3)
    assert "c.ts:1:14 TS2322 Type 'string' is not assignable to type 'number'." in talk.model.heard(8)
    assert box.ending() == ("complete", 3)
    wait_for(lambda: not box.processes(), 5)


def test_rxjs_from_its_real_errors_to_none(box):
    """One stricter setting gives rxjs real errors, which the agent fixes where it is told that they are."""
    shutil.copytree(node_modules("rxjs") / "rxjs/src", box.root / "src")
    install_typescript(box.root, 5)
    box.commit(
        {"tsconfig.json": tsconfig({"lib": ["esnext", "dom"], "noImplicitOverride": True}, include=["src"])}
    )
    box.write({"../fix.py": Path(__file__).with_name("fix_overrides.py").read_text()})
    box.start(task="Fix all TypeScript errors")
    at_start = tsc_says(box.root)
    status = box.status()
    assert sorted(
        (f["path"], f["line"], f["rule"]) for f in status["findings"] if f["kind"] == "error"
    ) == sorted(at_start.elements())
    half = at_start.total() // 2
    fix = "loopctl status --json | python ../fix.py {}".format

    talk = converse(box, [shell(fix(half)), text(DONE), shell(fix(at_start.total())), text(DONE)])

    assert f"Fix {at_start.total() - half} remaining error(s)" in talk.model.heard(2)
    assert box.ending() == ("complete", 2)
    assert not tsc_says(box.root)


def test_a_subagents_edit_is_checked_and_waiting_for_it_spends_no_iteration(box):
    box.commit({"m.py": BAD})
    box.start(*PATIENT)
    waiting = box.base / "waiting"
    delegate = tool(
        "Agent", description="fix", prompt="SUBTASK", subagent_type="general-purpose", run_in_background=True
    )

    def once_the_loop_waits():
        wait_for(
            lambda: (
                waiting.exists()
                and json.loads(Path(box.status()["state_file"]).read_text())["loop"]["owner"].get("turn")
                is None
            )
        )
        return shell("echo 'count: int = 1' > m.py")

    def hand_over():
        waiting.touch()
        return text("I wait for my helper.")

    side = {"SUBTASK": [once_the_loop_waits, text("Fixed it.")]}
    talk = converse(box, [delegate, hand_over, text("It is back.")], side_scripts=side)

    assert "Fixed (1):\n  m.py:1:14" in talk.model.side_heard()
    assert "Ralph Loop: WAITING" in "".join(talk.notices)
    assert box.ending() == ("complete", 1)


def test_a_marker_in_an_earlier_block_counts_but_not_one_in_an_earlier_response(box):
    box.commit({"m.py": GOOD})
    box.start()
    script = [
        shell("echo 'x: int = None' > n.py"),
        text(DONE),
        shell("echo 'x: int = 1' > n.py"),
        text("Not finished."),
        text(DONE, "Goodbye."),
    ]
    converse(box, script)
    assert box.ending() == ("complete", 3)


@pytest.mark.parametrize("arguments", [(), ("--no-session-persistence",)])
def test_it_stops_by_itself_before_the_client_overrides_it(arguments, box):
    box.commit({"m.py": BAD})
    box.start("--max-iterations", "0", "--stagnation-limit", "50")

    talk = converse(box, [text("Hm."), text("Hm."), shell("ls"), *[text("Hm.")] * 9], "Go.", *arguments)

    assert box.ending() == ("stagnated", 11)
    assert "8 responses in a row without a tool call" in "".join(talk.notices)


def test_the_task_comes_back_after_compaction(box):
    box.commit({"m.py": BAD})
    box.start(task="Resolve the errors.")

    talk = converse(
        box, [shell("ls"), shell("ls", tokens=NEARLY_FULL), shell("echo 'count = 1' > m.py"), text("Done.")]
    )

    assert any(event.get("subtype") == "compact_boundary" for event in talk.events)
    assert "Task: Resolve the errors." in talk.model.heard()
    assert box.ending() == ("complete", 1)


def test_a_second_session_is_left_alone(box):
    box.commit({"m.py": BAD})
    box.start()
    bystanders = []

    def meanwhile():
        bystanders.append(
            converse(box, [shell("echo 'x: int = None' > other.py; rm other.py"), text(DONE)], "Hello.")
        )
        return shell("echo 'count = 1' > m.py")

    converse(box, [text("Looking."), meanwhile, text("Fixed.")])

    [other] = bystanders
    assert not other.notices
    assert "Ralph Loop" not in other.model.heard()
    assert box.ending() == ("complete", 2)


def test_a_loop_outlives_its_client_and_goes_on_with_the_session(box):
    box.commit({"a.py": BAD, "b.py": BAD})
    box.start()
    first = converse(
        box, [shell("echo > a.py; echo 'count = 1' > a.py"), text("One.")], "Go.", "--max-turns", "2"
    )
    assert box.ending() == ("interrupted", 1)
    assert not converse(box, [text("Hello.")], "Something else.").notices

    converse(box, [shell("echo 'count = 1' > b.py"), text("Two.")], "Go on.", "--resume", first.session)

    assert box.ending() == ("complete", 2)


def test_a_loop_that_the_agent_starts_belongs_to_its_session(box):
    box.commit({"m.py": BAD})
    script = [
        shell("loopctl start-loop -t 'Fix errors'"),
        text("Started."),
        shell("echo 'count = 1' > m.py"),
        text("Fixed."),
    ]
    talk = converse(box, script)
    assert (box.status()["session"], box.ending()) == (talk.session, ("complete", 2))


def test_with_no_loop_a_session_notices_nothing(box):
    big = tool("Write", file_path=str(box.root / "big.py"), content=BAD * 20_000)
    talk = converse(box, [big, text(DONE)], "Go.", "--include-hook-events")
    answers = [event for event in talk.events if event.get("subtype") == "hook_response"]
    assert {event["hook_event"] for event in answers} >= {"UserPromptSubmit", "PostToolUse", "Stop"}
    assert {(event["output"], event["outcome"]) for event in answers} == {("", "success")}
    assert not box.state.exists()


def test_a_background_shell_that_ends_in_mid_loop_interrupts_nothing(box):
    box.commit({"m.py": BAD})
    box.start("--check", "sleep 2", "--zero-errors")
    in_background = shell("sleep 1", run_in_background=True)
    script = [in_background, shell("sleep 2"), in_background, text("One."), shell("echo 'count = 1' > m.py")]
    talk = converse(box, [*script, text("Two.")])
    assert "<task-notification>" in talk.model.heard()
    assert box.ending() == ("complete", 2)
