"""The checks that the criteria name: the tests, each --check, and each --schema.

Their libraries are imported only by a loop that needs them.
"""

from dataclasses import dataclass

from loopctl.checks.check import Check, Context, Known
from loopctl.checks.suite.shell import NoVerdict, describe_exit, execute
from loopctl.formats.output import encodable
from loopctl.model.findings import Finding
from loopctl.model.outcomes import Measured, Outcome, Unavailable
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
class Command:
    """A command that must exit 0."""

    command: str

    def run(self, at: Context) -> Outcome:
        at.progress(f"Running {self.command}")
        result = execute(self.command, root=at.folder, folder=at.folder, timeout=at.timeout)
        if isinstance(result, NoVerdict):
            return Unavailable(source="check", kinds=("check",), reason=result.reason, missing=result.missing)
        if result.code == 0:
            return Measured(source="check", kinds=("check",))
        subject, message = encodable(self.command), describe_exit(self.command, result)
        failure = Finding(kind="check", source="check", rule="check-failed", subject=subject, message=message)
        return Measured(source="check", kinds=("check",), findings=(failure,))


@dataclass(frozen=True)
class Schema:
    file: str
    schema: str

    def run(self, at: Context) -> Outcome:
        from loopctl.checks.schemas import check_schema

        return check_schema(self.file, self.schema, root=at.root, folder=at.folder)
