"""Turns settings into the scope, criteria and limits of a loop or of a single check."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from loopctl.checks.choosing import RULES
from loopctl.errors import UsageError
from loopctl.model.outcomes import Outcome
from loopctl.model.scope import Scope
from loopctl.model.terms import Criteria, Limits, Suite
from loopctl.settings.loading import Settings
from loopctl.toolkit.interpreter import shell_python, shell_variables
from loopctl.tools import index
from loopctl.workspace.file_names import as_git_names
from loopctl.workspace.tree import capture_ignore_rules, in_scope, scan


def make_scope(root: Path, folder: Path, settings: Settings) -> Scope:
    wanted = (*settings.checker, RULES) if settings.checker and settings.zero_security else settings.checker
    scope = Scope(
        root=str(root),
        folder="" if folder == root else as_git_names(root, folder.relative_to(root).as_posix()),
        excludes=tuple(_anchored(pattern, folder) for pattern in settings.exclude),
        checkers=wanted,
        required=settings.checker,
        python=_chosen_python(settings.python, folder) if settings.python else None,
        shell_python=shell_python(),
        shell_python_path=os.environ.get("PYTHONPATH", ""),
        shell_path=os.environ.get("PATH", ""),
        shell_variables=shell_variables(),
        servers=settings.servers,
        ignore=capture_ignore_rules(root),
    )
    paths = [os.path.relpath(os.path.realpath(folder / path), folder) for path in settings.path]
    tree = scan(scope) if paths else None
    for given, path in zip(settings.path, paths, strict=True):
        if tree and path != "." and not in_scope(scope.but(paths=(path,)), tree):
            raise UsageError(
                f"--path {given} matches no measured file in {folder}. Check the spelling and .gitignore."
            )
    return scope if "." in paths else scope.but(paths=tuple(paths))


def make_criteria(settings: Settings, scope: Scope) -> Criteria:
    """Return the criteria that were given. A default is for the caller to add."""
    command = settings.test_command
    # A line that only a newly failing test runs is not tested.
    no_new_failures = settings.no_new_failures or bool(settings.changed_coverage and not settings.tests_pass)
    return Criteria(
        zero_errors=settings.zero_errors,
        zero_warnings=settings.zero_warnings,
        no_new_errors=settings.no_new_errors,
        zero_security=settings.zero_security,
        tests_pass=settings.tests_pass,
        no_new_failures=no_new_failures,
        changed_coverage=settings.changed_coverage,
        suites=(Suite(command=command),) if command and settings.tests_pass else (),
        test_command=command,
        finds_suites=not command,
        tests_may_be_absent=no_new_failures and not settings.tests_pass,
        junit=settings.junit,
        checks=tuple(dict.fromkeys(settings.check)),
        schemas=tuple(
            (file, schema) for file, _, schema in (pair.partition("=") for pair in settings.schemas)
        ),
        promise=settings.completion_promise,
        trust_marker=settings.trust_marker,
        protect=tuple(dict.fromkeys(_from_the_root(pattern, scope) for pattern in settings.protect)),
        allow=settings.allow,
    )


def make_limits(settings: Settings) -> Limits:
    return Limits(
        max_iterations=settings.max_iterations,
        stagnation_limit=settings.stagnation_limit,
        max_seconds=settings.max_time,
        command_seconds=settings.command_timeout,
        edit_seconds=settings.edit_timeout,
        max_cost=settings.max_cost,
        max_tokens=settings.max_tokens,
    )


def with_compile_errors(criteria: Criteria, outcomes: Sequence[Outcome]) -> tuple[Criteria, list[str]]:
    """Judge a compiler's errors with its warnings, or breaking the build would be a way to have none."""
    compiled = {spec.name: spec.title for spec in index.checker_specs() if spec.is_compiled}
    languages = " and ".join(dict.fromkeys(compiled[o.source] for o in outcomes if o.source in compiled))
    if criteria.zero_errors or not criteria.zero_warnings or not languages:
        return criteria, []
    note = f"Errors are judged too, since in {languages} only code that compiles gets its warnings."
    return criteria.but(zero_errors=True), [note]


def _from_the_root(pattern: str, scope: Scope) -> str:
    """Make a pattern relative to the project. One with a slash is read as in the folder's .gitignore."""
    negation, pattern = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    pattern = _anchored(pattern, Path(scope.root, scope.folder))
    if scope.folder and "/" in pattern.rstrip("/"):
        pattern = os.path.normpath(f"/{scope.folder}/{pattern}") + "/" * pattern.endswith("/")
    return negation + pattern


def _anchored(pattern: str, folder: Path) -> str:
    """Turn a path as the shell spells it into a pattern that matches that path alone."""
    return re.sub(rf"\A(\.|{re.escape(str(folder))})/", "/", pattern)


def _chosen_python(name: str, folder: Path) -> str:
    given = folder / os.path.expanduser(name)
    found = shutil.which(given / "bin/python") or shutil.which(given) or shutil.which(name)
    if not found:
        raise UsageError(f"--python {name} cannot be run. Name an interpreter or a virtual environment.")
    return os.path.abspath(found)
