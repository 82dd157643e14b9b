"""What a test run says about the tests in the source."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from loopctl.model.outcomes import Measured
from loopctl.source.multimap import multimap
from loopctl.source.tests.model import Test
from loopctl.source.tests.project import Project, forms_for
from loopctl.source.tests.python import PYTHON
from loopctl.source.tests.script import SCRIPT

WHOLE_FILE = "(file)"


@dataclass
class Result:
    """The names under which one test was reported."""

    ran: set[str] = field(default_factory=set[str])
    failed: set[str] = field(default_factory=set[str])
    skipped: set[str] = field(default_factory=set[str])


def name_of(test: Test) -> str:
    return (forms_for(test.path) or PYTHON).separator.join((*test.groups, test.title))


class Run:
    def __init__(self, measured: Measured | None, project: Project) -> None:
        findings = measured.findings if measured else ()
        self.project = project
        self.ran = measured.tests_run if measured else {}
        self.skipped = measured.tests_skipped if measured else {}
        failures = multimap((f.path, f.subject) for f in findings if f.rule == "test-failed")
        self.failed = {path: set(names) for path, names in failures.items()}
        self.suites = {f.subject for f in findings if f.message.endswith(": the suite failed")}
        self.uncollected = {finding.path for finding in findings if finding.rule == "collection-error"}
        self.blind = self.uncollected | set(measured.blind if measured else ())
        self.itemised = bool(self.ran or self.skipped)
        self.whole = self.itemised and all(finding.rule == "no-tests" for finding in findings)
        self.cut_short = any(finding.rule == "command-failed" for finding in findings)
        self._fileless = {name.rpartition("::")[2] for name in self.ran.get("", ())}
        self._results: dict[str, tuple[dict[Test, Result], set[str]]] = {}

    def result(self, test: Test) -> Result:
        return self._match(test.path)[0].get(test) or Result()

    def subject(self, path: str, name: str) -> str:
        """Return the name of the test in the source that ran under this name, or else that name."""
        tests = (test for test, result in self._match(path)[0].items() if name in result.ran)
        return next(map(name_of, tests), name)

    def unmatched(self, path: str) -> set[str]:
        """Return the names that no test in the source accounts for."""
        return self._match(path)[1]

    def reports_on(self, path: str) -> bool:
        return path in self.ran or path in self.skipped

    def names_without_file(self, test: Test) -> bool:
        """Tell whether a report that tells no files has this test."""
        return not self._fileless.isdisjoint((test.title, " ".join((*test.groups, test.title))))

    def held_up(self, path: str, name: str) -> bool:
        """Tell whether the set-up of its file or group failed. It is then reported as skipped, if at all."""
        failed, groups = self.failed.get(path, ()), name.split(SCRIPT.separator)
        prefixes = (SCRIPT.separator.join(groups[:end]) for end in range(1, len(groups)))
        return path in self.blind or any(prefix in failed for prefix in prefixes)

    def passed_over(self, test: Test) -> bool:
        """Tell whether its absence means that it was left out, and not that the run never got to it."""
        if self.whole or test.path in self.blind or self.cut_short or not self.reports_on(test.path):
            return self.whole and test.path not in self.blind
        if self.held_up(test.path, name_of(test)):
            return False
        results = self._match(test.path)[0]
        return test.path not in self.failed or any(other.line > test.line for other in results)

    def _match(self, path: str) -> tuple[dict[Test, Result], set[str]]:
        if path not in self._results:
            results: dict[Test, Result] = defaultdict(Result)
            unmatched: set[str] = set()
            index = _Index(self.project.tests(path) if self.reports_on(path) else ())
            for name in self.ran.get(path, ()):
                if not (tests := index.find(name)):
                    unmatched.add(name)
                for test in tests:
                    results[test].ran.add(name)
                    if name in self.failed.get(path, ()):
                        results[test].failed.add(name)
            for name in self.skipped.get(path, ()):
                for test in index.find(name):
                    results[test].skipped.add(name)
            self._results[path] = (results, unmatched)
        return self._results[path]


class _Index:
    def __init__(self, tests: Iterable[Test]) -> None:
        self.names: dict[str, list[Test]] = {}
        self.titles: dict[str, list[Test]] = {}
        self.parents: dict[str, list[Test]] = {}
        """By how the names of their subtests or cases begin."""
        self.patterns: list[tuple[list[str], Test]] = []
        for test in tests:
            if test.pattern:
                self.patterns.append((test.pattern.split("\0"), test))
                continue
            # JUnit reporters join the groups with spaces.
            for name in {name_of(test), " ".join((*test.groups, test.title))}:
                self.names.setdefault(name, []).append(test)
            if (forms := forms_for(test.path)) and forms.has_subtests:
                self.parents.setdefault(name_of(test) + forms.separator, []).append(test)
            if forms is SCRIPT:
                self.titles.setdefault(test.title, []).append(test)

    def find(self, name: str) -> list[Test]:
        found = self.names.get(name) or self.names.get(name.partition("[")[0])
        starts = (name[: cut.end()] for cut in re.finditer("/|::| > ", name))
        if found := found or next((self.parents[start] for start in starts if start in self.parents), None):
            return found
        fitting = [(sum(map(len, pieces)), test) for pieces, test in self.patterns if _fits(pieces, name)]
        if by_length := multimap(fitting):
            return by_length[max(by_length)]
        # A function that declares tests is called from groups that the source does not show.
        title = name.rpartition(SCRIPT.separator)[2].rpartition("::")[2]
        return self.titles.get(title, [])


def _fits(pieces: list[str], name: str) -> bool:
    """Tell whether the name is these pieces with anything between them. A regex could backtrack."""
    if not name.startswith(pieces[0]):
        return False
    position = len(pieces[0])
    for piece in pieces[1:-1]:
        position = name.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return name[position:].endswith(pieces[-1])
