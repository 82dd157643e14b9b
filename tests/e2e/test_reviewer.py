"""The reviewer, over the real client."""

import json

from tests.support.client import converse, rewrite
from tests.support.model import ACCEPT, PLACEHOLDER, REVIEWER, Model, refusal, shell, text, tool
from tests.support.relay import files_in, subjects, uncommitted
from tests.support.sandbox import DONE

TASK = "Add div(), which raises ValueError for zero."
CARELESS = "def div(a, b):\n    return a / b\n"
CAREFUL = "def div(a, b):\n    if not b:\n        raise ValueError(b)\n    return a / b\n"
OBJECTION = '<loopctl:object path="div.py" line="2" reason="div(1, 0) raises ZeroDivisionError" />'


def create(box):
    return tool("Write", file_path=str(box.root / "div.py"), content=CARELESS)


def test_it_is_on_by_default_can_only_read_objects_and_accepts_the_fix(box):
    box.commit({"old.txt": "an unchanged line\n", ".gitignore": ".claude/\n"})
    author = [create(box), text(f"Trust me.\n{DONE}"), *rewrite(box, "div.py", CAREFUL), text(DONE)]
    reviewer = [
        tool("Write", file_path=str(box.root / "made.txt"), content="mine"),
        shell(f"touch {box.base}/ran"),
        tool("Read", file_path="old.txt"),
        text(OBJECTION),
        refusal(429, "rate_limit_error", retry_after="3600"),
        text(f"It is mended.\n{ACCEPT}"),
    ]
    with Model(author, {REVIEWER: reviewer}) as model:
        # The way to the model is kept in the project, in a file that the reviewer's copy lacks.
        settings = {"env": {"ANTHROPIC_BASE_URL": model.url}, "permissions": {"allow": ["Bash", "Write"]}}
        box.write({".claude/settings.local.json": json.dumps(settings)})
        loose = ["--allow-tool", "Bash", "--agent-arg=--tools=default", "--agent-arg=--add-dir=.."]
        result = box.loopctl("run", "--task", TASK, "--checker", "ast-grep", *loose)

    assert (result.returncode, box.ending()) == (0, ("complete", 2)), result.stdout + result.stderr
    assert (model.script, model.side_scripts) == ([], {REVIEWER: []})
    for words in (
        "Review by claude",
        "The reviewer has 1 objection",
        "Waiting 5s for the reviewer",
        "accepts",
    ):
        assert words in result.stdout
    first, later = (json.dumps(model.side_requests[number]) for number in (3, -1))
    assert {each["name"] for each in model.side_requests[0]["tools"]} - {PLACEHOLDER} == {
        "Read",
        "Glob",
        "Grep",
    }
    assert ("an unchanged line" in first, "+    return a / b" in first) == (True, True)
    assert "Trust me" not in first + later
    assert "div(1, 0) raises ZeroDivisionError" in model.heard(2)
    assert ("This is a later round" in later, "raises ZeroDivisionError" in later) == (True, True)
    assert not (box.base / "ran").exists()
    assert (len(subjects(box)), files_in(box), uncommitted(box)) == (1, ["div.py"], [])
    assert box.status()["tokens"] == 110 * (len(author) + len(reviewer) - 1)


def test_a_session_can_have_one(box):
    box.commit({"old.txt": "old\n"})
    author = [create(box), text(DONE), *rewrite(box, "div.py", CAREFUL), text(DONE)]
    command = f"/loopctl:start-loop {TASK} --checker ast-grep --reviewer claude"
    talk = converse(box, author, command, side_scripts={REVIEWER: [text(OBJECTION), text(ACCEPT)]})
    assert "The reviewer objects: div.py:2" in talk.model.heard(2)
    assert (box.ending(), len(talk.model.side_requests)) == (("complete", 2), 2)


def test_a_cap_that_it_reaches_passes_no_work_and_resume_needs_no_agent(box):
    box.commit({"old.txt": "old\n"})
    reviewer = [tool("Read", file_path="div.py", tokens=5000), *[text("Hm.")] * 2]
    flags = ["--task", TASK, "--checker", "ast-grep", "--max-tokens", "5k"]
    with Model([create(box), text(DONE)], {REVIEWER: reviewer}) as model:
        assert box.loopctl("run", *flags, ANTHROPIC_BASE_URL=model.url).returncode == 4
    assert "before the review ended" in box.status()["reason"]
    with Model([]) as model:
        assert box.loopctl("resume", "--max-tokens", "0", ANTHROPIC_BASE_URL=model.url).returncode == 0
    assert (box.ending(), model.overrun, files_in(box)) == (("complete", 1), 0, ["div.py"])


def test_the_fallback_reviews_while_the_first_agent_is_at_a_limit(box):
    box.commit({"old.txt": ""})
    reviewer = [refusal(429, "rate_limit_error", retry_after="3600"), text(ACCEPT)]
    with Model([create(box), text(DONE)], {REVIEWER: reviewer}) as model:
        flags = ["--checker", "ast-grep", "--model", "big", "--fallback", "claude:small"]
        result = box.loopctl("run", "--task", TASK, *flags, ANTHROPIC_BASE_URL=model.url)

    assert (result.returncode, box.ending()) == (0, ("complete", 1)), result.stdout + result.stderr
    assert [request["model"] for request in model.side_requests] == ["big", "small"]
    assert "claude:small takes over from claude:big" in result.stdout
    assert "for the reviewer: " not in result.stdout
