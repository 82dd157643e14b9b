"""The test runners that loopctl recognises in an AGENTS.md and by their summary, and has no reporter for."""

from loopctl.formats.summaries import NO_TESTS_FOUND, Summary
from loopctl.toolkit.runner import TestRunner

RUNNER = TestRunner(
    commands=("rspec|phpunit|ctest",),
    with_test_verb=("make|just|task|deno|dotnet|mix|swift|mvnw?|gradlew?|rake|bazel",),
    summary=Summary(
        counts=(
            r"^[#ℹ] (?:pass|fail) (\d+)$",  # node --test, TAP  # noqa: RUF001
            r"^\s*(\d+) (?:passing|failing|pass|fail)(?: \(.*\))?$",  # mocha, bun
            r"^\d+% tests passed, .* out of (\d+)",  # ctest
            r"^Ran (\d+) tests? in .*(?:\n+OK \(skipped=(?P<skipped>\d+))?",  # unittest
            r"^(\d+) examples?, \d+ failures?(?:, (?P<skipped>\d+) pending)?",  # rspec
            r"Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (?P<skipped>\d+)",  # maven
        ),
        none=(NO_TESTS_FOUND, r"^make(?:\[\d+\])?: Nothing to be done for .(?:test|tests|check)'"),
        programs=("mocha",),
    ),
)
