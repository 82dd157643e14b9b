"""Which checkers the project gets. Each is really run, since being on PATH proves nothing."""

import time
from collections.abc import Iterator, Sequence

from loopctl.checks.check import Context, Progress
from loopctl.checks.choosing import RULES
from loopctl.checks.cold import NOTHING_TO_CHECK, CheckerRun, find_checkers, overlooked, rule_scanner
from loopctl.checks.gaps import unchecked_sources
from loopctl.checks.project_tools import choose_checkers, why_chosen
from loopctl.doctor.diagnosis import Diagnosis, from_message
from loopctl.model.outcomes import Outcome, Unavailable
from loopctl.model.scope import Scope
from loopctl.toolkit.checker import Checker, CheckerError
from loopctl.toolkit.package_checker import PackageChecker
from loopctl.workspace.tree import Tree, in_scope

_TOPIC = "checker"
# Long enough to fail. Whether a large project is clean is for `loopctl check` to say.
_PATIENCE_SECONDS = 20


def examine_checkers(scope: Scope, tree: Tree, progress: Progress, *, is_needed: bool) -> Iterator[Diagnosis]:
    """Try each checker. `is_needed` says that the settings ask for what only a checker can measure."""
    choice, paths = choose_checkers(scope, tree, spares=()), in_scope(scope, tree)
    checkers, faults = find_checkers(scope := choice.scope, paths)
    faults += choice.missing
    outcomes: list[Outcome] = []
    for checker in checkers:
        progress(f"Trying {checker.describe()}")
        began = time.monotonic()
        outcomes.append(outcome := CheckerRun(checker).run(Context(scope, _PATIENCE_SECONDS, paths)))
        if not isinstance(outcome, Unavailable):
            yield Diagnosis(_TOPIC, "ok", why_chosen(scope, checker))
            yield from _try_server(checker, tree)
        elif time.monotonic() - began < _PATIENCE_SECONDS:
            yield from_message(_TOPIC, "problem", outcome.reason)
        else:
            text = f"{checker.describe()} started, and had not finished after {_PATIENCE_SECONDS} seconds"
            yield Diagnosis(_TOPIC, "warning", text, "`loopctl check` waits for it.")
    yield from (from_message(_TOPIC, "problem", fault.reason) for fault in faults)
    if not checkers and not faults:
        remedy = "Judge the project with --tests-pass or --check COMMAND."
        level = "problem" if is_needed else "warning"
        yield Diagnosis(_TOPIC, level, f"none applies: {NOTHING_TO_CHECK}", remedy)
    if not any(isinstance(outcome, Unavailable) for outcome in outcomes):
        gaps = unchecked_sources(scope, paths, checkers, faults, outcomes)
        for gap in filter(None, [overlooked(scope, outcomes, _PATIENCE_SECONDS), *gaps]):
            yield from_message(_TOPIC, "warning", gap)
    yield from _try_rules(scope, paths)


def _try_server(checker: Checker, tree: Tree) -> Iterator[Diagnosis]:
    """Try the checker's server, if that is installed apart from its command."""
    if isinstance(checker, PackageChecker) and checker.spec.has_command and checker.spec.server:
        try:
            checker.serve(tree, _PATIENCE_SECONDS).close()
        except CheckerError as error:
            yield from_message(_TOPIC, "warning", f"{checker.source} has no language server: {error}")


def _try_rules(scope: Scope, paths: Sequence[str]) -> Iterator[Diagnosis]:
    if scanner := rule_scanner(scope):
        outcome = scanner.scan(paths, only=())
        if isinstance(outcome, Unavailable):
            yield from_message(_TOPIC, "problem", outcome.reason)
        elif outcome.kinds:
            yield Diagnosis(_TOPIC, "ok", f"{RULES}, with {' and '.join(outcome.kinds)} rules")
