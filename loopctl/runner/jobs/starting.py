"""Starts a loop with several jobs. Its baseline is measured in a worktree, as all its work will be."""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from loopctl.checks.check import Progress
from loopctl.daemon.client import Daemon
from loopctl.delivery.worktrees import Worktree, set_up, steering_names
from loopctl.errors import LoopctlError, UsageError
from loopctl.landing.copies import for_project, worktree_store
from loopctl.landing.worktrees import add_working_copies, add_worktree, clear_worktrees, first_copy
from loopctl.loop import checkpoints, lifecycle
from loopctl.loop.planning import for_jobs
from loopctl.loop.scratch_runs import with_variables
from loopctl.loop.setup import make_scope
from loopctl.loop.start import refuse_to_start, register
from loopctl.loop.transition_parts import with_records
from loopctl.messages.status import title
from loopctl.model.jobs import Crew
from loopctl.model.loop import Loop
from loopctl.model.run import Run
from loopctl.model.scope import Scope
from loopctl.runner.jobs.fitness import refuse_unless_tests_fare_alike
from loopctl.settings.loading import Settings
from loopctl.tasks.formats import BEADS, usual_plan
from loopctl.workspace.checkpoints import with_ignored
from loopctl.workspace.head import head_of, is_repository, read_head
from loopctl.workspace.ignored_files import save_ignored
from loopctl.workspace.project import new_id
from loopctl.workspace.store import Store

StartIn = Callable[[Store, Path, Settings], Loop]


def refuse_unless_jobs_can_run(root: Path, folder: Path, settings: Settings) -> str:
    """Return the plan whose tasks the jobs take, by its name in the folder. Raises UsageError."""
    plan = "" if settings.no_plan else settings.plan or usual_plan(folder)
    if not plan:
        raise UsageError("--jobs needs a plan, since each job takes one of its tasks. Give --plan FILE.")
    if not is_repository(root) or not head_of(root):
        raise UsageError(
            "--jobs needs a git repository with a commit, since each job has a worktree. Make one first."
        )
    if flag := "--no-commit" * settings.no_commit or "--trust-marker" * settings.trust_marker:
        raise UsageError(f"{flag} does not go with --jobs, which commits only what it has measured.")
    if plan != BEADS and not (file := (folder / plan).resolve()).is_relative_to(root):
        raise UsageError(f"--jobs needs the plan inside the project, and it is {file}. Move it there.")
    return plan if plan == BEADS else os.path.relpath(os.path.realpath(folder / plan), folder)


def start_with_jobs(
    store: Store, folder: Path, settings: Settings, run: Run, start_in: StartIn, progress: Progress
) -> Loop:
    """Make the worktrees, and start the loop. If any cannot be set up, none is left and no loop is."""
    project, plan = store.project, refuse_unless_jobs_can_run(store.project.root, folder, settings)
    with store.starting(seconds=1):
        refuse_to_start(store, settings, lifecycle.runner(), pushes=settings.push)
        _refuse_uncommitted_work(store.load())
        clear_worktrees(store, store.load(), why="a new loop was started")
        try:
            progress("Preparing worktree 1")
            scope = make_scope(project.root, folder, settings)
            made = add_worktree(project, scope, 1, 1, steering_names(plan, run.prompt_file))
            # The first is alone: a setup that fails does so once, and one that works fills the caches.
            [worktree] = set_up([made], settings.setup or "", settings.command_timeout)
            loop = _first_state(store, scope, worktree, settings.model_copy(update={"plan": plan}), start_in)
            refuse_unless_tests_fare_alike(loop, progress)
            loop = for_jobs(loop, settings.jobs)
            first_copy(worktree_store(project, 1), loop, 1, worktree)
            agenda = loop.results.standing.agenda
            if slots := range(2, min(settings.jobs, len(agenda.open) if agenda else 0) + 1):
                progress("Preparing the other worktrees")
                add_working_copies(store, loop, {slot: slot for slot in slots})
            return _register(store, loop, settings.checkpoint or "")
        except BaseException:
            clear_worktrees(store, None)
            raise


def _refuse_uncommitted_work(last: Loop | None) -> None:
    if (
        last
        and last.commits
        and (last.commits.owed or last.commits.missing)
        and last.status.state != "cancelled"
    ):
        raise LoopctlError(
            f"{title(last)} has accepted work that is not committed, and jobs would start without it. "
            "Give `loopctl run --continue` first."
        )


def _first_state(
    store: Store, scope: Scope, worktree: Worktree, settings: Settings, start_in: StartIn
) -> Loop:
    """Start an ordinary loop in the worktree, and return it as the user's."""
    root, own = store.project.root, worktree_store(store.project, 1)
    settings = worktree.adapted(settings).model_copy(update={"checkpoint": None})
    with with_variables(worktree.environment):
        first = start_in(own, worktree.folder.resolve(), settings)
    Daemon(own.project, starts=False).dismiss()
    own.project.beacon.unlink(missing_ok=True)
    shutil.rmtree(own.folder(first.id))
    loop, head = replace(for_project(first, scope), id=new_id()), read_head(root)[0]
    host = loop.host.but(crew=Crew(size=settings.jobs, setup=settings.setup or ""))
    return with_records(loop, host, loop.start.but(head=head), loop.work.but(head=head))


def _register(store: Store, loop: Loop, name: str) -> Loop:
    """Store the loop, with a checkpoint of the user's own folder."""
    ignored = save_ignored(store.project, loop.terms.scope)
    loop = with_records(loop, loop.start.but(ignored_tree=ignored, ignored_at=time.time()))
    checkpoint = with_ignored(store.project, checkpoints.present(store, loop), ignored)
    named = {"name": name or checkpoints.START, "is_named": bool(name), "score": loop.results.standing.score}
    return register(store, loop, checkpoint.but(**named, iteration=0))
