"""The checks that the criteria name: the tests, each --check, and each --schema.

Their libraries are imported only by a loop that needs them.
"""

from dataclasses import dataclass

from loopctl.checks.check import Check, Context, Known
from loopctl.checks.user_check import Command
from loopctl.model.outcomes import Measured, Outcome
from loopctl.model.terms import Criteria


def command_checks(criteria: Criteria, known_tests: Measured | None = None) -> list[Check]:
    """List them in the order of running. With `known_tests`, the tests are not run again."""
    command = criteria.test_command
    suites = [Suite(command, criteria.junit, criteria.tests_may_be_absent)] if command else []
    return [
        *([Known(known_tests)] if known_tests else suites),
        *map(Command, criteria.checks),
        *(Schema(file, schema) for file, schema in criteria.schemas),
    ]


@dataclass(frozen=True)
class Suite:
    command: str
    junit: str | None
    may_be_empty: bool

    def run(self, at: Context) -> Outcome:
        from loopctl.checks.suite.run import run_tests

        at.progress(f"Running {self.command}")
        tests = run_tests(
            self.command,
            root=at.root,
            folder=at.folder,
            timeout=at.timeout,
            junit=self.junit,
            known_failures=at.known_failures,
        )
        if self.may_be_empty and isinstance(tests, Measured):
            return tests.but(findings=tuple(f for f in tests.findings if f.rule != "no-tests"))
        return tests


@dataclass(frozen=True)
class Schema:
    file: str
    schema: str

    def run(self, at: Context) -> Outcome:
        from loopctl.checks.schemas import check_schema

        return check_schema(self.file, self.schema, root=at.root, folder=at.folder)
