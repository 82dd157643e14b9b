"""What a loop must achieve, and within which limits. Only a default that waits is added after the start."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from pydantic import model_validator

from loopctl.model.durations import format_duration
from loopctl.model.findings import Finding, Kind
from loopctl.model.record import Record

ShortcutKind = Literal["suppressions", "config", "deletions", "tests", "stubs", "protected"]
SHORTCUT_KINDS: tuple[ShortcutKind, ...] = get_args(ShortcutKind)
STANDING = "the standing checks"


class Suite(Record):
    """A command that runs some of the project's tests."""

    command: str
    """A shell line, for the loop's folder."""
    name: str = ""
    """Which tests these are, as in `Python` or `JavaScript in web`. No two suites have the same."""
    folder: str = ""
    """Its package, relative to the project."""

    @property
    def language(self) -> str:
        return self.name.partition(" in ")[0]


class Criteria(Record):
    zero_errors: bool = False
    zero_warnings: bool = False
    no_new_errors: bool = False
    zero_security: bool = False
    tests_pass: bool = False
    no_new_failures: bool = False
    changed_coverage: float = 0
    """The percentage of the added lines that the tests must run. Zero asks for none."""
    suites: tuple[Suite, ...] = ()
    """Those that are judged."""
    test_command: str | None = None
    """The first suite's command, or the one that the settings name for tests that are yet to be written."""
    junit: str | None = None
    """The first suite's report."""
    finds_suites: bool = False
    """No test command was named, so each suite that is detected is added."""
    tests_may_be_absent: bool = False
    """There were no tests at the start, and none are demanded. Those that are written are judged."""
    checks: tuple[str, ...] = ()
    schemas: tuple[tuple[str, str], ...] = ()
    plan: str | None = None
    draft: str | None = None
    """The plan that the loop is to write. Both are relative to the loop's folder."""
    promise: str | None = None
    trust_marker: bool = False
    protect: tuple[str, ...] = ()
    """Patterns as in .gitignore, relative to the project's root."""
    allow: tuple[ShortcutKind, ...] = ()
    """The one part that the user may add to later."""

    standing: bool = False
    """The standing checks apply: no new error, finding of a linter, security match or failing test."""
    awaits_checker: bool = False
    """Errors are judged by default, and no checker has had anything to look at yet."""
    has_security_rules: bool = False
    """The standing checks have found a file that security rules apply to."""
    linters: tuple[str, ...] = ()
    """The checkers whose new warnings the standing checks count."""
    advisers: tuple[str, ...] = ()
    """Checkers that the project chose nowhere. The standing checks count only code that cannot run."""
    left_out: dict[str, str] = {}
    """Why a checker or a suite that the project has is not judged, by its name."""
    given_up: tuple[str, ...] = ()
    """The suites among those that are not tried again."""
    needs_marker: bool = False
    """Nobody chose the criteria, so they cannot tell that the task is done."""

    @model_validator(mode="before")
    @classmethod
    def _with_its_one_suite(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Read a loop that was stored with a test command and no list of suites. Its tests had to pass."""
        if "suites" in values or not values.get("test_command"):
            return values
        return {"suites": [{"command": values["test_command"]}], "tests_pass": True, **values}

    def with_suites(self, suites: Sequence[Suite]) -> "Criteria":
        if tuple(suites) == self.suites:
            return self
        return self.but(suites=tuple(suites), test_command=suites[0].command, tests_may_be_absent=False)

    @property
    def kinds(self) -> dict[Kind, str]:
        """The kinds of finding that count, each with what asks for it. Some may still be waiting."""
        wanted: list[tuple[object, Kind, str]] = [
            (self.standing, "error", STANDING),
            (self.no_new_errors, "error", "--no-new-errors"),
            (self.zero_errors, "error", "--zero-errors"),
            (self.zero_warnings, "warning", "--zero-warnings"),
            (self.standing, "security", STANDING),
            (self.zero_security, "security", "--zero-security"),
            (self.no_new_failures, "test", "--no-new-failures"),
            (self.changed_coverage, "test", "--changed-coverage"),
            (self.tests_pass, "test", "--tests-pass"),
            (self.changed_coverage, "coverage", "--changed-coverage"),
            (self.checks, "check", "--check"),
            (self.schemas, "schema", "--schema"),
            (self.plan, "task", "--plan"),
        ]
        return {kind: flag for given, kind, flag in wanted if given}

    @property
    def flags(self) -> dict[Kind, str]:
        """Those kinds that must be measured. A default that waits is not among them."""
        waits = {
            "error": self.awaits_checker,
            "test": self.tests_may_be_absent and not self.suites,
            # Few files have security rules, and a project without a match is none the more finished.
            "security": not self.zero_security,
        }
        return {kind: flag for kind, flag in self.kinds.items() if not waits.get(kind)}

    @property
    def strict_kinds(self) -> set[Kind]:
        """The kinds of which no finding may be left. Of the others, only a new one counts."""
        is_strict = {"error": self.zero_errors, "security": self.zero_security, "test": self.tests_pass}
        return {kind for kind in self.kinds if is_strict.get(kind, True)}

    def counts_if_new(self, finding: Finding) -> bool:
        is_lint = finding.kind == "warning" and finding.source in self.linters
        return is_lint or (finding.kind in self.kinds and not self.is_advice(finding))

    def is_advice(self, finding: Finding) -> bool:
        return finding.advice and self.takes_advice

    @property
    def takes_advice(self) -> bool:
        """Whether only the standing checks count errors, and so pass over those that are advice."""
        return self.standing and not self.zero_errors and not self.no_new_errors

    @property
    def commands(self) -> list[str]:
        """The suites' and the checks' shell lines."""
        return [*(suite.command for suite in self.suites), *self.checks]

    @property
    def has_checks(self) -> bool:
        """Whether anything but a plan is asked for."""
        return bool(self.kinds.keys() - {"task"})

    @property
    def unverified(self) -> bool:
        """Nothing is measured, so the loop has only the agent's word. A tick is its word too."""
        return not self.flags.keys() - {"task"}

    @property
    def done_marker(self) -> str:
        return "<loopctl:done />" if self.promise is None else f"<promise>{self.promise}</promise>"

    def phrases(self) -> dict[Kind, str]:
        """Say what is asked of each kind of finding that is judged."""
        errors = "zero errors" if self.zero_errors else "no new errors"
        if self.takes_advice and self.advisers:
            errors += f" (from {' and '.join(self.advisers)}, only code that cannot run)"
        tests = (
            "any " * self.tests_may_be_absent + "tests pass" if self.tests_pass else "no new test failures"
        )
        commands = ", ".join(f"`{suite.command}`" for suite in self.suites) or "none yet"
        phrases: list[tuple[object, Kind, str]] = [
            (self.plan, "task", f"no open task in {self.plan}"),
            ("error" in self.flags, "error", errors),
            (self.linters, "warning", f"no new warnings from {' or '.join(self.linters)}"),
            (self.zero_warnings, "warning", "zero warnings"),
            (self.has_security_rules and not self.unverified, "security", "no new security findings"),
            (self.zero_security, "security", "zero security findings"),
            ("test" in self.flags, "test", f"{tests} ({commands})"),
            (self.changed_coverage, "coverage", f"tests run {self.changed_coverage:g}% of the added lines"),
            (self.checks, "check", ", ".join(f"`{command}` exits 0" for command in self.checks)),
            (
                self.schemas,
                "schema",
                ", ".join(f"{file} satisfies {schema}" for file, schema in self.schemas),
            ),
        ]
        return {kind: phrase for given, kind, phrase in phrases if given}

    def describe(self) -> list[str]:
        return [f"{self.draft} stops changing"] if self.draft else list(self.phrases().values())


class Adoption(Record):
    """Defaults that found something to measure after the start."""

    iteration: int
    tree: str
    """The snapshot in which they did. Their settings and scripts are guarded as they were then."""
    checkers: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    words: str


class Spend(Record):
    """As the agent's program reports it."""

    tokens: int = 0
    cost: float = 0
    unpriced_tokens: int = 0
    """Of agents that were ended before they reported a cost."""

    @property
    def likely_cost(self) -> float:
        """With those at the average price of the others, so that hangs cannot slip past a cap."""
        return self.cost * (1 + self.unpriced_tokens / max(1, self.tokens - self.unpriced_tokens))

    def plus(self, other: "Spend", times: int = 1) -> "Spend":
        return Spend(**{name: value + times * getattr(other, name) for name, value in self})

    def describe(self) -> str:
        return f"{self.tokens:,} tokens" + (f", ${self.cost:,.2f}" if self.cost else "")


class Limits(Record):
    """Zero means no limit, except for the two deadlines."""

    max_iterations: int = 10
    stagnation_limit: int = 3
    max_seconds: float = 12 * 3600
    command_seconds: float = 600
    edit_seconds: float = 3
    max_cost: float = 0
    max_tokens: int = 0

    def reached(
        self, iteration: int, elapsed: float, spent: Spend
    ) -> tuple[Literal["max-iterations", "budget"], str] | None:
        """Return the ending and its reason, if any limit has been reached."""
        if 0 < self.max_iterations <= iteration:
            return "max-iterations", f"reached the limit of {self.max_iterations} iteration(s)"
        return ("budget", reason) if (reason := self.exhausted(elapsed, spent)) else None

    def exhausted(self, elapsed: float, spent: Spend) -> str:
        """Name the limit of time, money or tokens that has been reached, if one has."""
        if 0 < self.max_seconds <= elapsed:
            return f"reached the time limit of {format_duration(self.max_seconds)}"
        if 0 < self.max_cost <= spent.likely_cost:
            return f"reached the cost limit of ${self.max_cost:g}"
        is_spent = 0 < self.max_tokens <= spent.tokens
        return f"reached the limit of {self.max_tokens:,} tokens" if is_spent else ""

    def describe(self) -> list[str]:
        return [
            f"{self.max_iterations or 'unlimited'} iteration(s)",
            f"{self.stagnation_limit or 'unlimited'} in a row without progress",
            f"{format_duration(self.max_seconds)} in all" if self.max_seconds else "no time limit",
            f"{format_duration(self.command_seconds)} for each command",
            *([f"${self.max_cost:g}"] if self.max_cost else []),
            *([f"{self.max_tokens:,} tokens"] if self.max_tokens else []),
        ]
