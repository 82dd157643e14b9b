import os

import pytest

from loopctl.errors import LoopctlError
from loopctl.judge.task_acceptance import decide_ticks
from loopctl.loop.task_claims import claim_next
from loopctl.messages.plan import about_claims
from loopctl.model.plan_state import first_plan_state
from loopctl.tasks.formats import open_plan
from loopctl.tasks.shared_beads import SharedBeads
from tests.support.fake_bd import FakeBd, held, issue
from tests.support.looping import Run

pytestmark = pytest.mark.full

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
    monkeypatch.delenv("BEADS_ACTOR", raising=False)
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


@pytest.mark.quick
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
    monkeypatch.setattr("loopctl.tasks.bd_command.DEADLINE_SECONDS", 0.2)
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


def test_a_gate_blocks_and_is_no_task(root, tracker):
    gate = {"issue_type": "gate", "await_type": "gh:pr", "await_id": "12"}
    epic, part = issue("epic", blockers=["g"]), issue("part", parent="epic")
    tracker(
        [issue("g", **gate), issue("old", status="closed", **gate), epic, part, issue("a", blockers=["old"])]
    )
    tasks = open_plan(root, "beads").read()
    assert {t.id: t.awaits for t in tasks} == {
        "epic": "gate g (gh:pr 12)",
        "part": "gate g (gh:pr 12)",
        "a": "",
    }
    agenda = first_plan_state("beads", tasks)
    assert [task.id for task in agenda.ready.values()] == ["a"]


@pytest.mark.parametrize(
    "kind",
    [
        *({flag: True} for flag in ("pinned", "ephemeral")),
        *({"issue_type": name} for name in ("molecule", "merge-request", "message", "agent", "role", "rig")),
    ],
    ids=str,
)
def test_what_is_no_work_still_blocks_and_its_children_are_work(root, tracker, kind):
    tracker([issue("x", "Root", **kind), issue("step", parent="x"), issue("late", blockers=["x"])])
    step, late = open_plan(root, "beads").read()
    assert (step.id, step.section, step.parent, step.awaits) == ("step", "Root", "", "")
    assert late.awaits.endswith(" x (Root)")


def test_a_link_that_leads_nowhere_blocks_nothing(root, tracker):
    tracker([issue("a", blockers=["gone", "external:other:thing"])])
    assert [(t.needs, t.awaits) for t in open_plan(root, "beads").read()] == [((), "")]


def test_other_peoples_issues_block_and_keep_their_names(root, tracker):
    hers = [issue(status, status=status, assignee="alice") for status in ("in_progress", "closed")]
    bd = tracker(
        [*hers, issue("mine", assignee="agent", owner="alice"), issue("late", blockers=["in_progress"])]
    )
    plan = open_plan(root, "beads")
    begun, closed, *ours = plan.read()
    assert (begun.is_open, begun.holder) == (False, "alice")
    assert [(t.is_open, t.awaits) for t in ours] == [
        (True, ""),
        (True, "issue in_progress (assigned to alice)"),
    ]
    plan.park(begun, "Why?")
    plan.untick([closed])
    assert [held(bd, name) for name in ("in_progress", "closed")] == [
        ("in_progress", "alice"),
        ("open", "alice"),
    ]


@pytest.mark.parametrize("before", [(s, name) for s in ("open", "in_progress") for name in ("", "agent")])
def test_a_release_undoes_the_claim_and_no_more(root, tracker, before):
    bd, plan = tracker([issue("a", status=before[0], assignee=before[1])]), open_plan(root, "beads")
    claim = plan.claim_for("a")
    assert (plan.claim("a"), plan.claim("a"), held(bd, "a")) == ("", "", ("in_progress", "agent"))
    plan.release({"a": claim, "gone": claim})
    assert held(bd, "a") == before


def test_a_claim_that_loses_a_race_names_the_winner(root, tracker):
    bd, plan = tracker([issue("a")], rivals={"a": "alice"}), open_plan(root, "beads")
    claim = plan.claim_for("a")
    assert plan.claim("a") == "alice"
    plan.release({"a": claim})
    assert held(bd, "a") == ("in_progress", "alice")


