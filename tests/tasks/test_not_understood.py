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


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Cancel an order\n  Status: cancelled",
        "- [ ] Cancel an order\n  It then shows:\n  - **Status:** Skipped",
        "- ⬜ Cancel an order\n  Status: cancelled",
        "## Cancel an order\nIt then shows:\n- Total: 0\n- Status: cancelled",
        "## Orders\nThe page then shows:\n- Status: cancelled\n\n- [ ] Cancel an order",
    ],
)
def test_a_status_line_that_may_describe_the_feature_drops_no_task(plan_of, text):
    plan = plan_of(text)
    assert [(task.is_open, task.labels) for task in plan.read()] == [(True, ("needs-info",))]
    assert "status" in [each.kind for each in plan.not_understood()]


def test_a_headings_own_status_overrules_one_in_its_description(states):
    assert states("## Cancel\nIt then shows:\n- Status: completed\n\nStatus: todo") == "Cancel=open"


@pytest.mark.parametrize(
    ("text", "done", "named"),
    [
        ("## Phase 1\n- ✅ Two\n- ✅ Three", ["Two", "Three"], []),
        ("## Completed\n- ✅ Two\n- ✅ Three", ["Two", "Three"], []),
        ("## Accounts\n- ✅ T2 Two\n- ✅ T3 Three", ["Two", "Three"], []),
        ("## Accounts\n- ✅ Two\n- ✅ Three", [], []),
        ("## Phase 1\nGoals:\n- ✅ Fast", [], []),
        ("## Phase 1\nTasks:\n- ✅ Two", ["Two"], []),
        ("## Benefits\n- ✅ Fast", [], []),
        ("## In scope\n- ✅ FR-2: Two", [], []),
        ("\nTo build:\n- ✅ Two", [], [4]),
        ("## Completed\n- ✅ T1 One", [], []),
        ("## Success criteria\n- ✅ Fast", [], []),
        ("\nAcceptance criteria:\n- ✅ Fast", [], []),
        ("  - ✅ Fast", [], []),
    ],
)
def test_a_list_of_ticks_beside_boxes_is_read_or_named_only_if_it_is_work(plan_of, text, done, named):
    plan = plan_of(f"- [ ] T1 One\n{text}")
    assert [task.title for task in plan.read() if task.done] == done
    assert [each.line for each in plan.not_understood()] == named


@pytest.mark.parametrize("mark", ["[ ]", "⬜"])
@pytest.mark.parametrize("detail", ["Status: deferred", "- Owner: Ann\n  - **Status:** Won't do"])
def test_a_status_field_below_an_open_mark_defers_the_task(plan_of, mark, detail):
    plan = plan_of(f"- {mark} Add a cache\n  {detail}")
    assert ([(task.optional, task.labels) for task in plan.read()], plan.not_understood()) == (
        [(True, ())],
        [],
    )
