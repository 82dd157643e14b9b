"""Who works while an agent rests. Times are seconds from the loop's start."""

from dataclasses import replace

import pytest

from loopctl.loop.steering_transitions import begin_rest, end_rest, try_again
from loopctl.model.judge_state import JudgeState
from loopctl.model.loop import Host, Loop, Results, Status
from loopctl.model.plan_state import first_plan_state
from loopctl.model.run import Agent, Run
from loopctl.model.steering import Rest
from loopctl.model.tasks import Task
from loopctl.runner.reviewer.choice import choose_reviewer, stand_in_for
from loopctl.runner.rota import agents_for, first_at_hand, key_of, why_none_can_work
from loopctl.runner.stand_ins import with_stand_ins
from loopctl.settings.loading import validate

FIRST = Agent(name="claude", model="big", arguments=("--add-dir=..",), allowed_tools=("Bash",))
OTHER = FIRST.but(model="small")
KEY = key_of(FIRST)


def loop_with(fallback=None):
    host = Host(interpreter="", run=Run(agent=FIRST, fallback=fallback))
    return Loop("id", (), None, host, Status(started_at=0, running_since=0), None, None, None)


def failed(loop, began, now, kind="limit", reset=0, agent=FIRST):
    rest = Rest(kind=kind, why="429", since=now, until=reset, is_known=bool(reset))
    return begin_rest(loop, key_of(agent), began, rest) or loop


def at(loop, now):
    choice = first_at_hand(loop, loop.host.run.agents, now)
    return choice.until if isinstance(choice, Rest) else choice


def test_an_outage_that_several_jobs_meet_counts_once_and_the_next_is_longer():
    loop = failed(failed(failed(loop_with(), 1, 10), 2, 11), 3, 12)
    assert (at(loop, 12), at(loop, 15)) == (15, FIRST)
    assert at(failed(loop, 15, 16), 16) == 26
    assert at(failed(loop, 4, 13, reset=900), 16) == 900


def test_only_a_process_that_began_after_the_failure_ends_the_rest():
    loop = failed(loop_with(), 1, 10)
    assert end_rest(loop, KEY, 9) is None
    assert at(end_rest(loop, KEY, 11), 12) == FIRST


def test_the_fallback_works_until_the_first_is_back_and_while_one_job_tries_that():
    loop = failed(loop_with(OTHER), 1, 10, reset=100)
    assert (at(loop, 99), at(loop, 100)) == (OTHER, FIRST)
    assert at(failed(loop, 20, 21, agent=OTHER), 22) == 26
    trying = try_again(loop, KEY, 100, 10)
    assert (at(trying, 109), at(trying, 110), try_again(trying, KEY, 110, 10)) == (OTHER, FIRST, None)


@pytest.mark.parametrize(("reset", "then"), [(100, 100), (0, FIRST)])
def test_only_a_known_reset_outlasts_a_resumption(reset, then):
    loop = failed(loop_with(), 1, 10, reset=reset)
    assert at(replace(loop, status=loop.status.but(running_since=11)), 12) == then


def test_failures_at_the_start_end_the_loop_only_if_the_fallback_cannot_work_either():
    loop = loop_with(OTHER)
    for now in (1, 2, 3):
        loop = failed(loop, now, now, "other")
    assert (why_none_can_work(loop), at(loop, 4)) == ("", OTHER)
    assert "fallback failed too" in why_none_can_work(failed(loop, 4, 5, "account", agent=OTHER))


def test_a_fallback_that_cannot_log_in_is_done_without():
    loop = failed(failed(loop_with(OTHER), 1, 2, reset=100), 3, 4, "account", agent=OTHER)
    assert (why_none_can_work(loop), at(loop, 50)) == ("", 100)


@pytest.mark.parametrize(("tasks", "reset", "then"), [("ab", 9000, FIRST), ("ab", 60, 60), ("a", 9000, 9000)])
def test_a_last_attempt_waits_for_its_agent_unless_that_holds_other_tasks_up_for_long(tasks, reset, then):
    agenda = first_plan_state("plan", [Task(key=name, title=name) for name in tasks])
    standing = JudgeState.model_construct(
        agenda=agenda.changed("1", is_escalating=True, escalated_for="Stuck")
    )
    host = Host(interpreter="", run=Run(agent=FIRST, escalate=OTHER))
    loop = replace(loop_with(), host=host, results=Results.model_construct(standing=standing))
    loop = failed(loop, 1, 10, reset=reset, agent=OTHER)
    choice = first_at_hand(loop, agents_for(loop, "1", 11), 11)
    assert (choice.until if isinstance(choice, Rest) else choice) == then


def test_the_usual_reviewer_shares_the_first_agents_limit_and_its_fallback():
    reviewer, run = choose_reviewer(validate({}), FIRST), loop_with(OTHER).host.run
    assert (key_of(reviewer), stand_in_for(reviewer, run)) == (KEY, Agent(name="claude", model="small"))
    assert stand_in_for(Agent(name="gemini"), run) is None


@pytest.mark.parametrize(
    ("name", "agent"),
    [
        ("Claude:small", OTHER),
        ("opencode:a/b:8b", Agent(name="opencode", model="a/b:8b", allowed_tools=("Bash",))),
        ("none", None),
    ],
)
def test_only_the_same_program_gets_the_first_agents_arguments_and_none_its_model(name, agent):
    first = FIRST.but(arguments=("--model", "big", *FIRST.arguments))
    settings = validate({"fallback": name, "provider": "openai"})
    assert with_stand_ins(Run(agent=first, fallback=OTHER), settings).fallback == agent
