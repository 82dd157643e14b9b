import json

import pytest

from loopctl.model.plan_state import first_plan_state
from loopctl.tasks.plan import NotUnderstood

THREE = "1. [ ] Parse and check\n2. [ ] Print\n3. [ ] Store\n"


def needs(tasks):
    lines = {task.key: task.line for task in tasks}
    return {task.line: sorted(lines[key] for key in task.needs) for task in tasks if task.needs}


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        (" (depends on 1)", [1]),
        (" (after #1 and #3)", [1, 3]),
        (" after Task 2", [2]),
        (", requires tasks 1-3", [1, 2, 3]),
        (" [needs: 1, 2]", [1, 2]),
        (" — blocked by step 2", [2]),
        (" (depends on Parse and check)", [1]),
        (' after "Print"', [2]),
        ("\n   - **Depends on:** Task 1 (the parser), Store", [1, 3]),
        ("\n   - _Depends on: 2_", [2]),
        ("\n   Prerequisites:\n   - Task 1\n   - Print", [1, 2]),
        ("\n   Dependencies: None", []),
        (" requires 2", [2]),
        (" (dep: 2)", [2]),
        (" (depends #1 #3)", [1, 3]),
        (" once Task 2 is done", [2]),
        (" (requires completion of Task 1 or Task 2)", [1, 2]),
        (" (needs both 1 and 3)", [1, 3]),
        (" (waiting on #2)", [2]),
        (" once 2 users agree", []),
        (" and retry after 3 failures", []),
        (" and stop after 3", []),
        (" (needs 2 cores, requires S3)", []),
        (", which requires Python 3", []),
        (" with a size that depends on the screen", []),
        (" (not blocked by 1)", []),
    ],
)
def test_wordings(plan_of, words, lines):
    plan = plan_of(f"{THREE}4. [ ] Ship{words}\n")
    assert (needs(plan.read()).get(4, []), plan.not_understood()) == (lines, [])


@pytest.mark.parametrize(
    "form", ["- [ ] {} Work", "{} [ ] Work", "- [ ] Task {}: work", "- [ ] **{}** work", "- ⬜ {} Work"]
)
def test_numbered_parts_need_no_indent(read, form):
    numbers = ["1", "1.1", "1.1.1", "1.2", "2", "2.1"]
    dotted = [number + "." * ("." not in number and "Task" not in form) for number in numbers]
    assert needs(read("\n".join(map(form.format, dotted)))) == {1: [2, 4], 2: [3], 5: [6]}


def test_a_section_waits_for_another(read):
    text = "### Task 1: Parse\n1. [ ] a\n2. [ ] b\n### Task 2: Print\n**Depends on:** Task 1\n1. [ ] c\n"
    assert needs(read(f"{text}### Phase 3\n- [ ] d (after Task 2)")) == {6: [2, 3], 8: [6]}


def test_a_list_of_dependencies_and_a_titles_object(read):
    text = "- [ ] T1 Print\n- [ ] T2 Write the parser\n- [ ] T3 Ship (needs the parser)\n"
    assert needs(read(f"{text}## Dependencies\n- **T1** depends on T2")) == {1: [2], 3: [2]}


def test_a_column_of_dependencies(read):
    rows = "| P1-1 | a | todo | — |\n| P1-2 | b | todo | P1-1 |\n| P1-3 | c | todo | P1-1, P1-2 |"
    assert needs(read(f"| ID | Task | Status | Depends |\n|-|-|-|-|\n{rows}")) == {4: [3], 5: [3, 4]}


def test_an_unclear_dependency_waits_for_what_is_above(plan_of):
    lines = ["T1 a", "T2 b (after T4)", "T3 c (manual)", "T4 d (depends on T9)", "T5 e (depends on the API)"]
    plan = plan_of("".join(f"- [ ] {line}\n" for line in lines))
    assert needs(plan.read()) == {2: [4], 4: [1], 5: [2, 4]}
    assert plan.not_understood() == [
        NotUnderstood(4, "dependency", "T9"),
        NotUnderstood(5, "dependency", "the API"),
    ]


def test_unclear_dependencies_cost_one_need_each(read):
    tasks = read("".join(f"- [ ] Work {n} (depends on T0)\n" for n in range(500)))
    assert sum(len(task.needs) for task in tasks) == 499


def test_what_depends_on_a_deferred_task_is_left_for_a_person(read):
    _, task = read("- [deferred] T1 Cache\n- [ ] T2 Tune it (depends on T1)")
    assert task.labels == ("needs-info",)
    assert "T1 Cache" in task.reason


def test_a_task_may_say_what_it_blocks(read):
    text = (
        "- [ ] T1 a\n- [ ] T2 b (blocks T1)\n- [ ] T3 c\n  **Blocks:** T1, T2\n- [ ] T4 Draw blocks 1 and 2"
    )
    assert needs(read(text)) == {1: [2, 3], 2: [3]}


@pytest.mark.parametrize(
    "text",
    [
        "\n\n- [ ] T1 a\n- [ ] T2 b (blocked on T1)",
        "\n\n- [ ] T1 a\n- [BLOCKED by T1] T2 b",
        "| ID | Task | Status |\n|-|-|-|\n| T1 | a | todo |\n| T2 | b | ⛔ Blocked by T1 |",
    ],
)
def test_blocked_by_a_task_needs_no_person(read, text):
    tasks = read(text)
    assert (needs(tasks), tasks[1].labels) == ({4: [3]}, ())


