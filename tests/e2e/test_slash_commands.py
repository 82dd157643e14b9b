import shutil
import threading
from pathlib import Path

import pytest

from tests.support.client import converse, terminal
from tests.support.files import CHECKOUT, files_named
from tests.support.model import shell, text
from tests.support.sandbox import BAD, command_line, wait_for

FIX = shell("echo 'count = 1' > m.py")
needs_tmux = pytest.mark.skipif(
    not shutil.which("tmux"), reason="the client's terminal UI is driven with tmux"
)


def answer_to(box, command):
    """An empty script fails the test if the model is asked anything."""
    return str(converse(box, [], command).events)


def test_only_the_user_approves_an_exception_and_the_loop_then_ends_without_the_model(box):
    box.commit({"m.py": BAD})
    ask = '<loopctl:exception for="m.py" reason="The type is wrong upstream." />'
    silence = shell("sed -i.bak '1s/$/  # type: ignore/' m.py; rm m.py.bak")
    talk = converse(box, [silence, text(ask)], "/loopctl:start-loop Fix errors --zero-errors -m 1")
    [approval] = box.status()["approvals"]
    command = f"loopctl allow {approval['id']}"

    # The loop has stopped, so no guard looks at these.
    script = [shell(command), shell(f"env -u CLAUDE_CODE_SESSION_ID {command}; true"), text("I cannot.")]
    talk = converse(box, script, "Go on.", "--resume", talk.session)
    assert all("the user's decision" in talk.model.heard(turn) for turn in (1, 2))

    def typed(words):
        return str(converse(box, [], words, "--resume", talk.session).events)

    assert "Allowed" in typed(f"/loopctl:allow {approval['id']}")
    assert "Ralph Loop: COMPLETE" in typed("/loopctl:resume")


def test_the_task_is_data_and_the_closing_flags_are_flags(box):
    box.commit({"m.py": BAD})
    task = 'Don\'t run $(touch pwned) or `touch pwned`; "quote" * $HOME\nKeep --verbose as it is, é!'

    talk = converse(
        box,
        [text("Hm."), FIX, text("Fixed.")],
        f"/loopctl:start-loop {task} --max-iterations=4 --check 'test -f m.py' --zero-errors",
    )

    status = box.status()
    assert (status["task"], status["max_iterations"], status["criteria"]["checks"]) == (
        task,
        4,
        ["test -f m.py"],
    )
    assert task in talk.model.heard(1)
    assert "1 error(s), 0 warning(s)" in "".join(talk.notices)
    assert box.ending() == ("complete", 2)
    assert not files_named(box.base, "pwned")


def test_the_name_of_the_plugins_folder_is_data(box):
    plugin = box.base / """my $HOME `touch a` $(touch b) "it's" é"""
    for part in (".claude-plugin", "bin", "hooks", "skills"):
        shutil.copytree(CHECKOUT / part, plugin / part)
    box.commit({"m.py": BAD})
    talk = converse(box, [text("Hm."), FIX, text("Fixed.")], "/loopctl:start-loop Fix errors", plugin=plugin)
    assert "Ralph Loop: COMPLETE | Iteration: 2/10" in "".join(talk.notices)
    assert not list(box.root.glob("[ab]"))


def test_status_cancel_and_refusals_need_no_model(box):
    box.commit({"m.py": BAD})
    assert "No loop has run" in answer_to(box, "/loopctl:status")
    assert "--max-iterations" in answer_to(box, "/loopctl:start-loop Fix errors --max-iteration 3")
    assert box.status()["state"] == "none"

    box.start(task="The first task")
    assert "The first task" in answer_to(box, "/loopctl:start-loop Another")
    assert "m.py:1:14" in answer_to(box, "/loopctl:status")
    assert (box.status()["state"], box.status()["session"]) == ("running", None)

    assert "Ralph Loop: STOPPED" in answer_to(box, "/loopctl:cancel-loop")
    assert box.ending() == ("cancelled", 0)
    assert "cannot go on" in answer_to(box, "/loopctl:resume")


