"""Settles a new loop's criteria and takes their first measurement, or refuses."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.check import Context, Progress, run_checks
from loopctl.checks.choosing import RULES
from loopctl.checks.cold import NOTHING_TO_CHECK, find_checkers, overlooked
from loopctl.checks.commands import command_checks
from loopctl.checks.gaps import unchecked_sources
from loopctl.checks.project_tools import choose_checkers
from loopctl.errors import LoopctlError, UsageError
from loopctl.loop.planning import first_agenda, folder_of
from loopctl.loop.reuse import Servers
from loopctl.loop.setup import make_criteria, make_limits, untested_suite, with_compile_errors
from loopctl.model.findings import count
from loopctl.model.outcomes import Measured, Outcome, Unavailable, findings_of
from loopctl.model.plan_state import PlanState
from loopctl.model.scope import Scope
from loopctl.model.terms import Criteria
from loopctl.settings.loading import Settings
from loopctl.tasks.formats import usual_plan
from loopctl.toolkit.interpreter import project_python
from loopctl.tools import index
from loopctl.workspace.tree import in_scope, scan

_ONLY_ERRORS = (
    "Only errors are judged: the loop ends when they are gone, whatever the task says. "
    "For feature work, start with --no-new-errors."
)
_UNVERIFIED = (
    "This loop is unverified: no checker applies, so only the agent's word ends it. "
    "--tests-pass or --check COMMAND gives it something to measure."
)
_NO_CHECKER = {
    "security": "no file in scope is in a language that has security rules. "
    "Leave the flag out, or use --check COMMAND.",
    "error": f"{NOTHING_TO_CHECK}, or --checker leaves out its checker. "
    "Use --check COMMAND, or name the checker in a new project, as in --checker pyright.",
}


@dataclass(frozen=True)
class Baseline:
    scope: Scope
    criteria: Criteria
    outcomes: list[Outcome]
    notes: list[str]
    agenda: PlanState | None = None


def measure_baseline(
    scope: Scope, settings: Settings, servers: Servers, progress: Progress, *, is_run: bool, has_task: bool
) -> Baseline:
    given, limits = make_criteria(settings, scope), make_limits(settings)
    takes_usual_plan = is_run and given.unverified and not settings.no_plan
    plan = settings.plan or (usual_plan(folder_of(scope)) if takes_usual_plan else None)
    given = given.but(plan=None if settings.no_plan else plan)
    if settings.wait and is_run and not given.plan:
        raise UsageError("--wait needs a plan to take work from. Give --plan FILE.")
    if not has_task and given.unverified and not given.plan:
        raise UsageError(
            "there is no plan, prompt file or task here. Give --task TEXT, or see `loopctl init`."
        )
    agenda = first_agenda(scope, given.plan) if given.plan else None
    scope, notes = _settle_checkers(scope, given)

    progress("Measuring errors, warnings and security findings")
    static = servers.measure(scope, limits.command_seconds)
    if given.unverified or given.flags.keys() & {"error", "warning"}:
        paths = in_scope(scope, scan(scope))
        notes += unchecked_sources(scope, paths, *find_checkers(scope, paths), static)
    given, caveats = with_compile_errors(given, static)
    notes += caveats
    criteria, is_new_work = given, given.unverified and (is_run or bool(given.plan))
    if is_new_work:
        criteria = _criteria_for_new_work(given, settings, scope, static)
    elif given.unverified and any("error" in outcome.kinds for outcome in static):
        criteria = given.but(zero_errors=True)
    is_clean = not findings_of(outcome for outcome in static if outcome.source != RULES)
    if is_clean and (gap := overlooked(scope, limits.command_seconds)):
        if flag := given.flags.get("error") or given.flags.get("warning"):
            raise LoopctlError(f"{flag} cannot be measured: {gap}")
        notes.append(f"Not measured: {gap}")
        criteria = criteria.but(zero_errors=False, no_new_errors=False)
    _refuse_unless_measured(criteria, static)
    commands = run_checks(command_checks(criteria), Context(scope, limits.command_seconds, progress=progress))
    if is_new_work:
        criteria, commands, caveats = _with_tests_as_found(criteria, commands)
        notes += caveats
    _refuse_unless_measured(criteria, commands, partial=True)
    if commands:
        # They may have written files.
        static = servers.measure(scope, limits.command_seconds)
        _refuse_unless_measured(criteria, static)
    notes += untested_suite(scope, settings, criteria)
    if criteria.unverified:
        notes.append(_UNVERIFIED)
    elif criteria.zero_errors and given.unverified and count(findings_of(static), "error"):
        notes.append(_ONLY_ERRORS)
    notes += (f"Not measured: {outcome.reason}" for outcome in static if isinstance(outcome, Unavailable))
    return Baseline(scope, criteria, [*static, *commands], notes, agenda)


def _settle_checkers(scope: Scope, given: Criteria) -> tuple[Scope, list[str]]:
    """Fix the loop's checkers. One that is not installed is left out, unless it was asked for."""
    spares = () if given.flags.keys() & {"error", "warning"} else index.CHECKERS
    choice = choose_checkers(scope, scan(scope), spares=(*spares, *(s.name for s in scope.servers if spares)))
    return choice.scope, [f"Not measured: {fault.reason}" for fault in choice.missing]


