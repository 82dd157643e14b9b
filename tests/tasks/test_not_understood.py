from types import SimpleNamespace

import pytest

from loopctl.loop.planning import first_agenda
from loopctl.views.tasks import listing, tasks_document

PLAN = """# Plan
- [x] One
- Two has no box
- [QA] Three
- [ ] Four (depends on T9)
  - a note
  - TODO: also a note

## Risks
- ⏳ Five
- ✅ nothing to do
- Six [ ]

### Task 7: Seven
## Remaining tasks
1. Eight
"""


def test_lines_that_look_like_tasks_are_named(plan_of):
    plan = plan_of(PLAN)
    document = tasks_document("plan.md", plan.read(), None, None, plan.not_understood())
    kinds = {each["line"]: each["kind"] for each in document["not_understood"]}
    assert kinds == dict.fromkeys([3, 10, 12, 14, 16], "unread") | {4: "status", 5: "dependency"}
    assert "Not read as a task. If it is one, write it like the others:\n   3  - Two has" in listing(document)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# Plan\n### Task 1: Log in\n- ✅ Returns 200", 2),
        ("- [x] One\n## Phase 2\n- Two", 3),
        ("- ✅ One\n## Login\n- Two\n## Notes\n- a note", 3),
        ("| Task | Status |\n|-|-|\n| One | done |\n| Two |", 4),
    ],
)
def test_a_plan_that_looks_finished_names_the_rest(plan_of, text, line):
    assert [each[:2] for each in plan_of(text).not_understood()] == [(line, "unread")]


def test_the_first_message_names_them(root, plan_of):
    plan_of(PLAN)
    _, notes = first_agenda(SimpleNamespace(root=str(root), folder=""), "plan.md")
    assert [note.partition(":")[0] for note in notes] == [
        "plan.md, lines 3, 10, 12, 14, 16",
        "plan.md, line 4",
        "plan.md, line 5",
    ]
