import os

import pytest

from loopctl.errors import LoopctlError
from loopctl.tasks.formats import open_plan
from tests.support.fake_bd import FakeBd, issue

ISSUES = [
    issue("bd-1", "Epic", issue_type="epic", blockers=["bd-4"]),
    issue("bd-2", status="in_progress", parent="bd-1", assignee="agent", priority=0, description="Why"),
    issue("bd-3", status="closed", parent="bd-1", assignee="agent"),
    issue("bd-4", blockers=["bd-3"], labels=["manual-testing"]),
    issue("bd-5", status="blocked"),
    issue("bd-6", status="deferred"),
    issue("bd-7", defer_until="2999-01-01T00:00:00Z"),
    issue("bd-8", status="pinned"),
]


@pytest.fixture
def tracker(root, tmp_path, monkeypatch):
    monkeypatch.delenv("BEADS_DIR", raising=False)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return lambda issues=ISSUES, project=root, **manners: FakeBd(project, tmp_path / "bin", issues, **manners)


@pytest.mark.parametrize(
    "manners",
    [{}, {"envelope": True}, {"counts_only": True}, {"warning": '[warn] old\n[1] x\n{"level": "warn"}\n'}],
)
def test_reading(root, tracker, manners):
    tracker(**manners)
    tasks = open_plan(root, "beads").read()
    assert {t.id: (t.needs, t.labels) for t in tasks if t.is_open} == {
        "bd-1": (("bd-4", "bd-2"), ()),
        "bd-2": (("bd-4",), ()),
        "bd-4": ((), ("manual-testing",)),
        "bd-5": ((), ("needs-info",)),
    }
    assert [t.id for t in tasks if t.optional] == ["bd-6", "bd-7"]
    assert (tasks[1].priority, tasks[1].detail, tasks[1].section, tasks[2].done) == (0, "Why", "Epic", True)


@pytest.mark.parametrize("name", ["sub/.beads", "sub/.beads/", "sub/.beads/issues.jsonl"])
def test_a_large_store_named_by_path(root, tracker, name):
    tracker([issue(f"bd-{n}", description="x" * 5000) for n in range(300)], root / "sub")
    assert len(open_plan(root, name).read()) == 300


@pytest.mark.parametrize("reply", ['{"id": "a", "title": "b"}', '{"issues": [{"id": "a", "title": "b"}]}'])
def test_an_object_as_the_reply(root, tracker, reply):
    tracker(reply=reply)
    assert [(t.name, t.is_open) for t in open_plan(root, "bd").read()] == [("a b", True)]


def test_writing(root, tracker):
    bd, plan = tracker(), open_plan(root, "beads")
    _, claimed, closed, _, blocked, *_ = plan.read()
    plan.untick([claimed, closed, closed.but(id="gone")])
    assert [bd.issue(name)["status"] for name in ("bd-2", "bd-3")] == ["in_progress", "open"]
    plan.park(claimed, "--which one?")
    assert [bd.issue("bd-2")[key] for key in ("status", "assignee", "labels")] == ["open", "", ["needs-info"]]
    plan.unpark(claimed, "This")
    plan.unpark(blocked, "Go on")
    assert [c["text"] for c in bd.issue("bd-2")["comments"]] == ["Question: --which one?", "Answer: This"]
    plan.add("--help\nis wrong", "- Why", ["ui"])
    tasks = plan.read()
    assert not any("needs-info" in task.labels for task in tasks)
    assert (tasks[-1].title, tasks[-1].detail, tasks[-1].labels) == ("--help is wrong", "- Why", ("ui",))


@pytest.mark.parametrize(
    ("manners", "cause"),
    [
        ({"reply": "[]"}, "no issues"),
        ({"reply": "null"}, "no issues"),
        ({"reply": '{"error": "locked"}', "warning": "Warning: old\n"}, "failed: locked"),
        ({"reply": '{"schema_version": 1, "data": {"error": "locked"}}', "code": 1}, "failed: locked"),
        ({"reply": "", "code": 3}, "exit code 3"),
        ({"reply": "usage: bd"}, "other than issues"),
        ({"reply": '[\n  {"id": "a", "status": "closed"},\n'}, "other than issues"),
    ],
)
def test_faults(root, tracker, manners, cause):
    tracker(**manners)
    with pytest.raises(LoopctlError, match=cause):
        open_plan(root, "beads").read()


def test_no_store_no_answer_and_no_program(root, tracker, monkeypatch):
    tracker(delay=30)
    with pytest.raises(LoopctlError, match="no beads database found"):
        open_plan(root, "other/.beads").read()
    monkeypatch.setattr("loopctl.tasks.beads.DEADLINE_SECONDS", 0.2)
    with pytest.raises(LoopctlError, match="no answer"):
        open_plan(root, "beads").read()
    monkeypatch.setenv("PATH", str(root))
    with pytest.raises(LoopctlError, match="bd was not found"):
        open_plan(root, "beads").read()


def test_a_proof_is_a_line_of_the_description(root, tracker):
    tracker([issue("bd-1", description="Why.\nProof: `make a`")])
    plan = open_plan(root, "beads")
    plan.add("Second", "Why.", proofs=["test `id -u` = 0"])
    assert [task.proofs for task in plan.read()] == [("make a",), ("test `id -u` = 0",)]
