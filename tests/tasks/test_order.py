import json

import pytest

from loopctl.judge.task_acceptance import decide_ticks
from loopctl.model.plan_state import Given, first_plan_state
from loopctl.tasks.order import note_on_width


def checklist(text):
    """A line that begins with + is an open task."""
    return text.replace(";", "\n").replace("+", "- [ ] ") + "\n"


def rounds(plan):
    """The titles that jobs are offered together, until none is left."""
    found = []
    while ready := first_plan_state("", plan.read()).but(is_side_by_side=True).ready.values():
        found.append(" ".join(task.title.split()[0] for task in ready))
        places = [at for at, task in enumerate(plan.read()) if task.key in {each.key for each in ready}]
        plan.save(plan.with_ticks(plan.load(), places))
    return ", ".join(found)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Phase 1;+a;+b;## Phase 2: UI;+c;## Other;+d", "a b d, c"),
        ("## Stage 10;+a;## Stage 9;+b", "b, a"),
        ("## Milestone A;+a;## Milestone B;+b;## Final phase;+c", "a, b, c"),
        ("**Wave 1**;+a;;**Wave 2**;+b", "a, b"),
        ("- Step 1: go;  +a;- Step 2: on;  +b", "a, b"),
        ("+Phase 1;  +a;+Phase 2;  +b", "a, Phase, b, Phase"),
        ("+Step 1;+Step 2", "Step Step"),
        ("## Stage lighting;+a;## Step into a frame;+b", "a b"),
        ("## Phase 1;### Step 1;+a;### Step 2;+b;## Phase 2;### Step 1;+c", "a, b, c"),
        ("## Cart;### Step 1;+a;### Step 2;+b;## Login;### Step 1;+c;### Step 2;+d", "a c, b d"),
        ("## Now;### Phase 1;+a;## Then;### Phase 2;+b", "a, b"),
        ("## Phase 1;+T1 a (depends on T3);## Phase 2;+T2 b;+T3 c", "c, a, b"),
        ("## Phase 1;+a;  +m [manual-testing];- [ ]* o;## Phase 2;+b", "b"),
        ("## Phase 1;+a [needs-info];## Phase 2;+b", ""),
        (
            "## Phase 3: Cart;+T1 a;+T2 [P] b;+T3 [P] [US1] c;+T4 d;## Phase N: Polish;+T5 [P] e",
            "a, b c, d, e",
        ),
        ("### Tests;+T1 [P] a;+T2 [P] b;### Code;+T3 [P] c;  +d;  +e", "a b, d e, c"),
        ("+T1 a;+T2 b;+T3 c;  Dependencies: T1;+T4 d (blocked by T3)", "a b, c, d"),
        ("+a;+a;+b", "a b, a"),
    ],
)
def test_what_runs_together(plan_of, text, expected):
    assert rounds(plan_of(checklist(text))) == expected


def test_in_json_a_phase_holds_and_a_priority_only_goes_first(plan_of):
    stories = [
        {"title": t, "priority": n, "phase": p} for t, n, p in (("a", 2, 1), ("b", 1, 1), ("c", 0, "Phase 2"))
    ]
    assert rounds(plan_of(json.dumps(stories), "prd.json")) == "b a, c"


def test_a_job_may_not_remove_anothers_task(read):
    agenda = first_plan_state("", read(checklist("+a;+b"))).but(given=Given(number="1", last_number=2))
    ticks = decide_ticks(agenda, read(checklist("- [x] a;+found")), is_sound=True, may_delete=False)
    assert ([task.title for task in ticks.agenda.missing], ticks.accepted) == (["b"], [])


def test_one_job_is_offered_every_phase(read):
    assert len(first_plan_state("", read(checklist("## Phase 1;+a;## Phase 2;+b"))).ready) == 2


@pytest.mark.parametrize(
    ("text", "jobs", "said"),
    [
        ("+a;+b", 2, ""),
        ("+a;+b", 8, "only 2 open"),
        ("+T1 a;+T2 b (depends on T1);+T3 c (depends on T2)", 2, "3 of its 3"),
        ("## Phase 1;+a;## Phase 2;+b;+c;## Phase 3;+d", 2, "3 of its 4"),
        ("## Phase 1;+a;+b;## Phase 2;+c;+d", 2, ""),
        ("+T1 a (depends on T2);+T2 b (depends on T1)", 2, ""),
    ],
)
def test_a_narrow_plan_is_named(read, text, jobs, said):
    note = note_on_width(read(checklist(text)), jobs)
    assert said in note
    assert bool(note) == bool(said)
