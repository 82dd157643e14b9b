"""Tells a command that the user typed from one that an agent, a test or a check has run."""

import os
from pathlib import Path

import psutil

from loopctl.errors import LoopctlError
from loopctl.hosts.claude.payload import client_pid
from loopctl.model.loop import Loop
from loopctl.workspace.inspection import if_readable
from loopctl.workspace.processes import has_mark, mark_of
from loopctl.workspace.project import Project, job_numbers, job_root
from loopctl.workspace.store import Store

_SESSION = "CLAUDE_CODE_SESSION_ID"
_THE_USERS = "that is the user's decision, not the agent's."


def refuse_all_but_the_user(store: Store, verb: str) -> None:
    """Raise unless the command comes from a terminal of the user's own. The loop need not be running."""
    if not (loop := store.load()):
        return
    family = _with_ancestors(os.getpid())
    is_in_session = _SESSION in os.environ or any(_is_of_its_session(process, loop) for process in family)
    if _is_of_its_run(family, store, loop) or any(_is_measuring(process, store) for process in family[1:]):
        raise LoopctlError(f"{_THE_USERS} If you cannot go on, say why.")
    if is_in_session:
        raise LoopctlError(
            f"{_THE_USERS} A session's shell is the agent's too, so the user types /loopctl:{verb} "
            "there, or gives this command in another terminal."
        )
    _refuse_in_a_worktree(loop)


def is_the_loops_agent(store: Store) -> bool:
    """Tell whether the command comes from the loop's agent or its checks. Another session is not that."""
    if not (loop := store.load()):
        return False
    family = _with_ancestors(os.getpid())
    is_in_its_session = loop.belongs_to(os.environ.get(_SESSION)) or any(
        _is_of_its_session(p, loop) for p in family
    )
    return (
        is_in_its_session
        or _is_of_its_run(family, store, loop)
        or any(_is_measuring(p, store) for p in family[1:])
    )


def refuse_a_runs_agent(store: Store) -> None:
    """Raise if a running loop's agent gave this command. In a session, the guard asks the user instead."""
    loop = store.load()
    is_running = loop and (loop.status.state == "running" or loop.host.assignment)
    if loop and is_running and _is_of_its_run(_with_ancestors(os.getpid()), store, loop):
        raise LoopctlError(f"{_THE_USERS} If you cannot go on, say why.")
    _refuse_in_a_worktree(loop)


def refuse_the_loops_agent(store: Store) -> None:
    if is_the_loops_agent(store):
        raise LoopctlError(f"{_THE_USERS} The user gives it in another terminal.")
    _refuse_in_a_worktree(store.load())


def refuse_an_agents_client(store: Store) -> None:
    """Raise if a slash command comes from a client that the loop's agent has started."""
    if loop := store.load():
        above = _with_ancestors(pid) if (pid := client_pid()) else []
        if _is_of_its_run(_with_ancestors(os.getpid()), store, loop) or any(
            _is_of_its_session(p, loop) for p in above
        ):
            raise LoopctlError(_THE_USERS)


def _refuse_in_a_worktree(loop: Loop | None) -> None:
    """A decision would be lost on a job's working copy of the loop."""
    if loop and (assignment := loop.host.assignment):
        raise LoopctlError(f"this folder is a job's worktree. Give this command in {assignment.origin}.")


def _with_ancestors(pid: int) -> list[psutil.Process]:
    """A child may have cleared its own environment."""
    with if_readable():
        return [process := psutil.Process(pid), *process.parents()]
    return []


def _is_of_its_run(family: list[psutil.Process], store: Store, loop: Loop) -> bool:
    return any(has_mark(process, mark_of(name)) for name in _ids_in_run(store, loop) for process in family)


def _ids_in_run(store: Store, loop: Loop) -> set[str]:
    """Return the loop's id and, with jobs, those of the user's loop and all its working copies."""
    assignment, home = loop.host.assignment, store.project.home
    if not (assignment or loop.host.crew):
        return {loop.id}
    root = Path(assignment.origin) if assignment else store.project.root
    copies = (Store(Project(job_root(root, number), home)).load() for number in job_numbers(root))
    return {assignment.loop if assignment else loop.id, *(copy.id for copy in copies if copy)}


def _is_of_its_session(process: psutil.Process, loop: Loop) -> bool:
    with if_readable():
        return loop.host.owner is not None and process.environ().get(_SESSION) == loop.host.owner.session
    return False


def _is_measuring(process: psutil.Process, store: Store) -> bool:
    """Tell whether the process is loopctl at work on this project, as `verify` and the daemon are."""
    with if_readable():
        program, *words = process.cmdline() or [""]
        script = next((Path(word).name for word in words if not word.startswith("-")), "")
        if "python" in Path(program).name.lower() and script in ("loopctl", "loopctl.cli.daemon"):
            return str(store.project.root) in words or Path(process.cwd()).is_relative_to(store.project.root)
    return False
