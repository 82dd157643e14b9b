"""Starts a loop: fixes its terms and measures the baseline, or refuses."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

from filelock import Timeout

from loopctl.checks.check import Progress, quietly
from loopctl.errors import LoopctlError, UsageError
from loopctl.judge.decision import begin
from loopctl.loop import checkpoints
from loopctl.loop.baseline import Baseline, measure_baseline
from loopctl.loop.lifecycle import is_gone, latest
from loopctl.loop.measuring import Servers
from loopctl.loop.setup import make_criteria, make_limits, make_scope
from loopctl.messages.status import title
from loopctl.model.findings import flatten
from loopctl.model.loop import Loop, Owner
from loopctl.model.run import Run
from loopctl.model.terms import Criteria
from loopctl.settings.loading import Settings, validate
from loopctl.shortcuts.find import ignored_settings
from loopctl.shortcuts.protected import unsaved_protected
from loopctl.tools import index
from loopctl.workspace.checkpoints import Checkpoint, Checkpoints, with_ignored
from loopctl.workspace.head import is_repository, operation_under_way, read_head
from loopctl.workspace.ignored_files import save_ignored
from loopctl.workspace.ignores import compile_patterns
from loopctl.workspace.own_output import own_output
from loopctl.workspace.project import new_id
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
) -> Loop:
    """`draft` names the plan that the loop is to write, in place of any criteria."""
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
        refuse_a_second_loop(store, latest(store), owner)
        name = checkpoints.check_name(settings.checkpoint) if settings.checkpoint else ""
        root, began = store.project.root, time.time_ns()
        if is_repository(root) and (operation := operation_under_way(root)):
            raise LoopctlError(f"a {operation} is under way in this repository. Finish or abort it first.")
        scope = make_scope(root, folder, settings)
        scope = scope.but(ignore=scope.ignore.but(outputs=own_output(root)))
        # Before the tests run, since they may write to a local database.
        ignored = with_ignored(store.project, Checkpoint(tree=""), save_ignored(store.project, scope))
        if draft:
            terms = make_criteria(validate({"protect": settings.protect}), scope).but(draft=draft)
            baseline = Baseline(scope, terms, [], [])
        else:
            baseline = measure_baseline(
                scope, settings, servers, progress, is_run=bool(run), has_task=bool(task)
            )
        progress("Taking a snapshot")
        loop, files = _opened(store, task, settings, baseline, run)
        written = {path for path, info in files.files.items() if began < info[0] < time.time_ns()}
        if written and loop.head:
            repository = Repository(store.project)
            written -= repository.listing(repository.tree_of(loop.head.commit)).keys()
        loop = loop.but(ignored_tree=ignored.ignored_tree, ignored_at=began / 1e9).with_run(
            by_products=tuple(sorted(written))
        )
        checkpoint = checkpoints.of_iteration(store, loop, files, name).but(
            ignored_tree=ignored.ignored_tree, ignored_layout=ignored.ignored_layout
        )
        loop = _with_safety(loop.but(owner=owner, notes=(*loop.notes, *notes)), settings, files, checkpoint)
        with store.locked():
            refuse_a_second_loop(store, previous := store.load(), owner)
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


def refuse_a_second_loop(store: Store, loop: Loop | None, starter: Owner | None) -> None:
    remedy = "End it with `loopctl cancel-loop`."
    if loop and loop.state == "running":
        raise LoopctlError(f"{title(loop)} is already running in this project. {remedy}")
    session = starter.session if starter else None
    owner = loop.owner if loop and loop.state == "interrupted" else None
    if loop and not loop.run and owner and owner.pid and owner.session != session and not is_gone(owner):
        raise LoopctlError(f"{title(loop)} is interrupted in a session that is still open. {remedy}")
    for project, its_session in signalled_projects(store.project.home):
        if its_session == session and project != store.project:
            raise LoopctlError(f"this session already has a loop, in {project.root}. {remedy}")


def _opened(
    store: Store, task: str, settings: Settings, baseline: Baseline, run: Run | None
) -> tuple[Loop, Tree]:
    scope, criteria, notes = baseline.scope, baseline.criteria, baseline.notes
    files = scan(scope)
    tree = Snapshots(store.project).take(files)
    standing = begin(criteria, baseline.outcomes, tree, baseline.agenda)
    noted = {spec.name for spec in index.checker_specs() if spec.notes_unparsed_files}
    unparsed = sorted({f.path for f in flatten(standing.ledger.start) if f.partial and f.source in noted})
    if unparsed and criteria.tolerates_old_errors:
        notes.append(f"At the start {unparsed[0]} did not parse, so errors that this hid count as new.")
    head = read_head(store.project.root)[0] if is_repository(store.project.root) else None
    if run:
        commit = head.commit if head else ""
        commits = run.commits and run.commits.but(tree=tree, accepted=tree, work=tree, head=commit)
        run = run.but(commits=commits, left_tree=tree, left_head=commit)
    now = time.time()
    loop = Loop(
        id=new_id(),
        task=task or _implied_task(criteria),
        criteria=criteria,
        limits=make_limits(settings if run else settings.model_copy(update={"max_cost": 0, "max_tokens": 0})),
        scope=scope,
        interpreter=sys.executable,
        notes=tuple(notes),
        run=run,
        started_at=now,
        running_since=now,
        standing=standing,
        files=standing.ledger.open,
        start_tree=tree,
        tree=tree,
        settled_tree=tree,
        best_tree=tree,
        start_head=head,
        head=head,
    )
    return loop, files


def _implied_task(criteria: Criteria) -> str:
    if criteria.draft:
        return f"Compare the specs with the code, and write {criteria.draft}."
    return f"Do the open tasks in {criteria.plan}." if criteria.plan else "Make the criteria hold."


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
