"""Finds the checkers that apply to a project, and runs each one's own command from scratch."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.check import Context, Known, run_checks
from loopctl.checks.choosing import RULES, is_wanted, paths_for
from loopctl.checks.rules.scanner import RuleScanner
from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.model.scope import Scope
from loopctl.toolkit import custom, package_checker
from loopctl.toolkit.checker import KINDS, Checker, CheckerError, unavailable
from loopctl.tools import index
from loopctl.workspace.snapshots import LARGEST_FILE
from loopctl.workspace.tree import Tree, in_scope, scan

_SIGNS = (s.markers[0] if s.markers else f"{s.title} file" for s in index.checker_specs("by default"))
NOTHING_TO_CHECK = f"there is no {', '.join(dict.fromkeys(_SIGNS))} or file for a named server in scope"


def find_checkers(scope: Scope, paths: Sequence[str]) -> tuple[list[Checker], list[Unavailable]]:
    """Return the checkers that apply to the paths, in the order of running, and those that cannot run."""
    checkers: list[Checker] = []
    faults: list[Unavailable] = []
    for spec in (*index.checker_specs(), *map(custom.spec_of, scope.servers)):
        own = paths_for(scope, spec.name, paths)
        is_replaced = spec.name in scope.replaced and not any(path.endswith(spec.suffixes) for path in own)
        if is_wanted(scope, spec.name) and not is_replaced:
            try:
                checkers += spec.find(scope, own) if spec.find else package_checker.find(spec, scope, own)
            except CheckerError as error:
                faults.append(unavailable(spec.name, error))
    return checkers, faults


def overlooked(scope: Scope, outcomes: Sequence[Outcome], timeout: float) -> str | None:
    """Say so if the checkers apply, but their own settings leave out all that is in scope."""
    if any(o.findings or o.checked for o in outcomes if isinstance(o, Measured) and o.source != RULES):
        return None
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


@dataclass(frozen=True)
class CheckerRun:
    """A run of a checker's own command."""

    checker: Checker

    def run(self, at: Context) -> Outcome:
        try:
            return self.checker.run(paths_for(at.scope, self.checker.source, at.paths), at.timeout)
        except CheckerError as error:
            return unavailable(self.checker.source, error)


def measure_cold(scope: Scope, timeout: float) -> list[Outcome]:
    """Run every checker and the rules from scratch, with no server that could be out of date."""
    paths = in_scope(scope, tree := scan(scope))
    checkers, faults = usable_checkers(scope, tree, paths)
    checks = [*map(Known, faults), *map(CheckerRun, checkers), rule_scanner(scope)]
    return run_checks(filter(None, checks), Context(scope, timeout, paths))


def oversized(tree: Tree, paths: Iterable[str]) -> set[str]:
    """Return the files that are too large. JSON is spared, as mostly data that no checker reads."""
    return {path for path in paths if tree.files[path][2] > LARGEST_FILE and not path.endswith(".json")}


def usable_checkers(scope: Scope, tree: Tree, paths: list[str]) -> tuple[list[Checker], list[Unavailable]]:
    """Find the checkers, and refuse those with an oversized file: some take hours, and some pass over it."""
    checkers, faults = find_checkers(scope, paths)
    large = sorted(oversized(tree, paths))
    causes = {c.source: path for path in large for c in checkers if path.endswith(c.suffixes)}
    what = f"is too large to check, at over {LARGEST_FILE >> 20} MB"
    reasons = {name: f"{p} {what}. Remove it, or leave it out with --exclude." for name, p in causes.items()}
    refusals = [Unavailable(source=name, kinds=KINDS, reason=reason) for name, reason in reasons.items()]
    return [checker for checker in checkers if checker.source not in causes], faults + refusals
