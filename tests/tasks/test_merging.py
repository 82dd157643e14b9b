import json
import random
import time
from pathlib import Path

import pytest

from loopctl.tasks.formats import open_file_plan
from loopctl.tasks.merging.plans import UnusablePlan, merge_plans


def lines(text):
    return text.replace(";", "\n") + "\n"


def tasks_in(name, data):
    return open_file_plan(Path(), name).parse(data)


AB = "- [ ] a;- [ ] b"
MARKDOWN = {
    "ticks": (AB, "- [x] a;- [ ] b", "- [ ] a;- [x] b", "- [x] a;- [x] b"),
    "notes": (
        AB,
        "- [x] a;  built;- [ ] b",
        "- [ ] a;- [x] b (ok);  built",
        "- [x] a;  built;- [x] b (ok);  built",
    ),
    "a note stays with its task": (
        AB,
        AB + ";- [ ] c",
        AB + ";  note;- [ ] d",
        AB + ";  note;- [ ] c;- [ ] d",
    ),
    "parts stay with their task": (AB, AB + ";- [ ] c", AB + ";  - [ ] d", AB + ";  - [ ] d;- [ ] c"),
    "a status line": (
        "Done: 0;;" + AB,
        "Done: 1 (a);;- [x] a;- [ ] b",
        "Done: 1 (b);;- [ ] a;- [x] b",
        "Done: 1 (a);;- [x] a;- [x] b",
    ),
    "a rewritten status": ("Last: none;" + AB, "Last: a;" + AB, "Last: b;" + AB, "Last: a;" + AB),
    "a log": (AB + ";;Log:", AB + ";;Log:;did a", AB + ";;Log:;did b", AB + ";;Log:;did a;did b"),
    "one new section": (
        AB,
        AB + ";;## New;;- [ ] c",
        AB + ";;## New;;- [ ] d",
        AB + ";;## New;;- [ ] c;- [ ] d",
    ),
    "not into an optional section": (
        AB,
        AB + ";## Future;- [ ] c",
        AB + ";- [ ] d",
        AB + ";- [ ] d;## Future;- [ ] c",
    ),
    "the same new task": (AB, "- [x] a;- [ ] b;- [ ] c", AB + ";- [ ] c", "- [x] a;- [ ] b;- [ ] c"),
    "a split": (
        AB,
        "- [x] a;  note;- [ ] b",
        "- [ ] a;- [x] one;- [ ] two",
        "- [x] a;  note;- [x] one;- [ ] two",
    ),
    "removals": (AB + ";- [ ] c", "- [ ] b;- [ ] c", "- [ ] a;- [ ] c", "- [ ] c"),
    "the last is removed too": ("# P;" + AB, "# P;- [ ] b", "# P;- [ ] a", "# P"),
    "another's tick is not removed": (AB, "- [x] a;- [ ] b", "- [x] b", "- [x] a;- [x] b"),
    "moves": (
        AB + ";## Done",
        "- [ ] b;## Done;- [x] a",
        "- [ ] a;## Done;- [x] b",
        "## Done;- [x] b;- [x] a",
    ),
    "twins": (
        "- [ ] t;- [ ] t;- [ ] t",
        "- [x] t;- [ ] t;- [ ] t",
        "- [ ] t;- [ ] t;- [x] t",
        "- [x] t;- [ ] t;- [x] t",
    ),
    "reworded": (
        "- [ ] add the cart",
        "- [ ] add the red cart",
        "- [x] add the cart now",
        "- [x] add the red cart now",
    ),
    "two marks": (AB, "- [ ] a;- [~] b", "- [ ] a;- [x] b", "- [ ] a;- [x] b"),
    "nothing is reopened": ("- [x] a;- [ ] b", "- [x] a;- [ ] b", "- [] a;- [x] b", "- [x] a;- [x] b"),
    "a person may reopen": ("- [x] a;- [ ] b", AB, "- [x] a;- [x] b", "- [ ] a;- [x] b"),
    "a changed proof shows": (
        AB + ";  Proof: `p`",
        "- [x] a;- [ ] b;  Proof: `p`",
        AB + ";  Proof: `true`",
        "- [x] a;- [ ] b;  Proof: `true`",
    ),
    "a row": tuple(
        f"| Task | Code | Docs |;|-|-|-|;| a | [{x}] | [{y}] |" for x, y in ("  ", "x ", " x", "xx")
    ),
}


@pytest.mark.parametrize("case", MARKDOWN)
def test_markdown(case):
    *versions, merged = map(lines, MARKDOWN[case])
    assert merge_plans("plan.md", *(text.encode() for text in versions)).decode() == merged


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_the_present_encoding_and_line_ends_stay(encoding):
    def saved(text):
        return text.replace(";", "\r\n").encode(encoding)

    work = lines("- [ ] café;- [x] b;  naïve").encode()
    merged = merge_plans("plan.md", saved("- [ ] café;- [ ] b"), saved("- [x] café;- [ ] b"), work)
    assert merged == saved("- [x] café;- [x] b;  naïve")


