"""Takes stock of the project's changes, and saves the result."""

import contextlib
from dataclasses import replace

from loopctl.errors import LoopctlError
from loopctl.loop.ownership import (
    Stock,
    crediting,
    is_written_by_tools,
    take_stock,
    unedited,
    with_stock,
    work_under_way,
)
from loopctl.model.loop import Loop
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan


def record_stock(store: Store, loop: Loop, tree: str = "", since: str = "") -> Stock:
    """Give each change since the last look to its owner, as `take_stock` does, and save that."""
    stock = take_stock(store.project, loop, tree, since)
    with store.locked():
        if (stored := store.load()) is None or stored.id != loop.id:
            return stock
        changed = with_stock(stored, stock.loop)
        return replace(stock, loop=stored if changed == stored else store.save("stock", changed))


def record_stock_after_checks(store: Store, loop: Loop, tree: str = "", since: str = "") -> Stock:
    """The same, where the checks may have rewritten files, as a formatter or a lock file's tool does.

    The user may have saved one just then. So a rewrite is the checks' only if they repeat it in a copy.
    """
    project, snapshots, run = store.project, Snapshots(store.project), loop.run
    left = run.left_tree if run else since
    if left and (loop.criteria.test_command or loop.criteria.checks):
        now = tree or snapshots.take(scan(loop.scope))
        touched = snapshots.delta(left, now).keys()
        touched = touched and (touched & work_under_way(project, loop, left)) | unedited(
            project, loop, left, touched
        )
        if suspects := {p for p in touched if not is_written_by_tools(loop, p)}:
            from loopctl.loop.rehearsal import rehearsing, reproduced, run_commands_in

            with rehearsing(project, loop, left) as copy:
                run_commands_in(copy, loop)
                since = snapshots.overlaid(left, now, reproduced(project, copy, now, suspects))
            loop = crediting(project, loop, left, since).with_run(left_tree=since)
    return record_stock(store, loop, tree, since)


def take_in_users_edits(store: Store, loop: Loop) -> None:
    """For a session's loop that goes on after a break, in which no change can be shown to be the agent's."""
    if not loop.run:
        with contextlib.suppress(LoopctlError, OSError):
            record_stock(store, loop, since=loop.tree)
