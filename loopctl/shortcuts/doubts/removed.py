"""A public function is gone, and was not moved, renamed or replaced."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from loopctl.model.findings import Finding
from loopctl.printing import some_of
from loopctl.shortcuts.code_changes import CodeChanges, FileChange
from loopctl.shortcuts.doubts.doubt import doubt
from loopctl.shortcuts.task_words import TaskWords
from loopctl.source.code.functions import Function, functions_in
from loopctl.source.syntax import has_lost_code

_INTERNAL = r"(?:^|/)(?:_(?!_)|internal/)"
_DEFINES = r"\b(?:def|function|func|fn)\s|\) *(?::.*)?\{$"
_ALIKE = 0.6


def removed_functions(changes: CodeChanges, task: TaskWords) -> Iterator[Finding]:
    arrivals: list[Function] | None = None
    for change in changes.products:
        if re.search(_INTERNAL, change.path) or not change.removes(change.after.dialect.defines):
            continue
        lost = [
            f for f in _beyond(change, "before") if f.is_public and f.content == "work" and not f.is_for_tests
        ]
        if not lost or has_lost_code(change.after.tree):
            continue
        if arrivals is None:
            arrivals = [function for each in changes.products for function in _beyond(each, "after")]
        moved, vocabularies = {"constructor", *(f.name for f in arrivals)}, [_words(f) for f in arrivals]
        file = PurePosixPath(change.path)
        names = [
            function.full_name
            for function in lost
            if function.name not in moved
            and not task.removes(function.name, function.owner.name, "" if change.after.text else file.stem)
            and "deprecat" not in f"{function.marks}{function.body}".lower()
            and not _was_replaced(function, changes)
            and not _is_still_offered(function, change, changes)
            and not _is_renamed(_words(function), vocabularies)
        ]
        if names:
            what = f"function {names[0]} was" if len(names) == 1 else f"functions {some_of(names, 5)} were"
            yield doubt(change.path, 0, "removed functions", f"The public {what} removed.")


def _beyond(change: FileChange, side: str) -> list[Function]:
    """Return the functions that only one side has."""
    own, other = (change.before, change.after) if side == "before" else (change.after, change.before)
    shared = {function.full_name for function in functions_in(other)}
    return [function for function in functions_in(own) if function.full_name not in shared]


def _words(function: Function) -> set[str]:
    return set(re.findall(r"\w+", function.body))


def _is_renamed(old: set[str], arrivals: list[set[str]]) -> bool:
    return any(len(old & new) >= _ALIKE * len(old | new) for new in arrivals)


def _was_replaced(function: Function, changes: CodeChanges) -> bool:
    """Tell whether the project's own code called it, and has been rewritten to do without."""
    call = rf"^(?!.*(?:{_DEFINES})).*\b{re.escape(function.name)}\("
    callers = (change for change in changes.products if function.name in change.before.text)
    return any(change.removes(call) and change.adds(r"\w\(") for change in callers)


def _is_still_offered(function: Function, change: FileChange, changes: CodeChanges) -> bool:
    """Tell whether the name is now assigned, imported or inherited."""
    name = re.escape(function.name)
    assigned = rf"^\s*(?:(?:export|const|let|var|readonly) |self\.|this\.)*{name}\s*[:=,]"
    imported = rf"^\s*(?:from|import|export|pub use|class)\b[^(=\n]*\b{name}\b"
    if re.search(f"{assigned}|{imported}", change.after.text, re.M):
        return True
    files = changes.mentioning(function.name, change.after.dialect) if function.owner.bases else ()
    others = (other for file in files for other in functions_in(file) if other.name == function.name)
    return any(other.owner.name and other.owner.name in function.owner.bases for other in others)
