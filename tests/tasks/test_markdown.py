import pytest

from loopctl.errors import LoopctlError
from loopctl.tasks.formats import open_plan

BULLETS = [
    "- ",
    "* ",
    "+ ",
    "1. ",
    "12) ",
    "-",
    "-\xa0",
    "-\t",
    "        - ",
    "\t- ",
    "## ",
    "> - ",
    "- 1. ",
    "",
]


@pytest.mark.parametrize("bullet", BULLETS)
def test_every_bullet(read, bullet):
    tasks = read(f"# Plan\n\n{bullet}[ ] One\n{bullet}[x] Two\n")
    assert [(t.title, t.done, t.line) for t in tasks] == [("One", False, 3), ("Two", True, 4)]


@pytest.mark.parametrize(
    "form",
    ["\x1b[31m- {} One", "- \U0001f534 {} One", "\u2022 {} One", "- T1 {} One", "## 1. {} One", "## One {}"],
)
def test_a_box_later_in_the_line(plan_of, form):
    plan = plan_of(form.format("[x]"))
    assert [(t.title, t.done) for t in plan.read()] == [("One", True)]
    plan.untick(plan.read())
    assert [(t.title, t.done) for t in plan.read()] == [("One", False)]


@pytest.mark.parametrize("box", ["[x]", "[X]", "[ x ]", "[x ]", "[\u2713]", "**[x]**"])
def test_ticks(read, box):
    assert [(t.title, t.done) for t in read(f"- {box} One")] == [("One", True)]


@pytest.mark.parametrize("box", ["[]", "[  ]", "[\xa0]", "[~]", "[-]", "[/]", "[!]", "[?]"])
def test_other_marks_are_open(read, box):
    assert [(t.title, t.is_open) for t in read(f"- {box} One")] == [("One", True)]


@pytest.mark.parametrize(
    "text",
    [
        "```\n- [ ] no\n```",
        "~~~md\n# Optional\n- [ ] no\n~~~",
        "````\n```\n- [ ] no\n```\n````",
        "- note\n  ```\n  - [ ] no\n  ```",
        "        ```\n        - [ ] no\n        ```",
        "<details>\n```\n- [ ] no\n```\n</details>",
        "- `[ ]` no, nor `- [ ] this` or `<!--`",
        "<!-- - [ ] no -->",
        "<!--\n- [ ] no\n\n```\n-->",
        "Note <!-- later:\n- [ ] no\n-->",
        "---\ntodo:\n  - [ ] no\n---",
        "- [2025-01-02] no\n- [x](http://a.b) no\n- [x][ref] no\n- [1] no\n- []string no\n\n[x]: http://a.b",
        "| Option | Default |\n|---|---|\n| tags | [] |",
        "- [ ]\n",
        "1." * 60,
    ],
)
def test_what_is_no_task(read, text):
    assert [(t.title, t.is_open) for t in read(f"{text}\n- [ ] Real\n")] == [("Real", True)]


@pytest.mark.parametrize(
    "text",
    [
        "---\n- [ ] One\n---\n- [ ] Two",
        "---\n# Plan\nGoal: ship\n- [ ] One\n---\n- [ ] Two",
        "- [ ] Handle <!-- in the lexer\n- [ ] Two <!-- soon -->",
        "- [ ] Handle ``` in the lexer\n- [ ] Two",
        "<details>\n- [ ] One\n</details>\n<!-- a --> - [ ] Two",
        "- [ ] One\n- [ ] Two\n```\n- [x] hidden but done",
        "- [ ] One | or other\n---\n- [ ] Two",
    ],
)
def test_what_hides_nothing(read, text):
    assert [t.is_open for t in read(text)] == [True, True]


@pytest.mark.parametrize(
    "rest",
    [
        "```\n- [ ] b",
        "```\n- [ ] b\n",
        "<!-- a\n- [ ] b\n",
        "<!-- a\n- [ ] b\n<!-- c -->",
        "```sh\n- [ ] b\n```sh\nls\n```",
    ],
)
def test_an_unclosed_block_that_hides_work(read, rest):
    with pytest.raises(LoopctlError, match=r"plan.md:3: .* never closed.* line 4"):
        read(f"- [x] a\n\n{rest}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xef\xbb\xbf \n", "is empty"),
        ("- one\n- two", "only plain bullets"),
        ("| Task | Owner |\n|--|--|\n| a | Al |", "only a table with no status column"),
        ("```\n- [ ] a\n```", "only in code fences"),
        ("<!--\n- [ ] a\n-->", "only in comments"),
        ("Some prose", "no checkboxes"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
    ],
)
def test_no_task_is_an_error(read, content, cause):
    with pytest.raises(LoopctlError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.md", "not exist"), ("gone.json", "not exist"), (".", "a folder")]
)
def test_no_file(root, name, cause):
    with pytest.raises(LoopctlError, match=cause):
        open_plan(root, name).read()


