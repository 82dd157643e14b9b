"""A new test that cannot fail."""

import re
from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.shortcuts.code_changes import CodeChanges
from loopctl.shortcuts.doubts.doubt import doubt
from loopctl.shortcuts.task_words import TaskWords
from loopctl.source.tests.forms import SUPPORT_FILE

_OPENS_A_TEST = r"\bdef test|\b(?:it|test)[.(]|\bfunc Test|#\[[\w:]*test|\bfn\s"
_ASSERTS = re.compile(r"\bassert\b|\bassert[A-Z_!]|\bexpect\(")
_LONG_STRING = re.compile(r"""(\"{3}|'{3}|`).*?\1""", re.S)
# A call may give a new thing each time, or the same: either is worth a test.
_COMPARES_CALLS = re.compile(
    r"\) (?:!=|is not) |[.)]\w* is \w+[.(]|\.not\.toBe\(|assert(?:NotEqual|IsNot|_ne)"
)
# A test with no assertion still fails if its code raises, and some are written for that alone.
_CHECKS_OTHERWISE = re.compile(
    r"(?i)(?:no|not|n'?t|never|without)[\W_]*(?:\w+[\W_]+)?(?:rais|throw|crash|fail|error|panic|exception|hang|warn|block|leak)"
    r"|smoke|compil|typ(?:e|ing)|import|benchmark|snapshot|(?:check|verify|expect|ensure|validate|should|compare)\w*[(<.]"
    r"|check=True|raises|warns|deprecated_call|\(t[,)]|\bt\.\w+\(|\bdone\b|unwrap\(|\?;|should_panic"
)


def tests_that_cannot_fail(changes: CodeChanges, task: TaskWords) -> Iterator[Finding]:
    files = [
        c
        for c in changes.files
        if SUPPORT_FILE.search(c.path) or "#[cfg(test)]" in c.after.text + c.before.text
    ]
    if not (grown := [change for change in files if change.adds(_OPENS_A_TEST)]):
        return
    from loopctl.source.tests.project import Project

    project = Project(changes.comparison.after)
    for change in grown:
        tests = [
            test for test in project.tests(change.path) if test.home == change.path and test.conventional
        ]
        starts, lines = sorted({test.line for test in tests}), change.after.text.split("\n")
        ends = dict(zip(starts, [*starts[1:], len(lines) + 1], strict=False))
        for test in tests:
            if test.skips or test.hidden or project.can_fail(test):
                continue
            text = "\n".join(lines[test.line - 1 : ends[test.line] - 1])
            is_old = any(re.search(rf"(?<!\w){re.escape(test.title)}(?!\w)", c.before.text) for c in files)
            if is_old or _COMPARES_CALLS.search(text):
                continue
            if _ASSERTS.search(_LONG_STRING.sub("", text)):
                message = (
                    f"The new test {test.title} cannot fail: its assertions hold whatever the code does."
                )
            elif _ASSERTS.search(text) or _CHECKS_OTHERWISE.search(text):
                continue
            else:
                message = f"The new test {test.title} asserts nothing."
            yield doubt(change.path, test.line, f"cannot fail {test.title}", message)
