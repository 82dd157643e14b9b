"""JSON whose tasks are inside features, epics or phases."""

import json

import pytest

from loopctl.model.plan_state import first_plan_state
from loopctl.tasks.merging.plans import merge_plans


def task(number, status="pending", **more):
    return {"id": number, "title": f"w{number}", "status": status, **more}


def needs(tasks):
    titles = {each.key: each.title for each in tasks}
    return {each.title: sorted(titles[key] for key in each.needs) for each in tasks if each.needs}


@pytest.mark.parametrize("outer", ["features", "epics", "phases", "milestones", "userStories"])
@pytest.mark.parametrize("inner", ["tasks", "stories", "user_stories"])
def test_a_group_without_a_status_is_no_task(root, plan_of, outer, inner):
    groups = [{"name": "Auth", inner: [task(1, "done"), task(2, "done")]}, {"name": "Pay", inner: [task(3)]}]
    plan = plan_of(json.dumps({outer: groups}), "p.json")
    plan.untick(plan.read()[1:2])
    plan.add("w4")
    assert [(t.name, t.section, t.done) for t in plan.read()] == [
        ("1 w1", "Auth", True),
        ("2 w2", "Auth", False),
        ("3 w3", "Pay", False),
        ("4 w4", "Pay", False),
    ]
    assert (plan.not_understood(), '"status" to "done"' in plan.tick_instruction()) == ([], True)


def test_a_feature_with_a_status_waits_for_its_tasks_and_hides_none(read):
    features = [
        task("F1", tasks=[task("A")]),
        task("F2", "done", tasks=[task("B")]),
        task("F3", tasks=["Try"]),
    ]
    tasks = read(json.dumps({"features": features}), "p.json")
    assert ([t.id for t in tasks if t.is_open], tasks[0].needs) == (["F1", "A", "B", "F3"], ("A",))
    assert tasks[-1].detail == "Tasks:\n- Try"


def test_groups_and_tasks_wait_for_each_other(read):
    phases = [
        {"id": 1, "epics": [{"tasks": [task(1), task(2, dependsOn=[1])]}]},
        {"id": 2, "dependsOn": [1], "tasks": [task(3)]},
        {"id": 3, "tasks": [task(4, dependsOn=[2]), task(5, notes="Depends on Phase 2")]},
    ]
    assert needs(read(json.dumps({"phases": phases}), "p.json")) == {
        "w2": ["w1"],
        "w3": ["w1", "w2"],
        "w4": ["w2"],
        "w5": ["w3"],
    }


def test_jobs_take_phases_in_turn(read):
    tasks = read(json.dumps({"phases": [{"tasks": [task(1), task(2)]}, {"tasks": [task(3)]}]}), "p.json")
    assert [t.id for t in first_plan_state("", tasks).but(is_side_by_side=True).ready.values()] == ["1", "2"]


def test_a_new_task_stays_out_of_a_deferred_group(plan_of):
    plan = plan_of(json.dumps({"epics": [{"name": "Cache (deferred)", "tasks": [task(1)]}]}), "p.json")
    plan.add("New")
    assert [t.is_open for t in plan.read()] == [False, True]


def test_tasks_under_a_key_that_is_not_read_are_named(plan_of):
    listed = [task(1, work=[task(2)], acceptanceCriteria=[task(3)])]
    plan = plan_of(json.dumps({"tasks": listed, "bugs": [task(4)], "phases": [{"name": "One"}]}), "p.json")
    assert [each.text for each in plan.not_understood()] == [
        'the 1 open task(s) under "bugs"',
        'the 1 open task(s) under "work"',
    ]


def test_two_jobs_finish_tasks_of_one_group_and_keep_their_notes():
    def plan(first, second):
        tasks = [task(1, first, notes=first), task(2, second, notes=second)]
        return json.dumps({"epics": [{"name": "Auth", "tasks": tasks}]}).encode()

    versions = plan("pending", "pending"), plan("done", "pending"), plan("pending", "done")
    assert merge_plans("p.json", *versions) == plan("done", "done")


def test_a_group_whose_tasks_were_deleted_is_no_new_task(plan_of, states):
    phases = [{"name": "One", "tasks": []}, {"name": "Two", "tasks": [task(1, subtasks=[], children=[])]}]
    assert states(json.dumps({"phases": phases}), "p.json") == "w1=open"
    plan = plan_of(json.dumps({"phases": phases[:1]}), "p.json")
    plan.may_be_emptied = True
    assert plan.read() == []
    assert states('{"stories": [{"title": "One", "tasks": []}]}', "p.json") == "One=open"


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("Future enhancements", "optional"),
        ("Deferred items", "optional"),
        ("Manual testing", "manual-testing"),
        ("Optional parameters", "open"),
    ],
)
def test_a_groups_name_applies_as_a_heading_does(states, name, state):
    assert states(json.dumps({"phases": [{"name": name, "tasks": [task(1)]}]}), "p.json") == f"w1={state}"


def test_risks_questions_and_test_cases_are_not_named_as_tasks(plan_of):
    listed = [task(1, testCases=[{"name": "Missing", "status": 404}])]
    notes = {"risks": [task("R1", "open")], "openQuestions": [task("Q1", "open")]}
    assert plan_of(json.dumps({"tasks": listed, **notes}), "p.json").not_understood() == []


@pytest.mark.parametrize(("tick", "state"), [({}, "open"), ({"passes": True}, "done")])
def test_a_story_is_the_same_task_before_and_after_its_first_status(states, tick, state):
    story = {"title": "Pay", "tasks": [{"title": "Model"}, {"title": "View"}], **tick}
    assert states(json.dumps({"userStories": [story]}), "p.json") == f"Pay={state}"