def test_only_a_close_of_the_agents_own_task_is_judged_whatever_name_it_bears(root, tracker):
    tracker([issue(name) for name in "abc"])
    agenda = first_plan_state("beads", open_plan(root, "beads").read())
    tracker(
        [
            issue(n, status=s, assignee="alice")
            for n, s in zip("abc", ["closed", "closed", "open"], strict=True)
        ]
    )
    ticks = decide_ticks(agenda, open_plan(root, "beads").read(), is_sound=False, may_delete=False)
    assert ([task.id for task in ticks.refused.values()], ticks.agenda.shortcuts()) == (["a"], [])


@pytest.mark.parametrize("first", ["open", "closed"])
def test_handing_the_tasks_to_another_does_not_complete_the_loop(root, tracker, first):
    hers = issue("c", assignee="alice")
    tracker([issue("a"), issue("b"), hers])
    run = Run(root, {"a.txt": ""}, plan="beads", check=["true"], no_defaults=True)
    tracker([issue("a", status=first, assignee="bob"), issue("b", assignee="bob"), hers])
    assert run.respond({"a.txt": "Work."}) == "blocked"
    assert run.loop.status.reason == f"the {1 + (first == 'open')} open task(s) wait for bob"


def test_a_task_that_was_handed_over_is_done_once_it_is_closed(root, tracker):
    tracker([issue("a"), issue("b")])
    run = Run(root, {"a.txt": ""}, plan="beads", check=["true"], no_defaults=True)
    tracker([issue("a"), issue("b", assignee="bob")])
    assert run.respond() == "running"
    tracker([issue("a", status="closed"), issue("b", status="closed", assignee="bob")])
    assert run.respond({"a.txt": "Work."}) == "complete"


def test_a_claim_that_fails_is_a_note_and_the_loop_goes_on(root, tracker):
    tracker([issue("a")])
    run = Run(root, {"a.txt": ""}, plan="beads", check=["true"], no_defaults=True)
    tracker(reply="Error: the database is locked", code=1)
    loop = claim_next(run.store, run.loop)
    assert (loop.status.state, loop.host.claims) == ("running", {})
    assert "a could not be claimed in beads: `bd show` failed" in loop.notes[-1]


def with_a_proof(**fields):
    return issue("b", description="Proof: `test -e b.txt`", **fields)


@pytest.mark.parametrize("is_handed_over_first", [False, True])
def test_a_close_in_anothers_name_does_not_skip_the_proof(root, tracker, is_handed_over_first):
    tracker([issue("a"), with_a_proof()])
    run = Run(root, {"a.txt": ""}, plan="beads", check=["true"], no_defaults=True)
    if is_handed_over_first:
        tracker([issue("a"), with_a_proof(assignee="bob")])
        run.respond()
    closed = [issue("a", status="closed"), with_a_proof(status="closed", assignee="bob")]
    bd = tracker(closed)
    assert (run.respond({"a.txt": "Work."}), held(bd, "b")) == ("running", ("open", "bob"))
    assert [task.id for task in run.loop.results.standing.agenda.held_up] == ["b"]
    tracker(closed)
    assert run.respond({"b.txt": "Work."}) == "complete"


@pytest.mark.parametrize(("first_holder", "strays"), [("", ["b"]), ("bob", [])])
def test_with_jobs_such_a_close_is_reopened_unless_it_was_never_the_loops(
    root, tracker, first_holder, strays
):
    tracker([issue("a"), with_a_proof(assignee=first_holder)])
    agenda = first_plan_state("beads", (beads := open_plan(root, "beads")).read())
    tracker([issue("a"), with_a_proof(status="closed", assignee="bob")])
    plan = SharedBeads(beads, agenda.but(has_unjudged_writes=True), {"1"})
    assert (plan.read()[1].done, [task.id for task in plan.strays]) == (not strays, strays)


def test_the_agent_is_told_of_a_claim_only_if_it_was_made(root, tracker):
    bd = tracker([issue("a")])
    run = Run(root, {"a.txt": ""}, plan="beads", check=["true"], no_defaults=True)
    program = (bd.bin / "bd").read_text()
    (bd.bin / "bd").write_text(program.replace("exec", '[ "$1" = update ] && exit 1; exec', 1))
    loop = claim_next(run.store, run.loop)
    assert (list(loop.host.claims), "already claimed" in about_claims(loop)) == (["a"], False)
    (bd.bin / "bd").write_text(program)
    assert "already claimed" in about_claims(claim_next(run.store, loop))