def test_resume_in_a_new_session_keeps_the_counters(box):
    box.commit({"m.py": BAD})
    converse(box, [text("Hm.")], "/loopctl:start-loop Resolve the errors --max-iterations 1")
    assert "--max-iterations" in answer_to(box, "/loopctl:resume")

    talk = converse(box, [FIX, text("Fixed.")], "/loopctl:resume --max-iterations 5")

    assert "Task: Resolve the errors" in talk.model.heard(0)
    assert box.ending() == ("complete", 2)


def held_until(released, reply):
    return lambda: released.wait(60) and reply


@needs_tmux
def test_a_cancel_typed_in_mid_loop_takes_effect_at_the_next_stop(box):
    box.commit({"m.py": BAD})
    typed = threading.Event()
    with terminal(box, [text("One."), held_until(typed, text("Two."))]) as (window, model):
        window.type("/loopctl:start-loop Fix errors")
        window.expect("Iteration: 1/10")
        window.type("/loopctl:cancel-loop")
        wait_for(
            lambda: any(
                "enqueue" in Path(file).read_text() for file in box.home.glob(".claude/projects/*/*.jsonl")
            )
        )
        typed.set()
        window.expect("Ralph Loop: STOPPED | Iteration: 2/10")
        window.expect("No loop is running")
    assert (box.ending(), model.overrun) == (("cancelled", 2), 0)


@needs_tmux
def test_a_note_and_a_pause_typed_in_mid_loop_take_effect_at_the_next_stop(box):
    box.commit({"m.py": BAD})
    note, noted, paused = "Use $(touch pwned) --euros", threading.Event(), threading.Event()

    def queue(words, released):
        window.type(words)
        [transcript] = box.home.glob(".claude/projects/*/*.jsonl")
        wait_for(
            lambda: any("enqueue" in line and words in line for line in transcript.read_text().split("\n"))
        )
        released.set()

    script = [
        text("One."),
        held_until(noted, text("Two.")),
        held_until(paused, text("Three.")),
        FIX,
        text("Ok."),
    ]
    with terminal(box, script) as (window, model):
        window.type("/loopctl:start-loop Fix errors --stagnation-limit 0")
        window.expect("Iteration: 1/10")
        queue(f"/loopctl:note {note}", noted)
        window.expect("Iteration: 2/10")
        queue("/loopctl:pause", paused)
        window.expect("Noted.")
        window.expect("the user paused it", 2)
        assert (box.ending(), box.status()["user_notes"]) == (("interrupted", 3), [note])
        window.type("/loopctl:resume")
        window.expect("Ralph Loop: COMPLETE | Iteration: 4/10")
    assert f"Note 1:\\n{note}" in model.heard(2).replace("\n", "\\n")
    assert not files_named(box.base, "pwned")


@needs_tmux
def test_escape_during_a_stop_ends_its_check_and_spends_nothing(box):
    box.commit({"m.py": BAD})

    def is_checking():
        return ["sleep", "600"] in map(command_line, box.processes())

    with terminal(box, [shell("touch hang"), text("One.")]) as (window, _):
        window.type("/loopctl:start-loop Fix errors --check 'test ! -e hang || sleep 600'")
        wait_for(is_checking)
        window.tmux("send-keys", "Escape")
        wait_for(lambda: not is_checking())
        assert box.ending() == ("running", 0)


@needs_tmux
def test_escape_then_another_subject_interrupts_and_clear_does_not(box):
    box.commit({"m.py": BAD})
    script = [text("One."), shell("sleep 60"), text("It is noon."), shell("sleep 61"), FIX, text("Fixed.")]

    def escape_from(seconds):
        wait_for(lambda: ["sleep", seconds] in map(command_line, box.processes()))
        window.tmux("send-keys", "Escape")

    with terminal(box, script) as (window, model):
        window.type("/loopctl:start-loop Resolve the errors")
        escape_from("60")
        window.expect("Interrupted")
        window.type("What time is it?")
        window.expect("It is noon.")
        window.expect("Ralph Loop: STOPPED | Iteration: 1/10")
        assert box.ending() == ("interrupted", 1)

        window.type("/loopctl:resume")
        escape_from("61")
        window.expect("Interrupted", 2)
        session = box.status()["session"]
        window.type("/clear")
        wait_for(lambda: box.status()["session"] != session)
        window.type("Carry on")
        window.expect("Ralph Loop: COMPLETE | Iteration: 2/10")
    assert "Task: Resolve the errors" in model.heard()
    assert "noon" not in model.heard()
