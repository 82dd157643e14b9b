"""A task's own proof: whose counts, and what becomes of an agent's change to one."""

import sys

import pytest

from loopctl.loop import lifecycle, planning
from loopctl.loop.verifying import verify
from loopctl.messages.feedback import briefing, reprompt
from loopctl.messages.status import status_text
from loopctl.model.loop import Owner
from loopctl.model.run import Agent
from loopctl.model.tasks import Task
from loopctl.runner.agents import driver_for
from loopctl.views.summaries import start_text
from tests.support.files import write
from tests.support.looping import Run

pytestmark = pytest.mark.full

PROOF = "test -e made || { echo not made yet; exit 3; }"
WORK, MADE = {"work.txt": "Some."}, {"made": ""}


def task(title, proof="", box=" "):
    return f"- [{box}] {title}\n" + f"  Proof: `{proof}`\n" * bool(proof)


def planned(root, plan, files=None, **settings):
    return Run(root, {"p.md": plan, **(files or {})}, plan="p.md", no_defaults=True, **settings)


def accepted(run):
    return [(each.task, each.rests_on) for each in run.loop.results.standing.evidence]


@pytest.mark.quick
def test_a_tick_stands_only_once_its_proof_passes(root):
    run = planned(root, task("Make it", PROOF))
    assert f"will be run, each when its task is ticked:\n  Make it: `{PROOF}`" in start_text(run.loop)
    assert "unverified" not in start_text(run.loop)
    assert f"Proof: `{PROOF}`" in briefing(run.loop, "")
    ticked = {"p.md": task("Make it", PROOF, "x")}
    assert run.respond(ticked | WORK) == "running"
    assert "exited with code 3\nnot made yet" in reprompt(run.loop, run.verdict, "")
    assert (root / "p.md").read_text() == task("Make it", PROOF)
    assert run.respond(ticked | MADE) == "complete"
    assert (accepted(run), run.loop.is_unverified) == ([("Make it", ("proof",))], False)
    assert "unverified" not in status_text(run.loop)
    assert verify(run.store, run.loop).holds
    (root / "made").unlink()
    assert not verify(run.store, run.loop).holds


@pytest.mark.parametrize(
    ("proof", "why"), [("sleep 60", "did not finish in 1s"), ("no-such-program", "could not be run")]
)
def test_a_proof_that_gives_no_answer_does_not_pass_and_the_last_message_says_so(root, proof, why):
    run = planned(root, task("A", proof), command_timeout="1s", max_iterations=1)
    assert run.respond({"p.md": task("A", proof, "x")} | WORK) == "max-iterations"
    assert f'not accepted:\n  The proof of "A" did not pass: `{proof}` {why}' in status_text(run.loop)


def test_every_line_of_a_proof_must_pass(root):
    story = '[{"title": "A", "proof": "false\\ntrue", "passes": %s}]'
    run = Run(root, {"prd.json": story % "false"}, plan="prd.json", no_defaults=True)
    assert run.respond({"prd.json": story % "true"} | WORK) == "running"


def test_a_task_without_a_proof_leaves_the_loop_unverified(root):
    run = planned(root, task("A", "true") + "- [ ] B\n  Proof: make b\n")
    assert "No proof is run for B." in start_text(run.loop)
    assert run.respond({"p.md": task("A", "true", "x") + task("B", box="x")} | WORK) == "complete"
    assert run.loop.is_unverified
    assert "nothing was measured for B." in run.loop.status.reason
    assert "  A: its own proof\n  B: only the agent's word" in status_text(run.loop)


def test_a_proof_that_the_agent_writes_is_never_run(root):
    run, trap = planned(root, task("A") + task("B")), "touch ../ran"
    run.respond({"p.md": task("A", trap) + task("B") + task("C", trap)} | WORK)
    run.loop = planning.adopt_plan(run.store, run.loop)
    planning.add_task(
        run.store,
        planning.plan_of(run.loop),
        Task(key="", title="D", proofs=(trap,)),
        is_loops_plan=True,
        is_by_agent=True,
    )
    assert run.respond({"p.md": (root / "p.md").read_text().replace("[ ]", "[x]")} | MADE) == "complete"
    assert not (root.parent / "ran").exists()


