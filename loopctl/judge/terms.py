"""What a loop must achieve, and within which limits. Both are fixed when it starts."""

from typing import Literal, get_args

from loopctl.judge.durations import format_duration
from loopctl.judge.findings import Kind
from loopctl.judge.record import Record

ShortcutKind = Literal["suppressions", "config", "deletions", "tests", "protected"]
SHORTCUT_KINDS: tuple[ShortcutKind, ...] = get_args(ShortcutKind)


class Criteria(Record):
    zero_errors: bool = False
    zero_warnings: bool = False
    no_new_errors: bool = False
    zero_security: bool = False
    test_command: str | None = None
    junit: str | None = None
    checks: tuple[str, ...] = ()
    schemas: tuple[tuple[str, str], ...] = ()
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
        ]
        return {kind: flag for given, kind, flag in wanted if given}

    @property
    def tolerates_old_errors(self) -> bool:
        return self.no_new_errors and not self.zero_errors

    @property
    def unverified(self) -> bool:
        """Nothing is measured, so the loop has only the agent's word."""
        return not self.flags

    @property
    def done_marker(self) -> str:
        return "<loopctl:done />" if self.promise is None else f"<promise>{self.promise}</promise>"

    def describe(self) -> list[str]:
        phrases = [
            (self.zero_errors, "zero errors"),
            (self.tolerates_old_errors, "no new errors"),
            (self.zero_warnings, "zero warnings"),
            (self.zero_security, "zero security findings"),
            (self.test_command, f"tests pass (`{self.test_command}`)"),
        ]
        return [
            *(phrase for given, phrase in phrases if given),
            *(f"`{command}` exits 0" for command in self.checks),
            *(f"{file} satisfies {schema}" for file, schema in self.schemas),
        ]


class Limits(Record):
    """Zero means no limit, except for the two deadlines."""

    max_iterations: int = 10
    stagnation_limit: int = 3
    max_seconds: float = 12 * 3600
    command_seconds: float = 600
    edit_seconds: float = 3

    def describe(self) -> list[str]:
        return [
            f"{self.max_iterations or 'unlimited'} iteration(s)",
            f"{self.stagnation_limit or 'unlimited'} in a row without progress",
            f"{format_duration(self.max_seconds)} in all" if self.max_seconds else "no time limit",
            f"{format_duration(self.command_seconds)} for each command",
        ]
