"""Follows a plan whose file has been moved or renamed, as prompts order for one that is finished."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from loopctl.errors import LoopctlError
from loopctl.loop import plan_transitions
from loopctl.loop.recording import record
from loopctl.model.loop import Loop
from loopctl.model.plan_state import PlanState
from loopctl.model.scope import Scope
from loopctl.model.tasks import Task
from loopctl.tasks.formats import is_beads, open_file_plan
from loopctl.workspace.ignores import Ignores
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan

_ASKS_FOR_A_MOVE = re.compile(
    r"(?i)\b(?:mov(?:e|ing)|mv|archiv(?:e|ing)|renam(?:e|ing)|relocate|file (?:it|this|the))\b"
)


def follow_moved_plan(store: Store, loop: Loop) -> Loop:
    """Save the plan's new place, if it has one."""
    path = new_place(store, loop)
    return record(store, loop, plan_transitions.move_plan, path) if path else loop


def with_moved_plan(store: Store, loop: Loop) -> Loop:
    """Return the loop with its plan's new place, and save nothing."""
    path = new_place(store, loop)
    return plan_transitions.move_plan(loop, path) if path else loop


def has_moved_as_asked(task: Task, agenda: PlanState, changed: Set[str], scope: Scope) -> bool:
    """Tell whether the task asks for a move, and the plan has moved among these changes."""
    words = f"{task.title} {task.detail}"
    if not (agenda.former_paths and _ASKS_FOR_A_MOVE.search(words)):
        return False
    # No snapshot shows when an ignored plan was moved, so there the task must speak of the plan.
    former = agenda.former_paths[0]
    is_about_it = Path(former).name in words or re.search(r"(?i)\b(?:plan|this file)\b", words)
    return bool(changed & {*agenda.former_paths} or (is_about_it and Ignores(scope.ignore).covers(former)))


def new_place(store: Store, loop: Loop) -> str:
    """Return the changed file that most resembles the plan, if the plan's own file has gone."""
    agenda, root = loop.results.standing.agenda, store.project.root
    if not agenda or is_beads(loop.terms.criteria.plan or "") or os.path.lexists(root / agenda.path):
        return ""
    snapshots, candidates = Snapshots(store.project), set(agenda.former_paths)
    with contextlib.suppress(LoopctlError):
        candidates.update(snapshots.delta(loop.work.tree, snapshots.now(loop.terms.scope)))
    return _most_alike(agenda, root, candidates) or _most_alike(agenda, root, _newly_ignored(loop, agenda))


def _newly_ignored(loop: Loop, agenda: PlanState) -> Iterator[str]:
    """Yield the ignored files that were written or moved during the loop. An older one is a mere copy."""
    root, name = Path(loop.terms.scope.root), Path(agenda.path).name
    with contextlib.suppress(LoopctlError):
        for path in scan(loop.terms.scope, thorough=True).ignored:
            # Moving a folder touches only that folder.
            places = [root / path, *[(root / path).parent] * (Path(path).name == name)]
            with contextlib.suppress(OSError):
                if max(place.stat().st_ctime for place in places) >= loop.status.started_at:
                    yield path


def _most_alike(agenda: PlanState, root: Path, paths: Iterable[str]) -> str:
    alike = (path for path in sorted(paths) if Path(path).suffix.lower() == Path(agenda.path).suffix.lower())
    likeness = {path: _likeness(agenda, root, path) for path in alike}
    return max(filter(likeness.get, likeness), key=likeness.__getitem__, default="")


def _likeness(agenda: PlanState, root: Path, path: str) -> float:
    """Score a file by its name and by its share of the plan's tasks. It is 0 for one that is not the plan."""
    plan = open_file_plan(root, path, agenda.tag)
    plan.may_be_emptied = True
    try:
        tasks = plan.read() if plan.path.is_file() else None
    except LoopctlError:
        tasks = None
    if tasks is None:
        return 0
    known = {number for number, entry in agenda.entries.items() if not entry.absence}
    share = len(known & agenda.follow(tasks).keys()) / max(len(known), 1)
    has_its_name = _undated(path) == _undated(agenda.path)
    return share + has_its_name / 2 if share >= 0.5 or (has_its_name and (share or not tasks)) else 0


def _undated(path: str) -> str:
    """Return the letters of a file's name, since an archive often adds a date to it."""
    return re.sub(r"[\W\d_]", "", Path(path).stem.lower())