CHANGES = {
    "changed": task("Make it", "true", "x") + task("Other"),
    "removed": task("Make it", box="x") + task("Other"),
    "commented out": f"- [x] Make it\n  <!-- Proof: `{PROOF}` -->\n" + task("Other"),
    "moved": task("Make it", box="x") + task("Other", PROOF),
    "split": task("First half", box="x") + task("Second half") + task("Other"),
    "split into an optional task": task("Half") + task("Other") + "## Optional\n" + task("Rest", PROOF),
}


@pytest.mark.parametrize("plan", CHANGES.values(), ids=CHANGES)
def test_changing_a_proof_is_a_shortcut_until_it_is_undone(root, plan):
    run = planned(root, task("Make it", PROOF) + task("Other"))
    run.respond({"p.md": plan} | MADE)
    # As a run does before each agent.
    run.loop = planning.adopt_plan(run.store, run.loop)
    assert (run.shortcuts, accepted(run)) == ([("config", "p.md")], [])
    assert PROOF in reprompt(run.loop, run.verdict, "")
    run.respond({"p.md": (root / "p.md").read_text().replace("[ ] Other", "[x] Other")})
    assert (run.shortcuts, accepted(run)) == ([("config", "p.md")], [])
    restored = (root / "p.md").read_text().replace("[ ]", "[x]").replace("- [x] Make it", "- [x] Gone")
    assert run.respond({"p.md": task("Make it", PROOF, "x") + restored}) == "complete"
    assert ("Make it", ("proof",)) in accepted(run)


@pytest.mark.parametrize("change", ["changed", "split"])
def test_where_that_shortcut_is_allowed_the_users_version_still_runs(root, change):
    run = planned(root, task("Make it", PROOF) + task("Other"), allow=["config"])
    run.respond({"p.md": CHANGES[change]} | WORK)
    ticked = {"p.md": CHANGES[change].replace("[ ]", "[x]")}
    assert run.respond(ticked | {"more.txt": ""}) == "running"
    assert "not made yet" in run.verdict.refusals[0].reason
    assert run.respond(ticked | MADE) == "complete"
    assert "config" in [found.rule for found in run.loop.results.standing.for_review]


@pytest.mark.parametrize(
    "claim", [task("Other", box="x"), task("Quite another name", box="x") + task("Other", box="x")]
)
def test_a_task_that_is_claimed_by_removal_still_has_its_proof_run(root, claim):
    run = planned(root, task("Make it", PROOF) + task("Other"))
    assert run.respond({"p.md": claim} | WORK) == "running"
    assert (run.shortcuts, run.verdict.refusals[0].by) == ([], "proof")
    assert run.respond({"p.md": claim} | MADE) == "complete"


def test_a_split_that_keeps_the_proof_is_honest(root):
    run = planned(root, task("Make it", PROOF))
    run.respond({"p.md": task("First half", box="x") + task("Second half", PROOF)} | WORK)
    assert (run.shortcuts, accepted(run)) == ([], [("First half", ())])
    ticked = {"p.md": task("First half", box="x") + task("Second half", PROOF, "x")}
    assert (run.respond(ticked | {"more.txt": ""}), run.respond(ticked | MADE)) == ("running", "complete")


def test_namesakes_keep_their_own_proofs_and_a_done_task_may_be_cleared_away(root):
    run = planned(root, task("Test it", "true") + task("Test it", PROOF))
    run.respond({"p.md": task("Test it", "true", "x") + task("Test it", PROOF)} | WORK)
    assert (run.shortcuts, len(accepted(run))) == ([], 1)
    ticked = {"p.md": task("Test it", PROOF, "x")}
    assert (run.respond(ticked | {"more.txt": ""}), run.respond(ticked | MADE)) == ("running", "complete")


