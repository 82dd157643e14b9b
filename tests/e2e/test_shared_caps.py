"""The caps of cost and tokens hold across jobs, though the real client reports its cost only at its end."""

import itertools
import threading

from tests.support.model import CrewModel, shell, text, tool
from tests.support.relay import PLAN, checklist, subjects

# One such step costs a little over $0.15.
MODEL, TOKENS, PRICE = "claude-sonnet-4-5", 50_000, 0.151
LOOK = tool("Read", TOKENS, file_path=PLAN)


def finish(task):
    tick = tool("Edit", file_path=PLAN, old_string=f"[ ] {task}", new_string=f"[x] {task}")
    return [shell(f"echo {task} > {task}.txt"), tool("Read", file_path=PLAN), tick, text("It is there.")]


def endless(*tasks):
    """Agents that never finish. All are at work before the first spends anything."""
    all_there = threading.Barrier(len(tasks))
    steps = [lambda _: (all_there.wait(300), LOOK)[1]]
    return {task: itertools.chain(steps, itertools.repeat(LOOK)) for task in tasks}


def run(box, model, *flags):
    box.commit({PLAN: checklist(*model.scripts)})
    arguments = ["--jobs", str(len(model.scripts)), "--model", MODEL, "--allow-tool", "Bash", *flags]
    result = box.loopctl("run", *arguments, ANTHROPIC_BASE_URL=model.url)
    return result.returncode, result.stdout + result.stderr


def test_three_jobs_spend_the_cap_once(box):
    with CrewModel(**endless("alpha", "beta", "gamma")) as model:
        code, shown = run(box, model, "--max-cost", "1.35")

    status = box.status()
    assert (code, "cost limit" in status["reason"], status["parked"]) == (4, True, []), shown
    assert 1.35 <= status["cost"] <= 1.35 + PRICE
    assert sum(map(len, model.by_task.values())) == 9


def test_a_task_that_needs_more_than_its_share_gets_what_the_other_left(box):
    with CrewModel(alpha=[*[LOOK] * 6, *finish("alpha")], beta=finish("beta")) as model:
        code, shown = run(box, model, "--max-cost", "1.5", "--stagnation-limit", "1")

    assert (code, sorted(subjects(box)), box.status()["iteration"]) == (0, ["alpha", "beta"], 2), shown
    assert (len(model.openings("alpha")), model.reviews) == (2, 2)
    assert "its share of the budget" in str(model.openings("alpha")[1])


def test_one_jobs_tokens_end_the_other_jobs_agent(box):
    is_waiting, is_over = threading.Event(), threading.Event()
    alpha = [lambda _: (is_waiting.wait(300), LOOK)[1], lambda _: (is_over.wait(300), text("Late."))[1]]
    beta = [LOOK, lambda _: (is_waiting.set(), is_over.wait(300), text("Late."))[2]]
    with CrewModel(alpha=alpha, beta=beta) as model:
        code, shown = run(box, model, "--max-tokens", str(2 * TOKENS))
        is_over.set()

    assert (code, "100,000 tokens" in box.status()["reason"]) == (4, True), shown
    assert "Late." not in shown
