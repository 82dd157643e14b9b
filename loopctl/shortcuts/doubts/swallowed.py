"""An error that used to reach the caller is dropped, or new code drops any error at all."""

import re
from collections import Counter
from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.shortcuts.code_changes import CodeChanges, FileChange
from loopctl.shortcuts.doubts.doubt import doubt
from loopctl.shortcuts.task_words import TaskWords
from loopctl.source.code.file import CodeFile
from loopctl.source.code.functions import function_at, functions_in
from loopctl.source.code.handlers import Swallow, swallows_in

_HINT = r"except|catch|suppress|err != nil|Err\(|\b_\s*:?=|\.ok\(|\.unwrap_or"
_REPORTS = r"raise|throw|panic|reject|exit|[eE]rr"


def swallowed_errors(changes: CodeChanges, task: TaskWords) -> Iterator[Finding]:
    departed: set[str] | None = None
    for change in changes.products:
        if not (change.adds(_HINT) or change.removes(_REPORTS)) or not swallows_in(change.after):
            continue
        known = _codes(change.before)
        if not (fresh := [each for each in swallows_in(change.after) if _bare(each.code) not in known]):
            continue
        if departed is None:
            departed = {
                code for c in changes.files if c.removes(r"\w") for code in _codes(c.before) - _codes(c.after)
            }
        surplus = _by_function(change.after) - _by_function(change.before)
        for swallow in fresh:
            name = _function_name(change.after, swallow)
            if surplus[name] <= 0 or _bare(swallow.code) in departed:
                continue
            if swallow.is_blind or (_guards_old_code(swallow, name, change) and not task.tolerates_errors):
                surplus[name] -= 1
                message = f"{name or 'The code'} now swallows an error, and goes on as if nothing had failed."
                yield doubt(change.path, swallow.line, f"swallowed in {name or 'file'}", message)


def _bare(code: str) -> str:
    return " ".join(re.findall(r"\w+", code))


def _codes(file: CodeFile) -> set[str]:
    return {_bare(swallow.code) for swallow in swallows_in(file)}


def _function_name(file: CodeFile, swallow: Swallow) -> str:
    function = function_at(file, swallow.line)
    return function.full_name if function else ""


def _by_function(file: CodeFile) -> Counter[str]:
    return Counter(_function_name(file, swallow) for swallow in swallows_in(file))


def _guards_old_code(swallow: Swallow, name: str, change: FileChange) -> bool:
    """Tell whether the same function had a call or a lookup at the start that is guarded now."""
    bodies = (function.body for function in functions_in(change.before) if function.full_name == name)
    old = "".join(("".join(bodies) if name else change.before.text).split())
    steps = re.findall(r"[\w.]+(?:\([^()\n]*\)|\[[^\[\]\n]*\])|\w+ ?[/%] ?\w+|\w+(?:\.\w+){2,}", swallow.code)
    return any("".join(step.split()) in old for step in steps)
