"""Reads what runners print, for the two things that an exit code does not tell."""

import re

# Each captures a number of tests that ran.
_COUNTS = (
    r"^test result: \w+\. (\d+) passed; (\d+) failed",  # cargo
    r"^\s*Summary \[.*\] (\d+) tests? run",  # cargo nextest
    r"^[#ℹ] (?:pass|fail) (\d+)$",  # node --test, TAP  # noqa: RUF001
    r"^\s*(\d+) (?:passing|failing|pass|fail)(?: \(.*\))?$",  # mocha, bun
    r"^(?:=+ |\s*Tests:? +)?(?:\d+ \w+(?:,| \|) )*(\d+) (?:passed|failed)\b",  # pytest, jest, vitest
    r"^\d+% tests passed, .* out of (\d+)",  # ctest
)
# Each captures a total, and how many of those were skipped.
_TOTALS = (
    r"^Ran (\d+) tests? in .*(?:\n+OK \(skipped=(\d+))?",  # unittest
    r"^(\d+) examples?, \d+ failures?(?:, (\d+) pending)?",  # rspec
    r"Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+)",  # maven
)
_GO_RAN = r"^(?:ok  ?\t(?!.*\[no tests to run\])|FAIL\t|--- FAIL)"
_NONE = (
    r"\[no test files\]|\[no tests to run\]|^no packages to test|^\t\S+\t+coverage: 0\.0%",  # go
    r"^(?:=+ )?(?:no tests ran|(?:\d+ (?:skipped|deselected|xfailed|warnings?),? )+)\s?in \d",  # pytest
    r"^(?:Error: |\[INFO\] )?No tests? (?:files )?(?:found|were found|executed|to run)",
    r"^Error: no test specified",  # npm init
    r"^make(?:\[\d+\])?: Nothing to be done for .(?:test|tests|check)'",
)
_RUNNERS = r"(?:python[\d.]*|pytest|uv|poetry|tox|node|npm|npx|pnpm|yarn|vitest|jest|mocha|cargo|go)"
_MISSING = (
    r"^.*: No module named pytest$",
    rf"^(?:\S*sh|make\S*): (?:.*[ /])?{_RUNNERS}: (?:(?:command )?not found|No such file or directory)$",
    rf"^.*(?:Failed to spawn: `{_RUNNERS}`|Command \"{_RUNNERS}\" not found|Command not found: {_RUNNERS})$",
    r"^make\S*: \*\*\* .* Error 127$",
)


def count_run(output: str) -> int | None:
    """Zero if the output says that no test ran, more if some did, and None if it does not say."""
    counts = [
        int(number)
        for pattern in _COUNTS
        for match in re.finditer(pattern, output, re.MULTILINE)
        for number in match.groups()
    ]
    for pattern in _TOTALS:
        counts += [int(total) - int(skips or 0) for total, skips in re.findall(pattern, output, re.MULTILINE)]
    counts += [1 for _ in re.finditer(_GO_RAN, output, re.MULTILINE)]
    counts += [0 for pattern in _NONE if re.search(pattern, output, re.MULTILINE)]
    return sum(counts) if counts else None


def missing_runner(output: str) -> str | None:
    """The line that says that the runner is not installed. Make or a pipe hides that from the exit code."""
    matches = (re.search(pattern, output, re.MULTILINE) for pattern in _MISSING)
    return next((match[0] for match in matches if match), None)
