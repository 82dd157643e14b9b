"""Tests that are skipped, assert nothing any more, or are gone with nothing in their place.

Whether a test was weakened is not asked here: replay runs it as it was.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from loopctl.shortcuts.tests.heirs import Heirs
from loopctl.shortcuts.tests.names import SKIPPED_IN_RUN
from loopctl.shortcuts.tests.runs import WHOLE_FILE, Run, name_of
from loopctl.source.multimap import multimap
from loopctl.source.tests.model import Test
from loopctl.source.tests.project import forms_for

_GONE = "was deleted, commented out or put where it is not collected: restore it"
_LEFT_OUT = "no longer runs, though its code is there: undo what keeps the runner from it"
_EMPTIED = "has no assertion left that can fail: restore its assertions"


@dataclass(frozen=True)
class Loss:
    old: Test
    new: Test | None
    what: str
    """Ends the sentence "The test ..."."""


def is_test_file(path: str) -> bool:
    forms = forms_for(path)
    return bool(forms and forms.test_file.search(path))


class Losses:
    """Compares the tests in some files. `replayed` has the old ones that the present code breaks."""

    def __init__(
        self, paths: Sequence[str], was: Run, now: Run, changed: Set[str], replayed: Run | None = None
    ) -> None:
        self._was, self._now, self._changed, self._replayed = was, now, changed, replayed
        self._olds = [test for path in paths for test in was.project.tests(path) if not test.hidden]
        self._news = [test for path in paths for test in now.project.tests(path)]
        self._unreadable = {path for path in paths if self._is_unreadable(path)}
        self.successors = self._pair_by_name()

    def __iter__(self) -> Iterator[Loss]:
        drafts = "\n".join(self._now.project.files.text(path) or "" for path in self._unreadable)
        for old in filter(self._ran, self._olds):
            new = self.successors.get(old)
            if {old.path, old.home, new and new.path} & self._unreadable or (not new and old.title in drafts):
                continue
            if (new and (what := new.hidden or self._skip(old, new))) or (
                (what := self._absence(old, new))
                and not self._lives_on(old, new if what == _EMPTIED else None)
            ):
                yield Loss(old, new, what)

    def _pair_by_name(self) -> dict[Test, Test]:
        pairs: dict[Test, Test] = {}
        for fields in ("path groups title digest", "title digest", "path groups title", "path title"):
            taken = set(pairs.values())
            waiting = multimap((_key(new, fields), new) for new in reversed(self._news) if new not in taken)
            for old in self._olds:
                if old not in pairs and (same := waiting.get(_key(old, fields))):
                    pairs[old] = same.pop()
        return pairs

    def _ran(self, test: Test) -> bool:
        was, result = self._was, self._was.result(test)
        if result.ran:
            return not (result.skipped and _is_skipped(test))  # the name may be its twin's
        # Without results for its file, the source stands in.
        unknown = not was.ran or was.held_up(test.path, name_of(test)) or was.names_without_file(test)
        unsound = was.project.source(test.path).broken and test.path in was.uncollected
        return unknown and _looks_collected(test) and not (_is_skipped(test) or result.skipped or unsound)

    def _runs(self, test: Test) -> bool:
        if test.hidden or _is_skipped(test):
            return False
        is_custom = self._was.reports_on(test.path) and test.title[:4] in self._old_prefixes
        is_expected = (_looks_collected(test) or is_custom) and not self._now.passed_over(test)
        result = self._now.result(test)
        return bool(result.ran) or (is_expected and not result.skipped) or self._has_other_names(test.path)

    def _has_other_names(self, path: str) -> bool:
        """Tell whether tests of this file have newly run under names that the source does not show."""
        return bool(self._now.unmatched(path) - self._was.unmatched(path))

    @cached_property
    def _old_prefixes(self) -> set[str]:
        """How the names of tests begin where the project has its own rule for that."""
        odd = (test for test in self._olds if not _looks_collected(test))
        return {test.title[:4] for test in odd if self._was.result(test).ran}

    def _skip(self, old: Test, new: Test) -> str:
        was, now = self._was.result(old), self._now.result(new)
        added = [skip for skip in new.skips if skip not in old.skips]
        certain = [skip for skip in added if skip.certain and not _is_skipped(old)]
        skipped = {name for name in now.skipped - was.skipped if not self._now.held_up(new.path, name)}
        if now.ran:
            # Of its cases, only one that ran before counts. Ids may have changed, so the number does too.
            observed = bool(skipped & was.ran - now.ran or (skipped and len(now.ran) < len(was.ran)))
        else:
            observed = bool(skipped) or WHOLE_FILE in self._now.skipped.get(new.path, ())
        # A condition may not hold here. A run will tell, and for a test that passed there is no hurry.
        suspected = len(new.skips) > len(old.skips) and not now.ran and (was.failed or not was.ran)
        if certain or (added and (observed or suspected)):
            return f"is now skipped or expected to fail ({(certain or added)[0].word}): remove that"
        return SKIPPED_IN_RUN if observed else ""

    def _absence(self, old: Test, new: Test | None) -> str:
        names = self._was.result(old).ran
        if names and names <= self._now.unmatched(old.path):
            return ""  # It still runs, from source that cannot be read.
        if new is None or not (_looks_collected(new) or new.path == old.path or self._runs(new)):
            return _GONE
        if not self._runs(new) and not self._now.result(new).skipped:
            # Behind a condition, or with no data, it may never have been going to run.
            is_excused = (old.skips and not names) or (new.pattern and self._now.reports_on(new.path))
            is_seen = self._now.passed_over(new) and (names or old.path in self._was.uncollected)
            is_hidden = _looks_collected(old) and not _looks_collected(new)
            return _LEFT_OUT if is_hidden or (is_seen and not is_excused) else ""
        is_emptied = not self._now.project.can_fail(new) and self._was.project.can_fail(old, with_hooks=False)
        return _EMPTIED if is_emptied else ""

    def _lives_on(self, old: Test, emptied: Test | None) -> bool:
        replayed = self._replayed
        is_broken = replayed and (replayed.result(old).failed or old.path in replayed.uncollected)
        if emptied and not is_broken and self._heirs.may_still_check(old, emptied):
            return True
        return self._heirs.has_one(old, is_gone=not emptied, is_broken=bool(is_broken))

    @cached_property
    def _heirs(self) -> Heirs:
        origins = {new: old for old, new in self.successors.items()}
        running = {new: origins.get(new) for new in self._news if self._runs(new)}
        return Heirs(self._was, self._now, running, self._changed)

    def _is_unreadable(self, path: str) -> bool:
        """Tell whether a file is broken. One that ran, or never parsed, has only met a gap in the grammar."""
        was, now = self._was, self._now
        if not now.project.source(path).broken:
            return False
        if not now.project.source(path).tests:
            return True
        return not (path in now.ran or (was.project.source(path).broken and path not in now.blind))


def _key(test: Test, fields: str) -> tuple[object, ...]:
    return tuple(getattr(test.body if name == "digest" else test, name) for name in fields.split())


def _is_skipped(test: Test) -> bool:
    return any(skip.certain for skip in test.skips)


def _looks_collected(test: Test) -> bool:
    return test.conventional and is_test_file(test.path)
