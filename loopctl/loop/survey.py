"""One measurement, with no loop and no daemon."""

from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.check import Context, Progress, run_checks
from loopctl.checks.cold import NOTHING_TO_CHECK, find_checkers, measure_cold, overlooked
from loopctl.checks.commands import command_checks
from loopctl.checks.gaps import unchecked_sources
from loopctl.checks.project_tools import choose_checkers
from loopctl.judge.decision import unmeasured
from loopctl.loop import setup
from loopctl.model.findings import Finding, worst_first
from loopctl.model.outcomes import Unavailable, findings_of
from loopctl.settings.loading import Settings
from loopctl.workspace.tree import in_scope, scan

_NOTHING_APPLIES = f"{NOTHING_TO_CHECK}. Judge other projects with --check COMMAND."


@dataclass(frozen=True)
class Survey:
    findings: list[Finding]
    checkers: list[str]
    problems: list[str]
    """Why something could not be measured."""
    notes: list[str]
    clean: bool


def survey(root: Path, folder: Path, settings: Settings, progress: Progress) -> Survey:
    scope, limits = setup.make_scope(root, folder, settings), setup.make_limits(settings)
    choice = choose_checkers(scope, tree := scan(scope), spares=())
    scope = choice.scope
    # With no start to compare with, --no-new-errors in a settings file makes every error count.
    criteria = setup.make_criteria(settings, scope).but(changed_coverage=0)
    commands = run_checks(
        command_checks(criteria, files=list(tree.files)),
        Context(scope, limits.command_seconds, progress=progress),
    )
    progress("Measuring errors, warnings and security findings")
    outcomes = [*choice.missing, *measure_cold(scope, limits.command_seconds), *commands]

    criteria, caveats = setup.with_compile_errors(criteria, outcomes)
    findings = worst_first(findings_of(outcomes))
    faults = [outcome.reason for outcome in outcomes if isinstance(outcome, Unavailable)]
    if not criteria.has_checks:
        kinds = {"error", "warning", "security"}
        decisive = faults if any(outcome.kinds for outcome in outcomes) else [_NOTHING_APPLIES]
    else:
        kinds, decisive = set(criteria.kinds), unmeasured(criteria, outcomes)
    if (
        kinds & {"error", "warning"}
        and not findings
        and (gap := overlooked(scope, outcomes, limits.command_seconds))
    ):
        decisive = [*decisive, gap]
    paths = in_scope(scope, scan(scope))
    checkers, broken = find_checkers(scope, paths)
    return Survey(
        findings=findings,
        checkers=[checker.describe() for checker in checkers],
        problems=list(dict.fromkeys([*faults, *decisive])),
        notes=[*unchecked_sources(scope, paths, checkers, [*broken, *choice.missing], outcomes), *caveats],
        clean=not decisive and not any(finding.kind in kinds for finding in findings),
    )
