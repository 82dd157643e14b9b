"""Where the time and the money of a run with one job went."""

import json
import time

import pytest

from loopctl.history.steps import Steps
from loopctl.loop import run_transitions, steering_transitions, transitions
from loopctl.loop.events import Events
from loopctl.loop.recording import record
from loopctl.loop.transition_parts import with_records
from loopctl.model.loop import Owner
from loopctl.model.run import Agent, Found, Run
from loopctl.model.steering import Rest
from loopctl.model.terms import Spend
from loopctl.runner.drivers.driver import Failed, Spent
from loopctl.runner.iteration import Iteration
from loopctl.runner.rota import Rota, key_of
from loopctl.runner.spending import Meter
from loopctl.views.phrases import model_name, rests_of
from loopctl.views.report.content import Report
from loopctl.views.report.markdown import markdown
from tests.support import looping
from tests.support.relay import PLAN, checklist

FIRST, SECOND = Agent(name="claude"), Agent(name="codex", model="small")


@pytest.fixture
def night(root):
    """The first agent is cut off by a usage limit, and after a wait the second does the task."""
    run = looping.Run(root, {PLAN: checklist("One", "Two")}, plan=PLAN)
    with run.store.locked():
        run.loop = run.store.save("test", with_records(run.loop, run.loop.host.but(run=Run(agent=FIRST))))

    def work(agent, cost):
        found = Found(tree=run.loop.work.tree)
        record(run.store, run.loop, run_transitions.start_agent, Owner(session="a"), agent, "task", found, "")
        run.loop = record(run.store, run.loop, run_transitions.add_spend, Spend(tokens=10, cost=cost))

    work(FIRST, 1)
    record(run.store, run.loop, run_transitions.record_agent_failure, "it was cut off")
    record(run.store, run.loop, transitions.wait, "waiting 5m: a usage limit")
    work(SECOND, 0.5)
    run.respond({"one.txt": "1\n", PLAN: checklist("One", "Two").replace("[ ] One", "[x] One")})
    return run


def test_a_wait_is_on_the_timeline_and_each_agent_has_what_it_spent(night):
    report = Report(night.store, night.loop)
    waits, task = report.timeline.rows
    assert [(span.stage, span.why) for span in waits.spans] == [("resting", "waiting 5m: a usage limit")]
    assert (task.task, [span.stage for span in task.spans][:2]) == ("One", ["working", "working"])
    assert [(mark.iteration, mark.outcome) for mark in task.marks] == [(1, "landed")]
    assert [(a.name, a.tasks_done, a.cost) for a in report.agents] == [
        ("claude", 0, 1),
        ("codex:small", 1, 0.5),
    ]
    assert (report.tasks[0].agents, report.tasks[0].effort.cost) == (["codex:small"], 1.5)
    assert all(words in markdown(report) for words in ("### Timeline", "a usage limit", "### Agents"))


def test_what_a_stand_in_spends_on_a_review_is_its_own(night):
    meter = Meter(night.store, night.loop, Events(night.store.folder(night.loop.id), 2), is_reviewing=True)
    with meter.next_process(SECOND):
        meter.add(Spent(tokens=5, cost=0.25))
    spent = {agent.name: agent.cost for agent in Report(night.store, night.store.load()).agents}
    assert spent == {"claude": 1, "codex:small": 0.5, "codex:small (reviewer)": 0.25}


def test_a_limit_that_comes_back_after_a_tool_call_is_waited_out_for_longer(night):
    lengths = []
    for _ in range(3):
        rota, began = Rota(night.store, night.loop, lambda *_, **__: None), time.time()
        rota.hear_of_work(FIRST, began)
        rota.hear_of_failure(FIRST, began, Failed("limit", "a 429"))
        rest = rota.loop.rest_of(key_of(FIRST))
        lengths.append(round(rest.until - rest.since))
    assert lengths == [5, 10, 20]


def test_an_agent_that_has_met_a_limit_since_it_was_chosen_is_not_started(night, root):
    agent, now = Agent(name="command", command="touch started"), time.time()
    emit = Events(night.store.folder(night.loop.id), 2)
    Rota(night.store, night.loop, emit).hear_of_failure(agent, now, Failed("limit", "a 429", now + 9000))
    response, _ = Iteration(night.store, night.store.load(), emit).work(agent)
    assert (response, (root / "started").exists()) == (None, False)


def test_a_limit_during_which_another_agent_works_lasts_until_its_reset(night):
    now = time.time()
    rest = Rest(kind="limit", why="a 429", since=now, until=now + 100, is_known=True)
    loop = record(night.store, night.loop, steering_transitions.begin_rest, key_of(FIRST), now, rest)
    assert rests_of(loop).endswith("claude is out: a 429")
    steps = Steps(night.store.folder(loop.id))
    steps.read()
    steps.stages.extend_to(5000)
    (span,) = (span for span in steps.stages.spans if span.stage == "limited")
    assert (span.why, span.at + span.seconds) == ("claude is out: a 429", pytest.approx(now + 100, abs=0.01))


def test_a_journal_that_names_no_agent_for_its_iterations_gives_the_runs(night):
    journal = night.store.folder(night.loop.id) / "journal.jsonl"
    events = [json.loads(line) for line in journal.read_text().splitlines()]
    for event in events:
        event.pop("agent", None)
        (event["patch"].get("run") or {}).pop("at_work", None)
    journal.write_text("".join(json.dumps(event) + "\n" for event in events))
    steps = Steps(journal.parent)
    steps.read()
    assert [step.agent for step in steps.steps] == ["claude"]


@pytest.mark.parametrize(
    ("agent", "whole", "narrow"),
    [
        (FIRST, "claude", "claude"),
        (FIRST.but(model="claude-opus-4-5"), "claude:claude-opus-4-5", "opus-4-5"),
        (Agent(name="opencode", model="ollama/qwen3:8b"), "opencode:ollama/qwen3:8b", "qwen3:8b"),
        (Agent(name="command", command="sh /a/run", model="big"), "sh /a/run (big)", "big"),
        (Agent(name="command", command="sh /a/run"), "sh /a/run", "sh run"),
    ],
)
def test_a_narrow_lane_keeps_the_model(agent, whole, narrow):
    assert (agent.describe(), model_name(agent.describe())) == (whole, narrow)
