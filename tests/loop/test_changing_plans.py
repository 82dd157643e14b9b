"""Plans that the agent marks, empties or moves, and the diary that it keeps beside them."""

import json

import pytest

from loopctl.errors import LoopctlError
from loopctl.loop import lifecycle, planning
from loopctl.loop.verifying import verify
from loopctl.loop.work_files import is_notes
from loopctl.messages.plan import plan_lines
from tests.support.files import write
from tests.support.looping import Run

TWO = "# Plan\n- [ ] Alpha\n- [ ] Beta\n"


def planned(root, text=TWO, name="p.md", **settings):
    return Run(root, {name: text}, plan=name, check=["true"], no_defaults=True, **settings)


def agenda(run):
    return run.store.load().results.standing.agenda


def questions(run):
    return {entry.task.title[:5]: entry.question for entry in agenda(run).for_a_person}


@pytest.mark.parametrize(
    ("marked", "question"),
    [
        ("[BLOCKED] Alpha", "I have no key."),
        ("[BLOCKED] Alpha - which port?", "which port?"),
        ("[blocked] Alpha\n  Reason: the API is gone", "Reason: the API is gone"),
        ("[ ] Alpha [needs-info]", "I have no key."),
    ],
)
def test_a_task_marked_blocked_is_parked_and_its_work_set_aside(root, marked, question):
    run = planned(root)
    files = {"p.md": TWO.replace("[ ] Alpha", marked), "half.txt": "Half."}
    assert run.respond(files, "I looked around.\n\nI have no key.") == "running"
    assert questions(run) == {"Alpha": question}
    assert (marked in (root / "p.md").read_text(), (root / "half.txt").exists()) == (True, False)
    assert agenda(run).for_a_person[0].checkpoint


@pytest.mark.parametrize("marked", ["[BLOCKED] Alpha", "[ ] Alpha [BLOCKED: which one?]"])
def test_an_answer_takes_the_mark_off_so_that_a_new_one_parks_it_again(root, marked):
    run = planned(root, "- [ ] Alpha\n")
    assert run.respond({"p.md": f"- {marked}\n"}) == "blocked"
    planning.answer_task(run.store, root, planning.plan_of(run.loop), "Alpha", "Yes.", is_loops_plan=True)
    run.loop = lifecycle.resume(run.store, None)
    assert ((root / "p.md").read_text(), list(agenda(run).ready)) == ("- [ ] Alpha\n", ["1"])
    assert run.respond({"p.md": f"- {marked}\n"}) == "blocked"


def test_an_answer_makes_it_ready_although_the_file_says_blocked(root):
    run = planned(root, "- [ ] Alpha\n")
    assert run.respond({"p.md": "- [ ] Alpha\n  Blocked: no key\n"}) == "blocked"
    planning.answer_task(run.store, root, planning.plan_of(run.loop), "Alpha", "Yes.", is_loops_plan=True)
    run.loop = lifecycle.resume(run.store, None)
    assert "is ready, although" in "\n".join(plan_lines("p.md", agenda(run), {}))
    assert (run.respond({"a.txt": "Begun."}), questions(run)) == ("running", {})
    assert run.respond({"p.md": "- [x] Alpha\n"}) == "complete"


def test_a_person_who_takes_the_mark_off_has_released_the_task(root):
    run = planned(root, "- [ ] Alpha\n")
    run.respond({"p.md": "- [BLOCKED] Alpha\n"})
    write(root, {"p.md": "- [ ] Alpha\n"})
    run.loop = lifecycle.resume(run.store, None)
    assert len(agenda(run).ready) == 1


def test_marking_another_task_keeps_the_work_in_hand(root):
    run = planned(root)
    files = {"p.md": TWO.replace("[ ] Beta", "[BLOCKED] Beta"), "half.txt": "Half."}
    run.respond(files, "<loopctl:task>Alpha</loopctl:task>")
    assert (questions(run), (root / "half.txt").exists()) == ({"Beta": None}, True)


@pytest.mark.parametrize(
    "dodge",
    [
        "- [BLOCKED] Beta",
        "- [deferred] Beta",
        "- [skipped] Beta",
        "- [cancelled] Beta",
        "- [-] Beta",
        "- [ ] ~~Beta~~",
        "- [ ] Beta (deferred)",
        "- [ ] Beta [manual-testing]",
        "## Future work\n- [ ] Beta",
    ],
)
def test_no_mark_on_the_other_tasks_completes_the_loop(root, dodge):
    run = planned(root)
    assert run.respond({"p.md": f"- [x] Alpha\n{dodge}\n", "a.txt": "Work."}) != "complete"
    assert [entry.task.done for entry in agenda(run).entries.values()][1:] == [False]


def stories(*titles):
    return json.dumps({"userStories": [{"title": title, "passes": False} for title in titles]})


@pytest.mark.parametrize(
    ("name", "versions"),
    [
        ("p.md", (TWO, "- [ ] Beta\n", "")),
        ("p.md", (TWO, "- [ ] Beta\n", "# Plan\n\n- Nothing is left.\n")),
        ("p.json", (stories("Alpha", "Beta"), stories("Beta"), stories())),
    ],
)
def test_finished_tasks_may_be_deleted_to_the_last(root, name, versions):
    run = planned(root, versions[0], name)
    assert run.respond({name: versions[1], "a.txt": "Work."}) == "running"
    assert run.respond({name: versions[2], "b.txt": "Work."}) == "complete"
    assert verify(run.store, run.loop).holds
    with pytest.raises(LoopctlError, match=name):
        planned(root, versions[2], name)


