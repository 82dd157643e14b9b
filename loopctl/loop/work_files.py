"""Tells work from the files that only record it: the plan, the agent's notes to itself and by-products."""

import hashlib
import re

from loopctl.errors import LoopctlError
from loopctl.judge.orders.matching import is_in
from loopctl.judge.orders.reading import names_to_write
from loopctl.loop.ownership import is_written_by_tools
from loopctl.model.loop import Loop
from loopctl.workspace.snapshots import Snapshots

_NOTES = re.compile(
    r"""(?: (?:agent|ralph|claude|codex|loop|session|iteration|shared[-_]task) [-_.] )?
    (?: progress | activity | scratchpad | work[-_]?log | journal | diary | learnings | hand[-_]?off
      | notes(?!\.txt) | (?<=[-_.]) (?:notes|log|memory) )
    (?: [-_.] (?:log|notes) )?
    \. (?:txt|md|log)""",
    re.VERBOSE,
)
_PRODUCT_FOLDERS = {
    *("doc", "docs", "documentation", "content", "wiki", "examples", "templates"),
    *("src", "test", "tests", "fixtures", "testdata"),
}
_NOTES_IN_PRODUCT_FOLDERS = ("progress.txt", "progress.md")


def is_notes(path: str) -> bool:
    """Tell whether a file is one of those in which agents write to each other."""
    *folders, name = path.lower().split("/")
    if _PRODUCT_FOLDERS.isdisjoint(folders):
        return bool(_NOTES.fullmatch(name))
    # Further down, it is the page of a progress bar.
    return folders[-1] in _PRODUCT_FOLDERS and name in _NOTES_IN_PRODUCT_FOLDERS


def is_work(loop: Loop, path: str) -> bool:
    """Tell whether a file is more than the plan, the agent's notes to itself or a by-product."""
    agenda = loop.results.standing.agenda
    is_record = (agenda and path in agenda.paths) or "/.beads/" in f"/{path}"
    is_diary = is_notes(path) and not _is_asked_for(loop, path)
    return not (is_record or is_diary or is_written_by_tools(loop, path))


def _is_asked_for(loop: Loop, path: str) -> bool:
    """Tell whether the task opens by ordering this file written. Further down, a prompt asks for a diary."""
    agenda = loop.results.standing.agenda
    tasks = [agenda.entries[number].task.title for number in agenda.offered] if agenda else [loop.terms.task]
    return any(is_in(path.lower(), name.lower()) for task in tasks for name in names_to_write(task))


def state_of_work(snapshots: Snapshots, loop: Loop, tree: str) -> str:
    """Name a snapshot by its work alone. One with none has the name of the start's snapshot."""
    try:
        changes = snapshots.delta(start := loop.start.tree, tree)
    except LoopctlError:  # The start's snapshot is lost, which the search for shortcuts reports.
        return tree
    work = sorted((path, new) for path, (_, new) in changes.items() if is_work(loop, path))
    return hashlib.sha256(ascii(work).encode()).hexdigest()[:40] if work else start
