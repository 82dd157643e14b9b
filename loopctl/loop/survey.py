"""One measurement, with no loop and no daemon."""

from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.cold import measure_cold, overlooked
from loopctl.judge.decision import unmeasured
from loopctl.judge.findings import Finding, worst_first
from loopctl.judge.outcomes import Unavailable, findings_of
from loopctl.loop.measuring import Progress, run_commands
from loopctl.loop.setup import (
    describe_checkers,
    make_criteria,
    make_limits,
    make_scope,
    unchecked_sources,
    untested_suite,
)
from loopctl.workspace.settings import Settings
from loopctl.workspace.tree import in_scope, scan

_NOTHING_APPLIES = (
    "there is no Python file or tsconfig.json in scope. Judge other projects with --check COMMAND."
)


@dataclass(frozen=True)
class Survey:
    findings: list[Finding]
    checkers: list[str]
    problems: list[str]
    """Why something could not be measured."""
    notes: list[str]
    clean: bool


def survey(root: Path, folder: Path, settings: Settings, progress: Progress) -> Survey:
    scope, limits = make_scope(root, folder, settings), make_limits(settings)
    # With no start to compare with, --no-new-errors in a settings file makes every error count.
    criteria = make_criteria(settings, scope)
    commands = run_commands(criteria, limits, scope, progress=progress)
    progress("Measuring errors, warnings and security findings")
    outcomes = [*measure_cold(scope, limits.command_seconds), *commands]

    findings = worst_first(findings_of(outcomes))
    faults = [outcome.reason for outcome in outcomes if isinstance(outcome, Unavailable)]
    if criteria.unverified:
        kinds = {"error", "warning", "security"}
        decisive = faults if any(outcome.kinds for outcome in outcomes) else [_NOTHING_APPLIES]
    else:
        kinds, decisive = set(criteria.flags), unmeasured(criteria, outcomes)
    if kinds & {"error", "warning"} and not findings and (gap := overlooked(scope, limits.command_seconds)):
        decisive = [*decisive, gap]
    sources = [outcome.source for outcome in outcomes]
    return Survey(
        findings=findings,
        checkers=describe_checkers(scope),
        problems=list(dict.fromkeys([*faults, *decisive])),
        notes=[
            *unchecked_sources(scope, in_scope(scope, scan(scope)), sources),
            *untested_suite(scope, settings, criteria),
        ],
        clean=not decisive and not any(finding.kind in kinds for finding in findings),
    )
