"""Our parsers of plans and event streams, on damaged input. `--hypothesis-profile=fuzz` tries far more."""

import json
import tempfile
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from loopctl.errors import LoopctlError
from loopctl.model.plan_state import first_plan_state
from loopctl.runner.drivers.catalogue import DRIVERS
from loopctl.runner.drivers.driver import Failed, Request, Said, Spent
from loopctl.tasks.formats import open_plan

PIECES = [
    *("- [ ] a", "- [x] b", "1. [ ] T001 [P] c (depends on T001)", "[ ]*", "[~]", "| [ ] | d |", "|---|---|"),
    *("# Optional", "## Phase 2: Foundational", "```", "~~~", "<!--", "-->", "---", "> ", "`", "<div>"),
    *(
        "\n",
        "\n",
        "\n",
        "\r\n",
        "\r",
        "  ",
        "\t",
        "\0",
        "\ufeff",
        "\u2028",
        "\x0c",
        "é",
        "\\",
        "#manual-testing",
    ),
]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "error", "US-1", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["type", "id", "text"]), inner)
    ),
    max_leaves=5,
)
STORY = {"id": "US-1", "title": "A", "passes": True, "priority": 1, "dependsOn": ["US-1"], "labels": ["x"]}
STREAMS = [
    (name, [json.loads(line) for line in file.read_text().splitlines()])
    for file in sorted((Path(__file__).parent / "runner/drivers").rglob("*.jsonl"))
    for name in DRIVERS
    if name in f"{file.parent.name} {file.name}"
]


def damaged(data, value):
    """With one part, at any depth, replaced."""
    keys = (
        list(value) if isinstance(value, dict) else list(range(len(value))) if isinstance(value, list) else []
    )
    if not keys or data.draw(st.integers(0, 5)) == 0:
        return data.draw(VALUES)
    key, copy = data.draw(st.sampled_from(keys)), value.copy()
    copy[key] = damaged(data, value[key])
    return copy


def check_plan(name, content):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content)
        plan = open_plan(Path(folder), name)
        try:
            tasks = plan.read()
        except LoopctlError:
            return
        assert (
            len(first_plan_state(name, tasks).entries) == len({task.key for task in tasks}) == len(tasks) > 0
        )
        plan.untick([task for task in tasks if task.done])
        assert [task.done for task in plan.read()] == [False] * len(tasks)


@example(b"[~]\n  - [ ] a")
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join).map(str.encode) | st.binary())
def test_any_markdown_is_refused_or_read_and_can_be_unticked(content):
    check_plan("plan.md", content)


@given(st.data())
def test_any_prd_is_refused_or_read_and_can_be_unticked(data):
    check_plan("prd.json", json.dumps(damaged(data, {"userStories": [STORY, STORY]})).encode())


@given(st.data())
def test_a_damaged_stream_gives_only_well_formed_events(data):
    name, lines = data.draw(st.sampled_from(STREAMS))
    at = data.draw(st.integers(0, len(lines) - 1))
    lines = [*lines[:at], damaged(data, lines[at]), *lines[at + 1 :]]
    driver = DRIVERS[name](Request("Go.", Path(), "session", Path(), Path()))
    events = [*(event for line in lines for event in driver.read(json.dumps(line))), *driver.close(0, "")]
    spent = [(event.tokens, event.cost) for event in events if isinstance(event, Spent)]
    assert spent == sorted(spent)
    assert all(tokens >= 0 and 0 <= cost < float("inf") for tokens, cost in spent)
    texts = [e.text if isinstance(e, Said) else e.message for e in events if isinstance(e, Said | Failed)]
    assert all(isinstance(text, str) for text in [*texts, *driver.messages()])
