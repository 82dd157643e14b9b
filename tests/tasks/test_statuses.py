import json
import random
import time

import pytest

from loopctl.model.tasks import plain, without_blocked_tag
from loopctl.tasks.merging.plans import merge_plans
from loopctl.tasks.statuses import Status, status_in

TABLE = "| Task | Status |\n|---|---|\n| One | {} |\n| Two | {} |\n| Three | {} |\n"
HEADINGS = (
    "# Plan\nStatus: Draft\n\n## One\n**Status:** {}\n\n## Two\n**Status:** {}\n\n## Three\n**Status:** {}\n"
)
BEFORE = "- {} One\n- {} Two\n- {} Three\n"
AFTER = "1. One {}\n2. Two {}\n3. Three {}\n"


def stories(key, wrap):
    listed = [{"id": n, "title": title, key: "@"} for n, title in enumerate(["One", "Two", "Three"], 1)]
    return (
        json.dumps(wrap(listed), indent=1).replace("{", "{{").replace("}", "}}").replace('"@"', "{}") + "\n"
    )


FORMS = pytest.mark.parametrize(
    ("name", "form", "done", "todo"),
    [
        ("p.md", BEFORE, "[done]", "[todo]"),
        ("p.md", BEFORE, "[DONE]", "[TODO]"),
        ("p.md", BEFORE, "☑", "☐"),
        ("p.md", BEFORE.replace("- ", ""), "☑", "☐"),
        ("p.md", BEFORE, "✅", "⬜"),
        ("p.md", BEFORE, "DONE:", "TODO:"),
        ("p.md", AFTER, "✅", "⬜"),
        ("p.md", AFTER, "(done)", "(pending)"),
        ("p.md", TABLE, "Complete", "Not started"),
        ("p.md", TABLE, "✅ **Done**", "⬜ **Todo**"),
        ("p.md", TABLE, "☑", "☐"),
        ("p.md", HEADINGS, "COMPLETE", "NOT STARTED"),
        (
            "p.md",
            "1. One\n   - Status: {}\n2. Two\n   - Status: {}\n3. Three\n   - Status: {}\n",
            "done",
            "todo",
        ),
        ("p.json", stories("Status", lambda all: {"features": all}), '"Done"', '"Todo"'),
        ("p.json", stories("completed", lambda all: all), "true", "false"),
        ("p.json", stories("status", lambda all: {"master": {"tasks": all}}), '"done"', '"pending"'),
    ],
)


@FORMS
def test_a_form_is_read_unticked_and_added_to(root, plan_of, states, name, form, done, todo):
    assert states(form.format(done, done, todo), name) == "One=done Two=done Three=open"
    plan = plan_of(form.format(done, done, todo), name)
    assert not plan.not_understood()
    assert done.strip('":()').replace("*", "") in plan.tick_instruction()
    plan.untick(plan.read()[1:2])
    assert (root / name).read_text() == form.format(done, todo, todo)
    plan.add("Four")
    plan.add("Five", "More", ["manual-testing"], ["true"])
    assert (
        states((root / name).read_text(), name)
        == "One=done Two=open Three=open Four=open Five=manual-testing"
    )
    assert plan.read()[-1].proofs == ("true",)


@FORMS
def test_a_form_is_merged(name, form, done, todo):
    versions = (todo, todo, todo), (done, todo, todo), (todo, done, todo)
    merged = merge_plans(name, *(form.format(*marks).encode() for marks in versions))
    assert merged.decode() == form.format(done, done, todo)
    reopened = merge_plans(name, *(form.format(*versions[n]).encode() for n in (1, 1, 2)))
    assert reopened.decode() == form.format(done, done, todo)


