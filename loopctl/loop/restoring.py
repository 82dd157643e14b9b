"""Takes work back out of the files: a parked task's edits, or all that came after the best iteration."""

import contextlib
import posixpath
from collections.abc import Iterable

from loopctl.errors import LoopctlError, explain
from loopctl.judge.decision import apply_measurement
from loopctl.judge.markers import Claim
from loopctl.loop import checkpoints
from loopctl.loop.lifecycle import amend, halt
from loopctl.loop.measurement import Measurement
from loopctl.loop.measuring import Servers
from loopctl.loop.ownership import Obstructed, crediting
from loopctl.loop.planning import plan_path
from loopctl.loop.stocktaking import record_stock
from loopctl.messages.plan import DECISIONS
from loopctl.model.findings import by_file, flatten
from loopctl.model.judge_state import JudgeState
from loopctl.model.loop import Loop
from loopctl.model.outcomes import suite_result
from loopctl.printing import some_of
from loopctl.secrets.files import holds_credentials
from loopctl.workspace.checkpoints import Checkpoint
from loopctl.workspace.repository import Repository
from loopctl.workspace.revert import plan_revert
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

TAKE_BACK = "Take back"


def steering_files(loop: Loop, paths: Iterable[str]) -> set[str]:
    """Those of the paths with which a person steers the loop, and may edit at any time."""
    scope, prompt = loop.scope, loop.run.prompt_file if loop.run else ""
    names = filter(None, (loop.criteria.plan, loop.criteria.draft, prompt, DECISIONS))
    files, specs = {plan_path(scope, name) for name in names}, posixpath.join(scope.folder, "specs/")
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
    stock = record_stock(store, loop, since=loop.tree)
    if stock.obstacle:
        raise Obstructed(stock.obstacle)
    loop = stock.loop
    tree = (
        (loop.best_tree or checkpoints.find(store, checkpoints.BEST, loop.id).tree)
        if to_best
        else loop.settled_tree
    )
    delta = snapshots.delta(tree, stock.tree)
    kept = steering_files(loop, delta) if loop.criteria.plan or loop.criteria.draft else set[str]()
    # The user may have brought the key that the task was waiting for, and no commit takes such a file.
    kept |= {p for p, (old, new) in delta.items() if not old and holds_credentials(p, snapshots.content(new))}
    saved = None
    if unwanted := delta.keys() - kept:
        # The best iteration is the last that was accepted, and knows the permissions of deleted files.
        target = checkpoints.present(store, loop).but(tree=tree, ignores=(loop.scope.ignore,), left_out=())
        with contextlib.suppress(LoopctlError):
            target = target.but(layout=checkpoints.find(store, checkpoints.BEST, loop.id).layout)
        plan = plan_revert(project, target, loop.scope.ignore).only(unwanted)
        saved = None if plan.changes_nothing else checkpoints.revert(store, plan, label)
    return _without_the_work(store, loop, snapshots.overlaid(stock.tree, tree, unwanted), saved), saved


def park_edits(store: Store, loop: Loop, servers: Servers) -> Loop:
    """Set aside the edits of the task that was last parked, unless that has been done."""
    if not (number := loop.to_park):
        return loop
    try:
        loop, saved = set_aside(store, loop, "parked")
    except (LoopctlError, OSError) as error:
        reason = f"a parked task's edits could not be set aside: {explain(error)}"
        # Going on would commit them with the next task.
        return halt(store, "error", reason) or _noted(store, loop, reason[:1].upper() + reason[1:])
    if saved and (agenda := loop.standing.agenda) and number in agenda.entries:
        loop = amend(store, loop, "restored", lambda fresh: _with_checkpoint(fresh, number, saved.name))
    if saved or (loop.run and loop.run.left_tree != loop.tree):
        loop = measure_again(store, loop, servers, is_restored=True)
    return amend(store, loop, "restored", lambda fresh: fresh.but(to_park=""))


