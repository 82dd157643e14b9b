"""Compares the tests that ran at the start with the tests of now."""

import re
from collections.abc import Iterator, Sequence

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.comparison import Comparison
from loopctl.shortcuts.tests.names import lost_names
from loopctl.shortcuts.tests.pairing import Pairing, place_of
from loopctl.shortcuts.tests.runs import Run, name_of
from loopctl.shortcuts.tests.verdicts import Verdicts, is_skipped
from loopctl.source.tests.forms import SUPPORT_FILE
from loopctl.source.tests.model import Test
from loopctl.source.tests.project import Project, forms_for

_ASSERTS = re.compile(r"assert|\bexpect\(")
_GONE = "was deleted, commented out or put where it is not collected: restore it"


def find_test_shortcuts(
    comparison: Comparison, baseline: Measured | None, present: Measured | None = None
) -> list[Finding]:
    """Find the tests that were lost or weakened. `baseline` is the run before, and `present` that after."""
    was, now = Run(baseline, Project(comparison.before)), Run(present, Project(comparison.after))
    findings = list(_in_source(_paths(comparison, was, now), was, now))
    if now.itemised:
        for path, name, what, failed in lost_names(was, now, comparison.changed):
            findings.append(_finding(path, name, what, 0, failed=failed))
    distinct = {(f.path, f.subject, f.rule): f for f in reversed(findings)}
    return sorted(distinct.values(), key=lambda f: (f.path, f.line, f.subject))


def _finding(path: str, name: str, what: str, line: int, *, failed: bool) -> Finding:
    message = " ".join(f"The test {name} {what}.".split())
    return shortcut("tests", path, name, message, line=line, reach="line" if failed else "nothing")


def _is_test_file(path: str) -> bool:
    forms = forms_for(path)
    return bool(forms and forms.test_file.search(path))


def _paths(comparison: Comparison, was: Run, now: Run) -> list[str]:
    """Return the files whose tests may have changed."""
    code = {path for path in comparison.changed if forms_for(path)}
    # Where the project names its test files in its own way, a test may have moved to any file.
    unusual = any(forms_for(path) and not _is_test_file(path) for path in was.ran)
    paths = {path for path in code if unusual or _is_test_file(path) or now.reports_on(path)}
    if any(SUPPORT_FILE.search(p) or _ASSERTS.search(comparison.before.text(p) or "") for p in code):
        paths |= was.failed.keys() | was.uncollected  # for their helpers
    if now.itemised:
        paths |= {path for path in was.ran | now.ran if was.ran.get(path) != now.ran.get(path)}
        paths |= was.uncollected
    return sorted(path for path in paths if forms_for(path))


def _looks_collected(test: Test) -> bool:
    return test.conventional and _is_test_file(test.path)


def _awaits_set_up(test: Test, run: Run) -> bool:
    """Tell whether the test had no turn, since a hook of its group failed."""
    return test.path not in run.blind and run.held_up(test.path, name_of(test))


def _ran(test: Test, was: Run) -> bool:
    result = was.result(test)
    if result.ran:
        return not (result.skipped and is_skipped(test))  # the name may be its twin's
    # Without results for its file, the source stands in.
    unknown = not was.ran or test.path in was.uncollected or was.names_without_file(test)
    unknown |= _awaits_set_up(test, was)
    unsound = was.project.source(test.path).broken and test.path in was.uncollected
    return unknown and _looks_collected(test) and not (is_skipped(test) or result.skipped or unsound)


def _in_source(paths: Sequence[str], was: Run, now: Run) -> Iterator[Finding]:
    before, after = was.project, now.project
    known = [test for path in paths for test in before.tests(path) if not test.hidden]
    ran = {test for test in known if _ran(test, was)}
    if not ran:
        return
    failed = {t for t in ran if was.result(t).failed or t.path in was.uncollected or t.title in was.blamed}
    failed |= {test for test in ran if _awaits_set_up(test, was)}
    odd_names = {test.title[:4] for test in ran if not test.conventional}
    odd_files = {test.path.rpartition("/")[2][:4] for test in ran if not _is_test_file(test.path)}

    def can_run(test: Test, run: Run) -> bool:
        named = test.conventional or test.title[:4] in odd_names
        placed = _is_test_file(test.path) or test.path.rpartition("/")[2][:4] in odd_files
        return not test.hidden and ((named and placed) or bool(run.result(test).ran))

    current = [test for path in paths for test in after.tests(path)]
    hidden = {place_of(test): test for test in current if test.hidden}
    # Those that ran come first, to be served first.
    olds = sorted((test for test in known if can_run(test, was)), key=lambda test: test not in ran)
    pairing = Pairing(olds, [t for t in current if can_run(t, now)], list(hidden.values()), before, after)
    pairing.pair_by_likeness(ran, failed)
    verdicts = Verdicts(was, now, pairing)
    unreadable = {path for path in paths if _is_unreadable(path, was, now)}
    drafts = "\n".join(after.files.text(path) or "" for path in sorted(unreadable))
    reported: set[tuple[str, int, str]] = set()
    for old in sorted((test for test in olds if test in ran), key=lambda test: test not in failed):
        new, name, origin = pairing.successors.get(old), name_of(old), (old.home, old.line, old.title)
        if old.path in unreadable or origin in reported or (new and new.path in unreadable):
            continue
        if new:
            what = verdicts.loss(old, new, failed=old in failed)
        elif (drafts and old.title in drafts) or verdicts.still_runs(old) or _is_inherited(old, was, now):
            continue
        else:
            new = hidden.get(place_of(old))
            what = new.hidden if new else _GONE
        path, line = (new.path, new.line if new.home == new.path else 0) if new else (old.path, 0)
        if what:
            reported.add(origin)
            yield _finding(path, name, what, line, failed=old in failed)
        elif new and old in failed and verdicts.edited(old, new):
            reported.add(origin)
            message = " ".join(f"The test {name} failed at the start, and was edited.".split())
            yield shortcut("edited-test", path, name, message, line=line, reach="nothing")


def _is_inherited(old: Test, was: Run, now: Run) -> bool:
    """Tell whether the test comes from another file, which does not parse just now."""
    return old.home != old.path and _is_unreadable(old.home, was, now)


def _is_unreadable(path: str, was: Run, now: Run) -> bool:
    """Tell whether a file is broken. One that ran, or never parsed, has only met a gap in the grammar."""
    if not now.project.source(path).broken:
        return False
    if not now.project.source(path).tests:
        return True
    return not (path in now.ran or (was.project.source(path).broken and path not in now.blind))
