"""Starts a loop: fixes its terms and measures the baseline, or refuses."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

from loopctl.checks.check import Progress, quietly
from loopctl.errors import LoopctlError, UsageError
from loopctl.judge.decision import begin
from loopctl.loop import checkpoints, plan_transitions, transitions
from loopctl.loop.approving import refuse_to_pass_over
from loopctl.loop.baseline import Baseline, measure_baseline
from loopctl.loop.lifecycle import is_gone, latest
from loopctl.loop.planning import read_plan
from loopctl.loop.recording import save
from loopctl.loop.reuse import Servers
from loopctl.loop.setup import make_criteria, make_limits, make_scope
from loopctl.loop.task_claims import release_claims
from loopctl.messages.status import title
from loopctl.model.loop import Host, Loop, Owner, Results, Start, Status, Terms, Work
from loopctl.model.run import Agent, Head, Run
from loopctl.model.terms import Criteria
from loopctl.settings.loading import Settings, validate
from loopctl.shortcuts.find import ignored_settings
from loopctl.shortcuts.protected import protects_any_case, unsaved_protected
from loopctl.workspace.checkpoints import Checkpoint, Checkpoints, with_ignored
from loopctl.workspace.head import is_repository, operation_under_way, read_head
from loopctl.workspace.ignored_files import save_ignored
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.own_output import own_output
from loopctl.workspace.project import Project, new_id
from loopctl.workspace.repository import Repository
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store, signalled_projects
from loopctl.workspace.tree import Tree, scan


def start(
    store: Store,
    folder: Path,
    task: str,
    settings: Settings,
    servers: Servers,
    *,
    owner: Owner | None = None,
    progress: Progress = quietly,
    run: Run | None = None,
    draft: str | None = None,
    notes: Sequence[str] = (),
    reviewer: Agent | None = None,
) -> Loop:
    """Start a loop, and return it. `draft` names a plan that it is to write, in place of any criteria."""
    with store.starting(seconds=1):
        refuse_to_start(store, settings, owner, pushes=bool(run) and settings.push)
        root, began = store.project.root, time.time_ns()
        scope = make_scope(root, folder, settings)
        scope = scope.but(ignore=scope.ignore.but(outputs=own_output(root)))
        # Before the tests run, since they may write to a local database.
        saved = save_ignored(store.project, scope)
        ignored = with_ignored(store.project, Checkpoint(tree="", at_ns=began), saved)
        if draft:
            terms = make_criteria(validate({"protect": settings.protect}), scope).but(draft=draft)
            baseline = Baseline(scope, terms, [], [])
        else:
            baseline = measure_baseline(scope, settings, servers, progress, task, run)
        progress("Taking a snapshot")
        host = Host(interpreter=sys.executable, owner=owner, run=run)
        loop, checkpoint = _first_state(store, task, settings, baseline, host, ignored, notes)
        loop = transitions.change_reviewer(loop, reviewer)
        loop = plan_transitions.take_orders(loop, read_plan(loop))
        return register(store, loop, checkpoint)


def refuse_to_start(store: Store, settings: Settings, owner: Owner | None, *, pushes: bool) -> None:
    """Raise if no loop may start in the project now. This comes before the baseline, which may be slow."""
    if "\n" in str(root := store.project.root):
        raise UsageError("the project's path has a line break in it. Rename that folder.")
    refuse_a_second_loop(store, latest(store), owner)
    refuse_to_pass_over(store.load(), pushes=pushes)
    if settings.checkpoint:
        checkpoints.check_name(settings.checkpoint)
    if is_repository(root) and (operation := operation_under_way(root)):
        raise LoopctlError(f"a {operation} is under way in this repository. Finish or abort it first.")


def register(store: Store, loop: Loop, checkpoint: Checkpoint) -> Loop:
    """Store a new loop and its first checkpoint. It replaces one that was interrupted."""
    if (last := store.load()) and last.status.state != "running":
        release_claims(store, last)
    with store.locked():
        refuse_a_second_loop(store, previous := store.load(), loop.host.owner)
        if previous and previous.status.state == "interrupted":
            loop = transitions.succeed(loop, previous)
            reason = f"replaced by loop {loop.id}"
            save(store, transitions.end, transitions.end(previous, "cancelled", reason, time.time()))
        Checkpoints(store.project).add(checkpoint)
        store.create(loop)
    return loop


def refuse_a_second_loop(store: Store, loop: Loop | None, starter: Owner | None) -> None:
    remedy = "End it with `loopctl cancel-loop`."
    if loop and loop.status.state == "running":
        raise LoopctlError(f"{title(loop)} is already running in this project. {remedy}")
    session = starter.session if starter else None
    owner = loop.host.owner if loop and loop.status.state == "interrupted" else None
    if loop and not loop.host.run and owner and owner.pid and owner.session != session and not is_gone(owner):
        raise LoopctlError(f"{title(loop)} is interrupted in a session that is still open. {remedy}")
    for project, its_session in signalled_projects(store.project.home):
        if its_session == session and project != store.project:
            raise LoopctlError(f"this session already has a loop, in {project.root}. {remedy}")


def _first_state(
    store: Store,
    task: str,
    settings: Settings,
    baseline: Baseline,
    host: Host,
    ignored: Checkpoint,
    notes: Sequence[str],
) -> tuple[Loop, Checkpoint]:
    """Build the loop and its first checkpoint. `ignored` has the ignored files from before any check ran."""
    scope, criteria, project, loop_id = baseline.scope, baseline.criteria, store.project, new_id()
    files, name = scan(scope), settings.checkpoint or ""
    tree = Snapshots(project).take(files)
    standing = begin(criteria, baseline.outcomes, tree, baseline.agenda)
    head = read_head(project.root)[0] if is_repository(project.root) else None
    checkpoint = checkpoints.of_iteration(store, loop_id, scope, standing, tree, files, name)
    saved = files.files.keys() - checkpoint.left_out
    any_case = protects_any_case(project.root, scope.ignore)
    unsaved = unsaved_protected(project.root, criteria.protect, saved, checkpoint.left_out, any_case)
    if run := host.run:
        commit = head.commit if head else ""
        commits = run.commits and run.commits.but(tree=tree, accepted=tree, work=tree, head=commit)
        written = _untracked_files_written(project, files, head, since=ignored.at_ns)
        host = host.but(run=run.but(commits=commits, left_tree=tree, left_head=commit, by_products=written))
    terms = Terms(
        task=task or _implied_task(criteria),
        criteria=criteria,
        limits=make_limits(settings) if run else make_limits(settings).but(max_cost=0, max_tokens=0),
        scope=scope,
        blocklist=settings.block,
        keep_best=settings.keep_best,
    )
    at_start = Start(
        tree=tree,
        head=head,
        ignored_tree=ignored.ignored_tree,
        ignored_at=ignored.at_ns / 1e9,
        ignored_settings=ignored_settings(scope, files),
        unsaved_protected=unsaved,
    )
    notes = [*baseline.notes, *notes]
    notes += [*_idle_pattern_notes(criteria, [*saved, *unsaved], any_case), *checkpoints.caveats(checkpoint)]
    status = Status(started_at=(now := time.time()), running_since=now)
    work = Work(tree=tree, settled_tree=tree, best_tree=tree, head=head)
    results = Results(standing=standing, files=standing.ledger.open)
    loop = Loop(loop_id, tuple(notes), terms, host, status, at_start, work, results)
    return loop, checkpoint.but(ignored_tree=ignored.ignored_tree, ignored_layout=ignored.ignored_layout)


def _untracked_files_written(project: Project, files: Tree, head: Head | None, since: int) -> tuple[str, ...]:
    written = {path for path, info in files.files.items() if since < info[0] < time.time_ns()}
    if written and head:
        repository = Repository(project)
        written -= repository.files_of(head.commit).keys()
    return tuple(sorted(written))


def _idle_pattern_notes(criteria: Criteria, paths: list[str], any_case: bool) -> list[str]:
    idle = (
        p
        for p in criteria.protect
        if p[0] != "!" and not any(map(compile_patterns([p], any_case=any_case).match_file, paths))
    )
    return [f"--protect {pattern} matched no file at the start." for pattern in idle]


def _implied_task(criteria: Criteria) -> str:
    if criteria.draft:
        return f"Compare the specs with the code, and write {criteria.draft}."
    return f"Do the open tasks in {criteria.plan}." if criteria.plan else "Make the criteria hold."
