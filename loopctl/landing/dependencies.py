"""Keeps a worktree's installed packages in step with its manifests. They last from task to task."""

import contextlib
from pathlib import Path

from loopctl.delivery.partial_checkouts import fill_in_large_files, keep_sparse
from loopctl.delivery.setup_command import SetupFailed, run_setup
from loopctl.errors import LoopctlError
from loopctl.loop import copy_transitions
from loopctl.loop.planning import folder_of
from loopctl.loop.recording import record
from loopctl.model.jobs import Move
from loopctl.model.loop import Loop
from loopctl.workspace.copied_packages import copy_packages
from loopctl.workspace.manifests import names_dependencies
from loopctl.workspace.project import job_numbers, job_root
from loopctl.workspace.relocation import Relocation
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store


def make_ready(store: Store, copy: Loop, loop: Loop, last: Move) -> tuple[Loop, str]:
    """Give a worktree that has made its `last` move the files and the packages that it should now have.

    Record the move that makes what this wrote a part of the base. Also return why the setup failed, if the
    job's own work may be the cause. Otherwise that raises SetupFailed.
    """
    assignment, run = copy.host.assignment, copy.host.run
    assert assignment
    assert run
    snapshots, base, failure = Snapshots(store.project), assignment.base, ""
    installed = assignment.installed
    is_stale = not installed or names_dependencies(snapshots.delta(installed, run.left_tree))
    is_due = is_stale and not names_dependencies(assignment.conflicts)
    if not any([keep_sparse(store.project.root), fill_in_large_files(store.project.root), is_due]):
        return copy, ""
    work = snapshots.delta(base.tree, run.left_tree)
    try:
        if is_due:
            # A setup that fails or is killed may have removed the old packages, as `npm ci` does.
            copy = record(store, copy, copy_transitions.change_assignment, installed=(installed := ""))
            _install(store, copy, loop)
    except SetupFailed as error:
        if not names_dependencies(work):
            raise
        failure = str(error)
    now = snapshots.now(copy.terms.scope)
    written = snapshots.delta(run.left_tree, now).keys() - work.keys() - base.steering.keys()
    tree, after = (snapshots.overlaid(each, now, written) for each in (base.tree, run.left_tree))
    move = last.but(base=base.but(tree=tree), before=now, after=after)
    installed = after if is_due and not failure else installed
    return record(
        store, copy, copy_transitions.enter_setup, move, installed, written if is_due else set[str]()
    ), failure


def _install(store: Store, copy: Loop, loop: Loop) -> None:
    """Run the setup. With none, copy the packages that another task's agent or the user has installed."""
    assert copy.host.run
    if setup := loop.host.crew and loop.host.crew.setup:
        place = {folder_of(copy.terms.scope): copy.host.run.environment}
        run_setup(setup, loop.terms.limits.command_seconds, place)
        return
    origin, root = Path(loop.terms.scope.root), store.project.root
    for other in (*(job_root(origin, number) for number in sorted(job_numbers(origin))), origin):
        # Its agent may be changing them just now. The checks will show what is missing.
        with contextlib.suppress(OSError, LoopctlError):
            if other != root:
                copy_packages(Relocation(other, root))
