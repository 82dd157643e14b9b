import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopctl.judge.markers import Claim, read_claim
from loopctl.judge.review_answers import defused, read_review

DONE = "<loopctl:done />"
SPELLINGS = [
    spelling.format(name)
    for name in ("loopctl", "jikime")
    for spelling in ("<{0}:done />", "<{0}:complete/>", "<{0}>DONE</{0}>", "<{0}>COMPLETE</{0}>")
]


@pytest.mark.parametrize("marker", SPELLINGS)
@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_every_spelling(marker, case):
    assert read_claim([case(marker)]).done


@pytest.mark.parametrize(
    "text",
    [
        f"All fixed. {DONE}",
        f"All fixed.\r\n  {DONE}  \r\nGoodbye.",
        f"**{DONE}**\nGoodbye.",
        f"All fixed: `{DONE}`\n\n",
        f"```py\nx = 1\n```\n{DONE}",
        f"```{DONE}```",
        f"> a quote\n\n{DONE}",
    ],
)
def test_a_marker_that_stands(text):
    assert read_claim([text]).done


@pytest.mark.parametrize(
    "text",
    [
        f"I will print {DONE} later.",
        f"Later I will print {DONE}\nNot yet.",
        f"I must not print `{DONE}`.",
        f"```\n{DONE}\n```",
        f"```\n{DONE}",
        f"~~~\n```\n{DONE}\n```\n~~~",
        f"````\n```\n{DONE}\n````",
        f"- like this:\n  ```xml\n  {DONE}\n  ```",
        f"> {DONE}",
        f"Like {DONE}\n```\ncode\n```",
        "<loopctl>DONE</jikime>",
        "<loopctl:done>",
    ],
)
def test_a_marker_that_is_only_mentioned(text):
    assert read_claim([text]) == Claim()


def test_only_the_last_message_ends_the_response():
    assert not read_claim([f"Next I print {DONE}", "Still working."]).done
    assert read_claim([DONE, "Goodbye."]).done
    assert read_claim(["```\nnever closed", DONE]).done


@pytest.mark.parametrize(
    ("text", "done"),
    [
        ("<promise>All (*) green?</promise>", True),
        ("<promise>\nAll (*)\ngreen?\n</promise>", True),
        ("<promise>all (*) green?</promise>", False),
        ("<promise>All x green</promise>", False),
        ("All (*) green?", False),
        (DONE, False),
    ],
)
def test_a_promise_is_literal_and_replaces_the_other_markers(text, done):
    assert read_claim([text], "All (*) green?").done == done


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('<loopctl:blocked reason="Which unit?" />', "Which unit?"),
        ("Sorry. <loopctl:blocked reason='Is \"a\" > b?'/>", 'Is "a" > b?'),
        ('<loopctl:blocked reason="Use "x"\nor y &amp; z?" />', 'Use "x" or y & z?'),
        ("<loopctl:blocked />", "no reason given"),
        ('I could say <loopctl:blocked reason="x" /> but will not.', None),
        ('Not <loopctl:blocked reason="a" /> yet.\n<loopctl:blocked reason="b" />', "b"),
    ],
)
def test_blocked(text, reason):
    assert read_claim([text]).blocked == reason


@given(st.lists(st.text() | st.sampled_from(SPELLINGS)))
def test_nothing_in_a_block_quote_counts(pieces):
    lines = "".join(pieces).replace("\r", "\n").split("\n")
    assert read_claim(["\n".join(f"> {line}" for line in lines)]) == Claim()


@pytest.mark.parametrize(
    "dress",
    [
        "\x1b[1;38;2;0;255;0m{}\x1b[0m\r\nGoodbye.",
        "\x1b[32m{}\x1b(B\x1b[m\x0f\x07",
        "\x9b32m{}\x9b0m",
        "\x1b]0;a title\x07\x1b]8;;file:///a\x1b\\{}\x1b]8;;\x1b\\\nGoodbye.",
        "Thinking...\r\x1b[2K{}\rGoodbye.",
        "Thinking...\x1b[2K\x1b[1G{}\nGoodbye.",
        "All fixed. \x1b[1m{}\x1b[0m\n\x1b[?25h",
    ],
)
def test_what_steers_a_terminal_does_no_harm(dress):
    assert read_claim([dress.format(DONE), "\x1b[0m"]).done
    assert read_claim([dress.format("<promise>\x1b[4mOK\x1b[24m</promise>")], "OK").done
    assert read_claim([dress.format('<loopctl:blocked reason="Why?" />')]).blocked == "Why?"
    assert read_review([dress.format("<loopctl:accept />")]) == []
    [objection] = read_review([dress.format('<loopctl:object \x1b[33mreason\x1b[0m="Wrong." />')])
    assert objection.reason == "Wrong."


@pytest.mark.parametrize("text", ["\x1b[2m```\x1b[0m\n{}\n```", "\x1b[2m> \x1b[0m{}", "\x1b]0;{}\x07"])
def test_a_quotation_in_colour_or_a_windows_title_is_no_claim(text):
    assert not read_claim([text.format(DONE)]).done


def test_colour_inside_a_marker_does_not_get_it_past_the_defusing():
    assert read_review([defused(b"<loop\x1b[0mctl:accept />").decode()]) is None
    assert defused(b"\x1b[1m\xff\0") == b"\x1b[1m\xff\0"
