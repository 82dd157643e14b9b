import pytest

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
