"""Ends an iteration: measures, asks the judge, and records the verdict."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from loopctl.judge.decision import judge
from loopctl.judge.markers import Claim, read_claim
from loopctl.judge.verdict import Facts, Verdict
from loopctl.loop import checkpoints, planning
from loopctl.loop.abandon import Abandoned, abandoned_when_loop_ends
from loopctl.loop.measurement import Measurement
from loopctl.loop.measuring import Servers, suite_inputs
from loopctl.loop.new_secrets import private_changes
from loopctl.loop.ownership import Obstructed, Stock, crediting, is_written_by_tools, work_under_way
from loopctl.loop.restoring import park_edits, restore_best, steering_files
from loopctl.loop.stocktaking import record_stock_after_checks
from loopctl.messages.quoting import last_words
from loopctl.model.findings import flatten
from loopctl.model.loop import Loop
from loopctl.model.outcomes import suite_result
from loopctl.workspace.checkpoints import Checkpoints
from loopctl.workspace.ignored_files import ignored_changes
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_DETAILED = 100
Amend = Callable[[Loop, Verdict], Loop]


@dataclass(frozen=True)
class Response:
    messages: Sequence[str]
    """The agent's own words, in order."""
    used_tools: bool = True
    draft_is_final: bool = False
    """The agent came to its own end, and left the plan that it is to write as it found it."""


def advance(
    store: Store, loop: Loop, response: Response, servers: Servers, amend: Amend = lambda loop, _: loop
) -> tuple[Loop, Verdict | None]:
    """There is no verdict if the loop was cancelled or moved on while it was being measured.

    What `amend` changes is recorded in the same write as the verdict. For a run, it raises Obstructed.
    """
    claim = read_claim(response.messages, loop.criteria.promise)
    try:
        with store.locked():
            planning.refile_lost_tasks(store.load() or loop)
        with abandoned_when_loop_ends(store.project):
            measurement, loop = _measure(store, loop, servers, claim, response.used_tools)
            facts = measurement.facts(loop)
            ignored = ignored_changes(store.project, loop)
            private = tuple(
                sorted({*loop.private_paths, *private_changes(store.project, loop, measurement.tree)})
            )
            inputs = suite_inputs(loop.scope) if suite_result(measurement.commands) else ""
        while True:
            # While the tests ran, a person may have raised a limit, allowed a shortcut or filed a task.
            with store.locked():
                fresh = store.load() or loop
                if fresh.id != loop.id:
                    return loop.but(state="cancelled", reason="replaced"), None
                if (fresh.state, fresh.standing.iteration) != ("running", loop.standing.iteration):
                    return fresh, None
                verdict = _verdict(fresh, replace(facts, draft_is_final=response.draft_is_final))
                if measurement.is_confirmed or verdict.state in ("running", "blocked"):
                    fresh = _record(
                        store,
                        fresh.but(last_tests_inputs=inputs, ignored_changes=ignored, private_paths=private),
                        verdict,
                        measurement,
                        amend,
                    )
                    break
            with abandoned_when_loop_ends(store.project):
                measurement.confirm()
                loop = _stock_after(store, loop, measurement).loop
                facts = measurement.facts(loop)
    except Abandoned:
        return store.load() or loop, None
    fresh = park_edits(store, fresh, servers)
    if fresh.keep_best and fresh.state not in ("running", "complete") and fresh.standing.is_past_its_best:
        fresh = restore_best(store, fresh, servers)
    return fresh, verdict


def _measure(
    store: Store, loop: Loop, servers: Servers, claim: Claim, used_tools: bool, retries: int = 2
) -> tuple[Measurement, Loop]:
    """Measure, and do so again if meanwhile the user has changed the agent's files or pulled commits."""
    measurement = Measurement(store, loop, servers, claim, used_tools)
    work = work_under_way(store.project, loop, measurement.tree)
    measurement.gather()
    stock = _stock_after(store, loop, measurement)
    at_stake = stock.by_user if stock.has_new_commits else stock.by_user & work
    if retries and not all(is_written_by_tools(loop, path) for path in at_stake):
        return _measure(store, stock.loop, servers, claim, used_tools, retries - 1)
    return measurement, stock.loop


