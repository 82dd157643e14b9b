import json

import pytest

from loopctl.errors import LoopctlError
from loopctl.tasks.formats import open_plan

LOOSE = """{ // "passes": true
  "name": "Caf\xe9", "metadata": {"passes": true},
  "userStories": [
    {"id": "US-001", "title": "One", "passes": %s, "priority": 2,},
    /* ] */
    {"id": "US-002", "title": "Two // \\"passes\\": true", "passes": %s},
    {"id": "US-009", "title": "Three", "passes": true},
  ],
}"""


def prd(*stories):
    return json.dumps({"userStories": stories}, indent=2)


def test_stories(read):
    first, second, third = read(
        prd(
            {"id": "A", "title": "a", "passes": True, "priority": "P1"},
            {"id": 2, "title": "b", "description": "Why", "acceptanceCriteria": ["Works"], "priority": 0},
            {"id": "C", "title": "c", "dependsOn": ["A", 2, "C", "Z"], "labels": ["Manual Testing", "ui"]},
        ),
        "prd.json",
    )
    assert (first.done, first.priority, first.line, second.priority, third.priority) == (True, 1, 3, 0, None)
    assert second.detail == "Why\n\nAcceptance criteria:\n- Works"
    assert (third.needs, third.labels) == ((second.key,), ("manual-testing", "ui"))


@pytest.mark.parametrize("passes", [True, "true", "True", False, "false", "no", 1, None, [True]])
def test_only_true_passes(read, passes):
    (task,) = read(prd({"title": "a", "passes": passes}), "PRD.JSON")
    assert task.done is (str(passes).lower() == "true")


@pytest.mark.parametrize("wrap", [lambda stories: stories, lambda stories: {"features": stories}])
def test_features_with_steps(root, plan_of, wrap):
    feature = {"category": "ui", "description": "Log in", "steps": ["Open"], "passes": False}
    plan = plan_of(json.dumps(wrap([feature])), "prd.json")
    plan.add("Log out", "Click")
    assert [(t.title, t.detail) for t in plan.read()] == [
        ("Log in", "Steps:\n- Open"),
        ("Log out", "Steps:\n- Click"),
    ]
    assert "title" not in (root / "prd.json").read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_writing_keeps_the_rest(root, plan_of, encoding, end):
    plan = plan_of((LOOSE % ("true", '"true"')).replace("\n", end).encode(encoding), "prd.json")
    plan.untick(plan.read()[:2])
    expected = (LOOSE % ("false", '"false"')).replace("\n", end)
    assert (root / "prd.json").read_bytes() == expected.encode(encoding)
    plan.add('\u65e5\u672c\n"x"', labels=["needs-info"])
    new = plan.read()[-1]
    assert (new.name, new.is_open, new.priority, new.labels) == (
        'US-010 \u65e5\u672c "x"',
        True,
        3,
        ("needs-info",),
    )
    lines = (root / "prd.json").read_bytes().decode(encoding).split(end)
    assert end.join(line for line in lines if "US-010" not in line) == expected


def test_add_creates_a_file_that_ralph_tui_accepts(root):
    plan = open_plan(root, "tasks/prd.json")
    plan.add("One", "Why")
    plan.add("Two")
    text = (root / "tasks/prd.json").read_text()
    assert text == json.dumps(document := json.loads(text), indent=2) + "\n"
    assert [list(story) for story in document["userStories"]] == 2 * [
        ["id", "title", "description", "acceptanceCriteria", "passes"]
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("{}", "no list of stories"),
        ("3", "no list of stories"),
        ('{"userStories": {}}', "no list of stories"),
        ('{"userStories": []}', "empty list"),
        ('[\n"a"]', "prd.json:2: this story has no title"),
        ('{\n"userStories": [\n{"id" 1}]}', "prd.json:3: .* not valid JSON"),
        ('{"userStories": [\n', "prd.json:1: .* not valid JSON"),
        pytest.param("[" * 100_000, "prd.json is nested more than 200", id="deep"),
    ],
)
def test_faults(read, text, cause):
    with pytest.raises(LoopctlError, match=cause):
        read(text, "prd.json")
