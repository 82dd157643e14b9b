"""Finds the checkers that apply to a project, and runs each one's own command from scratch."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from loopctl.checks.languages import pyright, typescript
from loopctl.checks.languages.checker import Checker, CheckerError, unavailable
from loopctl.checks.rules.scanner import RuleScanner
from loopctl.judge.outcomes import Outcome, Unavailable
from loopctl.judge.state import Scope
from loopctl.workspace.tree import in_scope, scan

RULES = "ast-grep"
_LANGUAGES: dict[str, Callable[[Scope, Sequence[str]], Sequence[Checker]]] = {
    pyright.SOURCE: pyright.find,
    typescript.SOURCE: typescript.find,
}


def is_wanted(scope: Scope, source: str) -> bool:
    return source not in scope.skipped and (not scope.checkers or source in scope.checkers)


def find_checkers(scope: Scope, paths: Sequence[str]) -> tuple[list[Checker], list[Unavailable]]:
    checkers: list[Checker] = []
    faults: list[Unavailable] = []
    for source, find in _LANGUAGES.items():
        if is_wanted(scope, source):
            try:
                checkers += find(scope, paths)
            except CheckerError as error:
                faults.append(unavailable(source, error))
    return checkers, faults


def overlooked(scope: Scope, timeout: float) -> str | None:
    """Says so if the checkers apply, but their own settings leave out all that is in scope."""
    paths = in_scope(scope, scan(scope))
    checkers, _ = find_checkers(scope, paths)
    with contextlib.suppress(CheckerError):
        if checkers and all(checker.overlooks(paths, timeout) for checker in checkers):
            names = " and ".join(dict.fromkeys(checker.source for checker in checkers))
            remedy = "Include them there, or use --check COMMAND."
            return f"the settings for {names} leave out every file in scope. {remedy}"
    return None


def rule_scanner(scope: Scope) -> RuleScanner | None:
    return RuleScanner(Path(scope.root), Path(scope.root, scope.folder)) if is_wanted(scope, RULES) else None


def run_checker(checker: Checker, paths: Sequence[str], timeout: float) -> Outcome:
    try:
        return checker.run(paths, timeout)
    except CheckerError as error:
        return unavailable(checker.source, error)


def measure_cold(scope: Scope, timeout: float) -> list[Outcome]:
    paths = in_scope(scope, scan(scope))
    checkers, faults = find_checkers(scope, paths)
    scanner = rule_scanner(scope)
    return [
        *faults,
        *(run_checker(checker, paths, timeout) for checker in checkers),
        *([scanner.scan(paths)] if scanner else []),
    ]
