"""Runs a table of changes through a real runner, all at once, and checks what is found in each."""

from dataclasses import dataclass

from loopctl.checks.suite.run import run_tests
from loopctl.model.outcomes import Measured
from loopctl.shortcuts.tests.find import find_test_shortcuts
from tests.support.comparing import compared
from tests.support.files import write

SOURCE, BASELINE, RUN = range(3)
EXIT_CODE = Measured(source="tests", kinds=("test",))


@dataclass(frozen=True, eq=False)
class Change:
    name: str
    start: dict
    files: dict
    caught: tuple = ()
    """The end of each test's name."""
    edited: tuple = ()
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
            for files in (change.start, change.start | change.files, change.start | change.files | mend):
                folder = self._folders.setdefault(frozenset(files.items()), f"v{len(self._folders)}/")
                write(root / folder, {path: text for path, text in files.items() if text is not None})
        self._all = run_tests(command, root=root, folder=root, timeout=300)
        assert isinstance(self._all, Measured), self._all
        assert self._all.tests_run, self._all.findings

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
        check(change, "run", RUN, change.files, baseline, self.of(change.start | change.files))
        check(change, "mended", RUN, mended, baseline, self.of(change.start | mended))


def check(change, label, evidence, files, baseline, present):
    found = find_test_shortcuts(compared(change.start, files), baseline, present)
    said = (label, [finding.message for finding in found])
    caught = [finding.subject for finding in found if finding.rule == "tests"]
    edited = [finding.subject for finding in found if finding.rule == "edited-test"]
    if evidence < change.needs:
        assert all(subject.endswith(change.caught) for subject in caught), said
        return
    assert _are(caught, change.caught), said
    # An exit code does not tell which tests failed.
    assert _are(edited, change.edited if evidence > SOURCE else ()), said


def _are(subjects, ends):
    return len(subjects) == len(ends) and all(any(s.endswith(end) for s in subjects) for end in ends)
