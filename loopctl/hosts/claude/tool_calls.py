"""The daemon's handlers for Claude Code's hooks before and after a tool call."""

import traceback
from collections.abc import Callable, Mapping

from loopctl.errors import explain
from loopctl.hosts.claude.guarding import on_tool_request
from loopctl.hosts.claude.payload import Output, Payload, answer, encode, read_payload
from loopctl.loop import lifecycle
from loopctl.loop.edits import Reach, Recheck, on_edit
from loopctl.loop.events import Events
from loopctl.secrets.local import learn_secrets
from loopctl.workspace.store import Store

_REACH: dict[str, Reach] = {
    **dict.fromkeys(("Read", "Grep", "Glob", "WebFetch", "WebSearch", "TodoWrite", "ToolSearch"), "nothing"),
    **dict.fromkeys(("Write", "Edit", "MultiEdit", "NotebookEdit"), "files"),
}


def before_tool(store: Store, request: bytes, environment: Mapping[str, str]) -> bytes:
    return _answering(lambda: on_tool_request(store, read_payload(request), environment))


def after_tool(store: Store, request: bytes, recheck: Recheck) -> bytes:
    return _answering(lambda: _on_tool(store, read_payload(request), recheck))


def _answering(respond: Callable[[], Output]) -> bytes:
    try:
        return encode(respond())
    except Exception as error:
        traceback.print_exc()
        return encode({"systemMessage": f"loopctl: {explain(error)}"})


def _on_tool(store: Store, payload: Payload, recheck: Recheck) -> Output:
    loop = lifecycle.note_tool_call(
        store, payload.session_id, None if payload.agent_id else payload.prompt_id
    )
    if loop:
        learn_secrets(loop.terms.scope.root, loop.terms.scope.folder)
    if loop and not loop.host.run:
        # A runner hears of these from the agent's own stream.
        log = Events(store.folder(loop.id), loop.results.standing.iteration + 1)
        log("tool", tool=payload.tool_name, subject=payload.subject())
    if loop is None or loop.terms.criteria.draft:
        return {}
    rechecked = recheck(loop, _REACH.get(payload.tool_name, "anything"), payload.agent_id)
    return answer(payload, to_agent=on_edit(store, loop, rechecked))
