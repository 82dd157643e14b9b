"""Takes work back out of the files: a parked task's edits, or all that came after the best iteration."""

import contextlib
import posixpath
from collections.abc import Iterable

from loopctl.errors import LoopctlError, explain
from loopctl.judge.decision import measured_anew
from loopctl.judge.findings import by_file, flatten
from loopctl.judge.handover import DECISIONS
from loopctl.judge.markers import Claim
from loopctl.judge.standing import Standing
from loopctl.judge.state import Loop
from loopctl.loop import checkpoints
from loopctl.loop.evidence import Evidence
from loopctl.loop.lifecycle import amend
from loopctl.loop.measuring import Servers
from loopctl.loop.planning import plan_path
from loopctl.workspace.checkpoints import Checkpoint
from loopctl.workspace.revert import plan_revert
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store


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


def set_aside(store: Store, loop: Loop, label: str) -> Checkpoint | None:
    """Goes back to the settled files. Returns the checkpoint of what was taken out, if anything was."""
    snapshots, present = Snapshots(store.project), checkpoints.present(store, loop)
    changed = snapshots.differences(loop.settled_tree, present.tree).paths
    if changed <= (kept := steering_files(loop, changed)):
        return None
    # The best iteration is the last that was accepted, and knows the permissions of deleted files.
    base = present
    with contextlib.suppress(LoopctlError):
        base = checkpoints.find(store, checkpoints.BEST, loop.id)
    layout = base.layout.but(
        unusual=base.layout.unusual
        | {p: m for p, m in present.layout.unusual.items() if p not in changed - kept}
    )
    target = present.but(tree=snapshots.overlaid(loop.settled_tree, present.tree, kept), layout=layout)
    return checkpoints.revert(store, plan_revert(store.project, target), label)


def park_edits(store: Store, loop: Loop, number: str, servers: Servers) -> Loop:
    """The parking is on record already, so a fault here only leaves the edits to the next agent."""
    try:
        if (saved := set_aside(store, loop, "parked")) is None:
            return loop
        return _measured_again(store, loop, servers, parked=(number, saved.name))
    except (LoopctlError, OSError) as error:
        return _noted(store, loop, f"A parked task's edits were not set aside: {explain(error)}")


def restore_best(store: Store, loop: Loop, servers: Servers) -> Loop:
    """The ending is on record already, so a fault here costs only the convenience."""
    try:
        if loop.criteria.plan:
            saved = set_aside(store, loop, "rejected")
        else:
            plan = plan_revert(store.project, checkpoints.find(store, checkpoints.BEST, loop.id))
            saved = checkpoints.revert(store, plan, "rejected")
        if saved is None:
            return loop
        loop = amend(store, loop, "restored", lambda fresh: fresh.but(rejected=saved.name))
        return _measured_again(store, loop, servers)
    except (LoopctlError, OSError) as error:
        return _noted(store, loop, f"--keep-best did not finish: {explain(error)}")


def _measured_again(
    store: Store, loop: Loop, servers: Servers, parked: tuple[str, str] | None = None
) -> Loop:
    warm = servers if loop.state == "running" else None
    evidence = Evidence(store, loop.but(last_tests=None), warm, Claim(), used_tools=False)
    evidence.gather()
    facts = evidence.facts()

    def change(fresh: Loop) -> Loop:
        standing = measured_anew(fresh.criteria, _without_owed_tests(fresh.standing), facts)
        if parked and standing.agenda and parked[0] in standing.agenda.entries:
            standing = standing.but(agenda=standing.agenda.changed(parked[0], checkpoint=parked[1]))
        # What comes back with the old files was there when they were accepted.
        standing = standing.but(best=standing.faults, debt={})
        return fresh.but(standing=standing, files=standing.ledger.open, tree=evidence.tree, last_tests=None)

    return amend(store, loop, "restored", change)


def _without_owed_tests(standing: Standing) -> Standing:
    """Those that came with the work went with it. The judge would take them for tests that did not run."""
    ledger = standing.ledger
    kept = (f for f in flatten(ledger.open) if f.kind != "test" or ledger.identity(f) not in standing.debt)
    return standing.but(ledger=ledger.but(open=by_file(kept)))


def _noted(store: Store, loop: Loop, note: str) -> Loop:
    return amend(store, loop, "noted", lambda fresh: fresh.but(notes=(*fresh.notes, note)))
