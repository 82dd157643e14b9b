"""Registers the plugin that this package carries with Claude Code, through its own commands."""

import contextlib
import json
import shlex
import shutil
import sys
from pathlib import Path

import loopctl
from loopctl.errors import LoopctlError
from loopctl.printing import shorten
from loopctl.workspace import processes
from loopctl.workspace.project import state_home
from loopctl.workspace.store import Store, signalled_projects

_MARKETPLACE = "loopctl"
PLUGIN = f"loopctl@{_MARKETPLACE}"
_PARTS = (".claude-plugin", "hooks", "skills")


def plugin_folder() -> Path:
    return state_home() / "plugin"


def plugin_source() -> Path:
    package = Path(loopctl.__file__).parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def install() -> None:
    claude, target = _client(), plugin_folder()
    source = plugin_source()
    state_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.rmtree(target, ignore_errors=True)
    for part in _PARTS:
        shutil.copytree(source / part, target / part)
    launcher = target / "bin/loopctl"
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -E -P -m loopctl "$@"\n')
    launcher.chmod(0o755)
    _plugin_command(claude, "marketplace", "add", str(target))
    # Or Claude Code would keep its cached copy of the same version. This fails if there is none.
    with contextlib.suppress(LoopctlError):
        _plugin_command(claude, "uninstall", PLUGIN)
    _plugin_command(claude, "install", PLUGIN)
    # Sessions that are open go on with the hooks that they loaded, which may not know how to.
    for project, _ in signalled_projects(state_home()):
        with contextlib.suppress(LoopctlError):
            Store(project).renew_beacon()


def uninstall() -> bool:
    """Remove the plugin, and tell whether there was one. Past loops are kept."""
    claude = _client()
    listed = json.loads(_plugin_command(claude, "marketplace", "list", "--json"))
    registered = any(entry.get("name") == _MARKETPLACE for entry in listed)
    if registered:
        # This uninstalls the marketplace's plugins too.
        _plugin_command(claude, "marketplace", "remove", _MARKETPLACE)
    shutil.rmtree(plugin_folder(), ignore_errors=True)
    return registered


def _client() -> str:
    if found := shutil.which("claude"):
        return found
    raise LoopctlError("the `claude` command was not found. Install Claude Code, or put it on PATH.")


def _plugin_command(claude: str, *arguments: str) -> str:
    result = processes.run([claude, "plugin", *arguments], Path.home(), 120, errors_apart=True)
    if result.code != 0:
        said = shorten(" ".join((result.errors or result.output).split()), 400) or "no answer"
        command = shlex.join(["claude", "plugin", *arguments])
        raise LoopctlError(f"`{command}` failed ({said}). Put that right, and retry.")
    return result.output
