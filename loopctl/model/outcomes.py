"""What running a check gives. A check that failed has a type of its own, so it cannot pass for clean."""

from collections.abc import Iterable
from typing import Literal

from loopctl.model.findings import Finding, Kind
from loopctl.model.record import Record
from loopctl.model.terms import Suite

Names = dict[str, tuple[str, ...]]
"""Test names by file. The key is empty where a report does not tell the file."""
Lines = dict[str, dict[int, bool]]
"""By file, whether each line that a coverage report lists has run."""


class LinesRun(Record):
    files: Lines = {}
    problem: str = ""
    """Why some tests gave no coverage, with the remedy."""


class Share(Record):
    """How many of the lines that were added since the start the tests ran."""

    run: int
    added: int

    def reaches(self, percent: float) -> bool:
        return round(100 * self.run - percent * self.added, 6) >= 0

    def describe(self) -> str:
        if not self.added:
            return "no line of code was added"
        return f"the tests ran {self.run:,} of {self.added:,} added line(s), {100 * self.run // self.added}%"


class SuiteResult(Record):
    suite: Suite
    ran: int
    """The tests that it named."""
    failing: int


class Measured(Record):
    status: Literal["measured"] = "measured"
    source: str
    kinds: tuple[Kind, ...]
    """The kinds of finding that this check looked for."""
    findings: tuple[Finding, ...] = ()
    blind: tuple[str, ...] = ()
    """Files whose findings may be hidden, as by a syntax error."""
    checked: tuple[str, ...] | None = None
    """The files in scope that a checker looked at, where that is known."""
    tests_run: Names = {}
    """Tests that passed or failed. Skipped and expected-to-fail ones are not among them."""
    tests_skipped: Names = {}
    flaky: tuple[str, ...] = ()
    suites: tuple[SuiteResult, ...] = ()
    """The suites whose results these are, taken together."""
    lines_run: LinesRun | None = None
    """The tests' coverage, if it was asked for."""
    share: Share | None = None


class Unavailable(Record):
    status: Literal["unavailable"] = "unavailable"
    source: str
    kinds: tuple[Kind, ...]
    reason: str
    """One line: the cause, then the remedy."""
    missing: bool = False
    """The checker is not installed, as opposed to having failed."""


Outcome = Measured | Unavailable


def findings_of(outcomes: Iterable[Outcome]) -> list[Finding]:
    return [finding for outcome in outcomes if isinstance(outcome, Measured) for finding in outcome.findings]


def suite_result(outcomes: Iterable[Outcome]) -> Measured | None:
    """Return the tests' results, less the lines that ran, which are too many to store."""
    tests = next((o for o in outcomes if isinstance(o, Measured) and "test" in o.kinds), None)
    return tests.but(lines_run=None) if tests and tests.lines_run else tests