@pytest.mark.parametrize(
    ("heading", "optional"),
    [
        ("## Optional", True),
        ("## \U0001f52e FUTURE ENHANCEMENTS:", True),
        ("## 4. Nice-to-have", True),
        ("## Phase 5: Polish (optional)", True),
        ("## Optional / Future\n### Speed", True),
        ("Future\n------", True),
        ("**Nice to have:**", True),
        ("## Optional parameters support", False),
        ("## Future-proof the API", False),
        ("## Optional and required fields", False),
        ("### Tests for User Story 1 (OPTIONAL - only if tests requested)", False),
    ],
)
def test_optional_sections(read, heading, optional):
    tasks = read(f"- [ ] Before\n\n{heading}\n- [ ] In\n\n## Next\n- [ ] After")
    assert [t.optional for t in tasks] == [False, optional, False]


def test_a_star_is_optional_unless_it_is_emphasis(read):
    tasks = read("- [ ]* 1.2 Extra\n  - [ ] Part\n- [ ] *Stress* it\n- [ ]**Bold**")
    assert [t.optional for t in tasks] == [True, True, False, False]


@pytest.mark.parametrize(
    ("text", "name", "title"),
    [
        ("T012 [P] [US1] Make it", "T012", "Make it"),
        ("[P] **T012**: Make it", "T012", "Make it"),
        ("**M0 \u2014 Boot.** Now", "M0", "**Boot.** Now"),
        ("[US-003] Make it", "US-003", "Make it"),
        ("2.1 Make it", "2.1", "Make it"),
        ("S3 uploads", "", "S3 uploads"),
        ("UTF-8 names", "", "UTF-8 names"),
        ("T001", "", "T001"),
    ],
)
def test_ids(read, text, name, title):
    assert [(t.id, t.title) for t in read(f"- [ ] {text}")] == [(name, title)]


def test_detail_and_children(read):
    text = "## Work\n- [ ] Top\n  goes on\n  - a note\n  - [x] Mid\n    - [ ] Low\n"
    text += "  - [ ]* Extra\n\nProse\n- [ ] Top"
    top, mid, low, _, twin = read(text)
    assert (top.detail, top.section) == ("goes on\n- a note", "Work")
    assert top.needs == mid.needs == (low.key,)
    assert twin.key != top.key
    assert not twin.needs


def test_a_heading_with_a_box(read):
    head, step, other = read("### [ ] Login\nUse a form.\n- [ ] Step\n### Other\n- [ ] More")
    assert (head.detail, head.needs, other.section) == ("Use a form.", (step.key,), "Other")


def test_tables(read):
    tasks = read(
        "| ID | Owner | Task | Done |\n|-|-|-|-|\n| T1 | Al | Parse `a|b` | [x] |\n| T2 | Bo | Print | [ ] |"
    )
    assert [(t.id, t.title, t.detail, t.done) for t in tasks] == [
        ("T1", "Parse `a|b`", "Owner: Al", True),
        ("T2", "Print", "Owner: Bo", False),
    ]


def test_spec_kit(read):
    tasks = read(
        "## Phase 1: Setup (Shared)\n- [x] T001 a\n- [ ] T002 b (depends on T007)\n- [ ]* T003 c\n"
        "## Phase 2: Foundational\n### Data\n- [ ] T004 d\n"
        "## Phase 3: User Story 1 - Setup wizard\n"
        "### Tests\n> **NOTE: Write these tests FIRST, ensure they FAIL before implementation**\n\n"
        "- [ ] T005 [P] [US1] Contract for login\n"
        "### Implementation\n- [ ] T006 f (depends on T001, T005)\n"
        "## Phase 4: Polish\n- [ ] T007 More tests (depends on T004-T006)\n"
    )
    assert {t.id: t.needs for t in tasks if t.is_open} == {
        "T002": (),
        "T004": ("T002",),
        "T005": ("T004",),
        "T006": ("T004", "T005"),
        "T007": ("T004", "T005", "T006"),
    }
    assert [t.id for t in tasks if t.tests_first] == ["T005"]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("- [ ] Look [manual-testing]", ("manual-testing",)),
        ("- [ ] (Manual-Testing) Look", ("manual-testing",)),
        ("- [ ] Look #manual-testing `needs-info`", ("manual-testing", "needs-info")),
        ("## 5. Manual testing\n- [ ] Look", ("manual-testing",)),
        ("- [ ] Write the manual-testing [guide](#manual-testing)", ()),
        ("## Replace manual testing with CI\n- [ ] Look", ()),
    ],
)
def test_labels(read, text, labels):
    assert read(text)[0].labels == labels


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write failing tests for login", True),
        ("Write the tests first", True),
        ("Write tests for login first", True),
        ("Login tests (ensure they FAIL)", True),
        ("Login test (must fail)", True),
        ("TDD red: login", True),
        ("**RED**: login", True),
        ("Write tests for login", False),
        ("Write tests for the first page", False),
        ("Fix the failing tests first", False),
        ("Make the failing tests pass", False),
        ("Test that login must fail with a bad password", False),
        ("Ensure tests fail when coverage drops", False),
        ("Test first-run setup", False),
        ("Do not write failing tests", False),
    ],
)
def test_tests_first(read, text, expected):
    assert read(f"- [ ] {text}")[0].tests_first is expected


def test_thousands_of_tasks(read):
    phases = ("Phase 1: Setup", "Phase 2: Foundational", "Phase 3: Story")
    text = "".join(
        f"## {p}\n" + "".join(f"- [ ] T{i}{n:04} Work\n" for n in range(2000)) for i, p in enumerate(phases)
    )
    tasks = read(text)
    assert tasks[-1].needs is tasks[-2].needs
