"""From flags to a loop that is ready for its first agent."""

import contextlib
import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from loopctl.checks.check import Progress
from loopctl.daemon.client import Daemon
from loopctl.delivery.release import release_files
from loopctl.delivery.worktrees import make_worktree, set_up, steering_names
from loopctl.errors import LoopctlError, UsageError
from loopctl.landing.merge.origin import change_origin
from loopctl.landing.worktrees import clear_worktrees
from loopctl.loop import lifecycle, run_transitions, runner_lock, transitions
from loopctl.loop.approving import refuse_to_pass_over
from loopctl.loop.ownership import take_stock
from loopctl.loop.recording import record
from loopctl.loop.reuse import Servers
from loopctl.loop.setup import make_scope
from loopctl.loop.start import refuse_a_second_loop, start
from loopctl.messages.merge import where_it_works
from loopctl.model.loop import Loop
from loopctl.model.run import Agent, Commits, Run
from loopctl.runner import process_cleanup, prompts
from loopctl.runner.agents import choose_agent, driver_for, refuse_unless_installed
from loopctl.runner.drivers.driver import Invocation
from loopctl.runner.inherited_work import left_work, withdraw_unjudged_ticks, without_left_work
from loopctl.runner.jobs.starting import refuse_unless_jobs_can_run, start_with_jobs
from loopctl.runner.reviewer.asking import Reader
from loopctl.runner.reviewer.choice import choose_reviewer, refuse_unless_it_can_start, uncounted_cost
from loopctl.runner.signals import stop_on_signals
from loopctl.runner.stand_ins import refuse_unless_stand_ins_can_start, with_stand_ins
from loopctl.settings.loading import Settings
from loopctl.tasks.formats import BEADS, DEFAULT_PLAN, usual_plan
from loopctl.workspace.head import is_repository, read_head
from loopctl.workspace.project import Project, find_project, new_id
from loopctl.workspace.store import Store

_ITERATIONS = {False: 50, True: 10}
_NO_SETUP = "--setup is not run: it prepares worktrees, and without --jobs or --worktree there is none."
_NOT_A_REPOSITORY = "This folder is not a git repository, so accepted work is kept in checkpoints only."


@dataclass(frozen=True)
class Launch:
    folder: Path
    task: str
    """Empty where a prompt file or the built-in prompt applies."""
    settings: Settings
    drafts: bool
    skip_permissions: bool
    job: str = ""

    @property
    def has_jobs(self) -> bool:
        return self.settings.jobs > 1 and not self.drafts


def launch(wish: Launch, progress: Progress) -> tuple[Store, Loop]:
    run = _terms(wish)
    os.environ.update(run.environment)
    stop_on_signals()
    with tempfile.TemporaryDirectory() as scratch:
        refuse_unless_installed(run.agent, wish.folder, Path(scratch))
    refuse_unless_stand_ins_can_start(run, wish.folder)
    if reviewer := _reviewer(wish, run):
        refuse_unless_it_can_start(reviewer, wish.folder)
    project = find_project(wish.folder, past_loops=False)
    if wish.has_jobs:
        refuse_unless_jobs_can_run(project.root, wish.folder, wish.settings)
    if not wish.settings.worktree:
        return (store := Store(project)), _start(store, wish, run, Daemon(project), progress)
    if wish.settings.push:
        refuse_to_pass_over(Store(project).load(), pushes=True)
    progress("Making the worktree")
    plan = wish.settings.plan or usual_plan(wish.folder) or DEFAULT_PLAN
    scope = make_scope(project.root, wish.folder, wish.settings.model_copy(update={"python": _python(wish)}))
    worktree = make_worktree(scope, steering_names(plan, run.prompt_file))
    try:
        if setup := wish.settings.setup:
            progress("Running the setup")
            with process_cleanup.watching(find_project(worktree.folder), new_id()) as dismiss_cleanup:
                dismiss_cleanup()
                [worktree] = set_up([worktree], setup, wish.settings.command_timeout)
        os.environ.update(worktree.environment)
        settings = worktree.adapted(wish.settings)
        store = Store(find_project(worktree.folder))
        store.project.make_state_folder()
        change_origin(store.project, branch=read_head(project.root)[0].branch, setup=setup or "")
        wish = replace(wish, folder=worktree.folder.resolve(), settings=settings)
        run = run.but(environment=worktree.environment, prepared=worktree.prepared)
        loop = _start(store, wish, run, Daemon(store.project), progress)
    except BaseException:
        worktree.remove()
        raise
    where = where_it_works(worktree.branch, str(wish.folder))
    return store, record(store, loop, transitions.add_notes, where)


def rehearse(wish: Launch, progress: Progress) -> tuple[str, dict[str, Invocation]]:
    """Return the first prompt and how each agent would start, by its role, from a throwaway loop."""
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(Project(find_project(wish.folder, past_loops=False).root, Path(scratch)))
        alone = replace(wish, settings=wish.settings.model_copy(update={"jobs": 1}))
        loop = _start(store, alone, _terms(wish), Servers(), progress)
        assert loop.host.run
        prompt = prompts.compose(store, loop, loop.host.run, loop.work.tree)
        run, folder, cost = loop.host.run, Path(scratch), wish.settings.max_cost or None
        roles = {"agent": run.agent, "fallback": run.fallback, "escalate": run.escalate}
        starts = {
            role: driver_for(loop, agent, prompt, folder, cost).invocation()
            for role, agent in roles.items()
            if agent
        }
        if reviewer := loop.terms.reviewer:
            starts["reviewer"] = Reader(reviewer, folder).driver("", folder).read_only_invocation()
        return prompt, starts


