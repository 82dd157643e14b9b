"""Exceptions and orders, as the judge follows them from one iteration to the next."""

import pytest

from loopctl.judge.decision import begin, judge
from loopctl.judge.markers import Request, read_claim
from loopctl.judge.steering import PlanReading
from loopctl.judge.verdict import Facts
from loopctl.loop import plan_transitions, transitions
from loopctl.messages.feedback import reprompt
from loopctl.model.findings import flatten
from loopctl.model.plan_state import first_plan_state
from loopctl.model.shortcuts import shortcut
from loopctl.model.tasks import Task
from loopctl.model.terms import Criteria
from tests.support.judging import Game, checked, error, suite

ASK = '<loopctl:exception for="a.py" reason="It has to." />'
IGNORE = shortcut("suppressions", "a.py", "ignore on x", "Added it. Remove it.", line=1, reach="line")
LOST = shortcut("tests", "test_a.py", "test_old", "It is gone: restore it.", reach="line").but(deed="remove")


class Table(Game):
    def say(self, words="", shortcuts=(), found=None, **facts):
        tree = f"tree {self.standing.iteration}"
        facts = Facts([found or checked()], read_claim([words]), tree, tree, 0, shortcuts=shortcuts, **facts)
        self.verdict = judge(self.criteria, self.limits, self.standing, facts)
        self.standing = self.verdict.standing
        return self.verdict.state

    def apply(self, transition, *values):
        self.standing = transition(self.loop, *values).results.standing

    @property
    def open(self):
        return [f.subject for f in flatten(self.standing.ledger.open) if f.kind == "shortcut"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (ASK, [("a.py", "It has to.")]),
        (
            f"{ASK}\nAnd:\n**{ASK.replace('a.py', 'b')}**\nDone.",
            [("a.py", "It has to."), ("b", "It has to.")],
        ),
        (f"So: {ASK} {ASK}", [("a.py", "It has to.")] * 2),
        ("<LOOPCTL:EXCEPTION reason='a &lt; b,\n isn't it' for='g > t'/>", [("g > t", "a < b, isn't it")]),
        ('<loopctl:exception for="a.py" />', [("a.py", "no reason given")]),
        (f"I could say {ASK} here.", []),
        (f"```\n{ASK}\n```", []),
        (f"> {ASK}", []),
    ],
)
def test_the_marker_is_read_like_the_others(words, expected):
    assert read_claim([words]).requests == tuple(Request(*each) for each in expected)


@pytest.mark.parametrize(
    "target", ["test_a.py", "./test_a.py:3", "/p/test_a.py", "test_old", "test_a.py::test_old"]
)
def test_an_exception_releases_what_its_shortcut_hid(target):
    game = Table(suite(["test_old", "test_red"]), Criteria(tests_pass=True))
    game.say("", [LOST], suite(["test_red"]))
    assert game.standing.score == 3
    game.say(ASK.replace("a.py", target), [LOST], suite(["test_red"]))
    assert (game.standing.score, game.verdict.accepted) == (1, True)


def test_an_approval_covers_one_thing_and_goes_with_it():
    game = Table([error()])
    assert game.say(ASK, [IGNORE]) == "blocked"
    assert game.verdict.settles
    game.apply(transitions.allow, [], [game.standing.undecided[0].id])
    assert game.say("", [IGNORE]) == "complete"
    assert "It has to." in game.standing.for_review[0].message

    game.say("", [IGNORE, IGNORE.but(line=9), IGNORE.but(subject="ignore on y")])
    assert sorted(game.open) == ["ignore on x", "ignore on y"]
    game.say("", [IGNORE.but(version="wider")])
    assert (game.open, game.standing.approvals) == (["ignore on x"], ())


def test_an_approval_follows_its_file():
    game = Table([error()])
    game.say(ASK, [IGNORE])
    game.say("", [IGNORE.but(path="b.py")], moves={"a.py": "b.py"})
    assert (game.open, [approval.path for approval in game.standing.undecided]) == ([], ["b.py"])


