"""--fallback and --escalate, over agents that are shell scripts."""

import json

import pytest

from tests.support.crew import Crew
from tests.support.relay import PLAN, Relay, checklist, do, subjects

DO = "echo $task > $task.txt; tick"


@pytest.fixture
def project(box):
    box.commit({PLAN: checklist("alpha", "beta")})
    return box


def changes_of_agent(result):
    events = map(json.loads, result.stdout.splitlines())
    return [event["cause"] for event in events if event["event"] == "agent"]


@pytest.mark.parametrize(("jobs", "failure"), [(1, "exit 1"), (2, "exit 75")])
def test_the_fallback_does_the_work_while_the_first_agent_cannot(jobs, failure, project):
    script = f'[ "$LOOPCTL_MODEL" = org/small:8b ] || {failure}; {DO}'
    crew = Crew(project, alpha=script, beta=script)
    assert crew.run("--model", "big", "--fallback", "command:org/small:8b", "--json", jobs=jobs) == 0
    assert (sorted(subjects(project)), project.ending()) == (["alpha", "beta"], ("complete", 2))
    assert changes_of_agent(crew.result) == ["fallback", "fallback"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_task_gets_one_last_attempt_with_the_work_so_far(jobs, project):
    strong = '[ "$LOOPCTL_MODEL" = strong ]'
    alpha = f"if {strong} && [ -e half.txt ]; then {DO}; else touch half.txt; fi"
    crew = Crew(project, alpha=alpha, beta=f"if {strong}; then tell strong$turn; fi")
    assert crew.run("--escalate", "command:strong", "--stagnation-limit", "1", "--json", jobs=jobs) == 5
    assert (subjects(project), crew.turns("alpha"), crew.turns("beta")) == (["alpha"], 2, 2)
    assert crew.has_told("strong2")
    assert changes_of_agent(crew.result) == ["escalate", "escalate"]
    assert "last attempt" not in crew.prompt("alpha")
    for words in ('last attempt at "alpha"', "No progress in 1 attempt", "half.txt"):
        assert words in crew.prompt("alpha", 2)
    assert "last attempt got no further" in project.status()["parked"][0]["question"]


def test_without_a_plan_the_last_attempt_comes_before_stagnation_and_resume_takes_the_flag(box):
    box.commit({"a.txt": ""})
    relay = Relay(box, "true", "true", '[ "$LOOPCTL_MODEL" = strong ] && touch done.txt')
    assert relay.run("--task", "Finish", "--check", "test -e done.txt", "--stagnation-limit", "1") == 3
    assert box.loopctl("resume", "--escalate", "command:strong").returncode == 0
    assert "last attempt before the loop gives up" in relay.prompt(2)


def test_the_settings_may_name_them_and_no_flag_of_the_first_agent_reaches_them(project):
    project.write({".loopctl.toml": 'fallback = "opencode:a/b:8b"\nescalate = "builtin"\nmodel = "big"\n'})
    shown = json.loads(project.loopctl("run", "--agent-arg=--mine", "--dry-run", "--json").stdout)
    assert {"big", "--mine"} <= set(shown["command"])
    assert "a/b:8b" in shown["fallback"]
    assert {"big", "--model=big", "--mine"}.isdisjoint(shown["fallback"] + shown["escalate"])
    relay = Relay(project, do("alpha"), do("beta"))
    assert relay.run("--fallback", "none") == 2
    assert "builtin:MODEL" in relay.result.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--fallback", "clod"], "--fallback cannot be 'clod'"),
        (["--escalate", "codex", "--max-cost", "1"], "--max-cost cannot be enforced"),
        (["--fallback", "builtin", "--provider", "deepseek"], "--fallback: DEEPSEEK_API_KEY is not set"),
        (["--model", "m", "--fallback", "command:m"], "names the first agent"),
    ],
)
def test_an_agent_that_could_not_work_is_refused_before_the_start(flags, words, project):
    relay = Relay(project, do("alpha"))
    assert (relay.run(*flags), relay.agents) == (2, 0)
    assert words in relay.result.stderr
