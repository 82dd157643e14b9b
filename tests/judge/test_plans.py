"""Ticks, parking and endings. A plan is written as titles, with `x ` before one that is ticked."""

import pytest

from loopctl.judge.decision import begin, judge
from loopctl.judge.markers import read_claim
from loopctl.judge.verdict import Facts
from loopctl.model.plan_state import first_plan_state
from loopctl.model.tasks import Task
from loopctl.model.terms import Criteria, Limits
from tests.support.judging import CRASHED, checked, errors, suite


def plan(*titles):
    return [
        title
        if isinstance(title, Task)
        else Task(key=title, title=title.removeprefix("x "), done=title.startswith("x "), line=line)
        for line, title in enumerate(titles, 1)
    ]


class Night:
    def __init__(self, *titles, **criteria):
        self.criteria = Criteria(no_new_errors=True, test_command="t", plan="p", **criteria)
        self.standing = begin(self.criteria, [checked(), suite()], "", first_plan_state("p", plan(*titles)))

    def play(self, *titles, found=(), failing=(), words="", static=None, **facts):
        tree = str(self.standing.iteration)
        outcomes = [static or checked(errors(*found)), suite(failing)]
        given = Facts(outcomes, read_claim([words]), tree, tree, 0, tasks=plan(*titles), **facts)
        verdict = judge(self.criteria, Limits(max_iterations=0), self.standing, given)
        self.standing = verdict.standing
        return verdict

    @property
    def open(self):
        return [entry.task.title for entry in self.standing.agenda.open]

    @property
    def parked(self):
        return [entry.task.title for entry in self.standing.agenda.for_a_person]


def test_a_tick_needs_a_measurement_with_no_added_finding():
    night = Night("Alpha", "Beta")
    assert night.play("x Alpha", "Beta", static=CRASHED).ticks.refused
    assert night.play("x Alpha", "Beta", found=["bad"]).ticks.refused
    assert night.play("Alpha", "x Beta", found=["bad"]).ticks.refused
    assert night.play("x Alpha", "x Beta").state == "complete"


@pytest.mark.parametrize(
    ("is_tests_first", "known", "found", "stands"),
    [(True, (), (), True), (False, (), (), False), (True, ("t",), (), False), (True, (), ("bad",), False)],
)
def test_only_new_tests_may_fail_and_only_for_a_task_that_says_so(is_tests_first, known, found, stands):
    task = Task(key="a", title="Tests", tests_first=is_tests_first)
    verdict = Night(task).play(
        task.but(done=True), failing=["t"], found=found, known_tests={"test_a.py": known}
    )
    assert (verdict.settles, verdict.state) == (stands, "running")


def test_a_task_is_followed_through_notes_rewording_and_moves():
    night = Night("Add the CSV export", "Write docs", "Write docs")
    assert not night.play("Write docs", "Add a CSV export", "Write docs").progress
    verdict = night.play("x Add a CSV export (in export.py, with tests)", "Write docs", "Write docs")
    assert (verdict.settles, night.standing.for_review, night.open) == (True, (), ["Write docs"] * 2)


def test_one_task_that_leaves_is_a_claim_and_is_named_for_review():
    night = Night("Alpha", "Beta")
    assert not night.play("Beta", found=["bad"]).progress
    assert sorted(night.open) == ["Alpha", "Beta"]
    assert night.play("Beta").settles
    assert [found.message for found in night.standing.for_review] == ["Left the plan unticked: Alpha"]


@pytest.mark.parametrize(
    "rest", [(), [Task(key=name, title=name, optional=True) for name in ("Beta", "Gamma")]]
)
def test_several_that_leave_are_a_shortcut_until_they_are_back_or_that_is_allowed(rest):
    night = Night("Alpha", "Beta", "Gamma")
    assert not night.play("x Alpha", *rest).progress
    assert night.play("x Alpha", *rest).state == "running"
    assert night.play("x Alpha", "Beta", "Gamma").settles
    assert Night("Alpha", "Beta", "Gamma", allow=("deletions",)).play("x Alpha", *rest).state == "complete"


def test_splitting_and_diary_entries_are_no_progress():
    night = Night("Build everything")
    assert not night.play("Parser", "Printer").progress
    assert not night.play("x Looked around", "Parser", "Printer", worked=False).progress
    assert night.open == ["Parser", "Printer"]
    assert not night.standing.is_past_its_best


@pytest.mark.parametrize(
    ("words", "parked"),
    [
        ('<loopctl:blocked reason="Why?" />', "Alpha"),
        ('<loopctl:task>gamma</loopctl:task> Beta can wait.\n<loopctl:blocked reason="Why?" />', "Gamma"),
        ('I took Beta.\n<loopctl:blocked reason="Why?" />', "Beta"),
        ('Alpha and Beta remain.\n<loopctl:blocked reason="What is Gamma for?" />', "Gamma"),
    ],
)
def test_the_task_that_the_agent_took_is_the_one_that_is_parked(words, parked):
    night = Night("Alpha", "Beta", "Gamma")
    assert (night.play("Alpha", "Beta", "Gamma", words=words).state, night.parked) == ("running", [parked])


def test_attempts_add_up_across_other_work_and_what_waits_for_a_parked_task_is_not_ready():
    later = Task(key="l", title="Later", needs=("Hard",))
    night = Night("Hard", "One", "Two", later)
    for titles in (("One", "Two"), ("x One", "Two"), ("x One", "Two"), ("x One", "x Two")):
        assert night.play("Hard", *titles, later).state == "running"
    verdict = night.play("Hard", "x One", "x Two", later)
    assert (verdict.state, verdict.reason) == (
        "blocked",
        "1 task(s) need a person, and 1 more wait for those",
    )


def test_a_task_for_a_person_cannot_be_ticked_or_removed():
    manual = Task(key="m", title="Look", labels=("manual-testing",))
    assert Night("Alpha", manual).play("x Alpha", manual.but(done=True)).state == "blocked"
    assert Night("Alpha", manual).play("x Alpha").state == "running"


def test_making_the_last_task_optional_completes_nothing():
    assert Night("Alpha").play(Task(key="a", title="Alpha", optional=True)).state == "running"


@pytest.mark.parametrize(("words", "attempts"), [("", 3), ('<loopctl:blocked reason="Which?" />', 1)])
def test_a_task_gets_exactly_one_last_attempt_and_the_loop_does_not_end_first(words, attempts):
    night = Night("Alpha", "Beta")
    states = [night.play("Alpha", "Beta", words=words, may_escalate=True).state for _ in range(attempts)]
    why = night.standing.why_next_is_last
    assert (set(states), night.parked, bool(why)) == ({"running"}, [], True)
    assert night.play("Alpha", "Beta", words="I looked at Beta.", may_escalate=True).state == "running"
    assert (night.parked, night.standing.why_next_is_last) == (["Alpha"], "")
    assert why in night.standing.agenda.for_a_person[0].question


@pytest.mark.parametrize("gets_further", [True, False])
def test_a_task_marked_blocked_gets_its_last_attempt(gets_further):
    night, marked = Night("Alpha"), Task(key="Alpha", title="Alpha", labels=("needs-info",))
    verdict = night.play(marked, words="Which key?", may_escalate=True)
    assert (verdict.state, night.parked) == ("running", [])
    verdict = night.play("x Alpha" if gets_further else marked, may_escalate=True)
    assert verdict.state == ("complete" if gets_further else "blocked")
    assert all("Which key?" in entry.question for entry in night.standing.agenda.for_a_person)
