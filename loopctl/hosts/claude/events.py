"""What each hook event means for the loop. Slash commands are in `loopctl.cli.slash`."""

import contextlib
import time
from pathlib import Path

from loopctl.errors import LoopctlError, explain
from loopctl.hosts.claude.payload import Output, Payload, answer, client_pid
from loopctl.hosts.claude.transcript import Ending, read_ending
from loopctl.hosts.claude.wakeups import allowed_sleep
from loopctl.loop import lifecycle, steering, transitions
from loopctl.loop.advance import Response, advance
from loopctl.loop.recording import record
from loopctl.loop.reuse import Servers
from loopctl.loop.reviewing import Reviewer
from loopctl.loop.task_claims import claim_next
from loopctl.messages.feedback import briefing, reprompt
from loopctl.messages.status import status_text, title, waiting_text
from loopctl.model.durations import format_duration
from loopctl.model.loop import Loop
from loopctl.model.steering import PAUSED
from loopctl.workspace.project import find_project, state_home
from loopctl.workspace.store import Store, signalled_projects


def store_for(payload: Payload) -> Store | None:
    """Find the loop that the session owns, wherever it has moved to, or else the one in its project."""
    projects = signalled_projects(state_home())
    for project, session in projects:
        if session == payload.session_id:
            return Store(project)
    if payload.source == "clear":
        for store in (Store(project) for project, _ in projects):
            owner = loop.host.owner if (loop := store.load()) and loop.is_watched else None
            if owner and owner.pid == client_pid():
                return store
    if any(not session for _, session in projects) and Path(payload.cwd).is_dir():
        project = find_project(Path(payload.cwd), past_loops=False)
        if (project, "") in projects:
            return Store(project)
    return None


def brief(store: Store, loop: Loop) -> str:
    return briefing(loop, str(store.task_file(loop)))


def on_session_start(store: Store, payload: Payload) -> Output:
    """Brief the agent again after a resume, /clear or compaction, when it may know nothing of the loop."""
    before = lifecycle.latest(store)
    if payload.source == "clear":
        loop = lifecycle.follow_clear(store, payload.session(in_turn=False))
    else:
        # Automatic compaction happens within the turn. /compact comes after Esc, and is no change of subject.
        same_turn = bool(before and before.host.owner and before.host.owner.turn == payload.prompt_id)
        loop = lifecycle.claim_session(store, payload.session(in_turn=same_turn))
    if loop is None:
        return {}
    notice = "" if payload.source == "compact" else f"{title(loop)} goes on with your next message."
    return answer(payload, to_agent=brief(store, loop), to_user=notice and f"loopctl: {notice}")


def on_prompt(store: Store, payload: Payload) -> Output:
    before = lifecycle.latest(store)
    if before is None or payload.prompt.lstrip().startswith("/loopctl:"):
        return {}
    owner, is_typed = before.host.owner, not payload.prompt.lstrip().startswith("<task-notification>")
    # A loop holds its turn open, so only Esc lets a new one begin.
    if owner and owner.session == payload.session_id and owner.turn not in (None, payload.prompt_id):
        stopped = lifecycle.interrupt(store, owner, "you broke in" + " and typed something else" * is_typed)
        paused = "The loopctl loop is paused. Do as the user asks, and leave its task until they resume it."
        return answer(payload, to_agent=paused, to_user=status_text(stopped)) if stopped else {}
    loop = lifecycle.claim_session(store, payload.session(), may_claim=is_typed)
    if loop is None or (owner and before.status.state == "running"):
        return {}
    notice = [f"loopctl: this session now runs {title(loop)}.", *loop.caveats]
    return answer(payload, to_agent=brief(store, loop), to_user="\n".join(notice))


def on_stop(store: Store, payload: Payload, servers: Servers, reviewer: Reviewer | None = None) -> Output:
    tasks = payload.background_tasks or ()
    helpers = sum(task.type == "subagent" and task.status == "running" for task in tasks)
    loop = lifecycle.claim_session(store, payload.session(in_turn=not helpers), may_claim=True)
    if loop is None:
        return {}
    try:
        return _judge_response(store, loop, payload, servers, reviewer, helpers)
    except Exception as error:
        reason = explain(error)
        stopped = transitions.end(loop, "error", reason, time.time())
        # The fault may be the very disk that the ending would be written to.
        with contextlib.suppress(Exception):
            lifecycle.halt(store, "error", reason)
        return answer(payload, to_user=status_text(stopped))


def on_stop_failure(store: Store, payload: Payload) -> Output:
    reason = f"Claude Code's request failed ({payload.error or 'unknown error'})"
    return _wait_for_session(store, payload, reason)


def on_session_end(store: Store, payload: Payload) -> Output:
    if payload.reason == "clear":
        return {}
    return _wait_for_session(store, payload, "its Claude Code session ended")


def _wait_for_session(store: Store, payload: Payload, reason: str) -> Output:
    loop, pid = store.load(), client_pid()
    owner = loop.host.owner if loop and not payload.agent_id else None
    # The same session may be open in a second client.
    if owner and owner.session == payload.session_id and (None in (pid, owner.pid) or pid == owner.pid):
        lifecycle.interrupt(store, owner, reason, follows_session=True)
    return {}


def _with_queued_steering(store: Store, loop: Loop, ending: Ending) -> Loop:
    """Act on the notes and the pause that were typed in mid-loop, which the client would hold back."""
    for note in ending.arguments_of("note"):
        if (note := note.encode(errors="replace").decode()) not in loop.host.steering.notes:
            # The command says what is wrong with it, once the client lets that run.
            with contextlib.suppress(LoopctlError):
                loop = steering.add_note(store, note)
    return steering.pause(store) if ending.arguments_of("pause") else loop


def _judge_response(
    store: Store, loop: Loop, payload: Payload, servers: Servers, reviewer: Reviewer | None, helpers: int
) -> Output:
    since = loop.status.running_since or 0
    ending = read_ending(payload.transcript_path, payload.last_assistant_message, since)
    if ending.cancel_queued:
        cancelled = lifecycle.cancel(store, ends_response=True)
        return answer(payload, to_user=status_text(cancelled) if cancelled else "")
    loop = _with_queued_steering(store, loop, ending)
    if helpers:
        return answer(payload, to_user=waiting_text(loop, f"{helpers} subagent(s) still at work"))
    if sleep := allowed_sleep(loop, payload, ending, time.time()):
        loop = record(store, loop, transitions.await_wakeup, sleep.wakeup)
        return answer(
            payload, to_user=waiting_text(loop, f"the agent wakes in {format_duration(sleep.seconds)}")
        )
    used_tools = ending.used_tools or bool(loop.host.owner and loop.host.owner.acted)
    loop, verdict = advance(store, loop, Response(ending.messages, used_tools), servers, reviewer)
    if verdict and loop.host.steering.is_pausing:
        loop = lifecycle.halt(store, "interrupted", PAUSED) or loop
    if (loop := claim_next(store, loop)).status.state != "running":
        return answer(payload, to_user=status_text(loop))
    if verdict is None:
        # The plugin is loaded twice, and its other copy has judged this response.
        return {}
    prompt = reprompt(loop, verdict, str(store.task_file(loop)))
    return answer(payload, to_agent=prompt, to_user=status_text(loop))
