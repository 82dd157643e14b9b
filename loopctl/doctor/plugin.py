"""Whether Claude Code has the plugin, and runs its hooks."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from loopctl import __version__
from loopctl.doctor.client import Client, ClientSettings, Plugin
from loopctl.doctor.diagnosis import Diagnosis, Level
from loopctl.hosts.claude.install import PLUGIN, plugin_folder, plugin_source
from loopctl.workspace import processes
from loopctl.workspace.project import Project

# The first release in which a Stop hook's additionalContext continues the turn.
_OLDEST = (2, 1, 163)
_TESTED = (2, 1, 358)
_RIVALS = ("ralph-loop", "ralph-wiggum")
_RIVALS_LOOP = ".claude/ralph-loop.local.md"
_REINSTALL = "Run `loopctl install`, and restart Claude Code."


def examine_plugin(
    project: Project, folder: Path, *, for_sessions: bool, for_run: bool, as_helper: bool
) -> Iterator[Diagnosis]:
    """Check Claude Code and the plugin. A fault is a problem only for the way in which the user loops."""
    if_needed: Level = "problem" if for_sessions else "warning"
    if_used: Level = "problem" if for_sessions or for_run else "warning"
    if not (program := shutil.which("claude")) and not (for_sessions or for_run or as_helper):
        yield Diagnosis("claude", "ok", "Claude Code was not found, and is not needed for your agent")
        return
    if not program:
        remedy = "Install it, or put it on PATH. `loopctl run` with another --agent needs none."
        yield Diagnosis("claude", if_needed, "Claude Code was not found", remedy)
        return
    client = Client(os.path.abspath(program), folder)
    yield _examine_version(client, version := client.version(), if_used)
    if version < _OLDEST:
        return
    settings = ClientSettings(project.root, folder)
    for file, fault in settings.broken.items():
        yield Diagnosis("claude", "warning", f"{file} is not valid JSON ({fault})", "Correct that file.")
    plugins = client.plugins()
    ours = max((p for p in plugins if p.name == "loopctl"), key=lambda p: p.enabled, default=None)
    if fault := _fault(ours, settings):
        yield Diagnosis("plugin", if_needed, *fault)
    elif ours:
        yield Diagnosis("plugin", "ok", f"{ours.id} {__version__}, in {ours.folder}")
    for rival in (p for p in plugins if p.name in _RIVALS and p.enabled):
        remedy = f"Run `claude plugin disable {rival.id}`."
        if (folder / _RIVALS_LOOP).exists():
            text = f"{rival.id} is enabled too, and has a loop in {_RIVALS_LOOP} that no verdict can end"
            yield Diagnosis("plugin", if_used, text, f"{remedy} Delete that file.")
        else:
            text = f"{rival.id} is enabled too. A loop of its own would override loopctl's verdicts"
            yield Diagnosis("plugin", "warning", text, remedy)
    if not fault or for_run:
        yield _examine_hooks(client, plugin_source() if fault else None, project, settings, if_used)


def _examine_version(client: Client, version: tuple[int, ...], level: Level) -> Diagnosis:
    name, remedy = f"Claude Code {_dotted(version)}", "Run `claude update`."
    if version < _OLDEST:
        return Diagnosis("claude", level, f"{name} is too old: the hooks need {_dotted(_OLDEST)}", remedy)
    if version < _TESTED:
        return Diagnosis("claude", "warning", f"{name} is older than the tested {_dotted(_TESTED)}", remedy)
    return Diagnosis("claude", "ok", f"{name}, at {client.program}")


def _fault(plugin: Plugin | None, settings: ClientSettings) -> tuple[str, str] | None:
    """Return the cause and the remedy, if the plugin cannot work."""
    if plugin is None:
        return "not installed, so loops run only with `loopctl run`", _REINSTALL
    if not plugin.enabled:
        if file := settings.source(False, "enabledPlugins", plugin.id):
            return f"disabled in {file}", f'Set "{plugin.id}" to true there.'
        return "disabled", f"Run `claude plugin enable {plugin.id}`."
    if plugin.errors:
        return f"Claude Code cannot load it ({plugin.errors[0]})", _REINSTALL
    is_our_copy = plugin.id == PLUGIN and plugin.folder.resolve() == plugin_folder().resolve()
    update = _REINSTALL if is_our_copy else f"Run `claude plugin update {plugin.id}`, or upgrade the package."
    if (version := plugin.folder_version or plugin.version) != __version__:
        return f"it has version {version}, and this package has {__version__}", update
    if _own_files(plugin.folder) != _own_files(plugin_source()):
        return f"the hooks or skills in {plugin.folder} are not this package's", update
    # Any other launcher might build an environment first.
    launcher = ["/bin/sh", str(plugin.folder / "bin/loopctl"), "--version"]
    if is_our_copy and processes.run(launcher, plugin.folder, 60).output.split()[-1:] != [__version__]:
        return "the Python environment that installed it is gone, or has another loopctl", _REINSTALL
    return None


def _own_files(folder: Path) -> list[bytes]:
    files = [folder / "hooks/hooks.json", folder / "hooks/hook.sh", *sorted(folder.glob("skills/*/SKILL.md"))]
    return [file.read_bytes() for file in files if file.is_file()]


def _examine_hooks(
    client: Client, own_copy: Path | None, project: Project, settings: ClientSettings, level: Level
) -> Diagnosis:
    if (home := client.state_folder_of_hooks(own_copy)) is None:
        return Diagnosis("hooks", level, *_why_silent(settings))
    if (client.folder / home).resolve() != project.home.resolve():
        remedy = "Take LOOPCTL_HOME and XDG_STATE_HOME out of `env` in its settings, or set them here too."
        return Diagnosis("hooks", level, f"Claude Code looks for loops in {home}, not {project.home}", remedy)
    whose = "the copy that `loopctl run` loads" if own_copy else "the plugin"
    return Diagnosis("hooks", "ok", f"Claude Code ran a hook of {whose}, with no model request")


def _why_silent(settings: ClientSettings) -> tuple[str, str]:
    for key in ("disableAllHooks", "allowManagedHooksOnly"):
        if file := settings.source(True, key):
            return f"none ran: {key} is set in {file}", "Take it out of that file."
    if os.environ.get("CLAUDE_CODE_SIMPLE"):
        return "none ran: CLAUDE_CODE_SIMPLE is set, which means --bare", "Unset it."
    remedy = "Look at /hooks in `claude --debug`. A wrapper's --bare or an organisation's policy can do this."
    return "none ran in a session that was started here", remedy


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