def _reviewer(wish: Launch, run: Run) -> Agent | None:
    return None if wish.drafts else choose_reviewer(wish.settings, run.agent)


def _terms(wish: Launch) -> Run:
    settings = wish.settings
    if settings.push and settings.no_commit:
        raise UsageError("--push has nothing to push with --no-commit. Give one of them.")
    named = settings.prompt_file and os.path.expanduser(settings.prompt_file)
    file = "" if wish.task else named or prompts.usual_prompt(wish.folder, drafts=wish.drafts)
    agent = choose_agent(settings, skip_permissions=wish.skip_permissions)
    run = Run(
        agent=agent,
        prompt_file=file,
        is_built_in=not wish.task and not file,
        idle_seconds=settings.idle_timeout,
        iteration_seconds=settings.iteration_timeout,
        wait=settings.wait and not wish.drafts,
        notify=settings.notify or "",
        job=wish.job,
        environment={"LOOPCTL_SLOT": "1"},
    )
    return with_stand_ins(run, settings)


def _start(store: Store, wish: Launch, run: Run, servers: Servers, progress: Progress) -> Loop:
    refuse_a_second_loop(store, lifecycle.latest(store), lifecycle.runner())
    # The baseline's tests may leave processes too, and the loop has no id yet.
    with process_cleanup.watching(store.project, new_id()) as dismiss_cleanup:
        if wish.has_jobs:
            loop = _start_with_jobs(store, wish, run, progress)
            dismiss_cleanup()
            return loop
        dismiss_cleanup()
        clear_worktrees(store, store.load(), why="a new loop was started")
        return _start_watched(store, wish, run, servers, progress)


def _start_with_jobs(store: Store, wish: Launch, run: Run, progress: Progress) -> Loop:
    def start_in(own: Store, folder: Path, settings: Settings) -> Loop:
        servers = Daemon(own.project)
        return _start_watched(own, replace(wish, folder=folder, settings=settings), run, servers, progress)

    if (last := store.load()) and left_work(store, last):
        withdraw_unjudged_ticks(last)
    settings = wish.settings.model_copy(update={"python": _python(wish)})
    loop = start_with_jobs(store, wish.folder, settings, run, start_in, progress)
    runner_lock.announce(store.folder(loop.id))
    if last is None:
        return loop
    return record(store, loop, run_transitions.take_over, last, delivers=False, inherits=False, settled="")


def _start_watched(store: Store, wish: Launch, run: Run, servers: Servers, progress: Progress) -> Loop:
    settings, root = wish.settings, store.project.root
    if "max_iterations" not in settings.model_fields_set:
        settings = settings.model_copy(update={"max_iterations": _ITERATIONS[wish.drafts]})
    if is_repository(root) and not settings.no_commit:
        subject = settings.commit_subject or ""
        run = run.but(commits=Commits(tree="", head="", push=settings.push, subject=subject))
    last = lifecycle.latest(store)
    inherits, delivers = left_work(store, last) and not wish.drafts, True
    if last and (inherits or last.undelivered):
        stock = None
        with contextlib.suppress(LoopctlError):
            stock = take_stock(store, release_files(store, last, last.status.ended_at))
        if stock and not stock.obstacle:
            last = stock.loop
        else:
            # On another branch, what it left is the user's.
            inherits = delivers = False
    if last and inherits:
        withdraw_unjudged_ticks(last)
    reviewer = _reviewer(wish, run)
    notes = [] if is_repository(root) or settings.no_commit else [_NOT_A_REPOSITORY]
    notes += [_NO_SETUP] if settings.setup and not (settings.worktree or wish.has_jobs) else []
    loop = start(
        store,
        wish.folder,
        prompts.read_prompt(wish.folder, run.prompt_file) if run.prompt_file else wish.task,
        settings,
        servers,
        owner=lifecycle.runner(),
        progress=progress,
        run=run,
        draft=_draft(wish, run) if wish.drafts else None,
        notes=[*notes, *uncounted_cost(reviewer, settings)],
        reviewer=reviewer,
    )
    runner_lock.announce(store.folder(loop.id))
    if last is None:
        return loop
    settled = without_left_work(store, loop, last) if inherits else ""
    return record(
        store, loop, run_transitions.take_over, last, delivers=delivers, inherits=inherits, settled=settled
    )


def _draft(wish: Launch, run: Run) -> str:
    name = wish.settings.plan or DEFAULT_PLAN
    if name == BEADS or name.lower().endswith(".json"):
        raise UsageError(f"`run plan` writes Markdown, which {name} is not. Give --plan {DEFAULT_PLAN}.")
    if run.is_built_in and not any(path.is_file() for path in (wish.folder / "specs").rglob("[!.]*")):
        raise UsageError("there is nothing in specs/ to plan from. Write a spec there, or give --task TEXT.")
    return name


def _python(wish: Launch) -> str | None:
    given = wish.settings.python
    return str(wish.folder / given) if given and (wish.folder / given).exists() else given
