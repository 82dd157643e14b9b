"""Checkpoints, and what a revert would do."""

import contextlib
import time
from collections.abc import Iterator, Sequence

from loopctl.errors import LoopctlError
from loopctl.history.changes import Change, changes_between
from loopctl.history.chronicle import read_chronicle
from loopctl.history.patches import Patches
from loopctl.history.withheld import withheld_files
from loopctl.loop.checkpoints import caveats
from loopctl.model.loop import Loop
from loopctl.views.console import Document
from loopctl.workspace.checkpoints import Checkpoint
from loopctl.workspace.revert import Revert
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store

_MOST_PATCH_LINES = 400
_MOST_PATHS = 20
_EXPOSED = "Warning: {} stops being ignored. Git could then commit it, and another revert could change it."


def checkpoint_document(checkpoint: Checkpoint, loop: Loop | None) -> Document:
    return {
        "name": checkpoint.name,
        "loop": checkpoint.loop or None,
        "iteration": checkpoint.iteration,
        "score": checkpoint.score,
        "best": _is_best(checkpoint, loop),
        "created_at": checkpoint.at_ns / 1e9,
        "session": checkpoint.session or None,
        "left_out": checkpoint.left_out,
        "nested_repositories": checkpoint.nested,
    }


def listing(checkpoints: Sequence[Checkpoint], loop: Loop | None, *, with_loops: bool) -> str:
    if not checkpoints:
        return "There is no checkpoint yet. A loop takes them, and so does `loopctl checkpoint create NAME`."
    rows = [["NAME", "TAKEN", "SCORE", *["LOOP"] * with_loops, ""]]
    for each in checkpoints:
        score = "" if each.score is None else str(each.score)
        best = "best" * _is_best(each, loop)
        rows.append([each.name, _time_of(each), score, *[each.loop] * with_loops, best])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def heading(checkpoint: Checkpoint) -> str:
    facts = [f"Checkpoint {checkpoint.name}, taken {_time_of(checkpoint)}"]
    if checkpoint.iteration is not None:
        facts.append(f"iteration {checkpoint.iteration} of loop {checkpoint.loop}")
    if checkpoint.score is not None:
        facts.append(f"score {checkpoint.score}")
    return "\n".join([", ".join(facts) + ".", *caveats(checkpoint)])


def preview(plan: Revert, *, whole: bool) -> str:
    """Show the diff that a revert would make. The summary comes last, by the question."""
    spared = _path_lines(" leave {}, which is ignored now", plan.spared, whole=whole)
    if plan.changes_nothing:
        but = ", but for these:" if spared else "."
        return "\n".join([f"The files are as the checkpoint has them{but}", *spared])
    snapshots, trees = Snapshots(plan.project), (plan.present.tree, plan.result)
    files = changes_between(snapshots, [trees])[trees]
    patches = Patches(snapshots, [trees], withheld_files(plan.project.root, files, _withheld_by_loops(plan)))
    patch = [line for file in files for line in _patch_of(file, patches)]
    # Git would count a line for each stand-in, and call it a submodule.
    unsaved = [file.path for file in files if file.is_unsaved]
    summary = snapshots.diff(*(snapshots.without(tree, unsaved) for tree in trees), "--stat=100", "--summary")
    if not whole and len(patch) > _MOST_PATCH_LINES:
        rest = len(patch) - _MOST_PATCH_LINES
        patch[_MOST_PATCH_LINES:] = [f"... and {rest} more lines, which `loopctl checkpoint show` prints."]
    stay = [path for path in plan.present.left_out if path not in plan.target.left_out]
    return "\n".join([
        *patch,
        "",
        *summary.decode(errors="replace").split("\n")[:-1],
        *(f" permissions {mode:o} {path}" for path, mode in sorted(plan.permissions.items())),
        *(f" create folder {path}" for path in plan.new_folders),
        *(f" delete folder {path}" for path in plan.spare_folders),
        *(f" leave {path}, which is too large to save or cannot be read" for path in stay),
        *spared,
        *_path_lines(_EXPOSED, plan.exposed, whole=whole),
    ])  # fmt: skip


def _withheld_by_loops(plan: Revert) -> dict[str, str]:
    """Return what the reports of the checkpoint's loop and of the latest withhold, by path."""
    store, reasons = Store(plan.project), dict[str, str]()
    # A revert needs no loop, and must work when a journal is damaged.
    with contextlib.suppress(LoopctlError):
        if latest := store.load():
            reasons |= read_chronicle(store, latest).withheld
            if plan.target.loop not in ("", latest.id):
                reasons |= read_chronicle(store, store.load_by_id(plan.target.loop)).withheld
    return reasons


def _patch_of(file: Change, patches: Patches) -> Iterator[str]:
    old, new = (path.replace("\n", "\\n") for path in (file.old_path or file.path, file.path))
    yield f"--- a/{old}" if file.before else "--- /dev/null"
    yield f"+++ b/{new}" if file.after else "+++ /dev/null"
    if reason := patches.why_withheld(file):
        yield f"Not shown, because {reason}."
    elif lines := [line.text if line.mark == "@" else line.mark + line.text for line in patches.lines(file)]:
        yield from lines
    elif file.is_binary or file.lines:
        yield "Not shown, because it is binary, too large or of another kind now."


def _path_lines(line: str, paths: Sequence[str], *, whole: bool) -> list[str]:
    lines = [line.format(path) for path in paths]
    if not whole and (rest := len(lines) - _MOST_PATHS) > 0:
        lines[_MOST_PATHS:] = [f" ... and {rest} more, which `loopctl checkpoint show` names."]
    return lines


def _is_best(checkpoint: Checkpoint, loop: Loop | None) -> bool:
    best = loop and (loop.id, loop.results.standing.best_iteration)
    return (checkpoint.loop, checkpoint.iteration) == best


def _time_of(checkpoint: Checkpoint) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(checkpoint.at_ns / 1e9))
