"""Looks at everything in turn. A fault in one part is a finding, and the other parts go on."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from loopctl.checks.check import Progress
from loopctl.doctor.agent import examine_agent
from loopctl.doctor.checkers import examine_checkers
from loopctl.doctor.diagnosis import Diagnosis, Level, from_message
from loopctl.doctor.interpreter import examine_interpreter
from loopctl.doctor.plugin import examine_plugin
from loopctl.doctor.storage import examine_beacons, examine_git, examine_loop, examine_state_folder
from loopctl.doctor.suite import examine_tests
from loopctl.errors import LoopctlError, explain
from loopctl.loop.setup import make_scope
from loopctl.model.loop import Loop
from loopctl.printing import counting
from loopctl.runner.prompts import read_prompt
from loopctl.settings.loading import Settings, load_settings, project_file, user_settings_file, validate
from loopctl.tasks.formats import open_plan
from loopctl.workspace.project import Project, find_project, state_home
from loopctl.workspace.store import Store
from loopctl.workspace.tree import in_scope, scan


def examine(folder: Path, flags: Mapping[str, object], progress: Progress) -> Iterator[Diagnosis]:
    has_git = shutil.which("git") is not None
    project = find_project(folder) if has_git else Project(folder, state_home())
    settings, read = _settings(project, folder, flags)

    last = _latest(project)
    is_chosen = not settings.model_fields_set.isdisjoint({"agent", "agent_command"})
    last_agent = last.host.run.agent.name if last and last.host.run else None
    # With nothing to go by, a user is taken to loop inside Claude Code.
    for_sessions = not last.host.run if last else not is_chosen
    wants_agent = is_chosen or last_agent in (None, settings.agent)
    for_run = wants_agent and settings.agent == "claude" and not settings.agent_command
    helpers = (settings.fallback, settings.escalate, settings.reviewer)
    as_helper = any(name and name.partition(":")[0] == "claude" for name in helpers)

    progress("Asking Claude Code")
    plugin = examine_plugin(project, folder, for_sessions=for_sessions, for_run=for_run, as_helper=as_helper)
    yield from _catch_faults("claude", plugin, "problem" if for_sessions or for_run else "warning")
    agent = _catch_faults("agent", examine_agent(settings, folder, is_wanted=wants_agent))
    # The built-in agent reads the settings too, and would only repeat what is wrong with them.
    yield from (found for found in agent if found.text != read.text)
    yield from _catch_faults("state", examine_state_folder(project))
    yield from _catch_faults("state", examine_beacons(project))
    yield from _catch_faults("loop", examine_loop(project))
    yield read
    if has_git:
        yield from _catch_faults("git", examine_git(project, folder))
        yield from _catch_faults("project", _examine_project(project, folder, settings, progress))
    else:
        text = "git was not found, and no project can be looked at without it"
        yield Diagnosis("git", "problem", text, "Install it, and put it on PATH.")


def _settings(project: Project, folder: Path, flags: Mapping[str, object]) -> tuple[Settings, Diagnosis]:
    """Load the settings. A wrong flag is raised. A wrong file is a finding, and only the flags apply."""
    try:
        load_settings(project.root, folder, {})
    except (LoopctlError, OSError) as error:
        return validate(flags), from_message("settings", "problem", explain(error))
    files = [file for file in (project_file(project.root, folder), user_settings_file()) if file]
    text = " over ".join(str(file).removeprefix(f"{project.root}/") for file in files if file.is_file())
    found = Diagnosis("settings", "ok", text or "no file, so the defaults apply")
    return load_settings(project.root, folder, flags), found


def _latest(project: Project) -> Loop | None:
    # `examine_loop` reports the damage.
    with contextlib.suppress(LoopctlError, OSError):
        return Store(project).load()
    return None


def _examine_project(
    project: Project, folder: Path, settings: Settings, progress: Progress
) -> Iterator[Diagnosis]:
    progress("Looking at the project")
    scope = make_scope(project.root, folder, settings)
    paths = in_scope(scope, tree := scan(scope))
    yield from _catch_faults("python", examine_interpreter(scope, paths))
    is_needed = settings.zero_errors or settings.zero_warnings or settings.no_new_errors
    yield from _catch_faults("checker", examine_checkers(scope, tree, progress, is_needed=is_needed))
    yield from _catch_faults("tests", examine_tests(scope, settings, paths))
    yield from _catch_faults("prompt", _prompt(folder, settings))
    yield from _catch_faults("plan", _plan(folder, settings))


def _prompt(folder: Path, settings: Settings) -> Iterator[Diagnosis]:
    if name := settings.prompt_file:
        read_prompt(folder, os.path.expanduser(name))
        yield Diagnosis("prompt", "ok", name)


def _plan(folder: Path, settings: Settings) -> Iterator[Diagnosis]:
    if name := settings.plan:
        still_open = sum(task.is_open for task in open_plan(folder, name).read())
        yield Diagnosis("plan", "ok", f"{name}, with {counting(still_open, 'open task')}")


def _catch_faults(topic: str, found: Iterable[Diagnosis], level: Level = "problem") -> Iterator[Diagnosis]:
    try:
        yield from found
    except Exception as error:
        yield from_message(topic, level, explain(error))