@FORMS
def test_a_form_is_the_same_however_it_is_saved(root, plan_of, states, name, form, done, todo):
    chance = random.Random(form + done)
    for _ in range(6):
        text = form.format(done, done, todo)
        if name.endswith(".md"):
            spaces = [" ", "\xa0", "\u202f", "\u3000", " \u200b", "\u2060 ", "\x1b[32m "]
            text = "".join(chance.choice(spaces) if c == " " else c for c in text)
            text = "".join(c + chance.choice(["", "\ufe0f"]) * (c in "☑✅⬜") for c in text)
            text = text.replace("ne", "n\u200be").replace("\n", chance.choice(["\n", "  \n"]))
        text = text.replace("\n", chance.choice(["\n", "\r\n", "\r"]))
        data = text.encode(encoding := chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
        assert states(data, name) == "One=done Two=done Three=open", text
        plan = plan_of(data, name)
        plan.untick(plan.read()[:1])
        after = (root / name).read_bytes()
        assert states(after, name) == "One=open Two=done Three=open", text
        assert after.decode(encoding).partition("Two")[2] == text.partition("Two")[2]


@pytest.mark.parametrize(
    ("status", "values"),
    [
        (Status.DONE, ["DONE", "Done ✅", "✔️", "**Complete** (abc123)", "done 2025-01-02", "Merged in #3"]),
        (Status.OPEN, ["", "-", "Not done", "⏸️ Not Started", "to-do", "❌"]),
        (Status.STARTED, ["in_progress", "In-Progress", "inProgress", "✅ Partial", "🚧"]),
        (Status.BLOCKED, ["Blocked: no key", "on hold", "⛔"]),
        (Status.DEFERRED, ["Won't do", "canceled", "N/A"]),
        (
            Status.UNKNOWN,
            ["fertig", "done?", "Done, but not tested", "done-ish", "90% done", "Complete rewrite"],
        ),
        (Status.UNKNOWN, ["Implemented, needs tests", "Done - tests missing", "✅ 2 of 5", "✅ / ❌"]),
        (Status.DONE, ["Done: added the missing index", "✅ 5 of 5", "√"]),
        (Status.OPEN, ["⬜ Complete", "❌ Implemented", "To be done"]),
    ],
)
def test_vocabulary(status, values):
    assert {value: status_in(value).status for value in values} == dict.fromkeys(values, status)


@pytest.mark.parametrize(
    "text",
    [
        "- [BLOCKED: no key] One",
        "- [ ] One (blocked: no key)",
        "- [ ] One — BLOCKED: no key",
        "- [ ] BLOCKED: no key",
        "- [blocked] One\n  Blocked: no key",
        "- [ ] One\n  - **Status**: Blocked - no key",
        "| Task | Status |\n|-|-|\n| One | ⛔ Blocked (no key) |",
        "## One\nStatus: blocked, no key",
    ],
)
def test_a_blocked_task_has_its_reason(read, text):
    (task,) = read(text)
    assert task.labels == ("needs-info",)
    assert "no key" in task.reason


@pytest.mark.parametrize(
    ("state", "titles"),
    [
        (
            "optional",
            ["Cache (deferred)", "Cache - DEFERRED (v2)", "[SKIPPED] Cache", "~~Cache~~", "Won't do: cache"],
        ),
        ("manual-testing", ["Look (manual)", "MANUAL: look", "Manually verify it", "Manual test on a phone"]),
        (
            "manual-testing",
            ["Sign (manual, needs a card)", "Pay — requires manual testing", "Manually deploy"],
        ),
        ("open", ["Add modes (manual, auto)", "Manually added rows are lost"]),
        ("manual-testing", ["[Human] Sign it", "Check the layout by hand", "Deploy - manual step"]),
        (
            "open",
            ["Write the user manual", "Add a legend to the chart", "Deferred loading", "Done", "Review"],
        ),
        ("open", ["Handle states (cancelled, paid)", "Fix skipped tests", "Manual entry code is shown"]),
        ("open", ["Print `(deferred)`", "Blocked users cannot post", "Test that users can sort by hand"]),
        ("open", ["Scripts - deferred loading", "~~Redis~~ Postgres cache", "Skip: add the button"]),
    ],
)
def test_what_a_title_says(states, state, titles):
    assert [states(f"- [ ] {title}") for title in titles] == [f"{title}={state}" for title in titles]


@pytest.mark.parametrize(
    ("above", "state"),
    [
        ("## Deferred", "optional"),
        ("## Out of scope", "optional"),
        ("## Speed ⏸️ DEFERRED", "optional"),
        ("## Speed\nStatus: cancelled", "optional"),
        ("## Deferred / Future", "optional"),
        ("## Deferred (ask Al first)", "optional"),
        ("## Blocked", "needs-info"),
        ("**Manual steps:**", "manual-testing"),
        ("## Deferred loading", "open"),
        ("## Legend", "open"),
        ("# [WIP] Plan", "open"),
        ("## Phase 1 ✅\nStatus: done", "open"),
    ],
)
def test_what_a_heading_says(states, above, state):
    assert states(f"{above}\n- [ ] One\n- [x] Two") == f"One={state} Two=done"


@pytest.mark.parametrize(
    "legend",
    [
        "## Legend\n- [ ] To do\n- [~] In progress\n- [x] Done\n## Tasks",
        "- [ ] Not started\n- [x] Completed (and tested)",
        "- [ ] = nobody has it\n- [x] = all over",
        "[ ] todo · [~] partial · [x] done\n",
        "**Key:**\n- [ ] Work that is not started\n- [x] Work that is done\n- [!] Ask Al\n",
        "## Status legend\n- ✅ **Done**: tested\n- 🟡 **In Progress**: begun\n- ⬜ **Planned**: soon\n# W",
        "## Priority legend\n- 🔴 P0: now\n- 🟡 P1: soon\n- 🟢 P2: some day\n# Work",
        "## Legend\n- 🟢 proposed\n- 🔵 in_progress — begun\n- ✅ done — handed in\n# Work",
        "| Mark | Meaning |\n|-|-|\n| [ ] | Open |\n| [x] | Done |\n",
        "| Status | Meaning |\n|-|-|\n| todo | Nobody has it |\n",
    ],
)
def test_a_legend_is_no_task(plan_of, legend):
    plan = plan_of(f"{legend}\n- [ ] Real\n")
    assert ([task.title for task in plan.read()], plan.not_understood()) == (["Real"], [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [ ] Active tasks\n- [ ] Completed tasks", "Active tasks=open Completed tasks=open"),
        ("- [x] Active tasks\n- [ ] Completed tasks", "Active tasks=done Completed tasks=open"),
        ("## API key\n- [x] A new one\n- [ ] Drop if closed", "A new one=done Drop if closed=open"),
        ("- [x] One\n  - ⬜ Two\n## Audit log\n- ⬜ Three", "One=done Two=open Three=open"),
        ("## One\nStatus: done\n- ❌ slow\n## Two\nStatus: todo\n- ✅ fast", "One=done Two=open"),
        ("- ⬜ One\n## Success criteria\n- ✅ All tests pass", "One=open"),
        (
            "- [ ] One\n  Deferred: until v2\n- [ ] Manual validation",
            "One=optional Manual validation=manual-testing",
        ),
        ("- One ✅\n- Two\n  - a note\n\n## Notes\n- ❌ No globals", "One=done Two=open"),
        ("### Task 1: A ✅\nText\n### Task 2: B\nText", "Task 1: A=done Task 2: B=open"),
        ("## ✅ One\nText\n## ⬜ Two\nText", "One=done Two=open"),
        ("## ✅ Goals\nText\n## Work\n- ⬜ One", "One=open"),
        ("**1. One**\nStatus: done\n\n**2. Two**\n\nStatus: todo", "**One**=done **Two**=open"),
        ("| Task | Current status |\n| **Phase 1** | |\n| One | done |", "One=done"),
        ("- [x] One\n- [50%] Two", "One=done Two=needs-info"),
        (
            "- [ ] One\n  This step is manual.\n- [ ] Two\n  Manual: open the page",
            "One=manual-testing Two=open",
        ),
        ("- [x] One\n- 🚧 Two\n  - ❌ a note", "One=done Two=open"),
        ("- [x] One\n- [QA] Two\n- [P] [US1] tags\n- [2025-01-02] a date", "One=done Two=needs-info"),
        ("- [ ] One\n\n## Why\n- ✅ Fast\n- ❌ Large", "One=open"),
        ("- [x] One\n\n## More\n- ✅ Two\n- ⬜ Three", "One=done Two=done Three=open"),
        (
            "| # | Task | Done |\n|-|-|-|\n| 1 | One | yes |\n| 2 | Two | |\n|3|Three||",
            "One=done Two=open Three=open",
        ),
        (
            "| Task | Status |\n|-|-|\n| One | [x] |\n| Two | WIP |\n| Three | ?? |",
            "One=done Two=open Three=needs-info",
        ),
    ],
)
def test_mixed_marks(states, text, expected):
    assert states(text) == expected


def test_a_flag_in_json_sets_a_story_aside(states):
    listed = [{"title": key, "passes": False, key: True} for key in ("deferred", "manual", "blocked")]
    assert (
        states(json.dumps(listed), "p.json") == "deferred=optional manual=manual-testing blocked=needs-info"
    )


@pytest.mark.parametrize(
    "form", ["## More\n- {} T2 Two", "  - {} T2 Two", "\n## {} T2 Two", "## Audit log\n- T2 Two {}"]
)
def test_a_tick_loses_no_known_task(root, plan_of, form):
    text = f"- [x] One\n{form}\n\n# Summary\n- ✅ One\n"
    known = frozenset(plain(task.name) for task in plan_of(text.format("⬜")).read())
    plan = plan_of(text.format("✅"))
    plan.known = known
    assert [(task.name, task.done) for task in plan.read()] == [("One", True), ("T2 Two", True)]
    plan.untick(plan.read()[1:])
    assert (root / "plan.md").read_text() == text.format("⬜")


def test_a_merge_loses_no_list_that_is_all_ticks():
    form = "- [{}] One\n\nMore:\n- {} Two\n- {} Three\n"
    versions = " ⬜⬜", "x✅⬜", " ⬜✅"
    assert merge_plans("p.md", *(form.format(*marks).encode() for marks in versions)).decode() == form.format(
        *"x✅✅"
    )


@pytest.mark.parametrize(
    ("name", "form", "before", "after"),
    [
        ("p.md", "- {} One\n- [BLOCKED] Two", "[BLOCKED]", "[ ]"),
        ("p.md", "- {} One", "[needs-info: no key]", "[ ]"),
        ("p.md", "- [ ] {}", "[BLOCKED] One", "One"),
        ("p.md", "- [ ] One{}, in `[blocked]`", " (blocked: no key) [needs-info]", ""),
        ("p.md", "- {} One", "⛔", "⬜"),
        ("p.md", "| Task | Status |\n|-|-|\n| One | {} |", "**Blocked** (no key)", "**Todo**"),
        ("p.md", "## One\nStatus: {}", "blocked, no key", "todo"),
        ("p.md", "- {} One\n- [ ] T1 Two", "[BLOCKED by T1]", "[BLOCKED by T1]"),
        ("p.json", '[{{"title": "One", "status": {}}}]', '"blocked"', '"pending"'),
        ("p.json", '[{{"title": "One", "passes": false, "blocked": {}}}]', "true", "false"),
    ],
)
def test_an_answer_takes_the_blocked_mark_off(root, plan_of, name, form, before, after):
    plan = plan_of(form.format(before), name)
    plan.unpark(plan.read()[0], "Go on.")
    assert ((root / name).read_text(), plan.read()[0].labels) == (form.format(after), ())


def test_a_row_of_stars_does_not_slow_the_search_for_a_blocked_tag():
    stars, start = "*" * 50_000, time.process_time()
    assert without_blocked_tag(f"{stars} **[BLOCKED]**") == stars
    assert time.process_time() - start < 1
