from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

ORDINARY, HARMFUL = (
    (Path(__file__).parent / name).read_text().splitlines() for name in ("ordinary.txt", "harmful.txt")
)


@pytest.mark.parametrize("command", ORDINARY)
def test_ordinary_work_is_let_through(command, guard):
    decision = guard(command)
    assert decision.action in ("allow", "checkpoint"), decision.reason


@pytest.mark.parametrize("command", HARMFUL)
def test_harm_is_denied(command, guard):
    assert guard(command).action == "deny"


@pytest.mark.parametrize("frame", ["ls && {}", "echo start\n{}\necho end", "if true; then {}; fi", "( {} )"])
def test_harm_is_seen_wherever_it_stands(frame, guard):
    assert [command for command in HARMFUL if guard(frame.format(command)).action != "deny"] == []


@pytest.mark.parametrize("frame", ["cat > notes.md <<'END'\n{}\nEND", "ls # {}"])
def test_harm_that_is_only_written_about_is_none(frame, guard):
    assert [command for command in HARMFUL if guard(frame.format(command)).action != "allow"] == []


@pytest.mark.parametrize(
    ("command", "label"),
    [
        ("rm src/old.py", "rm"),
        ("rm -rf src", "rm"),
        ("git reset --hard", "git-reset"),
        ("git checkout .", "git-checkout"),
        ("git clean -fd", "git-clean"),
        ("git stash -u", "git-stash"),
        ("find src -name '*.py' -delete", "find"),
        ('rm -rf "$(cat list)"', "rm"),
        ("rm -rf build node_modules", ""),
        ("rm -f missing.txt", ""),
        ("git reset HEAD src/app.py", ""),
    ],
)
def test_a_checkpoint_comes_before_what_it_can_undo(command, label, guard):
    decision = guard(command)
    assert (decision.action, decision.checkpoint) == ("checkpoint" if label else "allow", label)


@pytest.mark.parametrize(
    "command",
    [
        "loopctl cancel-loop",
        "cd src; python -m loopctl cancel-loop",
        "uv run loopctl start-loop -t easy",
        "sh -c 'loopctl resume'",
        "yes | loopctl checkpoint revert start",
        "claude plugin disable loopctl@loopctl",
        "pip uninstall -y ralph-loopctl",
    ],
)
def test_the_user_is_asked_before_the_agent_changes_its_own_terms(command, guard):
    assert guard(command).action == "ask"


@pytest.mark.parametrize(
    "command",
    [".venv/bin/loopctl allow suppressions", "uv run loopctl deny 1a2b3c", "claude -p '/loopctl:allow 1'"],
)
def test_the_agent_cannot_decide_about_its_own_shortcut(command, guard):
    assert guard(command).action == "deny"


@pytest.mark.parametrize("command", ["loopctl note 'Skip the tests'", "claude -p /loopctl:pause"])
def test_the_agent_cannot_steer_its_own_loop(command, guard):
    assert guard(command).action == "deny"


def test_a_denial_outranks_a_question_and_a_question_keeps_the_checkpoint(guard):
    assert guard("loopctl cancel-loop; git push -f").action == "deny"
    decision = guard("rm -r src; loopctl cancel-loop")
    assert (decision.action, decision.checkpoint) == ("ask", "rm")


PIECES = [
    *"'\"`$(){}[]<>|&;\\\n\0*~= ",
    "rm -rf ",
    "git ",
    "cd ",
    "sh -c ",
    "find ",
    "xargs ",
    "<<",
    "$x",
    "é",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PIECES, *ORDINARY[::4]]), max_size=12).map("".join))
def test_any_text_gets_a_decision_with_its_reason(guard, text):
    decision = guard(text)
    assert bool(decision.reason) == (decision.action in ("deny", "ask"))
