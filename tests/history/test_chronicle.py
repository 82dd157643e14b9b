import json

import pytest

from loopctl.history.activity import Tail
from loopctl.history.chronicle import read_chronicle
from loopctl.history.live_loops import Followed
from loopctl.loop import lifecycle
from loopctl.loop.events import Events
from loopctl.loop.recording import record
from loopctl.loop.run_transitions import add_spend
from loopctl.model.terms import Spend
from tests.support.looping import Run
from tests.support.relay import PLAN, checklist

UNSAFE, SAFE = "def run(text):\n    return eval(text)\n", "def run(text):\n    return int(text)\n"


def scanning(root, files, **settings):
    return Run(root, files, zero_security=True, checker="ast-grep", **settings)


def test_a_finding_that_comes_back_is_told_from_a_new_one_and_rewrites_follow_a_move(root):
    run = scanning(root, {"a.py": UNSAFE, "z.py": UNSAFE + "\n"}, stagnation_limit=0)
    run.respond({"a.py": SAFE})
    run.respond({"a.py": UNSAFE + "# again\n", "b.py": "import os\neval(os.name)\n"}, "<loopctl:done />")
    (root / "b.py").rename(root / "c.py")
    run.respond()
    chronicle = read_chronicle(run.store, run.loop)
    changes = [[(change, f.path) for change, f in step.findings] for step in chronicle.steps]
    assert changes == [[("fixed", "a.py")], [("returned", "a.py"), ("new", "b.py")], []]
    assert [(step.score, step.false_claim) for step in chronicle.steps] == [(1, False), (3, True), (3, False)]
    assert (chronicle.returned, chronicle.rewrites) == ({"a.py": 1}, {"a.py": 2, "c.py": 2})


def test_each_step_has_its_own_cost_and_no_time_from_an_interruption(root):
    run = scanning(root, {"a.py": UNSAFE})
    record(run.store, run.loop, add_spend, Spend(tokens=10, cost=1))
    run.respond({"b.py": SAFE})
    lifecycle.halt(run.store, "interrupted", "a test")
    record(run.store, run.loop, add_spend, Spend(tokens=15, cost=0.5))
    lifecycle.resume(run.store, None)
    journal = run.store.folder(run.loop.id) / "journal.jsonl"
    run.respond({"a.py": SAFE})
    # As if the first part had been a day ago.
    events = [json.loads(line) for line in journal.read_text().splitlines()]
    for event in events[:4]:
        event["at"] -= 86400
    events[0]["patch"]["running_since"] -= 86400
    journal.write_text("".join(json.dumps(event) + "\n" for event in events))
    steps = read_chronicle(run.store, run.loop).steps
    assert [(step.tokens, step.cost) for step in steps] == [(10, 1), (15, 0.5)]
    assert sum(step.seconds for step in steps) == pytest.approx(run.loop.status.earlier_seconds)
    assert all(0 < step.seconds < 3600 for step in steps)


def test_the_work_of_a_parked_task_is_no_part_of_the_next_diff(root):
    run = scanning(root, {PLAN: checklist("One", "Two"), "z.py": SAFE}, plan=PLAN)
    run.respond({"one.py": SAFE}, '<loopctl:blocked reason="Which one?" />')
    run.respond({"two.py": "two = 2\n", PLAN: checklist("One", "Two").replace("[ ] Two", "[x] Two")})
    chronicle = read_chronicle(run.store, run.loop)
    files = [[file.path for file in chronicle.changed_in(step)] for step in chronicle.steps]
    assert files == [["one.py"], [PLAN, "two.py"]]
    assert [step.tasks for step in chronicle.steps] == [("One",), ("Two",)]
    assert PLAN not in chronicle.rewrites


def test_the_task_in_hand_is_the_one_that_this_iterations_agent_named(root):
    run = scanning(root, {PLAN: checklist("One", "Two", "Three"), "z.py": SAFE}, plan=PLAN)
    folder = run.store.folder(run.loop.id)
    followed = Followed(folder)
    assert followed.task_in_hand() == ("Ready", "One")
    Events(folder, 1)("text", text="<loopctl:task>Three</loopctl:task>")
    followed.refresh()
    assert followed.task_in_hand() == ("In hand", "Three")
    run.respond(words="<loopctl:task>Two</loopctl:task>")
    followed.refresh()
    assert followed.task_in_hand() == ("In hand", "Two (attempt 2)")


def test_a_tail_waits_for_whole_lines_and_passes_over_spoiled_ones(tmp_path):
    tail, line = Tail(tmp_path), json.dumps({"version": 1, "event": "text"})
    assert tail.read() == []
    with (tmp_path / "events.jsonl").open("w", buffering=1) as log:
        log.write(f'{line}\n\0\0\n[]\n{{"version": 2}}\n{line[:9]}')
        log.flush()
        assert (len(tail.read()), tail.read()) == (1, [])
        log.write(f"{line[9:]}\n")
        assert len(tail.read()) == 1
