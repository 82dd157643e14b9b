"""Ends an iteration: measures, asks the judge, and records the verdict."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from loopctl.judge.decision import judge
from loopctl.judge.markers import Claim, read_claim
from loopctl.judge.steering import note_not_understood, unpark_unlabelled_tasks
from loopctl.judge.verdict import Facts, Verdict
from loopctl.loop import checkpoints, planning, transitions
from loopctl.loop.abandon import Abandoned, abandoned_when_loop_ends
from loopctl.loop.adoption import measure_and_adopt
from loopctl.loop.attribution import with_agents_change
from loopctl.loop.examining import examine, reviewed
from loopctl.loop.lifecycle import halt
from loopctl.loop.measurement import Measurement
from loopctl.loop.moved_plan import follow_moved_plan
from loopctl.loop.new_secrets import private_changes
from loopctl.loop.ownership import Stock, is_written_by_tools, work_under_way
from loopctl.loop.recording import save
from loopctl.loop.restoring import park_edits, restore_best, steering_files
from loopctl.loop.reuse import Servers, suite_inputs
from loopctl.loop.reviewing import Reviewer, Unreviewed
from loopctl.loop.stocktaking import take_stock_after_checks
from loopctl.messages.iteration_notes import last_words
from loopctl.model.loop import Loop
from loopctl.model.outcomes import suite_result
from loopctl.model.run import Commits
from loopctl.workspace.checkpoints import Checkpoints
from loopctl.workspace.ignored_files import ignored_changes
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_DETAILED = 100


@dataclass(frozen=True)
class Response:
    messages: Sequence[str]
    """The agent's own words, in order."""
    used_tools: bool = True
    draft_is_final: bool = False
    """The agent came to its own end, and left the plan that it is to write as it found it."""
    remarks: Sequence[str] = ()
    """What the runner has to tell the next agent about this one."""


def advance(
    store: Store, loop: Loop, response: Response, servers: Servers, reviewer: Reviewer | None = None
) -> tuple[Loop, Verdict | None]:
    """Measure, judge and save one iteration. For a run, it may raise Obstructed.

    Return the loop and the verdict, which is None if the loop ended or moved on meanwhile, or if the
    reviewer gave none. `reviewer` asks the one in the loop's terms.
    """
    claim, project = read_claim(response.messages, loop.terms.criteria.promise), store.project
    try:
        with store.deciding():
            loop = follow_moved_plan(store, loop)
            planning.refile_lost_tasks(store.load() or loop)
        with abandoned_when_loop_ends(project):
            measurement, loop = _measure(store, loop, servers, claim)
            facts = measurement.facts(loop)
            # A job's tests always run, since its loop is copied anew for each judgement.
            may_reuse = loop.terms.criteria.suites and not loop.host.assignment
            found = transitions.IterationEnd(
                ignored_changes=ignored_changes(project, loop),
                private_paths=private_changes(project, loop, measurement.tree),
                tests_inputs=suite_inputs(loop.terms.scope) if may_reuse else "",
                remarks=response.remarks,
            )
        examined: Sequence[str] = ()
        while True:
            # While the tests ran, a person may have raised a limit, allowed a shortcut or filed a task.
            with store.deciding():
                fresh = _still_running(store, loop)
                verdict = _verdict(fresh, facts, response)
                is_confirmed = measurement.is_confirmed or verdict.state in ("running", "blocked")
                if is_confirmed and set(verdict.claims) <= set(examined):
                    fresh = _record(store, fresh, verdict, measurement, found)
                    break
            with abandoned_when_loop_ends(project):
                if is_confirmed:
                    examination = examine(store, fresh, verdict, measurement.tree)
                    if examination.proofs_run and (before := measurement.look_after_proofs()):
                        stock = take_stock_after_checks(
                            store, loop, measurement.tree, before, examination.proofs_run
                        )
                        facts = measurement.facts(loop := stock.unobstructed().loop)
                    examination = reviewed(
                        store, fresh, reviewer, verdict, examination, measurement, response.messages
                    )
                    facts, examined = replace(facts, examination=examination), verdict.claims
                else:
                    measurement.confirm()
                    loop = _stock_after(store, loop, measurement).loop
                    facts = replace(measurement.facts(loop), examination=facts.examination)
    except Unreviewed as ending:
        return halt(store, ending.state, str(ending)) or store.reload(loop) or loop, None
    except Abandoned:
        return store.reload(loop) or transitions.end(loop, "cancelled", "replaced", time.time()), None
    if fresh.host.assignment:
        # A job's work is set aside by leaving it in its worktree.
        return fresh, verdict
    fresh = park_edits(store, fresh, servers)
    has_failed = fresh.status.state not in ("running", "complete")
    if has_failed and fresh.terms.keep_best and fresh.results.standing.is_past_its_best:
        fresh = restore_best(store, fresh, servers)
    return fresh, verdict


