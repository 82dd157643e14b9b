"""Settles a new loop's criteria and takes their first measurement, or refuses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from loopctl.checks.check import Context, Progress, run_checks
from loopctl.checks.cold import NOTHING_TO_CHECK, find_checkers, overlooked
from loopctl.checks.commands import other_commands
from loopctl.checks.gaps import unchecked_sources
from loopctl.checks.project_tools import choose_checkers
from loopctl.errors import LoopctlError, UsageError
from loopctl.loop.defaults import with_checkers, with_defaults, with_outcomes
from loopctl.loop.planning import first_agenda, folder_of
from loopctl.loop.reuse import Servers
from loopctl.loop.setup import make_criteria, make_limits, with_compile_errors
from loopctl.model.findings import Kind
from loopctl.model.outcomes import Measured, Outcome, Unavailable
from loopctl.model.plan_state import PlanState
from loopctl.model.run import Run
from loopctl.model.scope import Scope
from loopctl.model.terms import Criteria
from loopctl.settings.loading import Settings
from loopctl.tasks.formats import usual_plan
from loopctl.tools import index
from loopctl.workspace.tree import in_scope, scan

_NO_CHECKER = {
    "security": "no file in scope is in a language that has security rules. "
    "Leave the flag out, or use --check COMMAND.",
    "error": f"{NOTHING_TO_CHECK}, or --checker leaves out its checker. "
    "Use --check COMMAND, or name the checker in a new project, as in --checker pyright.",
}
_STATIC: tuple[Kind, ...] = ("error", "warning", "security")
_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|spec|[\w.]+\.Tests)/(?!.*\.(?:py|[cm]?[jt]sx?|md|txt)$).*\w\.\w+$"
)


@dataclass(frozen=True)
class Baseline:
    scope: Scope
    criteria: Criteria
    outcomes: list[Outcome]
    notes: list[str]
    agenda: PlanState | None = None


def measure_baseline(
    scope: Scope, settings: Settings, servers: Servers, progress: Progress, task: str, run: Run | None
) -> Baseline:
    given, timeout = _given(scope, settings, task, run), make_limits(settings).command_seconds
    agenda, plan_notes = first_agenda(scope, given.plan) if given.plan else (None, [])
    is_asked_for = bool(given.kinds.keys() & {"error", "warning"})
    spares = () if is_asked_for else (*index.CHECKERS, *(server.name for server in scope.servers))
    choice = choose_checkers(scope, scan(scope), spares=spares)
    scope = choice.scope

    progress("Measuring errors, warnings and security findings")
    static = servers.measure(scope, timeout)
    given, notes = with_compile_errors(given, static)
    notes = [*plan_notes, *notes]
    # A plan that earlier work has finished says nothing about a new task.
    is_left_over = run and task and not run.prompt_file and agenda and not agenda.open
    criteria = given.but(plan=None) if is_left_over else given
    criteria = (
        given
        if settings.no_defaults
        else with_defaults(criteria, task, is_run=bool(run)).but(plan=given.plan)
    )
    criteria = with_outcomes(with_checkers(criteria, scope), static) if criteria.standing else criteria
    if is_asked_for or criteria.standing:
        criteria = criteria.but(left_out=choice.left_out)
        notes += _gaps(scope, given, static, timeout)
    _refuse_unless_measured(given, criteria, static, choice.missing)

    at = Context(scope, timeout, progress=progress, measures_coverage=bool(criteria.changed_coverage))
    criteria, commands, caveats = _first_tests(given, criteria, at)
    notes += caveats
    commands += run_checks(other_commands(criteria), at)
    _refuse_faults(given, criteria, commands)
    if criteria.commands or criteria.given_up:
        # They may have written files.
        static = servers.measure(scope, timeout)
        _refuse_unless_measured(given, criteria, static, choice.missing)
    # What a task asks for in words may be just what is not measured.
    is_partial = criteria.left_out or (criteria.zero_errors and criteria.awaits_checker)
    if criteria.standing and not given.kinds and is_partial:
        criteria = criteria.but(needs_marker=True)
    notes += (f"Not measured: {outcome.reason}" for outcome in static if isinstance(outcome, Unavailable))
    return Baseline(scope, criteria, [*static, *commands], notes, agenda)


def _given(scope: Scope, settings: Settings, task: str, run: Run | None) -> Criteria:
    """Return the criteria that were given, with the plan that applies."""
    given = make_criteria(settings, scope)
    is_own_job = run and task and not run.prompt_file and given.has_checks
    if run and not (settings.plan or settings.no_plan or settings.no_defaults or is_own_job):
        given = given.but(plan=usual_plan(folder_of(scope)))
    elif not settings.no_plan:
        given = given.but(plan=settings.plan)
    if settings.wait and run and not given.plan:
        raise UsageError("--wait needs a plan to take work from. Give --plan FILE.")
    if not task and not given.kinds:
        raise UsageError(
            "there is no plan, prompt file or task here. Give --task TEXT, or see `loopctl init`."
        )
    return given


def _gaps(scope: Scope, given: Criteria, static: Sequence[Outcome], timeout: float) -> list[str]:
    """Return caveats about the sources that no checker looks at. Raise if that is all that was asked for."""
    paths = in_scope(scope, scan(scope))
    notes = unchecked_sources(scope, paths, *find_checkers(scope, paths), static)
    if gap := overlooked(scope, static, timeout):
        if flag := given.kinds.get("error") or given.kinds.get("warning"):
            raise LoopctlError(f"{flag} cannot be measured: {gap}")
        notes.append(f"Not measured: {gap}")
    return notes


def _first_tests(
    given: Criteria, criteria: Criteria, at: Context
) -> tuple[Criteria, list[Outcome], list[str]]:
    """Run each suite, and keep those that can be judged. Any other is left out, unless it was asked for."""
    if "test" not in criteria.kinds:
        return criteria, [], []
    from loopctl.checks.suites import blind_spots, combine, obstacle, run_suites

    results = run_suites(criteria, at, files := list(scan(at.scope).files))
    for suite, outcome in list(results.items()):
        if not (why := obstacle(criteria, suite, outcome)):
            continue
        if flag := given.kinds.get("test"):
            raise LoopctlError(f"{flag} cannot be measured: {why}")
        # A runner that is missing may get installed. A hang would only cost its time again.
        is_missing = isinstance(outcome, Unavailable) and outcome.missing
        del results[suite]
        criteria = criteria.but(
            left_out=criteria.left_out | {suite.name: f"Tests are not judged: {why}"},
            given_up=criteria.given_up if is_missing else (*criteria.given_up, suite.name),
        )
    if given.tests_pass and not results and any(map(_TEST_FOLDER.search, files)):
        raise LoopctlError("--tests-pass found no test command here. Name one with --test-command CMD.")
    criteria = criteria.with_suites(list(results))
    tests = combine(criteria, results)
    outcomes = [tests] * ("test" in criteria.flags)
    if criteria.changed_coverage:
        from loopctl.loop.coverage import coverage_at_start

        outcomes.append(coverage_at_start(criteria.changed_coverage, at.scope, tests))
    return criteria, outcomes, blind_spots(criteria, at, files, tests)


def _refuse_faults(given: Criteria, criteria: Criteria, outcomes: Sequence[Outcome]) -> None:
    for fault in (outcome for outcome in outcomes if isinstance(outcome, Unavailable)):
        if flag := next((flag for kind, flag in given.kinds.items() if kind in fault.kinds), None):
            raise LoopctlError(f"{flag} cannot be measured: {fault.reason}")
        if criteria.kinds.keys() & fault.kinds:
            remedy = "To go without it, name the others with --checker, or give --no-defaults."
            raise LoopctlError(f"the standing checks cannot be measured: {fault.reason} {remedy}")


def _refuse_unless_measured(
    given: Criteria, criteria: Criteria, static: Sequence[Outcome], missing: Sequence[Unavailable]
) -> None:
    _refuse_faults(given, criteria, static)
    for kind, flag in given.kinds.items():
        if kind in _STATIC and not any(kind in outcome.kinds for outcome in static):
            absent = (fault.reason for fault in missing if kind in fault.kinds)
            why = next(absent, _NO_CHECKER.get(kind, _NO_CHECKER["error"]))
            raise LoopctlError(f"{flag} cannot be measured: {why}")
    if given.no_new_errors and not given.zero_errors:
        programs = {spec.name: spec.program for spec in index.checker_specs() if spec.stops_at_errors}
        for outcome in (outcome for outcome in static if isinstance(outcome, Measured)):
            # Errors that surfaced later could not be told from new ones for certain.
            if outcome.source in programs and outcome.blind and outcome.findings:
                cause = min(outcome.findings, key=lambda f: (f.kind != "error", f.rule != "syntax"))
                what = f"a {cause.rule} error" if cause.rule.islower() else cause.rule
                raise LoopctlError(
                    f"--no-new-errors cannot be measured: {programs[outcome.source]} stops at {what} "
                    f"in {cause.path or 'its settings'} and hides the other errors. "
                    "Fix that first, or use --zero-errors."
                )
