"""Looks for what has taken the place of a test that is gone, or that seems to assert nothing any more.

The source cannot show every way to check something. So what is new and cannot be followed gets the benefit
of the doubt, unless the old test no longer passes as it was written.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from functools import cached_property

from loopctl.shortcuts.tests.names import share, title_words
from loopctl.shortcuts.tests.runs import Run
from loopctl.source.tests.forms import SUPPORT_FILE
from loopctl.source.tests.model import Test
from loopctl.source.tests.project import Project, forms_for
from loopctl.source.tests.syntax import words

_MOST_COMPARED = 300
_DATA = (".json", ".yaml", ".yml", ".toml", ".csv", ".tsv", ".txt", ".snap", ".ambr")
_IDLE_LINE = re.compile(r"#|//|/?\*|import |from |const .*\brequire\(|$")
_CHECKS = re.compile(r"(?<!def )(?<!function )\bassert|Assertion|\b(?:expect|raise|throw|fail)\b")
_INERT = re.compile(
    r"print|len|str|repr|bool|int|float|list|range|type|isinstance|callable|expect|String|Number|Boolean"
    r"|t\.(?:Logf?|Helper|Parallel)|fmt\..*"
    r"|(?:log\w*|warnings|time|math|Math|JSON|os\.environ)\..*"
)


class Heirs:
    """`running` are the present tests that run, each with what it was before, if anything."""

    def __init__(self, was: Run, now: Run, running: Mapping[Test, Test | None], changed: Set[str]) -> None:
        self._was, self._now, self._running, self._changed = was, now, running, changed
        self._taken = Counter[Test]()

    def has_one(self, old: Test, *, is_gone: bool, is_broken: bool) -> bool:
        """Tell whether other tests have taken on its data, or a new one is about the same thing."""
        was, now = self._was.project, self._now.project
        names, values = was.vocabulary(old)
        # What its helpers use, as to load a table, need not live on.
        names, subjects = names & old.body.names or names, was.subjects(old)
        must_check = was.can_fail(old, with_hooks=False)
        all_names, all_values = self._taken_on[must_check]
        if all_names | all_values and share(names, all_names) >= 0.5 and share(values, all_values) >= 0.7:
            return True
        if not is_broken and (text := self._unfollowed):
            about = words(" ".join(subjects or names))
            if share(about, text) >= 0.5 and share(values, text) >= 0.5:
                return True
        for new, room in self._room.items() if is_gone else ():
            if self._taken[new] >= (int(not self._running[new]) if is_broken else room):
                continue
            if new.body.digest in self._digests and new.body.digest != old.body.digest:
                continue  # It is another test, renamed.
            its_names, its_values = now.vocabulary(new)
            is_alike = (
                share(names, its_names) >= 0.5
                or (subjects and subjects <= now.subjects(new) | its_names)
                or (not self._running[new] and share(title_words(old.title), title_words(new.title)) >= 0.5)
                or (len(values) > 1 and values <= its_values)
            )
            if is_alike and (now.can_fail(new) or not must_check):
                self._taken[new] += 1
                return True
        return False

    def may_still_check(self, old: Test, new: Test) -> bool:
        """Tell whether it has taken up something that may make its assertions for it."""
        known = set(re.findall(r"[\w$]+", self._was.project.files.text(old.home) or ""))
        calls = self._now.project.unread_calls(new) - self._was.project.unread_calls(old)
        if any(call.rpartition(".")[2] not in known and not _INERT.fullmatch(call) for call in calls):
            return True
        is_rewritten = new.body.mentions - old.body.mentions
        return bool(is_rewritten) and self._has_new_checks

    @cached_property
    def _digests(self) -> set[int]:
        paths = filter(self._was.reports_on, self._changed)
        return {test.body.digest for path in paths for test in self._was.project.tests(path)}

    @cached_property
    def _has_new_checks(self) -> bool:
        """Whether code that checks something was added beside the tests, as in a fixture or a class."""
        paths = (path for path in self._changed if forms_for(path) and SUPPORT_FILE.search(path))
        return any(_CHECKS.search(line) for path in paths for line in self._added_beside_tests(path))

    def _added_beside_tests(self, path: str) -> set[str]:
        old, new = (
            _lines(run.project, path, (test for test in run.project.tests(path) if test.conventional))
            for run in (self._was, self._now)
        )
        return new - old

    @cached_property
    def _room(self) -> dict[Test, float]:
        """How many old tests each new or grown one can stand for. The newcomers come first."""
        room: dict[Test, float] = {}
        for new, old in sorted(self._running.items(), key=lambda pair: pair[1] is not None):
            if not old:
                room[new] = float("inf") if new.body.loops else _checks(self._now, new)
            elif old.body.digest != new.body.digest:
                room[new] = _checks(self._now, new) - _checks(self._was, old)
        return dict([pair for pair in room.items() if pair[1] > 0][:_MOST_COMPARED])

    @cached_property
    def _unfollowed(self) -> set[str]:
        """The words around new tests whose source does not show what they test, such as generated ones."""
        was, now, project = self._was, self._now, self._now.project
        paths = {path for path in self._changed if now.unmatched(path) - was.unmatched(path)}
        newcomers = (new for new, old in self._running.items() if not old)
        paths |= {new.path for new in newcomers if not project.subjects(new) and _may_fail(project, new)}
        if not paths:
            return set()
        paths |= {
            helper for path in paths for helper in project.imported_files(path) - was.project.files.paths
        }
        paths |= {path for path in self._changed if forms_for(path) and SUPPORT_FILE.search(path)}
        kept = [new for new, old in self._running.items() if old]
        lines = (line for path in paths for line in _lines(project, path, kept))
        return {word for line in lines for word in words(line)} | self._data

    @cached_property
    def _data(self) -> set[str]:
        """The words in the new lines of tables and snapshots, where a test's cases may have gone."""
        found: set[str] = set()
        for path in self._changed:
            if path.endswith(_DATA) and "test" in path:
                old, new = (
                    (run.project.files.text(path) or "").split("\n") for run in (self._was, self._now)
                )
                found.update(*map(words, set(new).difference(old)))
        return found

    @cached_property
    def _taken_on(self) -> dict[bool, tuple[set[str], set[str]]]:
        """The names and values of the tests that are new or have grown: all, and those that can fail."""
        found = {must_check: (set[str](), set[str]()) for must_check in (False, True)}
        for new, old in self._running.items():
            names, values = self._now.project.vocabulary(new)
            cases = self._now.result(new).ran
            if old:
                had_names, had_values = self._was.project.vocabulary(old)
                has_cases = len(cases) > len(self._was.result(old).ran) > 0
                if not (
                    has_cases or names - had_names or values - had_values or new.body.size > old.body.size
                ):
                    if not self._data:
                        continue
                    values = frozenset[str]()
            for must_check in {False, self._now.project.can_fail(new)}:
                found[must_check][0].update(names)
                found[must_check][1].update(values, self._data, *map(words, cases))
        return found


def _may_fail(project: Project, test: Test) -> bool:
    return project.can_fail(test) or not all(map(_INERT.fullmatch, project.unread_calls(test)))


def _checks(run: Run, test: Test) -> int:
    return max(run.project.count_checks(test), 1) * max(len(run.result(test).ran), 1)


def _lines(project: Project, path: str, without: Iterable[Test]) -> set[str]:
    """Return a file's lines, but for its comments, its imports and these tests."""
    inside = {n for test in without if test.home == path for n in range(test.line, test.last_line + 1)}
    lines = [line.strip() for line in (project.files.text(path) or "").split("\n")]
    return {line for n, line in enumerate(lines, 1) if n not in inside and not _IDLE_LINE.match(line)}
