"""A new run takes over what the last one left unaccepted. As a baseline, that work would pass unjudged."""

from loopctl.loop.planning import plan_of, read_tasks
from loopctl.model.findings import flatten
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Unavailable
from loopctl.model.plan_state import is_about_a_proof
from loopctl.workspace.head import head_of
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store


def left_work(store: Store, last: Loop | None) -> bool:
    """Tell whether the last run left work unaccepted. After a cancel or a commit, it is the user's."""
    run = last and last.host.run
    if not (last and run) or last.terms.criteria.draft or last.is_over or last.status.state == "running":
        return False
    is_under_way = last.commits is not None and last.commits.work != last.commits.accepted
    has_changed_a_proof = any(map(is_about_a_proof, flatten(last.results.standing.ledger.open)))
    has_work = bool(run.unfinished or last.results.standing.debt or is_under_way or has_changed_a_proof)
    return has_work and (not run.left_tree or run.left_head == head_of(store.project.root))


def withdraw_unjudged_ticks(last: Loop) -> None:
    """Untick what the last agent ticked, if it was broken off before it was judged."""
    agenda, tasks = last.results.standing.agenda, read_tasks(last)
    if agenda and last.host.run and last.host.run.unfinished and not isinstance(tasks, Unavailable):
        were_open = {n for n, entry in agenda.entries.items() if entry.is_open and not entry.is_manual}
        ticked = [task for number, task in agenda.follow(tasks).items() if task.done and number in were_open]
        plan_of(last).untick(ticked)


def without_left_work(store: Store, loop: Loop, last: Loop) -> str:
    """Return the new loop's snapshot as it would be without that work, or nothing if none of it is left."""
    assert last.host.run
    snapshots = Snapshots(store.project)
    users_edits = snapshots.delta(last.host.run.left_tree, loop.work.tree)
    settled, _ = snapshots.carried(last.work.settled_tree, users_edits)
    return settled if settled != loop.work.tree or last.results.standing.debt else ""
