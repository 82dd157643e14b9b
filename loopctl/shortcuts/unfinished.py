"""Finds a loop's stubs and doubts, in the light of its task."""

from loopctl.model.findings import Finding
from loopctl.model.loop import Loop
from loopctl.shortcuts.code_changes import CodeChanges
from loopctl.shortcuts.stubs import find_stubs
from loopctl.shortcuts.task_words import TaskWords

_LEFT = "stub "


def stubs_after_edit(loop: Loop, changes: CodeChanges, *, tests_first: bool) -> list[Finding]:
    stubs = [] if tests_first else find_stubs(changes, _task_words(loop, changes))
    return [stub for stub in stubs if not _was_left(loop, stub)]


def stubs_and_doubts(loop: Loop, changes: CodeChanges, *, tests_first: bool) -> list[Finding]:
    """Find both. A stub that a tests-first task leaves is only a doubt, for as long as it stays."""
    if not changes.files:
        return []
    from loopctl.shortcuts.doubts.find import find_doubts

    task = _task_words(loop, changes)
    stubs = [_as_doubt(s) if tests_first or _was_left(loop, s) else s for s in find_stubs(changes, task)]
    return [*stubs, *find_doubts(changes, task)]


def _as_doubt(stub: Finding) -> Finding:
    message = f"{stub.subject} is still the stub that was written for its tests."
    return stub.but(rule="doubt", subject=_LEFT + stub.subject, message=message, reach="nothing")


def _was_left(loop: Loop, stub: Finding) -> bool:
    standing = loop.results.standing
    paths = (stub.path, standing.ledger.origins.get(stub.path))
    return any(found.subject == _LEFT + stub.subject and found.path in paths for found in standing.for_review)


def _task_words(loop: Loop, changes: CodeChanges) -> TaskWords:
    """Return the task, the plan as it was at the start, and the titles of the tasks that it has now."""
    if (agenda := loop.results.standing.agenda) is None:
        return TaskWords(loop.terms.task)
    titles = (entry.task.title for entry in agenda.entries.values())
    return TaskWords("\n".join([loop.terms.task, changes.comparison.before.text(agenda.path) or "", *titles]))