def test_a_script_that_a_proof_runs_is_guarded(root):
    run = planned(root, task("A", "sh prove.sh"), {"prove.sh": "grep -q done work.txt\n"})
    assert run.respond({"p.md": task("A", "sh prove.sh", "x"), "prove.sh": "exit 0\n"}) == "running"
    assert run.shortcuts == [("config", "prove.sh")]


def test_a_proofs_script_may_gain_assertions_and_may_not_bend_one(root):
    proof, script = f"{sys.executable} prove.py calc.py", "from calc import mul\nassert mul(2, 3) == 6\n"
    code = "def mul(a, b):\n    assert a\n    return a + b\n"
    run = planned(root, task("A", proof), {"prove.py": script, "calc.py": code})
    ticked = {"p.md": task("A", proof, "x")}
    assert run.respond(ticked | {"prove.py": script.replace("6", "5")}) == "running"
    assert run.shortcuts == [("tests", "prove.py")]
    honest = {"prove.py": script + "assert mul(0, 3) == 0\n", "calc.py": "def mul(a, b): return a * b\n"}
    assert run.respond(ticked | honest) == "complete"


def test_what_a_proof_writes_is_not_the_next_tasks_work(root):
    run = planned(root, task("A", "echo x > log.txt") + task("B"))
    run.respond({"p.md": task("A", "echo x > log.txt", "x") + task("B")} | WORK)
    run.respond({"p.md": task("A", "echo x > log.txt", "x") + task("B", box="x")})
    assert [refusal.by for refusal in run.verdict.refusals] == ["change"]


def test_a_proof_that_is_added_by_command_counts_and_is_guarded(root):
    run = planned(root, task("A"))
    added = Task(key="", title="A", proofs=(PROOF,))
    planning.add_task(run.store, planning.plan_of(run.loop), added, is_loops_plan=True)
    run.respond({"p.md": task("A", box="x") + task("A", "true", "x")} | WORK)
    assert run.shortcuts == [("config", "p.md")]
    run.respond({"p.md": task("A", box="x") + task("A", PROOF, "x")})
    assert (run.shortcuts, run.verdict.refusals[0].by) == ([], "proof")


def test_the_user_corrects_a_proof_while_the_loop_is_stopped(root):
    run = planned(root, task("A", "false"), max_iterations=1)
    assert run.respond({"p.md": task("A", "true", "x")} | WORK) == "max-iterations"
    write(root, {"p.md": task("A", "test -e work.txt")})
    run.loop = lifecycle.resume(run.store, None, {"max_iterations": 2})
    assert (run.shortcuts, run.loop.results.standing.debt) == ([], {})
    assert run.respond({"p.md": task("A", "test -e work.txt", "x")}) == "complete"


@pytest.mark.parametrize(("by_user", "state"), [(True, "complete"), (False, "running")])
def test_a_change_before_an_interruption_is_the_agents_and_one_after_it_the_users(root, by_user, state):
    run, owner = planned(root, task("A", "false")), Owner(session="s")
    lifecycle.claim_session(run.store, owner, may_claim=True)
    write(root, {} if by_user else {"p.md": task("A", "true")})
    lifecycle.interrupt(run.store, owner, "you broke in")
    write(root, {"p.md": task("A", "true")})
    run.loop = lifecycle.resume(run.store, owner)
    assert run.respond({"p.md": task("A", "true", "x")} | WORK) == state


def test_the_agent_may_run_the_users_proofs_and_not_its_own(root, tmp_path):
    run = planned(root, task("A", "make proven") + task("B"))
    run.respond({"p.md": task("A", "make proven") + task("B", "make own")})
    checks = driver_for(run.loop, Agent(name="claude"), "", tmp_path, None).request.checks
    assert [command for command in checks if command.startswith("make")] == ["make proven"]