def test_a_denied_exception_cannot_be_asked_for_again_even_after_it_was_undone():
    game = Table([error()])
    game.say(ASK, [IGNORE])
    game.apply(transitions.deny, [game.standing.undecided[0].id])
    assert (game.open, game.standing.score) == (["ignore on x"], 1)
    game.say("", [], checked([error()]))
    assert game.say(ASK, [IGNORE]) == "running"
    told = reprompt(game.loop, game.verdict, "task.md")
    assert "The user has denied an exception" in told
    assert "No exception was noted for a.py" in told


def test_a_marker_for_another_place_is_answered_and_the_done_marker_is_no_approval():
    game = Table([error()], Criteria(zero_errors=True, trust_marker=True))
    game.say(ASK.replace("a.py", "data.py"), [IGNORE])
    assert (game.open, game.standing.asked_in_vain) == (["ignore on x"], ("data.py",))
    assert game.say(f"{ASK}\n<loopctl:done />", [IGNORE]) == "blocked"


def plan(*titles):
    tasks = enumerate(titles)
    return [
        Task(key=str(n), line=n, title=title.removeprefix("x "), done=title[:2] == "x ") for n, title in tasks
    ]


def with_plan(*titles, task="Do the tasks."):
    game = Table([], Criteria(plan="plan.md"), task)
    game.standing = begin(game.criteria, [], "start", first_plan_state("plan.md", plan(*titles)))
    game.apply(plan_transitions.take_orders, PlanReading(plan(*titles)))
    return game


@pytest.mark.parametrize(
    ("start", "now", "is_open"),
    [
        (["Delete test_old", "Add mul"], ["x Delete test_old", "Add mul"], False),
        (["Delete test_old", "Add mul"], ["Delete test_old", "Add mul"], False),
        (["Delete test_old", "Add mul"], ["Add mul"], False),
        (["Delete test_old", "Add mul"], ["Delete test_old", "x Add mul"], True),
        (["x Delete test_old", "Add mul"], ["x Delete test_old", "x Add mul"], True),
        (["Add mul"], ["x Add mul, and delete test_old"], True),
        (["Add mul"], ["Add mul", "x Delete test_old"], True),
    ],
)
def test_only_the_users_task_in_hand_orders_anything(start, now, is_open):
    game = with_plan(*start)
    game.say("", [LOST], tasks=plan(*now))
    assert bool(game.open) == is_open


def test_the_loops_own_task_may_forbid_what_the_plan_orders():
    game = with_plan("Delete test_old", task="Do the tasks, but keep test_old.")
    game.say("", [LOST], tasks=plan("x Delete test_old"))
    assert game.open


def test_what_an_agent_wrote_stays_its_own_and_what_the_user_adds_counts():
    game = with_plan("Add mul")
    game.say(tasks=plan("Add mul", "Delete test_old"))
    game.apply(
        plan_transitions.adopt_plan, PlanReading(plan("Add mul", "Delete test_old today", "Drop test_two"))
    )
    game.apply(plan_transitions.add_task, Task(key="", title="Tidy", detail="Remove test_three."))
    game.apply(plan_transitions.add_task, Task(key="", title="Drop test_four"), True)
    now = plan("Add mul", "x Delete test_old today", "x Drop test_two", "x Drop test_four")
    now.append(Task(key="9", title="Tidy", detail="Remove test_three.", done=True))
    game.say("", [LOST.but(subject=f"test_{name}") for name in ("old", "two", "three", "four")], tasks=now)
    assert game.open == ["test_old", "test_four"]


def test_the_last_task_may_leave_the_plan_and_several_need_an_exception():
    game = with_plan("One")
    assert game.say(tasks=[]) == "complete"
    assert [found.rule for found in game.standing.for_review] == ["dropped-task"]

    game = with_plan("One", "Two", "Three")
    assert game.say(ASK.replace("a.py", "plan.md"), tasks=plan("x One")) == "blocked"
    assert (len(game.verdict.ticks.accepted), game.standing.undecided[0].kind) == (1, "deletions")
