import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopctl.judge.markers import Claim, read_claim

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