def restore_best(store: Store, loop: Loop, servers: Servers) -> Loop:
    """The ending is on record already, so a fault here costs only the convenience."""
    try:
        loop, saved = set_aside(store, loop, "rejected", to_best=not loop.criteria.plan)
        if saved is None:
            return loop
        loop = amend(store, loop, "restored", lambda fresh: fresh.but(rejected=saved.name))
        return measure_again(store, loop, servers, is_restored=True)
    except (LoopctlError, OSError, Obstructed) as error:
        return _noted(
            store,
            loop,
            f"--keep-best did not finish: {error if isinstance(error, Obstructed) else explain(error)}",
        )


def measure_again(store: Store, loop: Loop, servers: Servers, *, is_restored: bool = False) -> Loop:
    """Measure files that loopctl or a git hook has changed. It is no iteration, and no tick is judged."""
    warm = servers if loop.state == "running" else None
    measurement = Measurement(store, loop.but(last_tests=None), warm, Claim(), used_tools=False)
    measurement.gather()
    facts = measurement.facts()

    def change(fresh: Loop) -> Loop:
        before = _without_owed_tests(fresh.standing) if is_restored else fresh.standing
        standing = apply_measurement(fresh.criteria, before, facts)
        if is_restored:
            # What comes back with the old files was there when they were accepted.
            standing = standing.but(best=standing.faults, debt={})
        tests = None if is_restored else suite_result(measurement.commands)
        return fresh.but(
            standing=standing,
            files=standing.ledger.open,
            tree=measurement.tree,
            last_tests=tests,
            last_tests_inputs="",
        )

    return amend(store, loop, "restored" if is_restored else "measured", change)


def _without_the_work(store: Store, loop: Loop, tree: str, saved: Checkpoint | None) -> Loop:
    """Bring the books into line with the files, which have been put back as this snapshot has them."""
    snapshots, before = Snapshots(store.project), saved.tree if saved else tree
    notes = [_where_it_went(saved, set(snapshots.delta(before, tree)))] if saved else []
    if commits := crediting(store.project, loop, loop.run.left_tree if loop.run else tree, tree).commits:
        under_way = {*snapshots.delta(commits.accepted, commits.work), *commits.mixed}
        # After the best iteration has been restored, some work may still be under way.
        gone = under_way - snapshots.delta(loop.settled_tree, tree).keys()
        waiting = snapshots.delta(commits.tree, commits.accepted)
        was_mixed = loop.commits.mixed if loop.commits else ()
        commits = commits.but(
            work=snapshots.overlaid(commits.work, commits.accepted, gone),
            mixed=tuple(p for p in commits.mixed if p not in gone or (p in waiting and p in was_mixed)),
        )
        has_commits = loop.head and Repository(store.project).between(commits.head, loop.head.commit)
        if has_commits and not commits.owed and not loop.criteria.draft:
            commits = commits.but(owed=(_taking_back(loop),))

    def change(fresh: Loop) -> Loop:
        return fresh.but(notes=(*fresh.notes, *notes)).with_run(left_tree=tree, commits=commits)

    return amend(store, loop, "set-aside", change)


def _taking_back(loop: Loop) -> str:
    entry = loop.standing.agenda and loop.standing.agenda.entries.get(loop.to_park)
    if entry:
        return f"{TAKE_BACK} the unfinished work on a parked task\n\nTask: {entry.task.name}"
    return f"{TAKE_BACK} the work that came after the best iteration"


def _where_it_went(saved: Checkpoint, paths: set[str]) -> str:
    return (
        f"Changes to {some_of(sorted(paths), 10)} were set aside. If you made one while the agent "
        f"worked, `loopctl checkpoint restore {saved.name} PATH` brings it back."
    )


def _with_checkpoint(loop: Loop, number: str, name: str) -> Loop:
    agenda = loop.standing.agenda
    return loop.but(standing=loop.standing.but(agenda=agenda and agenda.changed(number, checkpoint=name)))


def _without_owed_tests(standing: JudgeState) -> JudgeState:
    """Those that came with the work went with it. The judge would take them for tests that did not run."""
    ledger = standing.ledger
    kept = (f for f in flatten(ledger.open) if f.kind != "test" or ledger.identity(f) not in standing.debt)
    return standing.but(ledger=ledger.but(open=by_file(kept)))


def _noted(store: Store, loop: Loop, note: str) -> Loop:
    return amend(store, loop, "noted", lambda fresh: fresh.but(notes=(*fresh.notes, note)))
