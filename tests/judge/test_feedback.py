import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopctl.judge.ledger import Change
from loopctl.messages.feedback import briefing, edit_feedback, reprompt
from loopctl.messages.status import status_text
from loopctl.model.durations import format_duration, parse_duration
from loopctl.model.terms import Criteria
from loopctl.printing import size
from tests.support.judging import CRASHED, Game, checked, error, errors

CLIENT_LIMIT = 9900


def test_the_status_lines():
    game = Game(errors(*"abcdefghi"))
    game.play(errors(*"abcdefg"))
    game.play(errors(*"abcdef"))
    game.play([*errors(*"abcde"), *[error(kind="warning")] * 12])
    assert status_text(game.loop) == (
        "Ralph Loop: CONTINUE | Iteration: 3/10 | Current: 5 error(s), 12 warning(s)\n"
        "Progress: 44% improvement | Next: Fix 5 remaining error(s)"
    )


@pytest.mark.parametrize(
    ("start", "now", "words"),
    [
        (
            errors("a", "b"),
            errors("a", "b", "c"),
            "50% regression | Next: Fix 3 remaining error(s) | No progress: 1/3",
        ),
        ([], errors("a"), "regression, 1 new finding(s)"),
        ([], [], "Next: Finish the task, then give the done marker"),
        (errors("a") * 500, errors("a"), "99% improvement"),
        (errors("a"), CRASHED, "Not measured: it crashed"),
        (errors("a"), checked(errors("syntax"), ("a.py",)), "Fix 1 remaining error(s), with 1 more hidden"),
        (errors("a"), [], "Ralph Loop: COMPLETE | Iteration: 1/10"),
    ],
)
def test_what_the_status_says(start, now, words):
    game = Game(start)
    game.play(now)
    assert words in status_text(game.loop)


def test_an_agents_words_cannot_steer_the_terminal():
    game = Game(errors("a"))
    game.play(errors("a"), blocked="\x1b[2Jhelp")
    assert "Ralph Loop: STOPPED" in status_text(game.loop)
    assert "\\x1b[2Jhelp" in status_text(game.loop)


def test_the_agent_hears_the_worst_first_and_what_came_back():
    warning, back = error("mild", kind="warning"), error("grave", "z.py", 7)
    game = Game([warning, back], Criteria(zero_errors=True, zero_warnings=True))
    game.play([warning])
    verdict = game.play([warning, back])
    text = reprompt(game.loop, verdict, "task.md")
    assert "worst first (2):\n  z.py:7:1 rule grave\n  a.py:1:1 rule mild" in text
    assert "back again (1):\n  z.py:7:1 rule grave" in text


def test_an_edit_that_changed_nothing_gets_no_words():
    assert edit_feedback(Change([], [error(kind="note")])) == ""
    assert "pending" in edit_feedback(Change([], []), pending=True)


@given(st.text(min_size=1, max_size=5), st.integers(1, 3000), st.text(max_size=5), st.integers(0, 60))
def test_everything_fits_the_clients_limit_and_the_task_is_whole_or_in_a_file(
    piece, repeats, message, amount
):
    task, before, now = (
        piece * repeats,
        *([error(message * 400 + tag, f"{n}.py") for n in range(amount)] for tag in "\nx"),
    )
    game = Game([*before, error()], task=task)
    verdict = game.play([f.but(rule="other") for f in now] + [error()])
    for text in (briefing(game.loop, "/task.md"), reprompt(game.loop, verdict, "/task.md")):
        assert size(text) < CLIENT_LIMIT
        assert task in text or "/task.md" in text
        assert status_text(game.loop) in text
    assert size(edit_feedback(verdict.change, [task] * 9, pending=True)) < CLIENT_LIMIT


@pytest.mark.parametrize(
    ("text", "seconds"), [("30s", 30), ("5m", 300), ("2h", 7200), ("1h30m", 5400), ("0.5s", 0.5)]
)
def test_durations(text, seconds):
    assert (parse_duration(text), format_duration(seconds)) == (seconds, text)


def test_a_fixed_finding_is_not_called_hidden():
    plain = error()
    for hidden in (plain.but(hidden=True), plain.but(hidden=True, hidden_by="a shortcut")):
        assert edit_feedback(Change([hidden], [])) == edit_feedback(Change([plain], []))
