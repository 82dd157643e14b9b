"""What a loop must achieve, and within which limits. Both are fixed when it starts."""

from typing import Literal, get_args

from loopctl.model.durations import format_duration
from loopctl.model.findings import Kind
from loopctl.model.record import Record

ShortcutKind = Literal["suppressions", "config", "deletions", "tests", "protected"]
SHORTCUT_KINDS: tuple[ShortcutKind, ...] = get_args(ShortcutKind)


class Suite(Record):
    """A command that runs some of the project's tests."""

    command: str
    """A shell line, for the loop's folder."""
    name: str = ""
    """Which tests these are, as in `Python` or `JavaScript in web`. No two suites have the same."""
    folder: str = ""
    """Its package, relative to the project."""


class Criteria(Record):
    zero_errors: bool = False
    zero_warnings: bool = False
    no_new_errors: bool = False
    zero_security: bool = False
    test_command: str | None = None
    junit: str | None = None
    tests_may_be_absent: bool = False
    """The tests are a default, and there were none at the start. Those that are written must pass."""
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

    @property
    def flags(self) -> dict[Kind, str]:
        """The kinds of finding that are judged, each with the flag that asks for it."""
        wanted: list[tuple[object, Kind, str]] = [
            (self.no_new_errors, "error", "--no-new-errors"),
            (self.zero_errors, "error", "--zero-errors"),
            (self.zero_warnings, "warning", "--zero-warnings"),
            (self.zero_security, "security", "--zero-security"),
            (self.test_command, "test", "--tests-pass"),
            (self.checks, "check", "--check"),
            (self.schemas, "schema", "--schema"),
            (self.plan, "task", "--plan"),
        ]
        return {kind: flag for given, kind, flag in wanted if given}

    @property
    def tolerates_old_errors(self) -> bool:
        return self.no_new_errors and not self.zero_errors

    @property
    def unverified(self) -> bool:
        """Nothing is measured, so the loop has only the agent's word. A tick is its word too."""
        return not self.flags.keys() - {"task"}

    @property
    def done_marker(self) -> str:
        return "<loopctl:done />" if self.promise is None else f"<promise>{self.promise}</promise>"

    def describe(self) -> list[str]:
        phrases = [
            (self.draft, f"{self.draft} stops changing"),
            (self.plan, f"no open task in {self.plan}"),
            (self.zero_errors, "zero errors"),
            (self.tolerates_old_errors, "no new errors"),
            (self.zero_warnings, "zero warnings"),
            (self.zero_security, "zero security findings"),
            (self.test_command, f"{'any ' * self.tests_may_be_absent}tests pass (`{self.test_command}`)"),
        ]
        return [
            *(phrase for given, phrase in phrases if given),
            *(f"`{command}` exits 0" for command in self.checks),
            *(f"{file} satisfies {schema}" for file, schema in self.schemas),
        ]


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
