"""A claim that changed nothing is sent back once, and then accepted as unverified."""

import pytest

from loopctl.loop import lifecycle
from loopctl.messages.feedback import reprompt
from loopctl.messages.status import status_text
from loopctl.model.loop import Owner
from tests.support.files import write
from tests.support.looping import Run
from tests.support.sandbox import DONE


def checked(root, files=None, check="true", **settings):
    return Run(root, files or {"a.txt": ""}, check=[check], no_defaults=True, **settings)


def plan(boxes):
    return {"p.md": "".join(f"- [{box}] Write tests\n" for box in boxes)}


@pytest.mark.parametrize(
    ("settings", "marker"), [({}, DONE), ({"completion_promise": "OK"}, "<promise>OK</promise>")]
)
def test_a_done_claim_is_sent_back_once(root, settings, marker):
    run = checked(root, **settings)
    assert run.respond({"progress.txt": "All done."}, marker) == "running"
    assert "nothing was changed" in reprompt(run.loop, run.verdict, "")
    assert (run.respond(words=marker), run.loop.is_unverified) == ("complete", True)
    assert "The task: only the agent's word (unverified: nothing was changed)" in status_text(run.loop)


def test_work_after_the_refusal_is_verified(root):
    run = checked(root)
    assert (run.respond(words=DONE), run.respond({"a.txt": "Work."}, DONE)) == ("running", "complete")
    assert not run.loop.is_unverified
    assert "The task: checks\n  Passing tests and checks show that nothing" in status_text(run.loop)


def test_work_of_an_earlier_iteration_counts(root):
    run = checked(root)
    assert (run.respond({"a.txt": "Work."}), run.respond(words=DONE)) == ("running", "complete")


def test_a_fixed_finding_needs_no_changed_file(root):
    run = checked(root, check="test -e ../service-is-up")
    assert (run.respond({"../service-is-up": ""}), run.loop.is_unverified) == ("complete", False)


def test_a_trusted_marker_is_not_sent_back(root):
    run = checked(root, plan(" "), plan="p.md", trust_marker=True)
    assert (run.respond(plan("x"), DONE), run.loop.is_unverified) == ("complete", True)
    assert ((root / "p.md").read_text(), run.loop.results.standing.refusals) == (plan("x")["p.md"], ())


def test_the_promise_may_follow_the_last_tick(root):
    run = checked(root, plan(" "), plan="p.md", completion_promise="OK")
    assert run.respond(plan("x") | {"a.txt": "Work."}) == "running"
    assert (run.respond(words="<promise>OK</promise>"), run.loop.is_unverified) == ("complete", False)


def test_each_of_several_namesakes_is_sent_back_once_and_none_is_parked(root):
    run = checked(root, plan("   "), plan="p.md", stagnation_limit=2)
    states = [run.respond(plan(boxes)) for boxes in ("x  ", "xx ", "xxx") for _ in range(2)]
    assert states == ["running"] * 5 + ["complete"]
    assert [each.iteration for each in run.loop.results.standing.evidence] == [2, 4, 6]


def test_a_resumed_loop_remembers_the_refusal_and_the_users_edit_is_not_the_agents_work(root):
    run = checked(root, plan(" "), plan="p.md", max_iterations=1)
    assert run.respond(plan("x")) == "max-iterations"
    assert "The last claim was not accepted:\n  Nothing was changed." in status_text(run.loop)
    write(root, {"a.txt": "The user's."})
    run.loop = lifecycle.resume(run.store, None, {"max_iterations": 2})
    assert (run.respond(plan("x")), run.loop.is_unverified) == ("complete", True)


def test_a_long_plan_is_summed_up_with_the_weakest_first(root):
    run = checked(root, plan(" " * 8), plan="p.md")
    run.respond(plan("xxxxxxx ") | {"a.txt": "Work."})
    assert (run.respond(plan("x" * 8)), run.respond(plan("x" * 8))) == ("running", "complete")
    assert status_text(run.loop).splitlines()[2:5] == [
        "The verdict rests on:",
        "  Write tests: only the agent's word (unverified: nothing was changed)",
        "  7 tasks (Write tests, Write tests and 5 more): checks",
    ]


def test_what_a_check_writes_is_not_the_agents_work(root):
    run = checked(root, plan("  "), check="echo ran >> log.txt", plan="p.md")
    run.respond(plan("x ") | {"a.txt": "Work."})
    run.respond()
    assert (run.respond(plan("xx")), run.verdict.refusals[0].by) == ("running", "change")


def test_work_from_before_an_interruption_counts(root):
    run, owner = checked(root), Owner(session="s")
    lifecycle.claim_session(run.store, owner, may_claim=True)
    write(root, {"a.txt": "Work."})
    lifecycle.interrupt(run.store, owner, "you broke in")
    run.loop = lifecycle.resume(run.store, owner)
    assert (run.respond(words=DONE), run.loop.is_unverified) == ("complete", False)
