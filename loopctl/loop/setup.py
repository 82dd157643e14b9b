"""Turns settings into the scope, criteria and limits of a loop or of a single check."""

import os
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from loopctl.checks.cold import RULES, find_checkers
from loopctl.checks.languages.interpreter import project_python, shell_python
from loopctl.checks.languages.typescript import unbuilt_settings
from loopctl.errors import LoopctlError, UsageError
from loopctl.judge.state import Scope
from loopctl.judge.terms import Criteria, Limits
from loopctl.workspace.settings import Settings
from loopctl.workspace.tree import capture_ignore_rules, in_scope, scan

_LANGUAGE_OF = {
    **dict.fromkeys((".ts", ".tsx", ".mts", ".cts"), "TypeScript"),
    **dict.fromkeys((".c", ".cc", ".cpp"), "C/C++"),
    ".go": "Go",
    ".rs": "Rust",
    ".java": "Java",
    ".rb": "Ruby",
    ".cs": "C#",
    ".vue": "Vue",
    ".svelte": "Svelte",
}


def make_scope(root: Path, folder: Path, settings: Settings) -> Scope:
    wanted = (*settings.checker, RULES) if settings.checker and settings.zero_security else settings.checker
    scope = Scope(
        root=str(root),
        folder="" if folder == root else folder.relative_to(root).as_posix(),
        excludes=tuple(_anchored(pattern, folder) for pattern in settings.exclude),
        checkers=wanted,
        required=settings.checker,
        python=_chosen_python(settings.python, folder) if settings.python else None,
        shell_python=shell_python(),
        shell_python_path=os.environ.get("PYTHONPATH", ""),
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
    """Only those that were given: a default is for the caller to add."""
    return Criteria(
        zero_errors=settings.zero_errors,
        zero_warnings=settings.zero_warnings,
        no_new_errors=settings.no_new_errors,
        zero_security=settings.zero_security,
        test_command=(settings.test_command or _detected_tests(scope)) if settings.tests_pass else None,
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


def describe_checkers(scope: Scope) -> list[str]:
    checkers, _ = find_checkers(scope, in_scope(scope, scan(scope)))
    return [checker.describe() for checker in checkers]


def unchecked_sources(scope: Scope, paths: Sequence[str], sources: Sequence[str]) -> list[str]:
    """Caveats for source files that "zero errors" will say nothing about."""
    notes = _unchecked_languages(scope, paths, sources)
    if unbuilt := unbuilt_settings(Path(scope.root), find_checkers(scope, paths)[0], paths):
        more = f" and {len(unbuilt) - 1} more" * (len(unbuilt) > 1)
        notes.append(
            f"Not checked, since no build references it: {unbuilt[0]}{more}. "
            f"Start the loop in its folder, or add --check 'npx tsc --noEmit -p {unbuilt[0]}'."
        )
    return notes


def untested_suite(scope: Scope, settings: Settings, criteria: Criteria) -> list[str]:
    """A caveat for a project with two kinds of test, of which detection picks one."""
    from loopctl.checks.suite.detect import script_command

    command = "" if settings.test_command else criteria.test_command or ""
    other = "pytest" in command and script_command(Path(scope.root), Path(scope.root, scope.folder))
    if not other or other in command:
        return []
    return [f"`{other}` is not run. To judge it too, give --test-command '{command} && {other}'."]


def _from_the_root(pattern: str, scope: Scope) -> str:
    """A pattern with a slash in it is relative to the loop's folder, as in a .gitignore there."""
    negation, pattern = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    pattern = _anchored(pattern, Path(scope.root, scope.folder))
    if scope.folder and "/" in pattern.rstrip("/"):
        pattern = os.path.normpath(f"/{scope.folder}/{pattern}") + "/" * pattern.endswith("/")
    return negation + pattern


def _anchored(pattern: str, folder: Path) -> str:
    """A path as the shell spells it, as a pattern that matches that path alone."""
    return next(
        (f"/{pattern[len(lead) :]}" for lead in ("./", f"{folder}/") if pattern.startswith(lead)), pattern
    )


def _unchecked_languages(scope: Scope, paths: Sequence[str], sources: Sequence[str]) -> list[str]:
    counts = Counter(_LANGUAGE_OF.get(os.path.splitext(path)[1]) for path in paths)
    del counts[None]
    if "typescript" in (*sources, *scope.skipped):
        del counts["TypeScript"]
    if scope.checkers or not counts:
        return []
    listed = ", ".join(f"{amount} {language}" for language, amount in counts.most_common())
    remedy = "Add a tsconfig.json, or judge them" if "TypeScript" in counts else "Judge them"
    return [f"No checker covers {listed} file(s). {remedy} with --check COMMAND."]


def _detected_tests(scope: Scope) -> str:
    from loopctl.checks.suite.detect import detect_test_command

    root = Path(scope.root)
    if command := detect_test_command(root, root / scope.folder, project_python(scope)):
        return command
    raise LoopctlError("--tests-pass found no test command here. Name one with --test-command CMD.")


def _chosen_python(name: str, folder: Path) -> str:
    given = folder / os.path.expanduser(name)
    found = shutil.which(given / "bin/python") or shutil.which(given) or shutil.which(name)
    if not found:
        raise UsageError(f"--python {name} cannot be run. Name an interpreter or a virtual environment.")
    return os.path.abspath(found)
