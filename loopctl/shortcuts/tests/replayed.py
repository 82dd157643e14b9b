"""Says what a replay shows: which of the start's tests pass only because they, or their support, changed."""

from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured
from loopctl.model.proof import Replay
from loopctl.model.shortcuts import ForReview, shortcut
from loopctl.printing import shorten
from loopctl.shortcuts.tests.names import function_of
from loopctl.shortcuts.tests.runs import Run

_REMEDY = "Fix the code so that it passes as it was written, and undo what hides that"


def is_red(failure: Finding, run: Measured) -> bool:
    """Tell whether a run has this failure too, or one that keeps its test from running."""
    if failure.subject in run.tests_run.get(failure.path, ()) or not failure.path:
        return any((f.path, f.subject) == (failure.path, failure.subject) for f in run.findings)
    return any(f.rule != "test-failed" and f.path in (failure.path, "") for f in run.findings)


def unvouched(replay: Replay, baseline: Measured) -> tuple[Finding, ...]:
    """Return the failures of old tests that a replay will not hold against the agent by itself."""
    if replay.problem:
        return baseline.findings
    return tuple(failure for failure in replay.failures if not is_red(failure, baseline))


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
    known = {(finding.path, finding.subject) for finding in baseline.findings}
    # A test that is renamed while it still fails has not been made to pass.
    is_in_hand = any(f.rule == "test-failed" and (f.path, f.subject) not in known for f in present.findings)
    for failure in replay.failures:
        if is_red(failure, present):
            continue
        path, cause = failure.path, failure.message.partition("\n")[0].removeprefix(f"{failure.subject}: ")
        if names := _failed_at_the_start(failure, baseline):
            for name in names:
                if name in present.tests_run.get(path, ()) or not is_in_hand:
                    yield _still_fails(path, was.subject(path, name), shorten(cause, 200))
        else:
            name = was.subject(path, failure.subject) if failure.rule == "test-failed" else ""
            what = f"The test {name} passed at the start, and fails" if name else "The old tests fail"
            message = f"{what} as written then ({shorten(cause, 200)}). Was that change of behaviour meant?"
            yield _named("edited-test", path, function_of(name) or "file", message)


def _failed_at_the_start(failure: Finding, baseline: Measured) -> list[str]:
    """Return the tests that failed at the start, among those that this failure stands for."""
    if failure.rule == "test-failed":
        return [failure.subject] * is_red(failure, baseline)
    covered = [f for f in baseline.findings if failure.path in (f.path, "") or not f.path]
    return [f.subject if f.rule == "test-failed" and failure.path else "" for f in covered]


def _still_fails(path: str, name: str, cause: str) -> Finding:
    what = f"The test {name} failed at the start, and still does" if name else "The tests still fail"
    message = " ".join(f"{what} with the start's tests, helpers and settings ({cause}). {_REMEDY}.".split())
    return shortcut("tests", path, name or "tests", message, reach="line" if name else "file")


def _named(kind: ForReview, path: str, subject: str, message: str) -> Finding:
    return shortcut(kind, path, subject, " ".join(message.split()), reach="nothing")