@pytest.mark.parametrize("key", ["title", "description", "notes", "details", "acceptanceCriteria"])
@pytest.mark.parametrize(
    ("words", "needed", "named"),
    [
        ("Ship it. Depends on US-002", ["US-002"], []),
        ("Ship (after US-001 and US-002)", ["US-001", "US-002"], []),
        ("Blocked by: Print", ["US-002"], []),
        ("Depends on US-009", ["US-001", "US-002"], ["dependency"]),
        ("Save a draft after step 2", [], ["prose"]),
        ("Retry after 2 failures, which requires S3", [], []),
    ],
)
def test_wordings_in_json(plan_of, key, words, needed, named):
    stories = [{"id": f"US-00{n}", "title": title} for n, title in enumerate(["Parse", "Print", "Ship"], 1)]
    plan = plan_of(json.dumps([*stories[:2], stories[2] | {key: words}]), "p.json")
    assert (list(plan.read()[2].needs), [each.kind for each in plan.not_understood()]) == (needed, named)


def test_a_story_may_say_what_it_blocks_and_its_steps_are_its_own(read):
    stories = [{"id": "T1"}, {"id": "T2", "notes": "Blocks T1", "steps": ["Log in", "After step 1, log out"]}]
    assert [task.needs for task in read(json.dumps(stories), "p.json")] == [("T2",), ()]


@pytest.mark.parametrize("words", ["after step 2", "once stage 2 is done", "that needs item 2"])
def test_a_step_within_a_sentence_is_prose_and_is_named(plan_of, words):
    plan = plan_of(f"1. [ ] Save a draft {words}\n2. [ ] Submit (after step 1)")
    assert (needs(plan.read()), [each[:2] for each in plan.not_understood()]) == ({2: [1]}, [(1, "prose")])


def test_it_is_a_dependency_in_a_plan_that_calls_its_tasks_steps(read):
    assert needs(read("- [ ] Step 1: Build\n- [ ] Step 2: Deploy after step 1")) == {2: [1]}


def phases(size, done, heading="## Phase 2", first="", second=""):
    boxes = [f"- [{'x' if n in done else ' '}] T{n} Work {first * (n < size)}" for n in range(2 * size)]
    return "\n".join(["## Phase 1", *boxes[:size], heading, *(box + second for box in boxes[size:])])


def groups(size, done):
    tasks = [{"id": f"T{n}", "passes": n in done} for n in range(2 * size)]
    return json.dumps([{"id": "A", "tasks": tasks[:size]}, {"needs": ["A"], "tasks": tasks[size:]}])


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("p.md", lambda *given: phases(*given, heading="## Phase 2\nDepends on: Phase 1")),
        ("p.md", lambda *given: phases(*given, second="(after Phase 1)")),
        ("p.md", lambda *given: phases(*given, first="(blocks Phase 2)")),
        ("p.md", lambda *given: phases(*given).replace("Phase 1", "Phase 1: Setup")),
        ("p.json", groups),
    ],
)
def test_a_phase_waits_for_all_of_another_at_a_cost_that_does_not_grow_with_it(read, name, form):
    assert {max(len(task.needs) for task in read(form(size, ()), name)) for size in (30, 90)} == {20}
    left = first_plan_state(name, read(form(30, set(range(30)) - {15}), name))
    assert [task.id for task in left.ready.values()] == ["T15"]


@pytest.mark.parametrize(("mark", "is_held"), [("deferred", True), ("manual", False)])
def test_what_needs_a_person_amid_a_long_phase_is_not_passed_over(read, mark, is_held):
    last = read(phases(30, (), second="(after Phase 1)").replace("T15 Work", f"T15 Work ({mark})"))[-1]
    assert (bool(last.labels), "T15" in last.needs) == (is_held, not is_held)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("Requires login", []),
        ("After login, show the cart", []),
        ("After 2, give up", []),
        ("Waits for the server to respond", []),
        ("Dependencies:\n- express\n- zod", []),
        ("Prerequisites: Node 18", []),
        ("Depends on nothing", []),
        ("After step 1, show the summary", ["prose"]),
        ("Depends on the user's role", ["prose"]),
    ],
)
def test_what_a_story_says_of_the_product_is_no_dependency(plan_of, words, named):
    stories = [
        {"id": "US-1", "title": "Login"},
        {"id": "US-2"},
        {"id": "US-3", "acceptanceCriteria": [words]},
    ]
    plan = plan_of(json.dumps(stories), "p.json")
    assert (plan.read()[2].needs, [each.kind for each in plan.not_understood()]) == ((), named)


@pytest.mark.parametrize(
    ("first", "second", "needed", "named"),
    [
        ({}, [1], [(), ("1",)], ["prose"]),
        ({"dependencies": []}, [], [(), ()], ["prose"]),
        ({"dependencies": [2]}, [], [("2",), ()], []),
    ],
)
def test_words_add_no_later_task_to_a_list_of_dependencies(plan_of, first, second, needed, named):
    stub = {"id": 1, "details": "Use a stub. Drop it once Task 2 is done."} | first
    plan = plan_of(json.dumps([stub, {"id": 2, "dependencies": second}]), "p.json")
    assert ([t.needs for t in plan.read()], [each.kind for each in plan.not_understood()]) == (needed, named)
