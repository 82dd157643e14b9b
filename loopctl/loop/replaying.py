"""Replay: runs the start's tests, helpers and runner's settings against the present code, in a copy."""

import hashlib
import re
from collections.abc import Collection, Iterable

from loopctl.checks.suites import combine
from loopctl.errors import LoopctlError, explain
from loopctl.loop.reuse import suite_inputs
from loopctl.model.findings import Finding
from loopctl.model.loop import Loop
from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.model.proof import Replay
from loopctl.model.terms import Suite
from loopctl.shortcuts.comparison import Comparison
from loopctl.shortcuts.particulars import removed_by_order
from loopctl.shortcuts.tests.replayed import Failures
from loopctl.shortcuts.tests.support import TestSide, changed_test_side, unimport
from loopctl.shortcuts.versions import SnapshotFiles
from loopctl.source.languages import PYTHON, SCRIPTS
from loopctl.source.multimap import multimap
from loopctl.toolkit.folders import is_within
from loopctl.workspace.git_trees import REGULAR, Entry
from loopctl.workspace.project import Project
from loopctl.workspace.snapshots import Snapshots

_SUFFIXES = {"Python": PYTHON, "JavaScript": SCRIPTS, "Go": (".go",), "Rust": (".rs",)}
_VARYING = re.compile(r"0x\w+|\S*/\S+")
_UNPARSABLE = re.compile(r"\b(?:Syntax|Indentation)Error\b")


