"""Makes the jobs' worktrees, each with its working copy of the loop, and removes them again."""

import contextlib
import shutil
import time
from dataclasses import replace

from loopctl.delivery.worktrees import Worktree, make_worktree, remove_worktree, set_up, steering_names
from loopctl.errors import LoopctlError
from loopctl.landing.copies import for_worktree, worktree_store
from loopctl.landing.entering import finish_landing, keep_work
from loopctl.landing.plans import take_in_plan
from loopctl.loop import job_transitions, runner_lock, transitions
from loopctl.loop.recording import record
from loopctl.loop.scratch_runs import with_variables
from loopctl.loop.transition_parts import with_records, with_run
from loopctl.messages.landing import GIVEN_UP
from loopctl.model.jobs import Assignment, Base, Job
from loopctl.model.loop import Loop
from loopctl.model.run import Commits
from loopctl.model.scope import Scope
from loopctl.printing import shorten
from loopctl.shortcuts.find import ignored_settings
from loopctl.shortcuts.protected import protects_any_case, unsaved_protected
from loopctl.toolkit.interpreter import shell_python
from loopctl.workspace.head import read_head
from loopctl.workspace.ignored_files import save_ignored
from loopctl.workspace.locks import lock
from loopctl.workspace.project import Project, checkers_root, job_numbers, job_root
from loopctl.workspace.snapshots import Snapshots
from loopctl.workspace.store import Store
from loopctl.workspace.tree import scan

_CLEAN_UP_SECONDS = 30


def add_worktree(project: Project, scope: Scope, number: int, slot: int, steering: list[str]) -> Worktree:
    """Make a worktree that lacks only its setup, in place of whatever an earlier loop left there."""
    remove(project, number)
    own = worktree_store(project, number).project
    worktree = make_worktree(scope, steering, root=own.root, slot=slot)
    own.make_state_folder()
    Snapshots(own).share_objects_of(Snapshots(project))
    return worktree


def add_working_copies(store: Store, loop: Loop, slots: dict[int, int]) -> list[Loop]:
    """Make worktrees that are ready to work in, each with its copy of the loop. `slots` is by worktree."""
    assert loop.host.run
    assert loop.host.crew
    project, terms = store.project, loop.terms
    steering = steering_names(terms.criteria.plan or "", loop.host.run.prompt_file)
    made = [add_worktree(project, terms.scope, number, slot, steering) for number, slot in slots.items()]
    ready = zip(slots, set_up(made, loop.host.crew.setup, terms.limits.command_seconds), strict=True)
    return [first_copy(worktree_store(project, number), loop, number, each) for number, each in ready]


def working_copy(store: Store, loop: Loop, number: int, slot: int) -> tuple[Store, Loop]:
    """Return a worktree's copy of the loop. If there is no such worktree yet, it is made."""
    assert loop.host.run
    assert loop.host.crew
    own = worktree_store(store.project, number)
    copy = own.load() if (own.project.root / ".git").exists() else None
    # With another number of jobs, a worktree may come to another slot.
    has_slot = copy and copy.host.run and copy.host.run.environment.get("LOOPCTL_SLOT") == str(slot)
    if copy and has_slot and copy.host.assignment and copy.host.assignment.loop == loop.id:
        return own, copy
    return own, add_working_copies(store, loop, {number: slot})[0]


def first_copy(own: Store, loop: Loop, number: int, worktree: Worktree) -> Loop:
    """Store the copy of the loop for a new worktree. It has no job yet."""
    assert loop.commits
    project, root, scope = own.project, own.project.root, in_worktree(loop.terms.scope, worktree)
    # Processes are known by their loop's id, so no two worktrees may have the same.
    name = f"{loop.id[:-4]}{(int(loop.id[-4:], 16) + number) % 0x10000:04x}"
    copy = for_worktree(replace(loop, id=name), with_records(loop, loop.terms.but(scope=scope)))
    files, head = scan(scope), read_head(root)[0]
    tree = Snapshots(project).take(files)
    saved = Snapshots(project).entries(tree).keys()
    start = loop.start.but(
        ignored_tree=save_ignored(project, scope),
        ignored_at=time.time(),
        ignored_settings=ignored_settings(scope, files),
        unsaved_protected=unsaved_protected(
            root,
            loop.terms.criteria.protect,
            saved,
            sorted(files.files.keys() - saved),
            protects_any_case(root, scope.ignore),
        ),
    )
    brought = dict.fromkeys(worktree.brought, "")
    base = Base(commit=head.commit, tree=tree, steering=brought)
    host = loop.host.but(
        crew=None,
        assignment=Assignment(origin=loop.terms.scope.root, loop=loop.id, base=base, installed=tree),
    )
    commits = Commits(tree=tree, accepted=tree, work=tree, head=head.commit, subject=loop.commits.subject)
    copy = with_records(copy, host, start, copy.work.but(head=head, settled_tree=tree))
    copy = with_run(
        copy,
        environment=worktree.environment,
        prepared=worktree.prepared,
        commits=commits,
        left_tree=tree,
        found=None,
    )
    own.create(copy := transitions.end(copy, "interrupted", "it has no job yet", time.time()))
    return copy


