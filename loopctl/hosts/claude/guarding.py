"""PreToolUse: puts Claude Code's tool calls to the guard."""

import os
from collections.abc import Mapping
from functools import partial

import psutil

from loopctl.guard.calls import ALLOW, Call, Decision, Run, Write
from loopctl.guard.control import check_slash_command
from loopctl.hosts.claude.folders import added_folders, own_notes
from loopctl.hosts.claude.payload import Output, Payload, ToolInput
from loopctl.loop.guarding import policy_for, vet
from loopctl.secrets.local import learn_secrets
from loopctl.workspace.inspection import if_readable
from loopctl.workspace.store import Store


def on_tool_request(store: Store, payload: Payload, environment: Mapping[str, str]) -> Output:
    """Put a tool call to the guard. `environment` stands in for the client's, if that cannot be read."""
    loop = store.load()
    if not (loop and loop.is_watched and loop.host.owner and loop.belongs_to(payload.session_id)):
        return {}
    learn_secrets(loop.terms.scope.root, loop.terms.scope.folder)
    given, client, transcript = payload.arguments(), loop.host.owner.pid, payload.transcript_path
    if payload.tool_name in ("Skill", "SlashCommand"):
        return _answer(check_slash_command(f"/{(given.skill or given.command).lstrip('/')}"))
    environment = _environment_of(client) or environment
    added = partial(added_folders, transcript, client)
    policy = policy_for(store, loop, environment, notes=own_notes(transcript), added=added)
    call = _call(payload, given)
    return _answer(vet(store, loop, policy, call) if call else ALLOW)


def _call(payload: Payload, given: ToolInput) -> Call | None:
    if payload.tool_name in ("Bash", "Monitor"):
        return Run(given.command, payload.cwd)
    path = given.file_path or given.notebook_path
    if not path or payload.tool_name not in ("Write", "Edit", "MultiEdit", "NotebookEdit"):
        return None
    texts = [given.content, given.new_string, given.new_source, *(edit.new_string for edit in given.edits)]
    return Write(path if path.startswith("~") else os.path.join(payload.cwd, path), "\n".join(texts))


def _environment_of(client: int | None) -> Mapping[str, str]:
    with if_readable():
        return psutil.Process(client).environ() if client else {}
    return {}


def _answer(decision: Decision) -> Output:
    """Word a refusal or a question. To say "allow" would override the user's own permission rules."""
    if decision.action not in ("deny", "ask"):
        return {}
    reason = f"loopctl: {decision.reason}"
    verdict = {"permissionDecision": decision.action, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}
