"""`loopctl hook`: one event from Claude Code. It never fails, since exit code 2 would trap the session."""

import os
from collections.abc import Sequence
from pathlib import Path

from loopctl.daemon.client import Daemon
from loopctl.daemon.searching import SearchingDaemon
from loopctl.errors import explain
from loopctl.hosts.claude import events
from loopctl.hosts.claude.payload import Output, Payload, answer_without_model, encode, read_payload
from loopctl.loop.reviewing import Submission
from loopctl.model.loop import Loop
from loopctl.model.proof import Refusal
from loopctl.secrets.local import learn_secrets, learn_secrets_around
from loopctl.workspace.store import Store

_TOOL_SECONDS = 100
_HANDLERS = {
    "SessionStart": events.on_session_start,
    "UserPromptSubmit": events.on_prompt,
    "StopFailure": events.on_stop_failure,
    "SessionEnd": events.on_session_end,
}


def run_hook(data: bytes) -> bytes:
    try:
        payload = read_payload(data)
        event = payload.hook_event_name
        if event == "UserPromptExpansion":
            return encode(_slash_command(payload))
        if (store := events.store_for(payload)) is None:
            return b""
        store.renew_beacon()
        if event == "PreToolUse":
            from loopctl.hosts.claude.guarding import on_tool_request

            return encode(on_tool_request(store, payload, os.environ))
        if event in ("PostToolUse", "PostToolUseFailure"):
            return Daemon(store.project).ask("tool", data, _TOOL_SECONDS)
        if (loop := store.load()) and loop.host.run:
            # The runner judges each agent once, when its process has ended.
            return b""
        learn_secrets(store.project.root, loop.terms.scope.folder if loop else "")
        if event == "Stop":
            return encode(events.on_stop(store, payload, SearchingDaemon(store.project), _review))
        return encode(_HANDLERS[event](store, payload)) if event in _HANDLERS else b""
    except Exception as error:
        return encode({"systemMessage": f"loopctl: {explain(error)}"})


def _review(store: Store, loop: Loop, work: Submission) -> Sequence[Refusal]:
    """Ask the loop's reviewer. The drivers are imported only now, since most sessions need none."""
    from loopctl.runner.reviewer.reviewing import review

    return review(store, loop, work)


def _slash_command(payload: Payload) -> Output:
    try:
        from loopctl.cli.slash import run_slash_command

        learn_secrets_around(Path(payload.cwd))
        return run_slash_command(payload)
    except Exception as error:
        return answer_without_model(f"loopctl: {explain(error)}")