def _stock_after(store: Store, loop: Loop, measurement: Measurement) -> Stock:
    before = measurement.tree
    measurement.look_after_commands()
    stock = record_stock_after_checks(store, loop, measurement.tree, since=before)
    if stock.obstacle:
        raise Obstructed(stock.obstacle)
    return stock


def _verdict(loop: Loop, facts: Facts) -> Verdict:
    tasks = planning.read_tasks(loop)
    standing = planning.unpark_unlabelled_tasks(loop, tasks).standing
    facts = replace(facts, tasks=tasks, spent=loop.spent, elapsed=loop.elapsed(time.time()))
    return judge(loop.criteria, loop.limits, standing, facts)


def _with_the_plan_as_written(store: Store, loop: Loop, measurement: Measurement) -> Loop:
    """Take loopctl's own change to the plan into the snapshot, and nothing that the user saved just then."""
    snapshots, before = Snapshots(store.project), measurement.tree
    measurement.look_again()
    plan_files = steering_files(loop, snapshots.delta(before, measurement.tree))
    measurement.tree = snapshots.overlaid(before, measurement.tree, plan_files)
    return crediting(store.project, loop, before, measurement.tree).with_run(left_tree=measurement.tree)


def _record(store: Store, loop: Loop, verdict: Verdict, measurement: Measurement, amend: Amend) -> Loop:
    standing, review, change = verdict.standing, verdict.review, verdict.change
    if review and (review.refused or review.parked):
        # First, so that no kill leaves a refused tick in the plan of a loop that has moved on.
        planning.write_back(loop, review)
        loop = _with_the_plan_as_written(store, loop, measurement)
    tests = suite_result(measurement.commands)
    loop = loop.but(
        owner=loop.owner and loop.owner.but(acted=False),
        standing=standing,
        files=standing.ledger.open,
        tree=measurement.tree,
        last_tests=tests,
        added_tasks=(),
        to_park=review.parked if review else "",
    )
    if review and review.refused:
        # What waits for those tasks shows only now that they are open again.
        loop = planning.adopting_plan(loop)
    if standing.best_iteration == standing.iteration:
        loop = loop.but(best_tree=measurement.tree)
    if verdict.settles:
        loop = loop.but(settled_tree=measurement.tree).with_commits(lambda it: it.but(accepted=it.work))
        # Moving on from a state in which a test still ran would forget that it is missing.
        if not any(found.rule == "tests" for found in flatten(standing.ledger.open)):
            loop = loop.but(accepted_tree=measurement.tree, accepted_tests=tests)
    checkpoint = checkpoints.of_iteration(store, loop, measurement.files)
    loop = loop.but(notes=checkpoints.with_caveats(loop.notes, checkpoint))
    if verdict.state != "running":
        loop = loop.halted(verdict.state, verdict.reason, time.time())
    Checkpoints(store.project).add(checkpoint)
    parked = review.agenda.entries.get(review.parked) if review else None
    return store.save(
        "iteration",
        amend(loop, verdict),
        iteration=standing.iteration,
        score=standing.score,
        progress=verdict.progress,
        accepted=verdict.accepted,
        claimed_done=verdict.claim.done,
        said=last_words(verdict.claim.words),
        fixed_count=len(change.fixed),
        new_count=len(change.broke),
        fixed=change.fixed[:_DETAILED],
        new=change.broke[:_DETAILED],
        tasks_accepted=[task.name for task in review.accepted] if review else [],
        tasks_refused=[task.name for task in review.refused.values()] if review else [],
        task_parked=parked.task.name if parked else None,
        task_numbers=[*review.accepted_numbers, *review.refused, review.parked] if review else [],
    )
