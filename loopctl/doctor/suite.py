"""The test suites and the checks, and whether their programs are there. They are not run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from loopctl.checks.suite.detect import detect_suites, detect_test_command
from loopctl.doctor.diagnosis import Diagnosis, Level
from loopctl.doctor.programs import lack_of
from loopctl.model.scope import Scope
from loopctl.settings.loading import Settings
from loopctl.toolkit.interpreter import project_python


def examine_tests(scope: Scope, settings: Settings, paths: Sequence[str]) -> Iterator[Diagnosis]:
    root, folder = Path(scope.root), Path(scope.root, scope.folder)
    if_asked_for: Level = "problem" if settings.tests_pass else "warning"
    if settings.test_command:
        yield _runnable("tests", settings.test_command, "as set", folder, "problem")
    elif candidates := detect_suites(scope, paths):
        for suite in (candidate.suite for candidate in candidates):
            yield _runnable("tests", suite.command, f"detected: {suite.name}", folder, "problem")
    elif command := detect_test_command(root, folder, project_python(scope)):
        yield _runnable("tests", command, "detected, with no test yet", folder, if_asked_for)
    else:
        remedy = "Give --test-command CMD, or set test-command in .loopctl.toml."
        yield Diagnosis("tests", if_asked_for, "no test command was found", remedy)
    for check in settings.check:
        yield _runnable("check", check, "as set", folder, "problem")


def _runnable(topic: str, command: str, origin: str, folder: Path, level: Level) -> Diagnosis:
    if lack := lack_of(command, folder):
        return Diagnosis(topic, level, f"`{command}` cannot run: {lack[0]}", lack[1])
    return Diagnosis(topic, "ok", f"`{command}` ({origin}), not run")
