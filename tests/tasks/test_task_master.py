import json

import pytest

from loopctl.errors import LoopctlError
from loopctl.tasks.formats import open_plan, usual_plan
from loopctl.tasks.merging.plans import merge_plans
from tests.support.files import write
from tests.support.looping import Run


def task(number, status="pending", needs=(), **more):
    return {"id": number, "title": f"Work {number}", "status": status, "dependencies": needs, **more}


def tagged(*tasks, **tags):
    return json.dumps({**tags, "master": {"tasks": tasks, "metadata": {}}}, indent=2)


@pytest.mark.parametrize("wrap", [tagged, lambda *tasks: json.dumps({"tasks": tasks})])
def test_subtasks_and_dependencies(read, wrap):
    parts = [task(1, "done"), task(2, needs=[1]), task(3, needs=[2])]
    tasks = read(
        wrap(
            task(1),
            task(2, "in-progress", [1], subtasks=parts, priority="high"),
            task(3, needs=["2.2"], details="How"),
            task(4, "cancelled", subtasks=[task(1)]),
            task(5, "blocked"),
        ),
        "tasks.json",
    )
    assert {t.id: set(t.needs) for t in tasks if t.is_open} == {
        "1": set(),
        "2": {"1", "2.2", "2.3"},
        "2.2": {"1"},
        "2.3": {"1", "2.2"},
        "3": {"2.2"},
        "5": set(),
    }
    assert (tasks[3].priority, tasks[5].detail, tasks[-1].labels) == (1, "Details:\nHow", ("needs-info",))


def test_what_is_not_understood_is_named(plan_of):
    plan = plan_of(tagged(task(1), task(2, "fertig"), task(3, needs=[9]), v2={"tasks": [task(1)]}), "t.json")
    assert [(t.labels, t.needs) for t in plan.read()] == [((), ()), (("needs-info",), ()), ((), ("1",))]
    assert [each[1:] for each in plan.not_understood()] == [
        ("unread", 'the 1 open task(s) under "v2"'),
        ("status", "fertig"),
        ("dependency", "9"),
    ]


def test_statuses_and_ids_of_other_types(read):
    tasks = read(tagged(task(1.0, False), task(2, True), task(3, needs=[{"id": 1}])), "t.json")
    assert [(t.id, t.done, t.needs) for t in tasks] == [
        ("1", False, ()),
        ("2", True, ()),
        ("3", False, ("1",)),
    ]


def test_a_new_task_has_the_shape_of_the_others(root, plan_of):
    plan_of(tagged(task(1, priority="high", subtasks=[task(7)])), "t.json").add("Work 2")
    added = json.loads((root / "t.json").read_text())["master"]["tasks"][-1]
    assert added == task(2, needs=[], description="", subtasks=[], priority="low")


def test_two_jobs_finish_subtasks_of_one_task():
    def plan(*statuses):
        return tagged(task(1, subtasks=[task(n, status) for n, status in enumerate(statuses, 1)])).encode()

    merged = merge_plans(
        "t.json", plan("pending", "pending"), plan("done", "pending"), plan("pending", "done")
    )
    assert merged == plan("done", "done")


def test_its_file_is_the_last_of_the_usual_names(root):
    (root / ".taskmaster/tasks").mkdir(parents=True)
    (root / ".taskmaster/tasks/tasks.json").write_text(tagged(task(1)))
    assert usual_plan(root) == ".taskmaster/tasks/tasks.json"
    (root / "fix_plan.md").write_text("- [ ] One")
    assert usual_plan(root) == "fix_plan.md"


PLAN, STATE = ".taskmaster/tasks/tasks.json", ".taskmaster/state.json"


def two_tags(*statuses):
    return tagged(task(1), v2={"tasks": [task(n, status) for n, status in enumerate(statuses, 7)]})


@pytest.mark.parametrize(
    ("state", "taken"), [('{"currentTag": "v2"}', "7"), ('{"currentTag": "gone"}', "1"), ("{}", "1")]
)
def test_the_current_tag_is_taken(root, state, taken):
    write(root, {PLAN: two_tags("pending"), STATE: state})
    plan = open_plan(root, PLAN)
    assert ([each.id for each in plan.read()], len(plan.not_understood())) == ([taken], 1)


def test_a_damaged_state_is_an_error_that_names_it(root):
    write(root, {PLAN: two_tags("pending"), STATE: "{"})
    with pytest.raises(LoopctlError, match=r"state\.json.*use-tag"):
        open_plan(root, PLAN).read()


def test_a_loop_keeps_its_tag(root):
    files = {PLAN: two_tags("pending"), STATE: '{"currentTag": "v2"}'}
    run = Run(root, files, plan=PLAN, check=["true"], no_defaults=True)
    assert run.respond({PLAN: two_tags("done"), STATE: "{}", "a.txt": "Work."}) == "complete"


def test_a_merge_reopens_nothing_under_the_tag():
    versions = two_tags("done", "pending"), two_tags("done", "pending"), two_tags("pending", "done")
    assert merge_plans(PLAN, *map(str.encode, versions), tag="v2").decode() == two_tags("done", "done")


@pytest.mark.parametrize("others", ["done", "pending"])
def test_no_other_tag_takes_the_place_of_one_that_is_emptied(root, others):
    rest = {"v2": {"tasks": [task(1, others, title="Other")]}}
    run = Run(root, {PLAN: tagged(task(1), **rest)}, plan=PLAN, check=["true"], no_defaults=True)
    assert run.respond({PLAN: tagged(**rest), "a.txt": "Work."}) == "complete"
    assert not run.loop.results.standing.agenda.entries


def test_deleting_the_tag_does_not_finish_the_loop(root):
    files = {PLAN: tagged(task(1, "done"), v2={"tasks": [task(1)]}), STATE: '{"currentTag": "v2"}'}
    run = Run(root, files, plan=PLAN, check=["true"], no_defaults=True)
    assert run.respond({PLAN: tagged(task(1, "done")), "a.txt": "Work."}) == "running"
