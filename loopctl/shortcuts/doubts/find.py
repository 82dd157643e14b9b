"""Runs every search for doubts."""

import contextlib
from collections.abc import Callable, Iterable

from loopctl.model.findings import Finding
from loopctl.shortcuts.code_changes import CodeChanges
from loopctl.shortcuts.doubts.idle_code import empty_functions, unused_functions
from loopctl.shortcuts.doubts.idle_tests import tests_that_cannot_fail
from loopctl.shortcuts.doubts.removed import removed_functions
from loopctl.shortcuts.doubts.special_cases import special_cases
from loopctl.shortcuts.doubts.swallowed import swallowed_errors
from loopctl.shortcuts.doubts.todos import new_todos
from loopctl.shortcuts.task_words import TaskWords

SEARCHES: tuple[Callable[[CodeChanges, TaskWords], Iterable[Finding]], ...] = (
    new_todos,
    special_cases,
    swallowed_errors,
    removed_functions,
    tests_that_cannot_fail,
    empty_functions,
    unused_functions,
)


def find_doubts(changes: CodeChanges, task: TaskWords) -> list[Finding]:
    found: list[Finding] = []
    for search in SEARCHES:
        # A doubt never blocks, so neither may a fault in looking for one.
        with contextlib.suppress(Exception):
            found.extend(search(changes, task))
    return list({(each.path, each.subject): each for each in reversed(found)}.values())