def _still_running(store: Store, loop: Loop) -> Loop:
    """Return the loop as it is stored now. Raise Abandoned if it has ended or moved on."""
    fresh = store.load() or loop
    has_moved_on = fresh.results.standing.iteration != loop.results.standing.iteration
    if fresh.id != loop.id or fresh.status.state != "running" or has_moved_on:
        raise Abandoned
    return fresh


def _measure(
    store: Store, loop: Loop, servers: Servers, claim: Claim, retries: int = 2
) -> tuple[Measurement, Loop]:
    """Measure, and do so again if meanwhile the user has changed the agent's files or pulled commits."""
    measurement = Measurement(store, loop, servers, claim)
    work = work_under_way(store.project, loop, measurement.tree)
    loop = measure_and_adopt(store, loop, measurement)
    stock = _stock_after(store, loop, measurement)
    at_stake = stock.by_user if stock.has_new_commits else stock.by_user & work
    if retries and not all(is_written_by_tools(loop, path) for path in at_stake):
        return _measure(store, stock.loop, servers, claim, retries - 1)
    return measurement, stock.loop


def _stock_after(store: Store, loop: Loop, measurement: Measurement) -> Stock:
    before = measurement.tree
    measurement.look_after_commands()
    return take_stock_after_checks(store, loop, measurement.tree, since=before).unobstructed()


def _verdict(loop: Loop, facts: Facts, response: Response) -> Verdict:
    plan, terms, status = planning.read_plan(loop), loop.terms, loop.status
    facts = replace(facts, used_tools=response.used_tools, draft_is_final=response.draft_is_final)
    facts = replace(facts, tasks=plan.tasks, spent=status.spent, elapsed=status.elapsed(time.time()))
    facts = replace(facts, may_escalate=bool(loop.host.run and loop.host.run.escalate))
    standing = note_not_understood(unpark_unlabelled_tasks(loop.results.standing, plan), plan)
    return judge(terms.criteria, terms.limits, standing, facts)


def _take_in_the_plan_as_written(store: Store, loop: Loop, measurement: Measurement) -> Commits | None:
    """Take loopctl's own change to the plan into the snapshot, and nothing that the user saved just then."""
    snapshots, before = Snapshots(store.project), measurement.tree
    measurement.look_again()
    plan_files = steering_files(loop, snapshots.delta(before, measurement.tree))
    measurement.tree = snapshots.overlaid(before, measurement.tree, plan_files)
    return with_agents_change(store.project, loop.host.run, before, measurement.tree)


def _record(
    store: Store, loop: Loop, verdict: Verdict, measurement: Measurement, found: transitions.IterationEnd
) -> Loop:
    standing, ticks, commits = verdict.standing, verdict.ticks, None
    if ticks and (ticks.refused or ticks.parked):
        # First, so that no kill leaves a refused tick in the plan of a loop that has moved on.
        planning.write_back(loop, ticks)
        commits = _take_in_the_plan_as_written(store, loop, measurement)
    tree = measurement.tree
    checkpoint = checkpoints.of_iteration(store, loop.id, loop.terms.scope, standing, tree, measurement.files)
    plan = planning.read_plan(loop) if ticks and ticks.refused else None
    tests, caveats = suite_result(measurement.commands), checkpoints.caveats(checkpoint)
    found = replace(found, tree=tree, tests=tests, caveats=caveats, plan=plan)
    with store.locked():
        loop = _still_running(store, loop)
        if ticks and (ticks.refused or ticks.parked):
            loop = transitions.credit_to_agent(loop, commits, tree)
        loop = transitions.finish_iteration(loop, verdict, found, time.time())
        Checkpoints(store.project).add(checkpoint)
        save(store, transitions.finish_iteration, loop, **details_of(loop, verdict))
    return loop


def details_of(loop: Loop, verdict: Verdict) -> dict[str, object]:
    """Return what the journal's line says of an iteration, besides the change to the loop."""
    ticks, change = verdict.ticks, verdict.change
    parked = ticks.agenda.entries.get(ticks.parked) if ticks else None
    return {
        "iteration": verdict.standing.iteration,
        "agent": run.at_work.describe() if (run := loop.host.run) and run.at_work else "",
        "score": verdict.standing.score,
        "progress": verdict.progress,
        "accepted": verdict.accepted,
        "claimed_done": verdict.claim.done,
        "said": last_words(verdict.claim.words),
        "fixed_count": len(change.fixed),
        "new_count": len(change.broke),
        "fixed": change.fixed[:_DETAILED],
        "new": change.broke[:_DETAILED],
        "tasks_accepted": [task.name for task in ticks.accepted] if ticks else [],
        "tasks_refused": [task.name for task in ticks.refused.values()] if ticks else [],
        "task_parked": parked.task.name if parked else None,
        "task_numbers": [*ticks.accepted_by_number, *ticks.refused, ticks.parked] if ticks else [],
    }
