"""The tip of the user's branch, with the files by which they steer the loop."""

import os
from dataclasses import dataclass

from loopctl.landing.entering import finish_landing, obstacle_in
from loopctl.landing.plans import take_in_plan
from loopctl.loop import plan_transitions
from loopctl.loop.abandon import Abandoned
from loopctl.loop.moved_plan import follow_moved_plan, new_place
from loopctl.loop.ownership import Obstructed
from loopctl.loop.planning import plan_path, read_plan
from loopctl.loop.recording import record
from loopctl.loop.restoring import steering_files
from loopctl.loop.switches import obstacle_to
from loopctl.messages.plan import DECISIONS
from loopctl.model.loop import Loop
from loopctl.workspace.head import read_head
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots, blob_name
from loopctl.workspace.store import Store


@dataclass(frozen=True)
class Tip:
    loop: Loop
    commit: str
    steering: dict[str, str]
    """A blob for each path, committed or not."""

    def is_like(self, other: "Tip") -> bool:
        """Tell whether work that was judged on the one would be judged alike on the other."""
        return self._grounds == other._grounds

    @property
    def _grounds(self) -> object:
        loop, standing = self.loop, self.loop.results.standing
        plan = standing.agenda and (standing.agenda.proofs, standing.agenda.last_number)
        decisions = (loop.terms.criteria.allow, standing.approvals, standing.orders, plan)
        return self.commit, self.steering, loop.work.tree, decisions


def settle(store: Store, loop: Loop) -> Loop:
    """Finish a landing that was broken off, and take in the plan. The caller holds the deciding lock."""
    loop = finish_landing(store, store.reload(loop) or loop)
    if (agenda := loop.results.standing.agenda) and agenda.is_shared:
        return take_in_plan(store, loop)
    if new_place(store, loop) and not obstacle_in(store, loop):
        loop = follow_moved_plan(store, loop)
    adopted = plan_transitions.adopt_plan(loop, plan := read_plan(loop))
    # Another branch's plan says nothing of this loop's tasks.
    if adopted == loop or obstacle_in(store, loop):
        return loop
    return record(store, loop, plan_transitions.adopt_plan, plan)


def read_tip(store: Store, loop: Loop) -> Tip:
    """Look at the user's folder. The caller holds the deciding lock. Raises Abandoned or Obstructed."""
    if not (stored := store.reload(loop)) or stored.status.state != "running":
        raise Abandoned
    loop, root = finish_landing(store, stored), store.project.root
    head, moves = read_head(root, loop.work.head)
    if obstacle := obstacle_to(store.project, loop, head, moves):
        raise Obstructed(obstacle)
    loop = take_in_plan(store, follow_moved_plan(store, loop))
    snapshots, blobs = Snapshots(store.project), dict[str, str]()
    for path in sorted(_steering_paths(store, loop)):
        if not (file := root / path).is_symlink() and (blob := blob_name(file)):
            blobs[path] = blob if snapshots.has(blob) else snapshots.store(file.read_bytes())
    return Tip(loop, head.commit, blobs)


def _steering_paths(store: Store, loop: Loop) -> set[str]:
    assert loop.host.run
    scope = loop.terms.scope
    names = filter(None, (loop.terms.criteria.plan, loop.host.run.prompt_file, DECISIONS, "AGENTS.md"))
    paths = {path for name in names if not (path := plan_path(scope, name)).startswith("../")}
    paths.update(loop.secrets)
    if os.path.isdir(os.path.join(scope.root, scope.folder, "specs")):
        uncommitted = steering_files(loop, Repository(store.project).uncommitted())
        paths.update(path for path in uncommitted if path.endswith(".md"))
    return paths
