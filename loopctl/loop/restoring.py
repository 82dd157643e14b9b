"""Takes work back out of the files: a parked task's edits, or all that came after the best iteration."""

import contextlib
import posixpath
from collections.abc import Iterable

from loopctl.errors import LoopctlError, explain
from loopctl.judge.verdict import Facts
from loopctl.loop import checkpoints, plan_transitions, transitions
from loopctl.loop.attribution import with_agents_change
from loopctl.loop.lifecycle import halt
from loopctl.loop.measurement import Measurement
from loopctl.loop.ownership import Obstructed, take_stock
from loopctl.loop.planning import plan_path
from loopctl.loop.recording import record
from loopctl.loop.reuse import Servers
from loopctl.messages.plan import DECISIONS
from loopctl.model.loop import Loop
from loopctl.printing import some_of
from loopctl.secrets.files import holds_credentials
from loopctl.workspace.checkpoints import Checkpoint
from loopctl.workspace.repository import Repository
from loopctl.workspace.revert import plan_revert
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

TAKE_BACK = "Take back"


def steering_files(loop: Loop, paths: Iterable[str]) -> set[str]:
    """Return those of the paths with which a person steers the loop, and may edit at any time."""
    scope, prompt = loop.terms.scope, loop.host.run.prompt_file if loop.host.run else ""
    names = filter(None, (loop.terms.criteria.plan, loop.terms.criteria.draft, prompt, DECISIONS))
    files, specs = {plan_path(scope, name) for name in names}, posixpath.join(scope.folder, "specs/")
    files.update(agenda.former_paths if (agenda := loop.results.standing.agenda) else ())
    return {
        path
        for path in paths
        if path in files or "/.beads/" in f"/{path}" or (path.startswith(specs) and path.endswith(".md"))
    }


def set_aside(
    store: Store, loop: Loop, label: str, *, to_best: bool = False
) -> tuple[Loop, Checkpoint | None]:
    """Take the agent's work back out of the files: what is under way, or all since the best iteration.

    Return the checkpoint that keeps it, if there was any.
    """
    project, snapshots = store.project, Snapshots(store.project)
    stock = take_stock(store, loop, since=loop.work.tree).unobstructed()
    loop, criteria, tree = stock.loop, loop.terms.criteria, stock.loop.work.settled_tree
    if to_best:
        tree = loop.work.best_tree or checkpoints.find(store, checkpoints.BEST, loop.id).tree
    delta = snapshots.delta(tree, stock.tree)
    kept = steering_files(loop, delta) if criteria.plan or criteria.draft else set[str]()
    # The user may have brought the key that the task was waiting for, and no commit takes such a file.
    kept |= {p for p, (old, new) in delta.items() if not old and holds_credentials(p, snapshots.content(new))}
    saved = None
    if unwanted := delta.keys() - kept:
        # The best iteration is the last that was accepted, and knows the permissions of deleted files.
        rules = loop.terms.scope.ignore
        target = checkpoints.present(store, loop).but(tree=tree, ignores=(rules,), left_out=())
        with contextlib.suppress(LoopctlError):
            target = target.but(layout=checkpoints.find(store, checkpoints.BEST, loop.id).layout)
        plan = plan_revert(project, target, rules).only(unwanted)
        saved = None if plan.changes_nothing else checkpoints.revert(store, plan, label)
    return _without_the_work(store, loop, snapshots.overlaid(stock.tree, tree, unwanted), saved), saved


def park_edits(store: Store, loop: Loop, servers: Servers) -> Loop:
    """Set aside the edits of the task that was last parked, unless that has been done."""
    if not loop.work.to_park:
        return loop
    try:
        loop, saved = set_aside(store, loop, "parked")
    except (LoopctlError, OSError) as error:
        reason = f"a parked task's edits could not be set aside: {explain(error)}"
        # Going on would commit them with the next task.
        return halt(store, "error", reason) or record(store, loop, transitions.add_notes, f"A{reason[1:]}")
    if saved:
        loop = record(store, loop, plan_transitions.keep_parked_edits, saved.name)
    if saved or (loop.host.run and loop.host.run.left_tree != loop.work.tree):
        loop = record(store, loop, transitions.restore, measure_again(store, loop, servers))
    return record(store, loop, plan_transitions.finish_parking)


def restore_best(store: Store, loop: Loop, servers: Servers) -> Loop:
    """Put the files back as of the best iteration. The ending is on record, so a fault is only noted."""
    try:
        loop, saved = set_aside(store, loop, "rejected", to_best=not loop.terms.criteria.plan)
        if saved is None:
            return loop
        loop = record(store, loop, transitions.keep_rejected_work, saved.name)
        return record(store, loop, transitions.restore, measure_again(store, loop, servers))
    except (LoopctlError, OSError, Obstructed) as error:
        why = error if isinstance(error, Obstructed) else explain(error)
        return record(store, loop, transitions.add_notes, f"--keep-best did not finish: {why}")


def measure_again(store: Store, loop: Loop, servers: Servers) -> Facts:
    """Measure files that loopctl or a git hook has changed."""
    measurement = Measurement(store, loop, servers if loop.status.state == "running" else Servers())
    measurement.gather()
    return measurement.facts()


def _without_the_work(store: Store, loop: Loop, tree: str, saved: Checkpoint | None) -> Loop:
    """Bring the books into line with the files, which have been put back as this snapshot has them."""
    snapshots, before = Snapshots(store.project), saved.tree if saved else tree
    note = _where_it_went(saved, set(snapshots.delta(before, tree))) if saved else ""
    if commits := (run := loop.host.run) and with_agents_change(store.project, run, run.left_tree, tree):
        under_way = {*snapshots.delta(commits.accepted, commits.work), *commits.mixed}
        # After the best iteration has been restored, some work may still be under way.
        gone = under_way - snapshots.delta(loop.work.settled_tree, tree).keys()
        waiting = snapshots.delta(commits.tree, commits.accepted)
        was_mixed = loop.commits.mixed if loop.commits else ()
        commits = commits.but(
            work=snapshots.overlaid(commits.work, commits.accepted, gone),
            mixed=tuple(p for p in commits.mixed if p not in gone or (p in waiting and p in was_mixed)),
        )
        is_ahead = (head := loop.work.head) and Repository(store.project).between(commits.head, head.commit)
        if is_ahead and not commits.owed and not loop.terms.criteria.draft:
            commits = commits.but(owed=(_taking_back(loop),))
    return record(store, loop, transitions.set_work_aside, tree, commits, note)


def _taking_back(loop: Loop) -> str:
    entry = loop.results.standing.agenda and loop.results.standing.agenda.entries.get(loop.work.to_park)
    if entry:
        return f"{TAKE_BACK} the unfinished work on a parked task\n\nTask: {entry.task.name}"
    return f"{TAKE_BACK} the work that came after the best iteration"


def _where_it_went(saved: Checkpoint, paths: set[str]) -> str:
    return (
        f"Changes to {some_of(sorted(paths), 10)} were set aside. If you made one while the agent "
        f"worked, `loopctl checkpoint restore {saved.name} PATH` brings it back."
    )
