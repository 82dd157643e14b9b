"""Starting and resuming, from flags: the same for a command and for a slash command."""

import contextlib
import os
import sys
import time
from os.path import expanduser
from pathlib import Path
from typing import Any

from loopctl.checks.check import Progress, quietly
from loopctl.daemon.client import Daemon
from loopctl.errors import LoopctlError, UsageError
from loopctl.hosts.claude.payload import client_pid
from loopctl.loop import lifecycle, run_transitions, transitions
from loopctl.loop.abandon import Abandoned
from loopctl.loop.advance import Response, advance
from loopctl.loop.concluding import conclude
from loopctl.loop.planning import folder_of
from loopctl.loop.recording import record
from loopctl.loop.start import start
from loopctl.loop.task_claims import claim_next
from loopctl.messages.status import title
from loopctl.model.loop import Loop, Owner
from loopctl.model.run import Agent, Run
from loopctl.settings.loading import Settings, load_settings, validate
from loopctl.workspace.project import find_project
from loopctl.workspace.store import Store
from loopctl.workspace.text import decode_document

_REVIEWER_FLAGS = ("reviewer", "reviewer_model", "reviewer_command", "no_reviewer")


def calling_session() -> Owner | None:
    """Return the session whose shell runs this command, if any does."""
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    return lifecycle.owner_for(session, client_pid()) if session else None


def start_loop(
    folder: Path, flags: dict[str, Any], owner: Owner | None, progress: Progress = quietly
) -> tuple[Store, Loop]:
    folder = folder.resolve()
    store = Store(find_project(folder, past_loops=False))
    text, file = flags.pop("task", None), flags.pop("task_file", None)
    settings = load_settings(store.project.root, folder, flags)
    task = "" if text is None and file is None and settings.plan else read_task(text, file, folder)
    reviewer, servers = _reviewer(settings, None, folder), Daemon(store.project)
    if (last := lifecycle.latest(store)) and last.host.crew:
        from loopctl.landing.worktrees import clear_after_runner

        clear_after_runner(store, why="a new loop was started")
    loop = start(store, folder, task, settings, servers, owner=owner, progress=progress, reviewer=reviewer)
    return store, claim_next(store, loop)


def cancel_loop(store: Store) -> Loop | None:
    """Cancel the loop, and return it. Return None if there was nothing to cancel."""
    cancelled = lifecycle.cancel(store)
    if not (loop := cancelled or store.load()) or not loop.host.crew:
        return cancelled
    from loopctl.landing.worktrees import clear_after_runner

    # Also if it was over already: a kill may have come before its worktrees were removed.
    loop = clear_after_runner(store)
    return cancelled and loop


def _reviewer(settings: Settings, usual: Agent | None, folder: Path) -> Agent | None:
    """Return the reviewer that the settings name, if they name one, having checked that it can start."""
    if not settings.names_a_reviewer:
        return None
    from loopctl.runner.reviewer.choice import choose_reviewer, refuse_unless_it_can_start

    if reviewer := choose_reviewer(settings, usual):
        refuse_unless_it_can_start(reviewer, folder)
    return reviewer


def _resume(store: Store, owner: Owner | None, flags: dict[str, Any]) -> Loop:
    """Resume the loop, with the limits and the reviewer that the flags give."""
    stopped, chosen = store.load(), {name: flags[name] for name in flags.keys() & _REVIEWER_FLAGS}
    if not (stopped and chosen):
        return lifecycle.resume(store, owner, raised_limits(flags))
    usual = stopped.terms.reviewer or (stopped.host.run and stopped.host.run.agent)
    reviewer = _reviewer(validate(chosen), usual, store.project.root)
    loop = lifecycle.resume(store, owner, raised_limits(flags))
    return record(store, loop, transitions.change_reviewer, reviewer)


