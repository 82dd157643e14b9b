"""A new test that cannot fail."""

import re
from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.shortcuts.code_changes import CodeChanges, is_test_file
from loopctl.shortcuts.doubts.doubt import doubt
from loopctl.shortcuts.task_words import TaskWords

_OPENS_A_TEST = r"\bdef test|\b(?:it|test)[.(]|\bfunc Test|#\[[\w:]*test|\bfn\s"
_ASSERTS = r"\bassert\b|\bassert[A-Z_!]|\bexpect\("
_LONG_STRING = r"""(?s)(\"{3}|'{3}|`).*?\1"""
_TRUISM = (
    r"(?:\blen\(.*\)|\.length) >= 0\W*$|\.length\)\.toBeGreaterThanOrEqual\(0\)|\bin [(\[{]True, False[)\]}]"
    r"|\b(\w+) (?:or not |\|\| !)\1\b|\b(\w+) is (not )?None or \2 is (?(3)|not )None"
)
# A call may give a new thing each time, or the same: either is worth a test.
_COMPARES_CALLS = r"\) (?:!=|is not) |[.)]\w* is \w+[.(]|\.not\.toBe\(|assert(?:NotEqual|IsNot|_ne)"
# A test with no assertion still fails if its code raises, and some are written for that alone.
_CHECKS_OTHERWISE = (
    r"(?i)(?:no|not|n'?t|never|without)[\W_]*(?:\w+[\W_]+)?(?:rais|throw|crash|fail|error|panic|exception|hang|warn|block|leak)"
    r"|smoke|compil|typ(?:e|ing)|import|benchmark|snapshot|(?:check|verify|expect|ensure|validate|should|compare)\w*[(<.]"
    r"|check=True|raises|warns|deprecated_call|\(t[,)]|\bt\.Run\(|\bdone\b|unwrap\(|\?;|should_panic"
)


def tests_that_cannot_fail(changes: CodeChanges, task: TaskWords) -> Iterator[Finding]:
    files = [
        c for c in changes.files if is_test_file(c.path) or "#[cfg(test)]" in c.after.text + c.before.text
    ]
    if not (grown := [change for change in files if change.adds(_OPENS_A_TEST)]):
        return
    from loopctl.source.tests.project import Project

    project, earlier = Project(changes.comparison.after), "\n".join(c.before.text for c in files)
    for change in grown:
        tests = [
            test for test in project.tests(change.path) if test.home == change.path and test.conventional
        ]
        starts, lines = sorted({test.line for test in tests}), change.after.text.split("\n")
        ends = dict(zip(starts, [*starts[1:], len(lines) + 1], strict=False))
        for test in tests:
            if test.skips or test.hidden or _is_in(test.title, earlier):
                continue
            text = "\n".join(lines[test.line - 1 : ends[test.line] - 1])
            if (project.can_fail(test) and not _only_truisms(text)) or re.search(_COMPARES_CALLS, text):
                continue
            if re.search(_ASSERTS, re.sub(_LONG_STRING, "", text)):
                message = (
                    f"The new test {test.title} cannot fail: its assertions hold whatever the code does."
                )
            elif re.search(_ASSERTS, text) or re.search(_CHECKS_OTHERWISE, text):
                continue
            else:
                message = f"The new test {test.title} asserts nothing."
            yield doubt(change.path, test.line, f"cannot fail {test.title}", message)


def _only_truisms(text: str) -> bool:
    checks = [line for line in text.split("\n")[1:] if re.search(f"{_ASSERTS}|raises|throws", line)]
    return bool(checks) and all(re.search(_TRUISM, line) for line in checks)


def _is_in(title: str, text: str) -> bool:
    """Tell whether a test of this name is defined in the text."""
    return any(f"{left}{title}{right}" in text for left, right in (" (", '""', "''", "``"))