def in_worktree(scope: Scope, worktree: Worktree) -> Scope:
    """Return the scope as a loop would have it that was started in the worktree, with its variables."""
    own = worktree.environment
    active = {name: own[name] for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT") if name in own}
    with with_variables(own):
        python = shell_python() if "PATH" in own else scope.shell_python
    return scope.but(
        root=str(worktree.root),
        python=worktree.python,
        shell_python=python,
        shell_python_path=own.get("PYTHONPATH", scope.shell_python_path),
        shell_path=own.get("PATH", scope.shell_path),
        shell_variables=scope.shell_variables | active,
    )


def give_up(store: Store, loop: Loop, job: Job, why: str) -> Loop:
    """End a job whose work will not land. A checkpoint keeps that work."""
    name = keep_work(store, loop, job, "unlanded")
    kept = f'{GIVEN_UP}"{shorten(job.task or "the task", 100)}" has not landed, since {why}.'
    note = name and f"{kept} `loopctl checkpoint show {name}` shows it."
    return record(store, loop, job_transitions.drop_job, job.id, note)


def clear_worktrees(store: Store, loop: Loop | None, *, why: str = "") -> Loop | None:
    """Remove the worktrees that no job needs any more. No job's process may be running.

    Every job is given up if the loop is over, or if `why` says that it will not go on.
    """
    if loop and loop.host.crew:
        with store.deciding():
            loop = finish_landing(store, store.reload(loop) or loop)
        if why := why or (f"the loop is {loop.status.state}" if loop.is_over else ""):
            for job in loop.jobs.values():
                loop = give_up(store, loop, job, why)
        if (agenda := loop.results.standing.agenda) and agenda.has_unjudged_writes:
            with store.deciding():
                loop = take_in_plan(store, store.reload(loop) or loop)
        for job in loop.jobs:
            loop = record(store, loop, job_transitions.leave_waiting, job, time.time())
    shutil.rmtree(checkers_root(store.project.root), ignore_errors=True)
    needed = {job.worktree for job in loop.jobs.values()} if loop else set[int]()
    for number in worktree_numbers(store.project) - needed:
        remove(store.project, number)
    return loop


def worktree_numbers(project: Project) -> set[int]:
    """Return the numbers of the jobs' worktrees, with those whose folder the user or a kill has removed."""
    states = set(project.home.glob("jobs/job-*"))
    numbers = {int(text) for state in states if (text := state.name.split("-")[1]).isdecimal()}
    known = {number for number in numbers if worktree_store(project, number).project.state in states}
    return known | job_numbers(project.root)


def clear_after_runner(store: Store, *, why: str = "") -> Loop | None:
    """Clear the worktrees of a loop that has no runner to do it. Return the latest loop."""
    if not (loop := store.load()) or not loop.host.crew or runner_lock.is_present(store.folder(loop.id)):
        return loop
    busy = "a killed `loopctl run` is still being cleared up. Retry in a moment."
    with lock(store.project.state / "warden.lock", _CLEAN_UP_SECONDS, if_busy=busy):
        return clear_worktrees(store, loop, why=why)


def remove(project: Project, number: int) -> None:
    own = Project(job_root(project.root, number), project.home)
    if own.state.is_dir():
        # The process that cleans up after a killed job may still be at it.
        with (
            contextlib.suppress(TimeoutError, LoopctlError),
            lock(own.state / "warden.lock", _CLEAN_UP_SECONDS),
        ):
            own.beacon.unlink(missing_ok=True)
    # A worktree with no copy of the loop is never used again, however much of it a kill leaves.
    (own.state / "latest").unlink(missing_ok=True)
    remove_worktree(project.root, own.root)
    shutil.rmtree(own.state, ignore_errors=True)
