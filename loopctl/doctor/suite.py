"""The test command and the checks, and whether their programs are there. They are not run."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopctl.checks.suite.detect import detect_test_command
from loopctl.doctor.diagnosis import Diagnosis, Level
from loopctl.doctor.programs import lack_of
from loopctl.model.scope import Scope
from loopctl.settings.loading import Settings
from loopctl.toolkit.interpreter import project_python

_PYTHON_TEST = re.compile(r"(^|/)test_[^/]*\.py$|_test\.py$")


def examine_tests(scope: Scope, settings: Settings, paths: Sequence[str]) -> Iterator[Diagnosis]:
    root, folder = Path(scope.root), Path(scope.root, scope.folder)
    if_asked_for: Level = "problem" if settings.tests_pass else "warning"
    if settings.test_command:
        yield _runnable("tests", settings.test_command, "as set", folder, "problem")
    elif command := detect_test_command(root, folder, project_python(scope)):
        # pytest is assumed for any Python project, also one that has no test yet.
        is_guess = "pytest" in command and not any(map(_PYTHON_TEST.search, paths))
        yield _runnable("tests", command, "detected", folder, if_asked_for if is_guess else "problem")
    else:
        remedy = "Give --test-command CMD, or set test-command in .loopctl.toml."
        yield Diagnosis("tests", if_asked_for, "no test command was found", remedy)
    for check in settings.check:
        yield _runnable("check", check, "as set", folder, "problem")


def _runnable(topic: str, command: str, origin: str, folder: Path, level: Level) -> Diagnosis:
    if lack := lack_of(command, folder):
        return Diagnosis(topic, level, f"`{command}` cannot run: {lack[0]}", lack[1])
    return Diagnosis(topic, "ok", f"`{command}` ({origin}), not run")
