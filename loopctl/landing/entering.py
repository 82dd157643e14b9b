"""Enters a job's iteration in the user's loop: as a commit on the branch, or as an attempt that failed."""

import contextlib
import json
import time
from typing import Any

from loopctl.delivery.submodule_copies import follow_landing, hand_over
from loopctl.errors import LoopctlError
from loopctl.landing.branch import move_forward
from loopctl.landing.copies import for_project, worktree_store
from loopctl.landing.left_out import bring_left_out
from loopctl.landing.stale_locks import unlock_after_landing
from loopctl.loop import checkpoints, job_transitions
from loopctl.loop.recording import record, save
from loopctl.loop.switches import obstacle_to
from loopctl.loop.transition_parts import with_cautions
from loopctl.model.jobs import Job, Landing
from loopctl.model.loop import Loop
from loopctl.model.plan_state import Entry
from loopctl.workspace import processes
from loopctl.workspace.checkpoints import Checkpoints
from loopctl.workspace.git_trees import REGULAR
from loopctl.workspace.head import head_of, is_ancestor, read_head
from loopctl.workspace.project import job_root
from loopctl.workspace.repository import Repository
from loopctl.workspace.revert import replace_file
from loopctl.workspace.snapshots import blob_name
from loopctl.workspace.store import Store


def land(store: Store, loop: Loop, landing: Landing) -> Loop:
    """Put a job's commit on the branch. The caller holds the deciding lock, and has just read the tip.

    Raises LoopctlError if git will not. The landing is then forgotten, unless the branch has moved already.
    """
    with processes.undisturbed():
        loop = record(store, loop, job_transitions.attempt_landing, landing)
        try:
            _move_forward(store, loop, landing)
        except LoopctlError:
            if not is_ancestor(store.project.root, landing.commit, "HEAD"):
                record(store, loop, job_transitions.attempt_landing, None)
            raise
        return _enter(store, loop, landing)


def finish_landing(store: Store, loop: Loop) -> Loop:
    """Finish or forget a landing that a kill broke off. The caller holds the deciding lock."""
    if not (landing := loop.host.crew and loop.host.crew.landing) or obstacle_in(store, loop):
        return loop
    assert loop.work.head
    unlock_after_landing(root := store.project.root, loop.work.head.branch, landing.commit)
    if not is_ancestor(root, landing.commit, "HEAD"):
        # These may have left the index already.
        committed = (repository := Repository(store.project)).files_of(head_of(root))
        repository.restage({path: committed.get(path) for path in landing.untracked})
        return record(store, loop, job_transitions.attempt_landing, None)
    try:
        return land(store, loop, landing)
    except LoopctlError:
        if is_ancestor(root, landing.commit, "HEAD"):
            raise
        return store.reload(loop) or loop


def obstacle_in(store: Store, loop: Loop) -> str:
    """Return why the user's folder is not the loop's just now: another branch, or a merge under way."""
    return obstacle_to(store.project, loop, *read_head(store.project.root, loop.work.head))


def enter_attempt(
    store: Store, loop: Loop, job: Job, copy: Loop, parked: Entry | None, report: dict[str, Any]
) -> Loop:
    """Count an iteration whose work does not land. If the task is `parked`, a checkpoint keeps that work."""
    if parked:
        parked = parked.but(checkpoint=keep_work(store, loop, job, "parked"))
    with store.deciding(), store.locked():
        if not (stored := store.reload(loop)) or job.id not in stored.jobs:
            return loop
        after = job_transitions.enter_attempt(stored, job.id, copy, parked, time.time())
        save(store, job_transitions.enter_attempt, after, **_completed(report, stored.jobs[job.id], after))
    return after


def keep_work(store: Store, loop: Loop, job: Job, label: str) -> str:
    """Save a job's files as a checkpoint of the user's project, and name it. With no work there is none."""
    own = worktree_store(store.project, job.worktree)
    copy = own.load() if own.project.root.is_dir() else None
    if not (copy and (assignment := copy.host.assignment) and assignment.job == job.id):
        return ""
    present = checkpoints.present(own, copy)
    if present.tree == assignment.base.tree:
        return ""
    with store.deciding():
        named = present.but(name=checkpoints.timed(store, label), loop=loop.id)
        return Checkpoints(store.project).add(named).name


def _move_forward(store: Store, loop: Loop, landing: Landing) -> None:
    if landing.tip != landing.commit:
        own, origin = job_root(store.project.root, loop.jobs[landing.job].worktree), store.project.root
        hand_over(own, origin, landing.tip, landing.commit)
        repository, records = Repository(store.project), _as_given(store, landing)
        move_forward(repository, landing.tip, landing.commit, records, landing.untracked)
        with contextlib.suppress(LoopctlError):
            follow_landing(own, origin, landing.tip, landing.commit)


def _as_given(store: Store, landing: Landing) -> list[str]:
    """Return the records that the user has not changed since the job was given them."""
    return [path for path, blob in landing.records.items() if blob_name(store.project.root / path) == blob]


def _enter(store: Store, loop: Loop, landing: Landing) -> Loop:
    job, root = loop.jobs[landing.job], store.project.root
    own = worktree_store(store.project, job.worktree)
    if not (copy := own.load()):
        return record(store, loop, job_transitions.attempt_landing, None)
    # No commit brings a plan that git ignores.
    for path in _as_given(store, landing):
        if blob_name(source := own.project.root / path) not in ("", landing.records[path]):
            replace_file(root / path, REGULAR, source.read_bytes(), (root / path).stat().st_mode)
        elif (agenda := copy.results.standing.agenda) and path in agenda.former_paths:
            # Nor does one remove a plan that was never committed, and has been moved.
            (root / path).unlink()
    cautions, secrets = bring_left_out(store, loop, copy, landing)
    copy, head = for_project(with_cautions(copy, cautions), loop.terms.scope), read_head(root)[0]
    with store.locked():
        stored = store.reload(loop) or loop
        after = job_transitions.enter_landing(stored, job.id, copy, head, secrets, time.time())
        report = _completed(json.loads(landing.report), stored.jobs[job.id], after)
        save(store, job_transitions.enter_landing, after, **report)
    standing = after.results.standing
    checkpoint = checkpoints.present(store, after).but(iteration=standing.iteration, score=standing.score)
    Checkpoints(store.project).add(checkpoint.but(name=str(standing.iteration)))
    return after


def _completed(report: dict[str, Any], job: Job, after: Loop) -> dict[str, Any]:
    """Add to a job's report what only the user's loop knows."""
    standing, spent = after.results.standing, job.spent
    about = {"id": job.id, "slot": job.slot, "number": job.number, "task": job.task}
    about |= {"tokens": spent.tokens, "cost": spent.cost}
    return report | {"iteration": standing.iteration, "job": report["job"] | about}
