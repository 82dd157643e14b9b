"""When checkpoints are taken, what they are called, and which are kept."""

import re
import time
from collections.abc import Callable

from loopctl.errors import LoopctlError, UsageError
from loopctl.messages.status import title
from loopctl.model.judge_state import JudgeState
from loopctl.model.loop import Loop
from loopctl.model.scope import Scope
from loopctl.printing import some_of
from loopctl.workspace.checkpoints import Checkpoint, Checkpoints, describe_files
from loopctl.workspace.revert import Revert, carry_out
from loopctl.workspace.snapshots import LARGEST_FILE, Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import Tree, capture_ignore_rules, present_ignore_rules, scan

START = "start"
BEST = "best"


def check_name(name: str) -> str:
    if name.isdecimal() or name in (BEST, START):
        raise UsageError(
            f"a checkpoint cannot be called {name}, which names an iteration. Choose another name."
        )
    if not re.fullmatch(r"\w[\w .+@:/-]{0,79}", name):
        raise UsageError(
            f"a checkpoint cannot be called {name!r:.100}. Use up to 80 letters, digits, dots and dashes."
        )
    return name


def of_iteration(
    store: Store, loop_id: str, scope: Scope, standing: JudgeState, tree: str, files: Tree, name: str = ""
) -> Checkpoint:
    """Return the checkpoint of a measurement, without storing it. `tree` is the snapshot of `files`."""
    rules = [scope.ignore, *([present_ignore_rules(scope, files)] if standing.iteration else [])]
    return describe_files(store.project, files, tree, rules).but(
        name=name or (str(standing.iteration) if standing.iteration else START),
        is_named=bool(name),
        loop=loop_id,
        iteration=standing.iteration,
        score=None if standing.problems else standing.score,
    )


def create(
    store: Store, name: str, amend: Callable[[Checkpoint], Checkpoint] = lambda same: same
) -> Checkpoint:
    check_unused(store, name)
    return Checkpoints(store.project).add(amend(present(store, store.load())).but(name=name, is_named=True))


def check_unused(store: Store, name: str) -> None:
    if check_name(name) in (each.name for each in Checkpoints(store.project).all()):
        raise LoopctlError(f"there is already a checkpoint {name}. Choose another name.")


def save_before(store: Store, loop: Loop, label: str) -> None:
    """Take a checkpoint before files may be destroyed, unless the last one has them."""
    checkpoints, now = Checkpoints(store.project), present(store, loop)
    last = checkpoints.newest()
    if last is None or (last.tree, last.layout, last.loop) != (now.tree, now.layout, loop.id):
        checkpoints.add(now.but(name=timed(store, f"before-{label}")))


def revert(
    store: Store,
    plan: Revert,
    label: str = "before-revert",
    on_saved: Callable[[Checkpoint], None] | None = None,
) -> Checkpoint:
    """Carry out a revert, and return the checkpoint that undoes it."""
    loop = store.load()
    named = plan.present.but(name=timed(store, label), loop=loop.id if loop else "")
    undo = Checkpoints(store.project).add(named)
    if on_saved:
        on_saved(undo)
    carry_out(plan)
    return undo


def find(store: Store, name: str, loop_id: str | None = None) -> Checkpoint:
    """Find the newest checkpoint of this name. A number, `start` or `best` is an iteration of the loop."""
    everything = Checkpoints(store.project).all()
    if name.isdecimal() or name in (BEST, START):
        loop = store.load_by_id(loop_id) if loop_id else store.load()
        if loop is None:
            raise LoopctlError(f"no loop has run in this project, so there is no checkpoint {name:.80}.")
        iteration = int({BEST: loop.results.standing.best_iteration, START: 0}.get(name, name[:18]))
        found = [each for each in everything if (each.loop, each.iteration) == (loop.id, iteration)]
    else:
        found = [each for each in everything if each.name == name and loop_id in (None, each.loop)]
    if not found:
        raise LoopctlError(f"there is no checkpoint {name:.80}. See `loopctl checkpoint list --all`.")
    return found[-1]


def prune(store: Store, keep_loops: int) -> list[Checkpoint]:
    """Remove the checkpoints of all but the latest loops. Those that the user made and named stay."""
    with store.starting():
        loop = store.load()
        if loop and loop.status.state == "running":
            raise LoopctlError(f"{title(loop)} is running. Prune when it has ended.")
        if loop and loop.jobs:
            raise LoopctlError(f"{title(loop)} has work that has not landed. Resume or cancel it first.")
        checkpoints = Checkpoints(store.project)
        everything = checkpoints.all()
        loops = list(dict.fromkeys(each.loop for each in reversed(everything) if each.loop))
        old = set(loops[keep_loops:]) - {loop.id if loop else ""}
        unwanted = [each for each in everything if each.loop in old and not each.is_named]
        checkpoints.remove(unwanted, keep_trees=_trees_in_use(loop) if loop else [])
    return unwanted


def caveats(checkpoint: Checkpoint) -> list[str]:
    notes: list[str] = []
    if checkpoint.left_out:
        why = f"over {LARGEST_FILE >> 20} MB, or unreadable"
        notes.append(f"Checkpoints leave out {some_of(checkpoint.left_out)}: {why}.")
    if nested := checkpoint.nested:
        notes.append(f"Checkpoints hold the files of {some_of(nested)}, but not their own git history.")
    return notes


def present(store: Store, loop: Loop | None) -> Checkpoint:
    """Return a checkpoint of the files as they are now, without storing it."""
    project = store.project
    project.make_state_folder()
    rules = [capture_ignore_rules(project.root)]
    if loop and loop.is_watched:
        rules.insert(0, loop.terms.scope.ignore)
    files = scan(Scope(root=str(project.root), ignore=rules[0]))
    checkpoint = describe_files(project, files, Snapshots(project).take(files), rules)
    return checkpoint.but(loop=loop.id if loop else "")


def timed(store: Store, label: str) -> str:
    """Return an unused name for a checkpoint: the label and the time."""
    name = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    taken = sum(each.name.startswith(name) for each in Checkpoints(store.project).since(time.time() - 2))
    return f"{name}-{taken + 1}" if taken else name


def _trees_in_use(loop: Loop) -> list[str]:
    start, work = loop.start, loop.work
    trees = [start.tree, start.ignored_tree, work.tree, work.settled_tree, work.best_tree, work.accepted_tree]
    trees += [work.claimed_tree, work.users_tree, work.unreviewed_tree, work.corrected_tree]
    trees += (adoption.tree for adoption in loop.terms.adoptions)
    if run := loop.host.run:
        trees += [run.left_tree, run.found.tree if run.found else ""]
    if commits := loop.commits:
        trees += [commits.tree, commits.accepted, commits.work, *(commits.rewritten or ())]
        trees += [commits.attempt.files] if commits.attempt else []
    return trees
