"""Measures the files again on a loop's terms, and records nothing."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from loopctl.errors import LoopctlError
from loopctl.judge.decision import apply_measurement, apply_plan, counted, owed_findings
from loopctl.judge.markers import Claim
from loopctl.judge.task_acceptance import decide_ticks
from loopctl.loop.measurement import Measurement
from loopctl.loop.planning import adopting_plan, folder_of, read_tasks
from loopctl.messages.status import title
from loopctl.model.findings import Finding
from loopctl.model.judge_state import JudgeState
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable
from loopctl.model.plan_state import is_about_missing_tasks
from loopctl.model.tasks import Task
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan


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
    return sorted(snapshots.differences(loop.tree, snapshots.take(scan(loop.scope))).paths)


def verify(store: Store, loop: Loop) -> Verification:
    if loop.state == "running":
        raise LoopctlError(f"{title(loop)} is running, and measures for itself. See `loopctl watch`.")
    if loop.criteria.unverified:
        raise LoopctlError(f"{title(loop)} measured nothing, so there is nothing to verify. Review its diff.")
    if not folder_of(loop.scope).is_dir():
        raise LoopctlError(f"the folder {folder_of(loop.scope)} is gone. Put it back, and retry.")
    if not Snapshots(store.project).present([loop.start_tree]):
        raise LoopctlError(f"the snapshots of {title(loop)} were pruned. Measure with `loopctl check`.")
    changed = changed_since(store, loop)
    measurement = Measurement(store, loop.but(last_tests=None), None, Claim(), used_tools=False)
    measurement.gather()
    standing = apply_measurement(loop.criteria, loop.standing, measurement.facts())
    problems = standing.problems
    if isinstance(tasks := read_tasks(loop), Unavailable):
        problems = (*problems, tasks.reason)
    else:
        standing = _with_the_plan_as_it_is(loop.but(standing=standing), tasks)
    return Verification(counted(loop.criteria, standing.ledger), problems, changed)


def _with_the_plan_as_it_is(loop: Loop, tasks: Sequence[Task]) -> JudgeState:
    """As a resumed loop would take it: what an agent left in mid-iteration is only a claim."""
    standing = loop.standing
    is_midway = loop.run.unfinished if loop.run else loop.state in ("interrupted", "cancelled")
    if not standing.agenda or not is_midway:
        return adopting_plan(loop).standing
    ticks = decide_ticks(
        standing.agenda,
        tasks,
        is_sound=not standing.problems
        and all(map(is_about_missing_tasks, owed_findings(loop.criteria, standing))),
        only_new_tests_fail=False,
        may_delete="deletions" in loop.criteria.allow,
        worked=True,
    )
    return apply_plan(loop.criteria, standing, ticks.agenda)


def drifted(store: Store, loop: Loop) -> list[str]:
    """The same for a view, which must not fail for a folder that has gone, or for read-only state."""
    with contextlib.suppress(LoopctlError, OSError):
        if loop.state != "running" and store.project.root.is_dir():
            return changed_since(store, loop)
    return []