class Replayer:
    """For one measurement. `tree` is its snapshot, and `present` what the tests gave there."""

    def __init__(self, project: Project, loop: Loop, tree: str, present: Measured) -> None:
        self._project, self._loop, self._tree, self._present = project, loop, tree, present
        self._snapshots = Snapshots(project)
        self._start = loop.work.corrected_tree or loop.start.tree
        self._baseline = loop.results.standing.ledger.tests_at_start or Measured(source="tests", kinds=())
        self._red_then, self._red_now = Failures(self._baseline), Failures(present)

    def replay(self, earlier: Replay | None, *, is_final: bool) -> Replay | None:
        """Return the replay that holds for these files, which may be the earlier one. None if none is due.

        While only the code changes, a replay that passed is trusted until the loop is about to end.
        """
        side = self._changed_side()
        if not (suites := self._suites(side.paths)):
            return None
        present = self._snapshots.listing(self._tree)
        changes = [(path, present.get(path)) for path in sorted(side.paths - side.mixed.keys())]
        digest = hashlib.sha256(ascii((self._start, changes, self._tests_in(side))).encode()).hexdigest()
        is_at_stake = earlier is not None and any(map(self._is_at_stake, earlier.failures))
        if earlier and earlier.tests == digest and not (is_final or is_at_stake):
            return earlier
        result = Replay(tests=digest, tree=self._with_old_tests(side, side.paths))
        if earlier and earlier.tree == result.tree and not (is_at_stake and self._is_reinstalled(earlier)):
            return earlier.but(tests=digest)
        if result.tree == self._start and not any(map(self._is_at_stake, self._baseline.findings)):
            return result.but(failures=tuple(map(_brief, self._baseline.findings)))
        try:
            return self._run_and_sift(result, side, suites, earlier)
        except (LoopctlError, OSError) as error:
            return result.but(problem=explain(error))

    def _changed_side(self) -> TestSide:
        changes = self._snapshots.differences(self._start, self._tree)
        root, baseline = self._project.root, self._baseline
        if not changes.paths or not (baseline.suites or baseline.tests_run or baseline.findings):
            return TestSide()
        before, after = (SnapshotFiles(root, self._snapshots, tree, {}) for tree in (self._start, self._tree))
        reported = {path for run in (baseline, self._present) for path in _files_in(run)}
        comparison = Comparison(before, after, changes.paths, changes.moves)
        side = changed_test_side(comparison, reported)
        if side.files:
            unimport(side, comparison, removed_by_order(comparison, self._loop.results.standing.orders.given))
        return side

    def _tests_in(self, side: TestSide) -> list[list[str]]:
        """Return the lines in which the tests of mixed files differ from the start's."""
        now = SnapshotFiles(self._project.root, self._snapshots, self._tree, {})
        pairs = ((text, now.text(path) or "") for path, text in side.mixed.items())
        return [sorted(set(old.split("\n")) ^ set(new.split("\n"))) for old, new in pairs]

    def _suites(self, paths: Collection[str]) -> list[Suite]:
        """Return the suites of the start that the paths bear on, as they are run now."""
        baseline, present = self._baseline, self._loop.terms.criteria.suites
        if [finding.rule for finding in baseline.findings] == ["no-tests"] and not baseline.tests_run:
            return []
        by_name = {suite.name: suite for suite in present}
        suites = [by_name.get(each.suite.name, each.suite) for each in baseline.suites] or present[:1]
        chosen: set[Suite] = set()
        for path in paths:
            language = next((name for name, ends in _SUFFIXES.items() if path.endswith(ends)), None)
            kin = [suite for suite in suites if suite.language == language] or suites
            chosen.update([suite for suite in kin if is_within(path, suite.folder)] or kin)
        return [suite for suite in suites if suite in chosen]

    def _with_old_tests(self, side: TestSide, paths: set[str]) -> str:
        """Return the present snapshot with these paths as they were. The plan has no say in a replay."""
        agenda, snapshots = self._loop.results.standing.agenda, self._snapshots
        tree = snapshots.overlaid(self._tree, self._start, paths | ({agenda.path} if agenda else set[str]()))
        texts = {path: side.mixed[path].encode(errors="replace") for path in paths & side.mixed.keys()}
        return snapshots.edited(tree, {p: Entry(REGULAR, snapshots.store(text)) for p, text in texts.items()})

    def _run_and_sift(
        self, result: Replay, side: TestSide, suites: list[Suite], earlier: Replay | None
    ) -> Replay:
        run = self._run(result.tree, suites)
        unloaded = self._unloaded(run) if isinstance(run, Measured) else set[str]()
        # What lets the old tests load at all may be new: an import path, a transform, or a mended import.
        loaders = side.settings | (side.reimported & unloaded & {f.path for f in self._baseline.findings})
        if isinstance(run, Measured) and unloaded and loaders:
            again = self._run(self._with_old_tests(side, side.paths - loaders), suites)
            if isinstance(again, Measured):
                kept = [f for f in run.findings if "" not in unloaded and f.path not in unloaded]
                later = [f for f in again.findings if "" in unloaded or f.path in unloaded]
                run = again.but(findings=(*kept, *later))
                result = result.but(reloaded=tuple(sorted(unloaded - self._unloaded(again))))
        if isinstance(run, Unavailable):
            return result.but(problem=run.reason)
        # A test that passed at the start and fails now too is a finding already.
        failures = [f for f in run.findings if f in self._red_then or f not in self._red_now]
        unfit = earlier.unfit if earlier else ()
        known = set(map(_key, (*earlier.failures, *unfit) if earlier else ()))
        if any(_key(f) not in known and not self._is_explained(f, side) for f in failures):
            # The copy itself may be at fault, as when the tests need a file that it lacks.
            if isinstance(control := self._run(self._tree, suites), Unavailable):
                return result.but(problem=control.reason)
            unfit = tuple(_brief(f) for f in control.findings if f not in self._red_now)
            if broken := next((failure for failure in unfit if not failure.path), None):
                return result.but(problem=f"the present tests fail in a copy too: {broken.message}")
        in_any_copy, in_replay = Failures(self._present.but(findings=unfit)), Failures(run)
        unparsable = {f.path for f in failures if self._never_parsed(f)}
        failures = [_brief(f) for f in failures if f not in in_any_copy and f.path not in unparsable]
        turned = (f for f in self._baseline.findings if self._is_at_stake(f) and f.path in side.paths)
        missed = (f for f in turned if f.path in unparsable or not (_has_run(f, run) or f in in_replay))
        unproven = multimap((f.path, f.subject) for f in missed)
        return result.but(
            failures=tuple(failures),
            unfit=unfit,
            unproven={path: tuple(names) for path, names in unproven.items()},
            installed=self._installed() if any(map(self._is_at_stake, failures)) else "",
        )

    def _run(self, tree: str, suites: Iterable[Suite]) -> Outcome:
        from loopctl.loop.scratch_runs import in_scratch_copy, run_suites_in

        with in_scratch_copy(self._project, self._loop, tree) as copy:
            criteria = self._loop.terms.criteria.but(tests_may_be_absent=True)
            run = combine(criteria, run_suites_in(copy, self._loop, suites))
        if isinstance(run, Unavailable):
            return run
        # The copy is gone by the time that anyone reads of it.
        return run.but(findings=tuple(f.but(message=f.message.replace(f"{copy}/", "")) for f in run.findings))

    def _is_at_stake(self, failure: Finding) -> bool:
        """Tell whether it stands for a test that failed at the start and no longer does."""
        return bool(self._red_then.behind(failure)) and failure not in self._red_now

    def _is_explained(self, failure: Finding, side: TestSide) -> bool:
        """Tell whether it failed in just this way at the start, or is merely of a test that was edited."""
        if not self._is_at_stake(failure):
            return failure.path in side.paths or failure in self._red_now
        at_start = self._red_then.by_test.get(_key(failure))
        return at_start is not None and _cause(at_start) == _cause(failure)

    def _never_parsed(self, failure: Finding) -> bool:
        """Tell whether the test file itself has a syntax error, so that no code could make it pass."""
        if failure.rule != "collection-error" or not _UNPARSABLE.search(failure.message):
            return False
        from loopctl.source.tests.project import Project as Sources

        at_start = SnapshotFiles(self._project.root, self._snapshots, self._start, {})
        return Sources(at_start).source(failure.path).broken

    def _unloaded(self, run: Measured) -> set[str]:
        """Return the files that could not be loaded, with "" for the run as a whole."""
        others = (f for f in run.findings if f.rule != "test-failed" and f not in self._red_now)
        # A run that got as far as a failed test did load, however it ended.
        has_tested = any(f.rule == "test-failed" or "AssertionError" in f.message for f in run.findings)
        return {f.path for f in others if f.path or not has_tested}

    def _installed(self) -> str:
        return suite_inputs(self._loop.terms.scope, own_files=False)

    def _is_reinstalled(self, earlier: Replay) -> bool:
        return earlier.installed != self._installed()


def _files_in(run: Measured) -> set[str]:
    return {*run.tests_run, *run.tests_skipped, *(finding.path for finding in run.findings)} - {""}


def _has_run(test: Finding, run: Measured) -> bool:
    return test.rule != "test-failed" or test.subject in run.tests_run.get(test.path, ())


def _key(failure: Finding) -> tuple[str, str]:
    return failure.path, failure.subject


def _brief(failure: Finding) -> Finding:
    return failure.but(message=failure.message.partition("\n")[0])


def _cause(failure: Finding) -> str:
    return _VARYING.sub("", _brief(failure).message)
