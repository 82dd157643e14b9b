"""Slash commands. They are run from a hook, because `$ARGUMENTS` in a skill would pass through a shell."""

from pathlib import Path

from loopctl.cli import options
from loopctl.cli.actions import cancel_loop, resume_loop, start_loop, typed_text
from loopctl.cli.callers import refuse_an_agents_client
from loopctl.cli.current_loop import users_store
from loopctl.errors import UsageError
from loopctl.hosts.claude.arguments import split_task
from loopctl.hosts.claude.events import brief, store_for
from loopctl.hosts.claude.payload import Output, Payload, answer, answer_without_model
from loopctl.loop import approving, lifecycle, steering
from loopctl.messages.exceptions import decision_text
from loopctl.messages.status import status_text
from loopctl.messages.steering import noted_text, paused_text
from loopctl.views import summaries
from loopctl.workspace.project import find_project
from loopctl.workspace.store import Store


def run_slash_command(payload: Payload) -> Output:
    name = payload.command_name.removeprefix("loopctl:")
    if name in ("note", "pause"):
        return _steer(payload, name)
    switches = [flag for option in options.LOOP if option.is_flag for flag in option.opts]
    task, words = split_task(payload.command_args or "", switches)
    if name == "start-loop":
        return _start(payload, task, words)
    store = store_for(payload) or Store(find_project(Path(payload.cwd)))
    if name == "resume":
        loop = resume_loop(
            store, options.parse([*options.BUDGETS, *options.REVIEWER], words), payload.session()
        )
        if loop.status.state != "running":
            return answer_without_model(status_text(loop))
        return answer(payload, to_agent=brief(store, loop), to_user=status_text(loop))
    if name in ("allow", "deny"):
        return _decide(store, name, (payload.command_args or "").split())
    if name == "cancel-loop":
        cancelled = cancel_loop(store := users_store(store))
        text = status_text(cancelled) if cancelled else summaries.nothing_to_cancel(store.load())
        return answer_without_model(text)
    if name == "status":
        return answer_without_model(summaries.status(lifecycle.latest(store)))
    return {}


def _steer(payload: Payload, name: str) -> Output:
    store = users_store(store_for(payload) or Store(find_project(Path(payload.cwd))))
    refuse_an_agents_client(store)
    if name == "pause":
        # A slash command runs only between turns.
        return answer_without_model(paused_text(steering.pause(store, idle_session=payload.session_id)))
    text = typed_text((payload.command_args or "").strip())
    if (loop := store.load()) and loop.is_over and text in loop.host.steering.notes:
        return answer_without_model("The loop got this note while it ran.")
    return answer_without_model(noted_text(steering.add_note(store, text)))


def _decide(store: Store, name: str, words: list[str]) -> Output:
    if not words:
        raise UsageError(f"there is no id. Write it after /loopctl:{name}. /loopctl:status lists them.")
    refuse_an_agents_client(store)
    decide, verb = (approving.allow, "Allowed") if name == "allow" else (approving.deny, "Denied")
    return answer_without_model(decision_text(decide(store, words), words, verb))


def _start(payload: Payload, task: str, words: list[str]) -> Output:
    flags = options.parse(options.LOOP, words)
    if task and "task" in flags:
        raise UsageError("the task is given twice. Write it before the flags, without --task.")
    if not task and not flags.keys() & {"task", "task_file", "plan"}:
        raise UsageError("there is no task. Write it first, as in /loopctl:start-loop Fix all type errors")
    store, loop = start_loop(Path(payload.cwd), flags | ({"task": task} if task else {}), payload.session())
    return answer(payload, to_agent=brief(store, loop), to_user=summaries.start_text(loop))
