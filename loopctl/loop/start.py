"""Starts a loop: fixes its terms and measures the baseline, or refuses."""

import secrets
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from filelock import Timeout

from loopctl.checks.cold import RULES, find_checkers, overlooked
from loopctl.errors import LoopctlError, UsageError
from loopctl.judge.decision import begin
from loopctl.judge.findings import flatten
from loopctl.judge.outcomes import Measured, Outcome, Unavailable, findings_of
from loopctl.judge.state import Loop, Owner, Scope
from loopctl.judge.status import title
from loopctl.judge.terms import Criteria
from loopctl.loop import checkpoints
from loopctl.loop.lifecycle import is_gone, latest
from loopctl.loop.measuring import Progress, Servers, quietly, run_commands
from loopctl.loop.setup import make_criteria, make_limits, make_scope, unchecked_sources, untested_suite
from loopctl.shortcuts.find import ignored_settings
from loopctl.shortcuts.protected import unsaved_protected
from loopctl.workspace.checkpoints import Checkpoint, Checkpoints
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.settings import Settings
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store, signalled_projects
from loopctl.workspace.tree import Tree, in_scope, scan

_ONLY_ERRORS = (
    "Only errors are judged: the loop ends when they are gone, whatever the task says. "
    "For feature work, start with --no-new-errors."
)
_UNVERIFIED = (
    "This loop is unverified: no checker applies, so only the agent's word ends it. "
    "--tests-pass or --check COMMAND gives it something to measure."
)
_NO_CHECKER = {
    "security": "there is no Python, JavaScript or TypeScript file in scope. "
    "Leave the flag out, or use --check COMMAND.",
    "error": "there is no Python file or tsconfig.json in scope, or --checker leaves out its checker. "
    "Use --check COMMAND, or --checker pyright in a new project.",
}


def start(
    store: Store,
    folder: Path,
    task: str,
    settings: Settings,
    servers: Servers,
    *,
    owner: Owner | None = None,
    progress: Progress = quietly,
) -> Loop:
    if "\n" in str(store.project.root):
        raise UsageError("the project's path has a line break in it. Rename that folder.")
    lock = store.starting()
    try:
        lock.acquire(timeout=1)
    except Timeout as error:
        raise LoopctlError(
            "another loop is starting in this project. See `loopctl status` in a moment."
        ) from error
    try:
        _refuse_a_second_loop(store, latest(store), owner)
        name = checkpoints.check_name(settings.checkpoint) if settings.checkpoint else ""
        loop, files = _baseline(store, folder, task, settings, servers, progress)
        checkpoint = checkpoints.of_iteration(store, loop, files, name)
        loop = _with_safety(loop.but(owner=owner), settings, files, checkpoint)
        with store.locked():
            _refuse_a_second_loop(store, previous := store.load(), owner)
            if previous and previous.state == "interrupted":
                loop = loop.but(replaces=title(previous))
                store.save(
                    "cancelled", previous.halted("cancelled", f"replaced by loop {loop.id}", time.time())
                )
            Checkpoints(store.project).add(checkpoint)
            store.create(loop)
        return loop
    finally:
        lock.release()


def _refuse_a_second_loop(store: Store, loop: Loop | None, starter: Owner | None) -> None:
    remedy = "End it with `loopctl cancel-loop`."
    if loop and loop.state == "running":
        raise LoopctlError(f"{title(loop)} is already running in this project. {remedy}")
    session = starter.session if starter else None
    owner = loop.owner if loop and loop.state == "interrupted" else None
    if loop and owner and owner.pid and owner.session != session and not is_gone(owner):
        raise LoopctlError(f"{title(loop)} is interrupted in a session that is still open. {remedy}")
    for project, its_session in signalled_projects(store.project.home):
        if its_session == session and project != store.project:
            raise LoopctlError(f"this session already has a loop, in {project.root}. {remedy}")


