"""Checkpoints, and what a revert would do."""

import time
from collections.abc import Sequence

from loopctl.judge.state import Loop
from loopctl.loop.checkpoints import caveats
from loopctl.views.documents import Document
from loopctl.workspace.checkpoints import Checkpoint
from loopctl.workspace.revert import Revert
from loopctl.workspace.snapshots import Snapshots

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
        rows.append(
            [each.name, _taken(each), score, *[each.loop] * with_loops, "best" * _is_best(each, loop)]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def heading(checkpoint: Checkpoint) -> str:
    facts = [f"Checkpoint {checkpoint.name}, taken {_taken(checkpoint)}"]
    if checkpoint.iteration is not None:
        facts.append(f"iteration {checkpoint.iteration} of loop {checkpoint.loop}")
    if checkpoint.score is not None:
        facts.append(f"score {checkpoint.score}")
    return "\n".join([", ".join(facts) + ".", *caveats(checkpoint)])


def preview(plan: Revert, *, whole: bool) -> str:
    """From the files as they are to the files as they would be. The summary comes last, by the question."""
    spared = _some(" leave {}, which is ignored now", plan.spared, whole=whole)
    if plan.changes_nothing:
        but = ", but for these:" if spared else "."
        return "\n".join([f"The files are as the checkpoint has them{but}", *spared])
    snapshots = Snapshots(plan.project)

    def diff(*options: str) -> list[str]:
        return (
            snapshots.diff(plan.present.tree, plan.result, *options).decode(errors="replace").split("\n")[:-1]
        )

    patch = diff("--patch")
    if not whole and len(patch) > _MOST_PATCH_LINES:
        rest = len(patch) - _MOST_PATCH_LINES
        patch[_MOST_PATCH_LINES:] = [f"... and {rest} more lines, which `loopctl checkpoint show` prints."]
    stay = [path for path in plan.present.left_out if path not in plan.target.left_out]
    return "\n".join([
        *patch,
        "",
        *diff("--stat=100", "--summary"),
        *(f" permissions {mode:o} {path}" for path, mode in sorted(plan.permissions.items())),
        *(f" create folder {path}" for path in plan.new_folders),
        *(f" delete folder {path}" for path in plan.spare_folders),
        *(f" leave {path}, which is too large to save or cannot be read" for path in stay),
        *spared,
        *_some(_EXPOSED, plan.exposed, whole=whole),
    ])  # fmt: skip


def _some(line: str, paths: Sequence[str], *, whole: bool) -> list[str]:
    lines = [line.format(path) for path in paths]
    if not whole and (rest := len(lines) - _MOST_PATHS) > 0:
        lines[_MOST_PATHS:] = [f" ... and {rest} more, which `loopctl checkpoint show` names."]
    return lines


def _is_best(checkpoint: Checkpoint, loop: Loop | None) -> bool:
    return bool(loop) and (checkpoint.loop, checkpoint.iteration) == (loop.id, loop.standing.best_iteration)


def _taken(checkpoint: Checkpoint) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(checkpoint.at_ns / 1e9))