def _refuse_unless_measured(
    criteria: Criteria, outcomes: Sequence[Outcome], *, partial: bool = False
) -> None:
    for kind, flag in criteria.flags.items():
        relevant = [outcome for outcome in outcomes if kind in outcome.kinds]
        if fault := next((outcome for outcome in relevant if isinstance(outcome, Unavailable)), None):
            raise LoopctlError(f"{flag} cannot be measured: {fault.reason}")
        if not relevant and not partial and kind in ("error", "warning", "security"):
            raise LoopctlError(f"{flag} cannot be measured: {_NO_CHECKER.get(kind, _NO_CHECKER['error'])}")
    if criteria.tolerates_old_errors:
        programs = {spec.name: spec.program for spec in index.checker_specs() if spec.stops_at_errors}
        for outcome in (outcome for outcome in outcomes if isinstance(outcome, Measured)):
            # Errors that surfaced later could not be told from new ones.
            if outcome.source in programs and outcome.blind and outcome.findings:
                cause = min(outcome.findings, key=lambda f: (f.kind != "error", f.rule != "syntax"))
                what = f"a {cause.rule} error" if cause.rule.islower() else cause.rule
                raise LoopctlError(
                    f"--no-new-errors cannot be measured: {programs[outcome.source]} stops at {what} "
                    f"in {cause.path or 'its settings'} and hides the other errors. "
                    "Fix that first, or use --zero-errors."
                )


def _criteria_for_new_work(
    given: Criteria, settings: Settings, scope: Scope, static: Sequence[Outcome]
) -> Criteria:
    """Ask for no new errors, and the tests, as far as there is something to measure them with."""
    from loopctl.checks.suite.detect import detect_test_command

    root = Path(scope.root)
    command = settings.test_command or detect_test_command(root, root / scope.folder, project_python(scope))
    return given.but(no_new_errors=any("error" in outcome.kinds for outcome in static), test_command=command)


def _with_tests_as_found(
    criteria: Criteria, commands: Sequence[Outcome]
) -> tuple[Criteria, list[Outcome], list[str]]:
    """Drop or relax tests that nobody asked for and that are absent, so that they hold no loop up."""
    match commands:
        case [Unavailable(reason=reason)]:
            return criteria.but(test_command=None), [], [f"Tests are not judged: {reason}"]
        case [Measured(findings=[finding]) as tests] if finding.rule == "no-tests":
            return criteria.but(tests_may_be_absent=True), [tests.but(findings=())], []
        case _:
            return criteria, list(commands), []
