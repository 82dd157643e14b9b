"""The limits of iterations and time hold across jobs, and how --max-cost is divided among them."""

from types import SimpleNamespace

import pytest

from loopctl.model.terms import Spend
from loopctl.runner.shares import Share, size_of_share
from tests.support.crew import Crew
from tests.support.relay import PLAN, checklist, subjects


def loop_with(spent, jobs, iteration):
    """As much of a loop as a share depends on. It has four slots and a cap of $20."""
    return SimpleNamespace(
        host=SimpleNamespace(crew=SimpleNamespace(size=4)),
        terms=SimpleNamespace(limits=SimpleNamespace(max_cost=20)),
        results=SimpleNamespace(standing=SimpleNamespace(iteration=iteration, agenda=None)),
        status=SimpleNamespace(spent=spent),
        jobs={name: SimpleNamespace(spent=each) for name, each in jobs.items()},
    )


@pytest.mark.parametrize(
    ("spent", "iteration", "own", "held", "share"),
    [
        pytest.param(0, 0, 0, [], 5, id="an even part"),
        pytest.param(0, 0, 0, [5, 5, 5], 5, id="the last part fits"),
        pytest.param(1, 1, 0, [5, 5, 5], 4, id="no more than is free"),
        pytest.param(16, 8, 0, [], 2, id="at least what an iteration has cost"),
        pytest.param(16, 8, 0, [2, 1], None, id="too little is free"),
        pytest.param(6, 0, 6, [5], 6, id="as much again after running out"),
        pytest.param(19.9, 8, 0, [], 0.1, id="the last of it"),
    ],
)
def test_the_size_of_a_share(spent, iteration, own, held, share):
    jobs = {"own": Spend(cost=own), **dict.fromkeys("abc", Spend())}
    others = {name: Share(cost=cost, before=Spend()) for name, cost in zip("abc", held, strict=False)}
    assert size_of_share(loop_with(Spend(cost=spent), jobs, iteration), "own", others) == pytest.approx(share)


def test_tokens_that_a_share_covers_are_not_counted_twice():
    live = Spend(tokens=1000, unpriced_tokens=1000)
    loop = loop_with(Spend(tokens=1000, cost=4).plus(live), {"own": Spend(), "a": live}, 4)
    assert size_of_share(loop, "own", {"a": Share(cost=10, before=Spend())}) == 6


def test_no_more_agents_start_than_there_are_iterations_and_their_work_lands(box):
    box.commit({PLAN: checklist("alpha", "beta", "gamma", "delta")})
    crew = Crew(box)

    assert crew.run("--max-iterations", "2", jobs=3) == 4, crew.result.stdout
    assert (crew.turns(), len(subjects(box)), box.ending()) == (2, 2, ("max-iterations", 2))


def test_the_time_limit_ends_every_agent_and_finished_work_lands(box):
    box.commit({PLAN: checklist("alpha", "beta", "gamma")})
    crew = Crew(box, alpha="echo a > alpha.txt; tick; tell ticked; await never", beta="await never")

    # On a slow machine the time may be up before the work is done.
    for seconds in (5, 20, 120):
        again = ["resume", "--max-time", f"{seconds}s"]
        code = crew.run("--max-time", f"{seconds}s") if seconds == 5 else box.loopctl(*again).returncode
        assert (code, "time limit" in box.status()["reason"]) == (4, True)
        if crew.has_told("ticked"):
            break
    assert (subjects(box), crew.turns("gamma")) == (["alpha"], 0)
