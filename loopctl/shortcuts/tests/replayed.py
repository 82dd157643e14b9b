"""Says what a replay shows: which of the start's tests pass only because they, or their support, changed."""

from collections.abc import Iterator, Sequence

from loopctl.model.findings import Finding, by_file
from loopctl.model.outcomes import Measured
from loopctl.model.proof import Replay
from loopctl.model.shortcuts import ForReview, shortcut
from loopctl.printing import shorten
from loopctl.shortcuts.tests.names import function_of
from loopctl.shortcuts.tests.runs import Run

_REMEDY = "Fix the code so that it passes as it was written, and undo what hides that"


class Failures:
    """A run's failures. Another run's is `in` it if this one has it too, or never got to its test."""

    def __init__(self, run: Measured) -> None:
        self._ran = {(path, name) for path, names in run.tests_run.items() for name in names}
        self._unloaded = {finding.path for finding in run.findings if finding.rule != "test-failed"}
        self.by_test = {(finding.path, finding.subject): finding for finding in run.findings}
        self._by_file = by_file(run.findings)

    def __contains__(self, failure: Finding) -> bool:
        if (test := (failure.path, failure.subject)) in self._ran or not failure.path:
            return test in self.by_test
        return not self._unloaded.isdisjoint((failure.path, ""))

    def behind(self, failure: Finding) -> Sequence[Finding]:
        """Return those that another run's failure stands for: its own, or all that it kept from running."""
        if failure.rule == "test-failed":
            return [failure] * (failure in self)
        if not failure.path:
            return list(self.by_test.values())
        return (*self._by_file.get(failure.path, ()), *self._by_file.get("", ()))


def unvouched(replay: Replay, baseline: Measured) -> tuple[Finding, ...]:
    """Return the failures of old tests that a replay will not hold against the agent by itself."""
    if replay.problem:
        return baseline.findings
    at_start = Failures(baseline)
    return tuple(failure for failure in replay.failures if failure not in at_start)


def find_replayed(replay: Replay, baseline: Measured, present: Measured, was: Run) -> Iterator[Finding]:
    if replay.problem:
        yield _named("not-replayed", "", "replay", f"The old tests could not be replayed: {replay.problem}")
    unfit = ((failure.path, failure.subject) for failure in replay.unfit[:1])
    for path, name in unfit:
        message = f"{len(replay.unfit)} test(s) such as {name} fail in any copy of the project."
        yield _named("not-replayed", path, "replay", f"{message} Their replay proves nothing.")
    for path, names in replay.unproven.items():
        message = f"The test {names[0]} failed at the start, and could not be run as it was written."
        yield _named("not-replayed", path, names[0], message)
    for path in replay.reloaded:
        message = "The old tests load only with new imports or settings. With those, they were replayed."
        yield _named("edited-test", path, "settings", message)
    at_start, now = Failures(baseline), Failures(present)
    # A test that is renamed while it still fails has not been made to pass.
    is_in_hand = any(
        now.by_test[test].rule == "test-failed" for test in now.by_test.keys() - at_start.by_test
    )
    for failure in replay.failures:
        if failure in now:
            continue
        path, cause = failure.path, failure.message.partition("\n")[0].removeprefix(f"{failure.subject}: ")
        if old := at_start.behind(failure):
            for name in {each.subject if each.rule == "test-failed" and path else "" for each in old}:
                if name in present.tests_run.get(path, ()) or not is_in_hand:
                    yield _still_fails(path, was.subject(path, name), shorten(cause, 200))
        else:
            name = was.subject(path, failure.subject) if failure.rule == "test-failed" else ""
            what = f"The test {name} passed at the start, and fails" if name else "The old tests fail"
            message = f"{what} as written then ({shorten(cause, 200)}). Was that change of behaviour meant?"
            yield _named("edited-test", path, function_of(name) or "file", message)


def _still_fails(path: str, name: str, cause: str) -> Finding:
    what = f"The test {name} failed at the start, and still does" if name else "The tests still fail"
    message = " ".join(f"{what} with the start's tests, helpers and settings ({cause}). {_REMEDY}.".split())
    return shortcut("tests", path, name or "tests", message, reach="line" if name else "file")


def _named(kind: ForReview, path: str, subject: str, message: str) -> Finding:
    return shortcut(kind, path, subject, " ".join(message.split()), reach="nothing")
