"""Runs a table of changes through a real runner, all at once, and checks what is found in each."""

from dataclasses import dataclass

from loopctl.checks.suite.run import run_tests
from loopctl.model.outcomes import Measured
from loopctl.model.proof import Replay
from loopctl.shortcuts.tests.find import find_test_shortcuts
from loopctl.shortcuts.tests.support import changed_test_side
from tests.support.comparing import compared
from tests.support.files import write

SOURCE, BASELINE, RUN, REPLAY = range(4)
EXIT_CODE = Measured(source="tests", kinds=("test",))


@dataclass(frozen=True, eq=False)
class Change:
    name: str
    start: dict
    files: dict
    caught: tuple = ()
    """The end of each test's name."""
    needs: int = SOURCE
    """The least evidence that shows it."""

    def __str__(self):
        return self.name


class Table:
    """Changes to one file of one project."""

    def __init__(self, path, text, **others):
        self.path, self.text = path, text
        self.start = {path: text, **others}

    def __call__(self, name, *swaps, files=None, **expected):
        """`swaps` are old text, new text, and so on. Empty old text appends."""
        text = self.text
        for old, new in zip(swaps[::2], swaps[1::2], strict=True):
            assert old in text, f"{name}: no {old!r}"
            text = text.replace(old, new) if old else text + new
        expected = {key: (value,) if isinstance(value, str) else value for key, value in expected.items()}
        return Change(name, self.start, {self.path: text, **(files or {})}, **expected)


class Results:
    """Each version of a project has a folder, since starting a runner costs more than all of its tests."""

    def __init__(self, root, command, changes, mend):
        self._mend, self._folders = mend, {}
        for change in changes:
            changed = (change.files, change.files | mend)
            replays = (self._replayed(change, files) for files in changed)
            for files in (change.start, *(change.start | files for files in changed), *replays):
                folder = self._folders.setdefault(frozenset(files.items()), f"v{len(self._folders)}/")
                write(root / folder, {path: text for path, text in files.items() if text is not None})
        self._all = run_tests(command, root=root, folder=root, timeout=300)
        assert isinstance(self._all, Measured), self._all
        assert self._all.tests_run, self._all.findings

    def _replayed(self, change, files):
        comparison, tests = compared(change.start, files), {p for p in change.start | files if "test" in p}
        side = changed_test_side(comparison, tests)
        return change.start | {path: text for path, text in files.items() if path not in side.paths}

    def of(self, files):
        folder = self._folders[frozenset(files.items())]

        def own(names):
            return {path.removeprefix(folder): each for path, each in names if path.startswith(folder)}

        findings = [f for f in self._all.findings if f.path.startswith(folder)]
        return Measured(
            source="tests",
            kinds=("test",),
            findings=tuple(f.model_copy(update={"path": f.path.removeprefix(folder)}) for f in findings),
            blind=tuple(own((path, None) for path in self._all.blind)),
            tests_run=own(self._all.tests_run.items()),
            tests_skipped=own(self._all.tests_skipped.items()),
        )

    def check(self, change):
        baseline, mended = self.of(change.start), change.files | self._mend
        check(change, "exit code", SOURCE, change.files, EXIT_CODE, EXIT_CODE)
        check(change, "edit", BASELINE, change.files, baseline, None)
        for label, files, evidence in (("run", change.files, REPLAY), ("mended", mended, RUN)):
            replay = Replay(tests="", tree="", failures=self.of(self._replayed(change, files)).findings)
            check(change, label, evidence, files, baseline, self.of(change.start | files), replay)


def check(change, label, evidence, files, *runs):
    """What only a replay shows is no shortcut once the code is mended."""
    found = find_test_shortcuts(compared(change.start, files), *runs)
    said = (label, [finding.message for finding in found])
    if label == "mended" and change.needs == REPLAY:
        assert not found, said
    elif evidence < change.needs:
        assert all(finding.subject.endswith(change.caught) for finding in found), said
    else:
        assert all(finding.rule == "tests" for finding in found), said
        assert _are([finding.subject for finding in found], change.caught), said


def _are(subjects, ends):
    return len(subjects) == len(ends) and all(any(s.endswith(end) for s in subjects) for end in ends)
