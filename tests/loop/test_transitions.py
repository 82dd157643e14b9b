"""How a loop may change, and how it is stored."""

import subprocess
from threading import Thread

import pytest

from loopctl.loop import lifecycle, planning, transitions
from loopctl.loop.recording import record
from loopctl.model.terms import Limits
from loopctl.workspace.format1 import read_loop, stored_fields
from loopctl.workspace.locks import is_locked
from loopctl.workspace.store import Store
from tests.support.judging import Game
from tests.support.looping import Run

STORED_KEYS = """id task criteria limits scope interpreter blocklist keep_best notes replaces run state reason
    owner follows_session started_at running_since earlier_seconds ended_at spent standing files start_tree
    tree accepted_tree accepted_tests settled_tree best_tree to_park start_head head ignored_tree ignored_at
    ignored_changes cautions added_tasks ignored_settings unsaved_protected private_paths rejected last_tests
    last_tests_inputs"""


def test_the_stored_form_is_flat_and_has_every_key_that_was_ever_stored():
    loop = Game([]).loop
    fields = stored_fields(loop)
    assert fields.keys() >= set(STORED_KEYS.split())
    records = (loop.terms, loop.host, loop.status, loop.start, loop.work, loop.results)
    # Two records with a field of one name would write over each other.
    assert len(fields) == 2 + sum(len(type(each).model_fields) for each in records)
    assert read_loop(fields) == loop


def test_a_misspelt_field_is_refused():
    with pytest.raises(TypeError, match="Limits has no field max_iteration"):
        Limits().but(max_iteration=1)


def test_only_a_transition_is_run_under_the_lock(root):
    run, calls = Run(root, {"a": ""}, check=["false"]), []
    with pytest.raises(AssertionError, match="only a transition"):
        record(run.store, run.loop, calls.append)
    assert calls == []
    assert record(run.store, run.loop, transitions.add_notes, "Mind.").notes[-1] == "Mind."


def test_no_program_is_started_under_the_lock(root, monkeypatch):
    run = Run(root, {"PLAN.md": "- [ ] Alpha\n- [ ] Beta\n"}, check=["test ! -e bad"], plan="PLAN.md")
    lock, popen, free = run.store.project.state / "state.lock", subprocess.Popen.__init__, []

    def spy(*arguments, **options):
        free.append(not is_locked(lock))
        popen(*arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", spy)
    run.respond({"PLAN.md": "- [x] Alpha\n- [ ] Beta\n", "bad": ""})
    assert run.verdict.ticks.refused
    run.respond(words='<loopctl:blocked reason="Which?" />')
    assert run.verdict.ticks.parked
    lifecycle.halt(run.store, "error", "a test")
    lifecycle.resume(run.store, None)
    assert set(free) == {True}


def test_a_cancel_waits_for_a_verdict_that_has_changed_the_plan(root, monkeypatch):
    run = Run(root, {"PLAN.md": "- [ ] Alpha\n- [ ] Beta\n"}, check=["true"], plan="PLAN.md")
    cancel, write_back = Thread(target=lifecycle.cancel, args=[Store(run.store.project)]), planning.write_back

    def with_a_cancel(*arguments):
        write_back(*arguments)
        cancel.start()
        cancel.join(0.3)

    monkeypatch.setattr(planning, "write_back", with_a_cancel)
    run.respond(words='<loopctl:blocked reason="Which?" />')
    cancel.join()
    loop = run.store.load()
    assert (loop.status.state, loop.results.standing.agenda.for_a_person[0].question) == (
        "cancelled",
        "Which?",
    )
