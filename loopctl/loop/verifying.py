"""Measures the files again on a loop's terms, and records nothing."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from loopctl.errors import LoopctlError
from loopctl.judge.decision import apply_measurement, apply_plan, counted, owed_findings
from loopctl.judge.steering import PlanReading, follow_plan, unpark_unlabelled_tasks
from loopctl.judge.task_acceptance import decide_ticks
from loopctl.loop.measurement import Measurement
from loopctl.loop.moved_plan import with_moved_plan
from loopctl.loop.planning import folder_of, read_plan
from loopctl.loop.proving import failure_of
from loopctl.loop.reuse import Servers
from loopctl.messages.status import title
from loopctl.model.findings import CHECK_FAILED, Finding
from loopctl.model.judge_state import JudgeState
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable
from loopctl.model.plan_state import is_about_missing_tasks
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store


@dataclass(frozen=True)
class Verification:
    findings: list[Finding]
    """Those that the criteria count."""
    problems: tuple[str, ...]
    changed: list[str]
    """The files that differ from what the loop last measured."""

    @property
    def holds(self) -> bool:
        return not self.findings and not self.problems


def changed_since(store: Store, loop: Loop) -> list[str]:
    snapshots = Snapshots(store.project)
    return sorted(snapshots.differences(loop.work.tree, snapshots.now(loop.terms.scope)).paths)


def is_verifiable(loop: Loop) -> bool:
    return not loop.terms.criteria.unverified or bool(loop.proof_commands)


def verify(store: Store, loop: Loop) -> Verification:
    if loop.status.state == "running":
        raise LoopctlError(f"{title(loop)} is running, and measures for itself. See `loopctl watch`.")
    if not is_verifiable(loop):
        raise LoopctlError(f"{title(loop)} measured nothing, so there is nothing to verify. Review its diff.")
    if not folder_of(loop.terms.scope).is_dir():
        raise LoopctlError(f"the folder {folder_of(loop.terms.scope)} is gone. Put it back, and retry.")
    if not Snapshots(store.project).present([loop.start.tree]):
        raise LoopctlError(f"the snapshots of {title(loop)} were pruned. Measure with `loopctl check`.")
    loop, changed = with_moved_plan(store, loop), changed_since(store, loop)
    measurement = Measurement(store, loop, Servers())
    measurement.gather()
    measurement.is_confirmed = True  # It ran cold, and reused nothing.
    standing = apply_measurement(loop.terms.criteria, loop.results.standing, measurement.facts())
    problems = standing.problems
    if isinstance((plan := read_plan(loop)).tasks, Unavailable):
        problems = (*problems, plan.tasks.reason)
    else:
        standing = _with_the_plan_as_it_is(loop, standing, plan)
    findings = [*counted(loop.terms.criteria, standing.ledger), *_failing_proofs(loop, standing)]
    return Verification(findings, problems, changed)


def _failing_proofs(loop: Loop, standing: JudgeState) -> Iterator[Finding]:
    """Run again the proofs of the tasks that were done in this loop."""
    if not (agenda := standing.agenda):
        return
    to_do = (number for number, entry in agenda.entries.items() if not entry.task.done)
    untried = {command for number in to_do for command in agenda.proofs_of(number)}
    for command in agenda.proof_commands:
        if command not in untried and (failure := failure_of(command, loop)):
            yield Finding(kind="check", source="proof", rule=CHECK_FAILED, subject=command, message=failure)


def _with_the_plan_as_it_is(loop: Loop, standing: JudgeState, plan: PlanReading) -> JudgeState:
    """Take the plan as a resumed loop would: what an agent left in mid-iteration is only a claim."""
    run, criteria = loop.host.run, loop.terms.criteria
    is_midway = run.unfinished if run else loop.status.state in ("interrupted", "cancelled")
    if not standing.agenda or not is_midway or isinstance(plan.tasks, Unavailable):
        standing = unpark_unlabelled_tasks(standing, plan)
        return follow_plan(loop.terms.criteria, standing, plan) or standing
    is_sound = not standing.problems and all(map(is_about_missing_tasks, owed_findings(criteria, standing)))
    may_delete = "deletions" in criteria.allow
    ticks = decide_ticks(standing.agenda, plan.tasks, is_sound=is_sound, may_delete=may_delete)
    return apply_plan(loop.terms.criteria, standing, ticks.agenda)


def drifted(store: Store, loop: Loop) -> list[str]:
    """List the files that changed since the loop stopped. For views, so it never fails."""
    with contextlib.suppress(LoopctlError, OSError):
        if loop.status.state != "running" and store.project.root.is_dir():
            return changed_since(store, loop)
    return []
