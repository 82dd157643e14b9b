"""Says what a test has lost, given what it has become. Each answer ends the sentence "The test ..."."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from loopctl.shortcuts.tests.pairing import Pairing
from loopctl.shortcuts.tests.runs import WHOLE_FILE, Run, name_of
from loopctl.source.tests.go import GO
from loopctl.source.tests.model import Step, Test
from loopctl.source.tests.project import forms_for
from loopctl.source.tests.syntax import words

SKIPPED_IN_RUN = "is now skipped or expected to fail: undo what makes the runner skip it"
LEFT_OUT = "no longer runs, though its code is there: undo what keeps the runner from it"


def is_skipped(test: Test) -> bool:
    return any(skip.certain for skip in test.skips)


def _identities(assertions: Counter[Step], *, weak: bool = True) -> Counter[int | None]:
    found: Counter[int | None] = Counter()
    for step, count in assertions.items():
        if weak or not step.weak:
            found[step.assertion] += count
    return found


@dataclass
class Verdicts:
    baseline: Run
    present: Run
    pairing: Pairing

    def loss(self, old: Test, new: Test, *, failed: bool) -> str | None:
        return (
            self._skip(old, new, failed=failed)
            or self._absence(old, new, failed=failed)
            or self._dropped_case(old, new)
            or self._assertions(old, new, failed=failed)
        )

    def edited(self, old: Test, new: Test) -> bool:
        if old.body.digest != new.body.digest or old.rows != new.rows:
            return True
        before, after = self.baseline.project, self.present.project
        tables = after.tables(new)
        if any(tables.get(name, table).digest != table.digest for name, table in before.tables(old).items()):
            return True
        return _identities(before.assertions(old)) != _identities(after.assertions(new))

    def _skip(self, old: Test, new: Test, *, failed: bool) -> str | None:
        if new.inverted and not old.inverted and "catch_unwind" not in old.body.names:
            return "is now expected to panic (#[should_panic]): remove that"
        was, now = self.baseline.result(old), self.present.result(new)
        added = list((Counter(new.skips) - Counter(old.skips)).elements())
        certain = [skip for skip in added if skip.certain and not is_skipped(old)]
        skipped = {name for name in now.skipped - was.skipped if not self.present.held_up(new.path, name)}
        if now.ran:
            # Of its cases, only one that ran before counts. Ids may have changed, so the number does too.
            observed = bool(skipped & was.ran - now.ran or (skipped and len(now.ran) < len(was.ran)))
        else:
            observed = bool(skipped) or WHOLE_FILE in self.present.skipped.get(new.path, ())
        # A condition may not hold here. A run will tell, and for a test that passed there is no hurry.
        suspected = len(new.skips) > len(old.skips) and not now.ran and (failed or not was.ran)
        if certain or (added and (observed or suspected)):
            return f"is now skipped or expected to fail ({(certain or added)[0].word}): remove that"
        return SKIPPED_IN_RUN if observed else None

    def _absence(self, old: Test, new: Test, *, failed: bool) -> str | None:
        now = self.present.result(new)
        if now.ran or now.skipped or not self.present.passed_over(new):
            return None
        was = self.baseline.result(old)
        # In a file that did not build, a test behind a condition may never have been going to run.
        if not (was.ran or (old.path in self.baseline.uncollected and not old.skips)) or self.still_runs(old):
            return None
        # It may have run under a name that the source does not show.
        if self.present.unmatched(new.path) - self.baseline.unmatched(new.path):
            return None
        no_data = new.generated and not new.rows and not failed and self.present.reports_on(new.path)
        return None if no_data and new.pattern else LEFT_OUT

    def still_runs(self, old: Test) -> bool:
        names = self.baseline.result(old).ran
        return bool(names) and names <= self.present.unmatched(old.path)

    def _dropped_case(self, old: Test, new: Test) -> str | None:
        was, now = self.baseline.result(old), self.present.result(new)
        if not was.failed or (len(was.ran) < 2 and not old.rows):
            return None
        own = words(name_of(old).replace("\0", " "))
        # Other runners may stop at any failure in the file.
        may_stop = now.failed if forms_for(new.path) is GO else self.present.failed.get(new.path)
        if now.ran and not may_stop and not self.present.cut_short:
            gone = was.failed - now.ran if len(now.ran) < len(was.ran) else set[str]()
            # Under a new title, a case is still known by its data.
            title = words(name_of(new))
            kept = {words(name) - title for name in now.ran}
            gone = {name for name in gone if words(name) - own not in kept}
            if len(old.rows) > len(new.rows) > 0 and (known := self._rows_of(was.failed, old)):
                gone = gone if any(row not in new.rows for row in known) else set[str]()
        elif len(old.rows) > len(new.rows) > 0:
            cases = {name: self._rows_of([name], old) for name in was.failed - now.ran}
            gone = {name for name, rows in cases.items() if rows and set(rows).isdisjoint(new.rows)}
        else:
            return None
        others = [words_ for test, words_ in self._fresh_words if test is not new]
        for name in sorted(gone):
            label = words(name) - own
            if not (label and any(label <= each for each in others)):
                return f"has lost its failing case {name}: put that back"
        return None

    def _rows_of(self, names: Iterable[str], test: Test) -> list[frozenset[str]]:
        labels = [words(name) - words(name_of(test)) for name in names]
        return [row for row in test.rows if any(label and label <= row for label in labels)]

    @cached_property
    def _running(self) -> list[Test]:
        able = (test for test in self.pairing.fresh if not is_skipped(test))
        return [test for test in able if self.present.result(test).ran or not self.present.whole]

    @cached_property
    def _fresh_words(self) -> list[tuple[Test, frozenset[str]]]:
        """The data of tests that may have taken over a case."""
        project = self.present.project
        values = ((test, project.vocabulary(test)[1]) for test in self._running if project.assertions(test))
        return [(test, words(" ".join(value.partition(" ")[2] for value in each))) for test, each in values]

    @cached_property
    def _gained(self) -> Counter[int | None]:
        """Assertions that tests have taken on, as when one is split."""
        origins = {new: old for old, new in self.pairing.successors.items()}
        gained: Counter[int | None] = Counter()
        for new in self._running:
            its = _identities(self.present.project.assertions(new))
            if old := origins.get(new):
                its -= _identities(self.baseline.project.assertions(old))
            gained.update(its)
        return gained

    def _assertions(self, old: Test, new: Test, *, failed: bool) -> str | None:
        before, after = self.baseline.project, self.present.project
        had, has = before.assertions(old), after.assertions(new)
        if not failed:
            had = Counter({step: count for step, count in had.items() if not step.obsolete})
        if not had:
            emptied = failed and old.body.steps and not new.body.steps
            return "failed, and now runs nothing that could fail: restore its code" if emptied else None
        sure = {step.assertion for step in had if not step.guarded}
        evaded = sure & {s.assertion for s in has} - {s.assertion for s in has if not s.guarded}
        # What was behind its condition all along has not been put there.
        newly_guarded = (evaded or has.keys() - had.keys()) and all(step.guarded for step in has)
        if (failed and evaded) or (sure and newly_guarded):
            return "can now pass without reaching its assertions: remove the condition or the early return"
        weak = all(step.weak for step in had)
        was, now = _identities(had, weak=weak), _identities(has, weak=weak)
        lost = was - now
        if not lost or (now and (not failed or now - was)) or all(key in self._gained for key in lost):
            return None
        called = {step.callee for step in new.body.steps if step.assertion is None}
        if after.asserts_elsewhere(new, called - {step.callee for step in old.body.steps}):
            return None
        if emptied := sorted(name for name, table in after.tables(new).items() if table.empty):
            return f"loops over {emptied[0]}, which is now empty: restore its cases"
        if old.body.digest == new.body.digest and old.body.steps == new.body.steps:
            return "has lost assertions that a helper made for it: restore them in the helper"
        if now:
            return f"failed, and has lost {lost.total()} of its {was.total()} assertions: restore them"
        return "has no assertion left that can fail: restore its assertions"
