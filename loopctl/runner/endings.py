"""What a run gives to the world outside when it ends: the exit code, the last event and --notify."""

from loopctl.loop.events import Event, Events
from loopctl.loop.planning import folder_of
from loopctl.messages.status import status_text
from loopctl.model.loop import Loop
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace import processes

_EXIT_CODES = {
    "complete": 0,
    "stagnated": 3,
    "max-iterations": 4,
    "budget": 4,
    "blocked": 5,
    "cancelled": 130,
    "interrupted": 130,
}
_NOTIFY_SECONDS = 60


def exit_code_of(loop: Loop) -> int:
    """Return the exit code for the loop's ending.

    A loop that lacks only a commit, a push or a landing gives 1, so that scripts keep the working tree.
    """
    state, is_held = loop.status.state, loop.host.crew and loop.host.crew.held
    is_short = (state == "complete" and loop.undelivered) or (state == "blocked" and is_held)
    return 1 if is_short else _EXIT_CODES.get(state, 1)


def ending_of(loop: Loop) -> Event:
    """Return the fields of the `ended` event."""
    return {
        "state": loop.status.state,
        "reason": loop.status.reason,
        "exit_code": exit_code_of(loop),
        "tokens": loop.status.spent.tokens,
        "cost": round(loop.status.spent.cost, 6),
        "text": status_text(loop),
    }


def notify(loop: Loop, emit: Events, event: str, message: str, task: str = "") -> None:
    """Run the command of --notify, if there is one."""
    if not (command := loop.host.run and loop.host.run.notify):
        return
    facts = {"EVENT": event, "STATE": loop.status.state, "MESSAGE": message, "TASK": task, "LOOP": loop.id}
    env = {f"LOOPCTL_{name}": mask_secrets(text).replace("\0", "")[:4000] for name, text in facts.items()}
    try:
        ran = processes.run_shell(command, folder_of(loop.terms.scope), _NOTIFY_SECONDS, env=env)
        fault = ran.code != 0 and (mask_secrets(ran.output.strip())[-300:] or f"exit code {ran.code}")
    except (OSError, ValueError) as error:
        fault = str(error)
    if fault:
        emit("warning", text=f"--notify failed: {fault}")
