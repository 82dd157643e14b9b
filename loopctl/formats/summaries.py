"""Reads what runners print, for the two things that an exit code does not tell."""

import re
from collections.abc import Sequence
from typing import NamedTuple

PASSED_OR_FAILED = r"^(?:=+ |\s*Tests:? +)?(?:\d+ \w+(?:,| \|) )*(\d+) (?:passed|failed)\b"
"""The count that several runners end on, as in `1 failed, 2 passed`."""
NO_TESTS_FOUND = r"^(?:Error: |\[INFO\] )?No tests? (?:files )?(?:found|were found|executed|to run)"


class Summary(NamedTuple):
    """Regular expressions for the lines that a runner prints."""

    counts: tuple[str, ...] = ()
    """Each captures numbers of tests that ran, less a group named `skipped`. With no group, it counts one."""
    none: tuple[str, ...] = ()
    """Each says that no test ran."""
    missing: tuple[str, ...] = ()
    """Each says that the runner is not installed."""
    programs: tuple[str, ...] = ()
    """The programs that start it, of which a shell or a launcher may say the same."""


def count_tests_run(output: str, summaries: Sequence[Summary]) -> int | None:
    """Return how many tests the output says ran, or None if it does not say. Only zero is exact."""
    patterns = {pattern for summary in summaries for pattern in summary.counts}
    counts = [_count(match) for pattern in patterns for match in re.finditer(pattern, output, re.MULTILINE)]
    counts += [0 for each in summaries for pattern in each.none if re.search(pattern, output, re.MULTILINE)]
    return sum(counts) if counts else None


def _count(match: re.Match[str]) -> int:
    if "skipped" in match.groupdict():
        return int(match[1]) - int(match["skipped"] or 0)
    return sum(map(int, match.groups() or [1]))


def missing_runner(output: str, summaries: Sequence[Summary]) -> str | None:
    """Return the line that says that a runner is not installed. Make or a pipe hides that from the code."""
    name = f"(?:{'|'.join(program for summary in summaries for program in summary.programs)})"
    patterns = (
        *(pattern for summary in summaries for pattern in summary.missing),
        rf"^(?:\S*sh|make\S*): (?:.*[ /])?{name}: (?:(?:command )?not found|No such file or directory)$",
        rf"^.*(?:Failed to spawn: `{name}`|Command \"{name}\" not found|Command not found: {name})$",
        r"^make\S*: \*\*\* .* Error 127$",
    )
    matches = (re.search(pattern, output, re.MULTILINE) for pattern in patterns)
    return next((match[0] for match in matches if match), None)
