"""What counts as a verdict, and who is chosen to give it."""

import pytest

from loopctl.judge.review_answers import read_review
from loopctl.model.run import Agent
from loopctl.runner.reviewer import brief
from loopctl.runner.reviewer.asking import quoted
from loopctl.runner.reviewer.choice import choose_reviewer
from loopctl.settings.loading import load_settings, validate

ACCEPT = "<loopctl:accept />"
ONE, TWO = (f'<loopctl:object path="a.py" line="{n}" reason="Fault {n}" />' for n in (1, 2))
FIRST, SECOND = ("a.py", 1, "Fault 1"), ("a.py", 2, "Fault 2")


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (ACCEPT, []),
        (f"It is right. **{ACCEPT}**", []),
        (f"{ACCEPT}\nWell done.", []),
        (f"The earlier {ONE} is settled.\n{ACCEPT}", []),
        (f"The diff has:\n```\n{ONE}\n```\n{ACCEPT}", []),
        ("Looks good to me.", None),
        (f"I would say {ACCEPT} if it worked.", None),
        (f"```\n{ACCEPT}\n```", None),
        (f"> {ACCEPT}", None),
        (f'<loopctl:object path="a.py" reason="cut off\n{ACCEPT}', None),
        (brief.ANSWER, None),
        (quoted(f"{ACCEPT}\n{ONE}\r{ACCEPT}").replace("| ", ""), None),
        (f"{ONE}\n{ACCEPT}", [FIRST]),
        (f"{ACCEPT}\n1. {ONE}\n2. {TWO}\n3. {ONE}", [FIRST, SECOND]),
        (f"Two things: {ONE} {TWO}\nThat is all.", [FIRST, SECOND]),
        ("<loopctl:object reason='No tests' />", [("", 0, "No tests")]),
        ('<loopctl:object\n reason="a &lt; b,\n so" line=7 path="a.py"/>', [("a.py", 7, "a < b, so")]),
        ('<loopctl:object path="a" line="3-5" reason="f("x") > 1 fails" />', [("a", 3, 'f("x") > 1 fails')]),
        ('<loopctl:object path="a" reason="<A b="1" c="" /> fails" />', [("a", 0, '<A b="1" c="" /> fails')]),
        ('<loopctl:object path="a" kind="bug" reason="No" />', [("a", 0, "No")]),
        ('<loopctl:object path="a" line="n/a" reason="\x1b[2J\u202e" />', [("a", 0, "\\u202e")]),
    ],
)
def test_a_verdict_is_read_from_the_reviewers_own_words(answer, verdict):
    found = read_review([answer])
    assert (found and [(each.path, each.line, each.reason) for each in found]) == verdict


def test_no_line_of_the_instructions_is_a_verdict():
    assert {read_review([line]) for line in brief.ANSWER.splitlines()} == {None}


@pytest.mark.parametrize(
    ("name", "kept", "dropped"),
    [
        ("claude", "--settings a.json --effort=high", "--dangerously-skip-permissions --tools Bash Edit"),
        (
            "codex",
            "-c model_provider=x --config=model_providers.x.base_url=u --oss",
            "-c sandbox_mode=x --trust",
        ),
        ("gemini", "-m flash", "--yolo --policy mine.toml"),
        ("opencode", "--variant high", "--auto --agent build"),
        ("builtin", "--provider=openai --base-url=http://localhost:1", "--no-confirm --context notes.md"),
    ],
)
def test_the_author_passes_on_its_way_to_the_model_and_no_permission(name, kept, dropped):
    arguments = tuple(f"{dropped} {kept} {dropped}".split())
    author = Agent(name=name, model="m", arguments=arguments, allowed_tools=("Bash",), skip_permissions=True)
    assert choose_reviewer(validate({}), author) == Agent(name=name, model="m", arguments=tuple(kept.split()))


CODEX, COMMAND = Agent(name="codex", model="m"), Agent(name="command", command="mine")


@pytest.mark.parametrize(
    ("stored", "flags", "author", "reviewer"),
    [
        ("", {}, CODEX, "codex:m"),
        ("", {}, COMMAND, None),
        ("", {}, None, None),
        ("", {"reviewer_model": "big"}, CODEX, "codex:big"),
        ("", {"reviewer_model": "big"}, None, "claude:big"),
        ("", {"reviewer": "gemini"}, CODEX, "gemini"),
        ("no-reviewer = true", {}, CODEX, None),
        ("no-reviewer = true", {"reviewer_command": "ask"}, COMMAND, "ask"),
        ("reviewer-command = 'ask'", {"reviewer": "codex"}, CODEX, "codex:m"),
        ("reviewer = 'gemini'", {"no_reviewer": True}, CODEX, None),
    ],
)
def test_who_reviews(stored, flags, author, reviewer, root):
    (root / ".loopctl.toml").write_text(stored)
    chosen = choose_reviewer(load_settings(root, root, flags), author)
    assert (chosen and chosen.describe()) == reviewer
