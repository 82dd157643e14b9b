"""Works out a project's test suites, and the command that runs each."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.suite.named import ANY_LANGUAGE, Suites, first_named_command, with_named_commands
from loopctl.formats.folders import own_folders
from loopctl.model.scope import Scope
from loopctl.model.terms import Suite
from loopctl.toolkit.folders import is_within
from loopctl.toolkit.interpreter import project_python
from loopctl.toolkit.survey import Found, Survey, relative
from loopctl.tools import index
from loopctl.workspace.tree import scope_filter


@dataclass(frozen=True)
class Candidate:
    """A suite that the project seems to have."""

    suite: Suite
    files: frozenset[str] = frozenset()
    """Its test files. If an earlier suite has reported on any of them, it has run these tests already."""


def detect_suites(scope: Scope, paths: Sequence[str]) -> list[Candidate]:
    """List the suites, given all files of the project. One that may run the tests of others comes first."""
    return list(_candidates(_survey(scope, paths)))


def detect_test_command(root: Path, folder: Path, python: str) -> str | None:
    """Return the first suite's command, or else the one that tests will likely need once there are any."""
    scope = Scope(root=str(root), folder="/".join(folder.relative_to(root).parts), shell_python=python)
    if project_python(scope) != python:
        scope = scope.but(python=python)
    files = (place / name for place, names in own_folders(root) for name in names)
    survey = _survey(scope, (file.relative_to(root).as_posix() for file in files))
    for candidate in _candidates(survey):
        return candidate.suite.command
    guesses: Suites = {}
    for runner in reversed(index.runners()):
        if guess := runner.guess(survey):
            guesses[guess.package, runner.language] = guess
    found = first_named_command(survey, guesses) or next(iter(guesses.values()), None)
    return _for_the_loop(found, scope) if found else None


def in_own_environment(scope: Scope, suite: Suite) -> Suite:
    """Put the package's interpreter in place of the shell's, if it has got one since the suite was found."""
    survey, shells = _survey(scope, ()), scope.shell_python
    borrowed = rf"(^|&& |; )(?:{re.escape(shlex.quote(shells or 'python'))}|(pytest))(?= |$)"
    if not re.search(borrowed, suite.command) or (python := survey.python(suite.folder)) == shells:
        return suite
    own = survey.spell(Path(python), suite.folder)
    return suite.but(
        command=re.sub(borrowed, lambda m: m[1] + own + " -m pytest" * bool(m[2]), suite.command)
    )


def unreached_tests(scope: Scope, paths: Sequence[str], failing: Set[str], reported: Set[str]) -> list[str]:
    """List the test files that gave no result, in the suites that have one of the failing files."""
    survey = _survey(scope, paths)
    files = {path for each in _candidates(survey) if each.files & failing for path in each.files}
    return sorted(filter(survey.has_tests, files - reported))


def _survey(scope: Scope, paths: Iterable[str]) -> Survey:
    return Survey(scope, paths, [name for runner in index.runners() for name in runner.manifests])


def _candidates(survey: Survey) -> Iterator[Candidate]:
    scope, is_in_scope = survey.scope, scope_filter(survey.scope)
    detected: Suites = {
        (found.package, runner.language): found
        for runner in index.runners()
        for found in runner.find_suites(survey)
        if _bears_on_scope(found.package, survey, is_in_scope)
    }
    for (package, language), found in with_named_commands(survey, detected).items():
        if found.command and _bears_on_scope(package, survey, is_in_scope):
            name = f"{language or ANY_LANGUAGE}{f' in {package}' if package else ''}"
            suite = Suite(command=_for_the_loop(found, scope), name=name, folder=package)
            yield Candidate(suite, frozenset(found.files))


def _bears_on_scope(package: str, survey: Survey, is_in_scope: Callable[[str], bool]) -> bool:
    if is_within(survey.scope.folder, package):
        return True
    return any(is_within(path, package) and is_in_scope(path) for path in survey.paths)


def _for_the_loop(found: Found, scope: Scope) -> str:
    if found.package == scope.folder:
        return found.command
    place = relative(found.package, scope.folder)
    return f"cd {shlex.quote(f'./{place}' if place.startswith('-') else place)} && {found.command}"
