"""The checks that the criteria name: the tests, each --check, and each --schema.

Their libraries are imported only by a loop that needs them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from loopctl.checks.check import Check, Context, Known
from loopctl.model.outcomes import Measured, Outcome
from loopctl.model.terms import Criteria


def command_checks(
    criteria: Criteria, known_tests: Measured | None = None, files: Sequence[str] | None = None
) -> list[Check]:
    """List them in the order of running. With `known_tests`, the tests are not run again.

    With the project's `files`, any suite that is new among them is run too.
    """
    has_tests = "test" in (criteria.flags if files is None else criteria.kinds)
    tests = [Known(known_tests)] if known_tests else [Tests(criteria, files)] * has_tests
    return [*tests, *other_commands(criteria)]


def other_commands(criteria: Criteria) -> list[Check]:
    if not (criteria.checks or criteria.schemas):
        return []
    from loopctl.checks.schema_process import Schema
    from loopctl.checks.user_check import Command

    return [*map(Command, criteria.checks), *(Schema(file, schema) for file, schema in criteria.schemas)]


@dataclass(frozen=True)
class Tests:
    """All of a loop's suites."""

    criteria: Criteria
    files: Sequence[str] | None = None

    def run(self, at: Context) -> Outcome:
        from loopctl.checks.suites import combine, run_suites

        return combine(self.criteria, run_suites(self.criteria, at, self.files))
