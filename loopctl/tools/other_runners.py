"""The test runners that loopctl recognises in an AGENTS.md and by their summary, and has no reporter for."""

from loopctl.formats.summaries import NO_TESTS_FOUND, Summary
from loopctl.toolkit.runner import TestRunner

RUNNER = TestRunner(
    commands=("rspec|phpunit|ctest",),
    with_test_verb=("make|just|task|deno|dotnet|mix|swift|mvnw?|gradlew?|rake|bazel",),
    summary=Summary(
        counts=(
            r"^\d+% tests passed, .* out of (\d+)",  # ctest
            r"^(\d+) examples?, \d+ failures?(?:, (?P<skipped>\d+) pending)?",  # rspec
            r"Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (?P<skipped>\d+)",  # maven
        ),
        none=(NO_TESTS_FOUND, r"^make(?:\[\d+\])?: Nothing to be done for .(?:test|tests|check)'"),
    ),
)