@pytest.mark.parametrize(
    ("name", "base", "present", "work"),
    [
        ("plan.md", AB, AB, "binary\x01"),
        ("plan.md", AB, "- [x] a;- [ ] b", "```;" + AB),
        ("plan.md", AB + ";  Proof: `p`", AB + ";  Proof: `q`", AB + ";  Proof: `true`"),
        ("prd.json", '[{"id": 1}]', '[{"id": 1}]', '[{"id": 1} {'),
    ],
)
def test_a_version_that_cannot_be_taken(name, base, present, work):
    with pytest.raises(UnusablePlan):
        merge_plans(name, *(lines(text).encode() for text in (base, present, work)))


def test_json_keeps_its_layout_and_gives_a_second_new_story_the_next_id():
    def saved(first, second, more=""):
        return (
            f'{{\n  // Ours\n  "userStories": [\n    {{"id": "US-1", "passes": {first}}}, // soon\n'
            f'    {{"id": "US-2", "passes": {second}}}{more},\n  ]\n}}\n'
        ).encode()

    third = ',\n    {"id": "US-3", "title": "theirs"}'
    stories = [{"id": "US-1", "passes": False}, {"id": "US-2", "passes": True, "dependsOn": ["US-3"]}]
    work = json.dumps({"userStories": [*stories, {"id": "US-3", "title": "mine"}]}).encode()
    merged = merge_plans("prd.json", saved("false", "false"), saved("true", "false", third), work)
    mine = ',\n    {\n      "id": "US-4",\n      "title": "mine"\n    }'
    assert merged == saved("true", 'true, "dependsOn": ["US-4"]', third + mine)


def written(name, tasks, status, rng):
    if name == "prd.json":
        stories = [
            {"title": t, "passes": done, "proof": f"try {t}", "notes": note} for t, done, note in tasks
        ]
        document = {"status": status, "userStories": stories}
        text = json.dumps(document, indent=rng.choice([None, 2, "\t"]), sort_keys=rng.random() < 0.5)
    else:
        text = f"# Plan\n\nStatus: {status}\n\n"
        for title, done, note in tasks:
            text += f"- [{' x'[done]}] {title}\n  Proof: `try {title}`\n" + f"  {note}\n" * bool(note)
    return text.replace("\n", rng.choice(["\n", "\r\n"])).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize("name", ["plan.md", "prd.json"])
@pytest.mark.parametrize("seed", range(40))
def test_jobs_that_began_together_lose_nothing_of_each_others(name, seed):
    rng = random.Random(seed)

    def word():
        return f"{rng.getrandbits(64):x}"

    start = [(word(), rng.random() < 0.2, "") for _ in range(8)]
    present = base = written(name, start, "new", rng)
    expected = {title: (done, note) for title, done, note in start}
    for own in rng.sample([task for task in start[1:] if not task[1]], 3):
        at, tasks = start.index(own), list(start)
        results = rng.choice([[], [(own[0], True, word())], [(word(), True, ""), (word(), False, "")]])
        found = [(word(), False, word()) for _ in range(rng.randrange(3))]
        tasks[at : at + 1] = results if (stays := rng.random() < 0.7) else []
        tasks += found if stays else results + found
        if rng.random() < 0.2:
            rng.shuffle(tasks)
        del expected[own[0]]
        expected |= {title: (done, note) for title, done, note in results + found}
        present = merge_plans(name, base, present, written(name, tasks, word(), rng))
        merged = tasks_in(name, present)
        assert sorted(task.title for task in merged) == sorted(expected)
        for task in merged:
            done, note = expected[task.title]
            assert (task.done, task.proofs, note in task.detail) == (done, (f"try {task.title}",), True)


@pytest.mark.full
@pytest.mark.parametrize("name", ["plan.md", "prd.json"])
def test_cost_is_near_linear(name):
    def seconds(count):
        start, rng = [(f"task {n % (count // 2)}", False, "same") for n in range(count)], random.Random(0)
        ticked = [[(t, n % 3 == side, note) for n, (t, _, note) in enumerate(start)] for side in (0, 1)]
        versions = [written(name, tasks, "new", rng) for tasks in (start, *ticked)]
        began = time.process_time()
        merged = merge_plans(name, *versions)
        spent = time.process_time() - began
        assert [task.done for task in tasks_in(name, merged)] == [n % 3 < 2 for n in range(count)]
        return spent

    assert seconds(2000) < 30 * seconds(200)


def test_where_the_texts_do_not_fit_the_format_adds_the_new_task():
    work = lines("- [ ] a;- [x] b;- [ ] c;  Proof: `p`")
    versions = (lines(AB), lines("- [ ] a;## Future;- [ ] b"), work)
    merged = tasks_in("plan.md", merge_plans("plan.md", *(text.encode() for text in versions)))
    assert [(task.title, task.is_open, task.proofs) for task in merged] == [
        ("a", True, ()),
        ("b", False, ()),
        ("c", True, ("p",)),
    ]
