"""Puts one snapshot's changes on another, and marks what conflicts."""

import re
from dataclasses import dataclass, field

from loopctl.workspace.git_trees import EXECUTABLE, REGULAR, Conflict, Edits, Entry, merge_texts
from loopctl.workspace.paths import parents_of
from loopctl.workspace.snapshots import Snapshots

BOTH_CHANGED = "both changed the same lines, which are now between conflict markers"
_TIP, _WORK = "the branch", "this task"
_CONFLICT = re.compile(rf"(?ms)^<{{7}} {_TIP}(.*?)(?:^\|{{7}} .*?)?^={{7}}(.*?)^>{{7}} {_WORK}")


@dataclass
class Merge:
    tree: str
    conflicts: dict[str, str] = field(default_factory=dict[str, str])
    """By path, how the two disagree."""


def merge_trees(snapshots: Snapshots, base: str, tip: str, work: str) -> Merge:
    """Return `tip` with the change from `base` to `work`. A file that either has moved is followed."""
    if base in (tip, work):
        return Merge(work if base == tip else tip)
    changes, arrived, files = snapshots.delta(base, work), snapshots.delta(base, tip), snapshots.listing(tip)
    # Only a file that one side removed and the other touched can be a move that matters.
    is_shared = any(not (changes[path][1] and arrived[path][1]) for path in changes.keys() & arrived)
    theirs, ours = (snapshots.differences(base, tree).moves if is_shared else {} for tree in (tip, work))
    apart = {new: theirs[old] for old, new in ours.items() if theirs.get(old, new) != new}
    merge = Merge(tip, {new: f"{_TIP} moved the same file to {other}" for new, other in apart.items()})
    ours = {old: new for old, new in ours.items() if files.get(old) and new not in files}
    edits: Edits = dict.fromkeys(ours)
    followed = {*ours, *ours.values()}
    for old, new in ours.items():
        edits[new] = _merged(snapshots, merge, new, changes[old][0], files[old], changes[new][1])
    for path, (before, after) in changes.items():
        if path not in followed:
            place = theirs[path] if after and path in theirs and theirs[path] not in changes else path
            edits[place] = _merged(snapshots, merge, place, before, files.get(place), after)
    wanted = {path for path, entry in (files | edits).items() if entry}
    for path in wanted & parents_of(wanted):
        merge.conflicts[path] = "one has a file there, and the other a folder. This task's was kept"
    merge.tree = snapshots.edited(tip, edits)
    return merge


def has_markers(content: bytes) -> bool:
    """Tell whether a file still has a marker that `merge_trees` wrote, or git for the agent itself."""
    markers = (f"<<<<<<< {_TIP}", f">>>>>>> {_WORK}", "\n<<<<<<< HEAD")
    return any(marker.encode() in b"\n" + content for marker in markers)


def drops_the_branch(marked: str, settled: str) -> bool:
    """Tell whether a conflict was settled with just the task's lines, and none that only the branch had."""
    kept = {line.strip() for line in settled.splitlines()}
    for found in _CONFLICT.finditer(marked):
        theirs, ours = ({line.strip() for line in found[side].splitlines()} - {""} for side in (1, 2))
        if theirs - ours and kept.isdisjoint(theirs - ours) and ours <= kept:
            return True
    return False


def _merged(
    snapshots: Snapshots, merge: Merge, path: str, base: Entry | None, tip: Entry | None, work: Entry | None
) -> Entry | None:
    try:
        return snapshots.merged(base, tip, work)
    except Conflict:
        pass
    if not (tip and work):
        who = (
            f"{_TIP} changed it, and {_WORK} removed it"
            if tip
            else f"{_TIP} removed it, and {_WORK} changed it"
        )
        merge.conflicts[path] = f"{who}. The changed file was kept"
        return tip or work
    if {tip.mode, work.mode} <= {REGULAR, EXECUTABLE}:
        labels = (f"-L{_TIP}", "-Lbefore", f"-L{_WORK}")
        read = snapshots.content
        text, is_clean = merge_texts(read(base), read(tip), read(work), *labels)
        if is_clean or has_markers(text):
            merge.conflicts |= {} if is_clean else {path: BOTH_CHANGED}
            return Entry(work.mode, snapshots.store(text))
    merge.conflicts[path] = "both changed it, and it is not text. The branch's version was kept"
    return tip
