"""A test runner as a row of data: how it is detected, how its reporter is attached, and what it prints."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from loopctl.formats.cases import Report
from loopctl.formats.summaries import Summary
from loopctl.model.outcomes import Lines
from loopctl.toolkit.survey import Found, Survey

_SETS_PYTHONPATH = r"((?:^|&&|;)\s*(?:(?:export|env) +)?(?:\w+=\S* +)*PYTHONPATH=)"


@dataclass
class SuiteRun:
    """One run of a test command, to which each runner attaches its reporter.

    Reporters travel in the environment. That reaches a runner behind npm or make, where a flag would not.
    """

    script: str
    """The shell line that is run."""
    root: Path
    folder: Path
    scratch: Path
    """An empty folder outside the project, for reporters and their results."""
    env: dict[str, str] = field(default_factory=dict[str, str])
    """What is added to loopctl's own environment."""

    def extend(self, variable: str, separator: str, addition: str) -> None:
        """Add to the end of a variable that holds a list."""
        present = self.env.get(variable, os.environ.get(variable))
        self.env[variable] = separator.join(filter(None, [present, addition]))

    def write_program(self, program: Path, script: str, *, on_path: bool = True) -> None:
        """Write a script as a program, and put its folder first on PATH."""
        program.parent.mkdir(exist_ok=True)
        program.write_bytes(os.fsencode(script))
        program.chmod(0o755)
        if on_path and str(program.parent) not in (path := os.get_exec_path({**os.environ, **self.env})):
            self.env["PATH"] = os.pathsep.join([str(program.parent), *path])

    def coverage_folder(self) -> Path:
        """Return the folder for coverage reports. A `.problem` file there says why a runner can give none."""
        (folder := self.scratch / "coverage").mkdir(exist_ok=True)
        return folder

    def python_folder(self) -> Path:
        """Return a folder from which every Python of the run imports, before any other."""
        folder = self.scratch / "python"
        if not folder.exists():
            folder.mkdir()
            self.env["PYTHONPATH"] = os.pathsep.join(
                filter(None, [str(folder), os.environ.get("PYTHONPATH")])
            )
            # `PYTHONPATH=src pytest` must still find it.
            self.env["LOOPCTL_PLUGINS"] = str(folder)
            self.script = re.sub(_SETS_PYTHONPATH, r'\1"$LOOPCTL_PLUGINS":', self.script)
        return folder


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TestRunner:
    """All that loopctl knows of a test runner. Each module in the index's RUNNERS has one, as RUNNER."""

    # Finding the suites.
    language: str = ""
    """The first word of their names."""
    manifests: tuple[str, ...] = ()
    """The files that make a folder a package."""
    find_suites: Callable[[Survey], Iterable[Found]] = lambda _: ()
    """Gives a suite for each package with tests."""
    guess: Callable[[Survey], Found | None] = lambda _: None
    """Gives the command for a project that has no test yet."""

    # Telling it among the commands of an AGENTS.md. The first three are regular expressions.
    commands: tuple[str, ...] = ()
    """What runs tests by itself, as `pytest` does."""
    with_test_verb: tuple[str, ...] = ()
    """The programs that run tests when `test` follows, as in `go test`."""
    not_a_run: tuple[str, ...] = ()
    """What marks a command that does something else, such as rewriting snapshots."""

    # Getting a result for each test. Every runner is attached to every command, which may start any.
    attach: Callable[[SuiteRun], None] = lambda _: None
    """Sets the run up so that the runner reports each test."""
    read: Callable[[SuiteRun], Iterable[Report]] = lambda _: ()
    """Reads the results. A reporter that writes the lines of `formats/reporter_lines.py` needs none."""
    fallback: "Callable[[str], TestRunner | None]" = lambda output: None
    """If the output shows that the reporter broke the run: the row with which to run it again."""
    attaches_beside_junit: bool = False
    """It is attached even where --junit gives the results, since it also makes the run go on to its end."""

    # Getting the lines that ran, where --changed-coverage asks for them.
    covers: tuple[str, ...] = ()
    """The suffixes of the files that it measures."""
    attach_coverage: Callable[[SuiteRun], None] = lambda _: None
    """Sets the run up so that it is measured. It follows `attach`."""
    read_coverage: Callable[[SuiteRun], Iterable[Lines]] = lambda _: ()
    """Reads each report that the run left."""

    # Where there are no such results.
    summary: Summary = field(default_factory=Summary)
    no_tests_code: int = 0
    """Its exit code when it finds no test."""