def _baseline(
    store: Store, folder: Path, task: str, settings: Settings, servers: Servers, progress: Progress
) -> tuple[Loop, Tree]:
    scope = make_scope(store.project.root, folder, settings)
    given, limits = make_criteria(settings, scope), make_limits(settings)
    scope, notes = _settle_checkers(scope, given)
    notes += untested_suite(scope, settings, given)

    progress("Measuring errors, warnings and security findings")
    static = servers.measure(scope, limits.command_seconds)
    criteria = given
    if not findings_of(o for o in static if o.source != RULES) and (
        gap := overlooked(scope, limits.command_seconds)
    ):
        if flag := given.flags.get("error") or given.flags.get("warning"):
            raise LoopctlError(f"{flag} cannot be measured: {gap}")
        notes.append(f"Not measured: {gap}")
    elif given.unverified and any("error" in outcome.kinds for outcome in static):
        criteria = given.but(zero_errors=True)
    _refuse_unless_measured(criteria, static)
    commands = run_commands(criteria, limits, scope, progress=progress)
    _refuse_unless_measured(criteria, commands, partial=True)
    if commands:
        # They may have written files.
        static = servers.measure(scope, limits.command_seconds)
        _refuse_unless_measured(criteria, static)

    progress("Taking a snapshot")
    files = scan(scope)
    tree = Snapshots(store.project).take(files)
    standing = begin(criteria, [*static, *commands], tree)
    if criteria.unverified:
        notes.append(_UNVERIFIED)
    elif given.unverified and standing.score:
        notes.append(_ONLY_ERRORS)
    unparsed = sorted({f.path for f in flatten(standing.ledger.start) if f.partial and f.source == "pyright"})
    if unparsed and criteria.tolerates_old_errors:
        notes.append(f"At the start {unparsed[0]} did not parse, so errors that this hid count as new.")
    notes += (f"Not measured: {outcome.reason}" for outcome in static if isinstance(outcome, Unavailable))
    now = time.time()
    loop = Loop(
        id=f"{time.strftime('%Y%m%d-%H%M%S', time.localtime(now))}-{secrets.token_hex(2)}",
        task=task,
        criteria=criteria,
        limits=limits,
        scope=scope,
        interpreter=sys.executable,
        notes=tuple(notes),
        started_at=now,
        running_since=now,
        standing=standing,
        files=standing.ledger.open,
        start_tree=tree,
        tree=tree,
    )
    return loop, files


def _with_safety(loop: Loop, settings: Settings, files: Tree, checkpoint: Checkpoint) -> Loop:
    protect, saved = loop.criteria.protect, files.files.keys() - checkpoint.left_out
    unsaved = unsaved_protected(Path(loop.scope.root), protect, saved, checkpoint.left_out)
    idle = [
        p for p in protect if p[0] != "!" and not any(compile_patterns([p]).match_files([*saved, *unsaved]))
    ]
    notes = (*loop.notes, *(f"--protect {pattern} matched no file at the start." for pattern in idle))
    return loop.but(
        blocklist=settings.block,
        keep_best=settings.keep_best,
        ignored_settings=ignored_settings(loop.scope, files),
        unsaved_protected=unsaved,
        notes=checkpoints.with_caveats(notes, checkpoint),
    )


def _settle_checkers(scope: Scope, given: Criteria) -> tuple[Scope, list[str]]:
    """Fix the loop's checkers. One that is not installed is left out, unless it was asked for."""
    paths = in_scope(scope, scan(scope))
    checkers, faults = find_checkers(scope, paths)
    sources = sorted({checker.source for checker in checkers})
    asked_for = bool(given.flags.keys() & {"error", "warning"})
    missing = [fault for fault in faults if fault.missing and not asked_for and not scope.checkers]
    scope = scope.but(required=(*scope.required, *sources), skipped=tuple(fault.source for fault in missing))
    notes = [f"Not measured: {fault.reason}" for fault in missing]
    if asked_for or given.unverified:
        notes += unchecked_sources(scope, paths, sources)
    return scope, notes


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
        for outcome in outcomes:
            # Errors that surfaced later could not be told from new ones.
            if (
                isinstance(outcome, Measured)
                and outcome.source == "typescript"
                and outcome.blind
                and outcome.findings
            ):
                cause = outcome.findings[0]
                raise LoopctlError(
                    f"--no-new-errors cannot be measured: tsc stops at {cause.rule} "
                    f"in {cause.path or 'its settings'} and hides the other errors. "
                    "Fix that first, or use --zero-errors."
                )
