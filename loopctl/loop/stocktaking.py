"""Takes stock where it is not plain who wrote the files: after the checks, and after a break."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from loopctl.errors import LoopctlError
from loopctl.loop import transitions
from loopctl.loop.attribution import books_of, with_agents_change
from loopctl.loop.ownership import Stock, is_written_by_tools, take_stock, unedited, work_under_way
from loopctl.loop.planning import adopt_proofs
from loopctl.loop.proving import repeat_in
from loopctl.loop.recording import record
from loopctl.model.loop import Loop
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store


def take_stock_after_checks(
    store: Store, loop: Loop, tree: str = "", since: str = "", proofs: Sequence[str] = ()
) -> Stock:
    """Take stock, where the checks may have rewritten files, as a formatter or a lock file's tool does.

    The user may have saved one just then. So a rewrite is the checks' only if they repeat it in a copy.
    With `proofs`, it is those commands that have just run.
    """
    project, snapshots, run = store.project, Snapshots(store.project), loop.host.run
    left = run.left_tree if run else since
    if left and (proofs or loop.terms.criteria.commands):
        now = tree or snapshots.now(loop.terms.scope)
        touched = snapshots.delta(left, now).keys()
        if touched:
            touched = touched & work_under_way(project, loop, left) | unedited(project, loop, left, touched)
        if suspects := {p for p in touched if not is_written_by_tools(loop, p)}:
            from loopctl.loop.scratch_runs import in_scratch_copy, reproduced, run_commands_in

            with in_scratch_copy(project, loop, left) as copy:
                repeat_in(copy, loop, proofs) if proofs else run_commands_in(copy, loop)
                since = snapshots.overlaid(left, now, reproduced(project, copy, now, suspects))
            loop = transitions.credit_to_agent(loop, with_agents_change(project, run, left, since), since)
    return take_stock(store, loop, tree, since)


def take_in_users_edits(store: Store, loop: Loop) -> None:
    """Give the user all that changed in a session's break, since none can be shown to be the agent's."""
    if not loop.host.run:
        with contextlib.suppress(LoopctlError, OSError):
            since = loop.work.unreviewed_tree or loop.work.tree
            after = take_stock(store, adopt_proofs(store, loop), since=since).loop
            if loop.status.state == "interrupted":
                # Some may be the work of the response that was broken off, which its claim can still show.
                books = replace(
                    books_of(after), users_tree=loop.users_tree, claimed_tree=loop.work.claimed_tree
                )
                record(store, after, transitions.enter_books, books)


def take_in_corrections(store: Store, loop: Loop) -> None:
    """Let replay use the tests as the user has changed them since a verdict ended the loop.

    After any other break, an agent may have had a hand in the changes.
    """
    run, snapshots = loop.host.run, Snapshots(store.project)
    if loop.status.state in ("interrupted", "error") or (run and run.unfinished):
        return
    with contextlib.suppress(LoopctlError, OSError):
        if edits := snapshots.delta(loop.work.tree, snapshots.now(loop.terms.scope)):
            tree = snapshots.carried(loop.work.corrected_tree or loop.start.tree, edits)[0]
            record(store, loop, transitions.keep_corrections, tree)
