"""`loopctl agent`."""

import importlib.util
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loopctl.cli import options
from loopctl.errors import LoopctlError, UsageError
from loopctl.views.console import say_result

if TYPE_CHECKING:
    from loopctl.agent.model_choice import Choice
    from loopctl.agent.sessions import Session
    from loopctl.settings.loading import Settings

_LIKE_AN_ID = re.compile(r"[\d-]{4,}[0-9a-f]*|[0-9a-f]{4}|")
# The flags that are no settings, besides those that `agent` takes by name.
_DIRECT = (
    "workspace",
    "context",
    "new_session",
    "dry_run",
    "no_confirm",
    "verbose",
    "loop_session",
    "read_only",
)
_AFRESH = ("new_session", "loop_session", "dry_run", "read_only")


@click.command(params=[*options.AGENT, options.OUTPUT, options.JSON])
@click.argument("prompt", required=False, default="")
def agent(prompt: str, resume: str | None, check: bool, output: str, as_json: bool, **values: Any) -> int:
    """Have the built-in agent do one job.

    It needs nothing but an API key. PROMPT may be - for standard input.
    """
    from loopctl.agent import session_choice
    from loopctl.agent.output import Output
    from loopctl.agent.sessions import Corrupt, Sessions
    from loopctl.workspace.keys import withhold_keys
    from loopctl.workspace.project import state_home
    from loopctl.workspace.text import decode_document

    withhold_keys()
    own = {name: values.pop(name) for name in _DIRECT}
    flags = options.with_provider(options.given(values))
    if resume is not None and not prompt and not _LIKE_AN_ID.fullmatch(resume):
        prompt, resume = resume, ""
    if resume is not None and own["new_session"]:
        raise UsageError("there is both --resume and --new-session. Give one of them.")
    workspace, sessions = Path(os.path.expanduser(own["workspace"] or ".")).resolve(), Sessions(state_home())
    if not workspace.is_dir():
        raise UsageError(f"--workspace {own['workspace']} is not a folder. Check the path.")
    settings, as_json = _settings(workspace, flags, None), as_json or output == "json"
    if check:
        choice = _choose(settings)
        document = {"provider": choice.provider, "model": choice.model, "has_key": bool(choice.key)}
        key = "Its key is set, and was not tried." if choice.key else "It is sent no key."
        say_result(as_json, document, f"The settings are valid: {choice.describe()}. {key}")
        return 0
    screen = Output(as_json=as_json, is_verbose=own["verbose"], is_attended=prompt != "-")
    typed = sys.stdin.buffer.read() if prompt == "-" else prompt.encode(errors="surrogateescape")
    prompt = decode_document(typed).strip()

    past = None
    if resume is not None:
        name = session_choice.choose_session(sessions, workspace, resume)
        try:
            past = sessions.load(name)
        except Corrupt:
            prompt = session_choice.start_afresh(sessions, name, prompt, screen)
    elif settings.session.auto_resume and not any(own[name] for name in _AFRESH):
        past = session_choice.offer_last_session(sessions, workspace, screen)
    if past:
        if own["workspace"] and str(workspace) != past.workspace:
            raise UsageError(f"session {past.id} works in {past.workspace}. Leave out --workspace.")
        settings = _settings(workspace := Path(past.workspace), flags, past)
    elif not prompt:
        example = 'loopctl agent "Fix the failing test"'
        raise UsageError(f"there is no prompt. Say what is to be done, as in {example}.")
    choice = _choose(settings)

    from loopctl.agent.job import Job, run_job

    resumed, asks, in_loop = past.id if past else "", not own["no_confirm"], own["loop_session"] or ""
    job = Job(workspace, prompt, choice, settings, own["context"], resumed, own["dry_run"], asks, in_loop)
    job = replace(job, is_read_only=own["read_only"])
    try:
        return run_job(job, sessions, screen)
    except Corrupt:
        prompt = session_choice.start_afresh(sessions, resumed, prompt, screen)
        return run_job(replace(job, prompt=prompt, resumed=""), sessions, screen)


def _settings(workspace: Path, flags: dict[str, Any], past: "Session | None") -> "Settings":
    from loopctl.settings.loading import load_settings
    from loopctl.workspace.project import find_project

    flags, root = dict(flags), find_project(workspace, past_loops=False).root
    is_automatic, stored = flags.pop("auto_checkpoint", False), load_settings(root, workspace, {})
    if past and "provider" not in flags:
        provider = past.provider if past.has_key else None
        flags = {"provider": provider, "model": past.model, "base_url": past.base_url} | flags
    settings = load_settings(root, workspace, flags)
    changes: dict[str, object] = {"allow_command": (*stored.allow_command, *flags.get("allow_command", ()))}
    # A model or server in the settings is for the provider or agent that is named there.
    is_ours = stored.provider or stored.base_url or stored.agent == "builtin"
    if not is_ours or stored.provider not in (None, settings.provider):
        changes |= {name: flags.get(name) for name in ("model", "base_url")}
    if is_automatic:
        changes["checkpoints"] = settings.checkpoints.model_copy(update={"auto": True})
    return settings.model_copy(update=changes)


def _choose(settings: "Settings") -> "Choice":
    from loopctl.agent.model_choice import choose

    choice = choose(settings.provider, settings.model, settings.base_url)
    if importlib.util.find_spec("pydantic_ai") is None:
        raise LoopctlError(
            "the built-in agent is an extra. Install loopctl again, as `pipx install --force '.[agent]'`."
        )
    return choice
