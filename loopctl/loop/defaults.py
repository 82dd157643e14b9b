"""The criteria that apply where the user named none."""

from collections.abc import Sequence
from pathlib import Path

from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.model.scope import Scope
from loopctl.model.terms import Criteria
from loopctl.settings.loading import Settings
from loopctl.toolkit.interpreter import project_python


def for_new_work(given: Criteria, settings: Settings, scope: Scope, static: Sequence[Outcome]) -> Criteria:
    """Ask for no new errors, and the tests, as far as there is something to measure them with."""
    from loopctl.checks.suite.detect import detect_test_command

    root = Path(scope.root)
    command = settings.test_command or detect_test_command(root, root / scope.folder, project_python(scope))
    return given.but(no_new_errors=any("error" in outcome.kinds for outcome in static), test_command=command)


def with_tests_as_found(
    criteria: Criteria, commands: Sequence[Outcome]
) -> tuple[Criteria, list[Outcome], list[str]]:
    """Drop or relax tests that nobody asked for and that are absent, so that they hold no loop up."""
    match commands:
        case [Unavailable(reason=reason)]:
            return criteria.but(test_command=None), [], [f"Tests are not judged: {reason}"]
        case [Measured(findings=[finding]) as tests] if finding.rule == "no-tests":
            return criteria.but(tests_may_be_absent=True), [tests.but(findings=())], []
        case _:
            return criteria, list(commands), []
