"""Lets go of the project once an agent or a commit has ended, however it ended."""

import contextlib

from loopctl.delivery import hooks
from loopctl.delivery.agent_commits import vet_agents_commits
from loopctl.delivery.detaching import detach_worktree
from loopctl.delivery.staging import unstage_agents_files
from loopctl.errors import LoopctlError
from loopctl.loop import run_transitions
from loopctl.loop.ownership import take_stock
from loopctl.loop.planning import note_agents_proofs
from loopctl.loop.recording import record
from loopctl.model.loop import Loop
from loopctl.workspace.head import operation_under_way
from loopctl.workspace.ignored_files import ignored_changes
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan

# Longer than the runner's pulse and the time that an agent is given to end.
_SLACK_SECONDS = 20


def release_files(store: Store, loop: Loop, died_at: float | None = None) -> Loop:
    """Clear up and take stock. What changes from here on is the user's.

    `died_at` is when the last runner stopped, if nothing has watched the project since, as after a power cut.
    """
    loop = detach_worktree(store, loop)
    hooks.roll_back_files(store, loop)
    # While the index is locked, the delivery step tries again and says why it cannot.
    with contextlib.suppress(LoopctlError):
        loop = hooks.clear_up(store, loop)
    loop = store.reload(loop) or loop
    is_unvetted = loop.host.run and loop.host.run.found and loop.host.run.found.head
    if is_unvetted and (cautions := vet_agents_commits(store.project, loop)) is not None:
        loop = record(store, loop, run_transitions.record_vetting, cautions)
    if not (run := loop.host.run) or run.left_tree:
        return loop
    left, later = "", set[str]()
    if died_at and run.found:
        snapshots, files = Snapshots(store.project), scan(loop.terms.scope)
        later = {path for path, info in files.files.items() if info[0] / 1e9 > died_at + _SLACK_SECONDS}
        left = snapshots.overlaid(snapshots.take(files), run.found.tree, later) if later else ""
    if (agenda := loop.results.standing.agenda) and agenda.path not in later:
        loop = note_agents_proofs(store, loop)
    stock = take_stock(store, loop, left)
    if stock.loop.commits and not operation_under_way(store.project.root):
        unstage_agents_files(store.project, stock.loop, run.left_head)
    return record(
        store, stock.loop, run_transitions.release_files, ignored_changes(store.project, stock.loop)
    )