def resume_loop(store: Store, flags: dict[str, Any], owner: Owner | None) -> Loop:
    """Resume a loop in a session. One of `loopctl run`, and its flags, are refused.

    A loop that waited only for approvals may have ended by the time that this returns.
    """
    if (loop := store.load()) and loop.host.run:
        raise LoopctlError(f"{title(loop)} belongs to `loopctl run`. Give `loopctl resume` in a terminal.")
    if flag := next(
        (name for name in flags if name not in ("max_iterations", "max_time", *_REVIEWER_FLAGS)), None
    ):
        raise UsageError(f"--{flag.replace('_', '-')} is only for a loop of `loopctl run`. Leave it out.")
    loop = _resume(store, owner, flags)
    if loop.work.unreviewed_tree:
        from loopctl.runner.reviewer.reviewing import review

        loop, _ = advance(store, loop, Response(loop.work.unreviewed_words), Daemon(store.project), review)
        return claim_next(store, loop)
    with contextlib.suppress(Abandoned):
        loop = conclude(store, loop)
    if limit := loop.limit_reached(time.time()):
        lifecycle.halt(store, *limit)
    return claim_next(store, store.reload(loop) or loop)


def resume_run(store: Store, run: Run, flags: dict[str, Any]) -> Loop:
    from loopctl.landing.worktrees import worktree_numbers
    from loopctl.runner.agents import refuse_unenforceable_caps, withhold_keys_for
    from loopctl.runner.stand_ins import refuse_unless_stand_ins_can_start, with_stand_ins

    withhold_keys_for(run.agent)
    settings = validate(flags)
    refuse_unenforceable_caps(run.agent, settings.max_cost, settings.max_tokens)
    loop, tools = store.load(), tuple(dict.fromkeys([*run.agent.allowed_tools, *settings.allow_tool]))
    run = with_stand_ins(
        run.but(agent=run.agent.but(allowed_tools=tools)), settings, loop and loop.terms.limits
    )
    if loop and loop.status.state == "complete" and (loop.undelivered or worktree_numbers(store.project)):
        return loop
    refuse_unless_stand_ins_can_start(run, folder_of(loop.terms.scope) if loop else store.project.root)
    if loop and "jobs" in flags and settings.jobs > 1 and not loop.host.crew:
        raise UsageError(
            f"{title(loop)} works in your own folder, with one job. "
            f"Leave out --jobs, or start a new loop with `loopctl run --jobs {settings.jobs}`."
        )
    loop = with_jobs(store, _resume(store, lifecycle.runner(), flags), flags)
    return record(store, loop, run_transitions.change_agents, run.agent, run.fallback, run.escalate)


def with_jobs(store: Store, loop: Loop, flags: dict[str, Any]) -> Loop:
    """Let a running loop that has jobs go on with as many as the flags give."""
    if "jobs" not in flags or loop.status.state != "running":
        return loop
    from loopctl.loop.job_transitions import change_size

    return record(store, loop, change_size, validate({"jobs": flags["jobs"]}).jobs)


def raised_limits(flags: dict[str, Any]) -> dict[str, float]:
    """Return the limits that the flags give, by their names in `Limits`."""
    names = [name for name in ("max_iterations", "max_time", "max_cost", "max_tokens") if name in flags]
    settings = validate({name: flags[name] for name in names})
    return {"max_seconds" if name == "max_time" else name: getattr(settings, name) for name in names}


def commit_subject(flags: dict[str, Any]) -> str | None:
    return validate({name: flags[name] for name in flags.keys() & {"commit_subject"}}).commit_subject


def read_task(text: str | None, file: str | None, folder: Path) -> str:
    if text is not None and file is not None:
        raise UsageError("there is both a task and a --task-file. Give one of them.")
    try:
        if file is None:
            data = _typed_bytes(text or "")
        else:
            data = sys.stdin.buffer.read() if file == "-" else Path(folder, expanduser(file)).read_bytes()
    except OSError as error:
        raise UsageError(f"--task-file {file} cannot be read ({error.strerror}). Check the path.") from error
    if not (task := decode_document(data)).strip():
        raise UsageError('there is no task. Say what the agent is to do, as in --task "Fix all type errors".')
    return task


def typed_text(text: str) -> str:
    """Return the text as it is, unless it was typed in another encoding than UTF-8."""
    try:
        return _typed_bytes(text).decode()
    except UnicodeDecodeError:
        return decode_document(_typed_bytes(text))


def _typed_bytes(text: str) -> bytes:
    """Return the bytes that were typed, even where they are not UTF-8."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")
