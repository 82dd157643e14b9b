"""Which session a command means: a new one, or one to go on with."""

from pathlib import Path

from loopctl.agent.output import Output
from loopctl.agent.sessions import Corrupt, Session, Sessions
from loopctl.errors import LoopctlError
from loopctl.printing import shorten


def choose_session(sessions: Sessions, workspace: Path, name: str) -> str:
    """Return the id that --resume means. With no name: the last that is not done, or else the last."""
    if name:
        return sessions.named(name)
    names = sessions.names(workspace)
    if not names:
        raise LoopctlError("there is no session in this workspace. Give a prompt, without --resume.")
    return next((name for name in names if _status(sessions, name) != "done"), names[0])


def offer_last_session(sessions: Sessions, workspace: Path, output: Output) -> Session | None:
    """Offer the workspace's last session, if it is unfinished. Return it if the user wants it."""
    name = next(iter(sessions.names(workspace)), None)
    if not name or sessions.is_in_use(name) or _status(sessions, name) in ("done", "failed"):
        return None
    try:
        session = sessions.load(name)
    except Corrupt:
        output.show(f"Session {name} is damaged, and was set aside as {sessions.set_aside(name)}.")
        return None
    about = f'Session {name} ("{shorten(" ".join(session.prompt.split()), 60)}") is unfinished.'
    if (agrees := output.agrees(f"{about} Resume it?")) is None:
        output.show(f"Starting a new session. To go on with that one: loopctl agent --resume {name}")
    return session if agrees else None


def start_afresh(sessions: Sessions, name: str, prompt: str, output: Output) -> str:
    """Set a damaged session aside. Return the prompt for a new one, if the user wants one."""
    output.show(f"Session {name} is damaged, and was set aside as {sessions.set_aside(name)}.")
    if not output.agrees("Start afresh?") or not (
        prompt := prompt or output.ask("What is to be done?") or ""
    ):
        raise LoopctlError('nothing was resumed. Start afresh with `loopctl agent "PROMPT"`.')
    return prompt


def _status(sessions: Sessions, name: str) -> str:
    try:
        return sessions.load(name).status
    except Corrupt:
        return "damaged"