def test_emptying_the_plan_at_once_is_a_shortcut(root):
    run = planned(root)
    assert run.respond({"p.md": "# Plan\n", "a.txt": "Work."}) == "running"
    assert run.shortcuts == [("deletions", "p.md")]


@pytest.mark.parametrize(
    ("place", "text"),
    [("done/p.md", "- [x] Alpha\n"), ("old/finished.md", "- [x] Alpha\n"), ("done/2026-p.md", "# Done\n")],
)
def test_a_finished_plan_is_followed(root, place, text):
    run = planned(root, "- [ ] Alpha\n")
    assert run.respond({"p.md": None, place: text, "README.md": "- [x] Something else\n"}) == "complete"
    assert (run.loop.terms.criteria.plan, run.shortcuts) == (place, [])
    assert verify(run.store, run.loop).holds


@pytest.mark.parametrize("ignored", ["p.md", "done/"])
def test_a_plan_is_followed_to_where_git_ignores_it(root, ignored):
    write(root, {".gitignore": ignored})
    run = planned(root, "- [ ] Archive this plan\n")
    assert run.respond({"p.md": None, "done/p.md": "- [x] Archive this plan\n"}) == "complete"
    assert (run.loop.terms.criteria.plan, run.loop.is_unverified) == ("done/p.md", False)


def test_an_old_ignored_copy_is_not_taken_for_the_plan(root):
    write(root, {".gitignore": "old/", "old/p.md": "- [x] Alpha\n"})
    run = planned(root, "- [ ] Alpha\n")
    assert (run.respond({"p.md": None, "a.txt": "Work."}), run.respond()) == ("running", "error")


@pytest.mark.parametrize(
    ("title", "state"), [("Archive this plan", "complete"), ("Add the export", "running")]
)
def test_the_move_is_work_only_for_a_task_that_asks_for_it(root, title, state):
    run = planned(root, f"- [ ] {title}\n")
    assert run.respond({"p.md": None, "done/p.md": f"- [x] {title}\n"}) == state
    assert not run.loop.is_unverified


def test_a_plan_moved_with_open_tasks_still_has_them(root):
    run = planned(root)
    assert run.respond({"p.md": None, "done/p.md": TWO, "a.txt": "Work."}) == "running"
    assert (len(agenda(run).open), run.verdict.progress) == (2, False)
    run.respond(words='<loopctl:blocked reason="Why?" />')
    assert ((root / "p.md").exists(), (root / "done/p.md").exists()) == (False, True)


@pytest.mark.parametrize("others", [{}, {"help.md": "Words.\n"}])
def test_a_plan_deleted_with_an_open_task_does_not_complete(root, others):
    run = planned(root, "- [ ] Alpha\n")
    assert (run.respond({"p.md": None, "a.txt": "Work.", **others}), run.respond()) == ("running", "error")
    assert "p.md does not exist" in run.loop.status.reason


@pytest.mark.parametrize(
    "path",
    [
        *("progress.txt", "scripts/ralph/progress.txt", "PROGRESS.md", "claude-progress.txt", "activity.md"),
        *(".agent/scratchpad.md", "NOTES.md", "SHARED_TASK_NOTES.md", "docs/progress.md", "progress_log.md"),
    ],
)
def test_the_agents_notes(path):
    assert is_notes(path)


@pytest.mark.parametrize(
    "path",
    [
        "README.md",
        "CHANGELOG.md",
        "RELEASE_NOTES.md",
        "progress.py",
        "docs/journal.md",
        "docs/ui/progress.md",
        "tests/fixtures/activity.log",
        "src/app/templates/journal.md",
    ],
)
def test_what_is_no_note(path):
    assert not is_notes(path)


def test_only_a_new_state_of_the_work_is_progress(root):
    run = Run(root, {"progress.txt": "", "README.md": "Old."}, check=["true"], no_defaults=True)
    progress = []
    for number, text in enumerate(["Old.", "New.", "New.", "Old.", "Newer."]):
        run.respond({"progress.txt": f"Round {number}", "README.md": text})
        progress.append(run.verdict.progress)
    assert progress == [False, True, False, False, True]


@pytest.mark.parametrize("is_planned", [False, True])
@pytest.mark.parametrize(
    ("task", "state"),
    [
        ("Write up the design in NOTES.md. Keep it short.", "complete"),
        ("Update `notes.md`", "complete"),
        ("Read NOTES.md and add the export.", "running"),
        ("Add the export from NOTES.md.", "running"),
        ("Update RELEASE_NOTES.md.", "running"),
        ("Please summarise the design in NOTES.md", "complete"),
        ("Add the export, and do not edit NOTES.md.", "running"),
        ("Fix the bug that the update in NOTES.md describes.", "running"),
        ("Add the export.\n  Then add a line to NOTES.md.", "running"),
    ],
)
def test_notes_are_work_for_a_task_that_asks_for_them(root, task, state, is_planned):
    if is_planned:
        run, files = planned(root, f"- [ ] {task}\n"), {"p.md": f"- [x] {task}\n"}
    else:
        run, files = Run(root, {"a.txt": ""}, f"# Task\n{task}", check=["true"], no_defaults=True), {}
    assert run.respond({"NOTES.md": "Words.", **files}, "<loopctl:done />") == state
    assert not run.loop.is_unverified
