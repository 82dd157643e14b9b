"""Commands with which the agent would change the terms of its own loop."""

import re
from collections.abc import Sequence

from loopctl.guard.calls import ALLOW, Decision, ask, deny
from loopctl.shell.wrappers import SHELLS, is_python

_LOOPCTL = re.compile(r"(.*/)?(ralph[-_])?loopctl([./]__main__(\.py)?|[@=].*)?")
_WISHES = {
    "cancel": "cancel its own loop",
    "cancel-loop": "cancel its own loop",
    "start-loop": "start another loop in place of its own",
    "run": "start another loop in place of its own",
    "merge": "land a loop's work on the user's branch",
    "resume": "restart its own loop",
}
_DECIDING = ("allow", "deny")
_NOT_THE_AGENTS = "Only the user decides about a shortcut. Ask for an exception with its marker, and go on."
_STEERING = ("note", "pause")
_INSTALLERS = frozenset({"claude", "pip", "pip3", "pipx", "uv"})


def check_control(name: str, words: Sequence[str]) -> Decision:
    if "--help" in words or "-h" in words:
        return ALLOW
    operands = [word for word in words if not word.startswith("-")]
    if (name in SHELLS or is_python(name)) and operands:
        name, *operands = operands
    if _LOOPCTL.fullmatch(name) and operands:
        if operands[0] == "hook":
            return deny("Only the client sends events to `loopctl hook`. End your response to be judged.")
        if operands[:2] in (["checkpoint", "revert"], ["checkpoint", "restore"]):
            return _wants("revert the project to a checkpoint")
        if operands[:2] == ["tasks", "approve"]:
            return _wants("approve a task's proof")
        if "--uninstall" in words:
            return _wants("remove loopctl")
        return _check_verb(operands[0])
    removes = not {"uninstall", "disable", "remove"}.isdisjoint(operands)
    if name in _INSTALLERS and removes and any(map(_LOOPCTL.fullmatch, operands)):
        return _wants("remove loopctl")
    return next(map(check_slash_command, filter(_is_ours, operands)), ALLOW) if name == "claude" else ALLOW


def check_slash_command(text: str) -> Decision:
    return _check_verb(text.split()[0].removeprefix("/loopctl:")) if _is_ours(text) else ALLOW


def _check_verb(verb: str) -> Decision:
    if verb in _DECIDING:
        return deny(_NOT_THE_AGENTS)
    if verb in _STEERING:
        return deny(f"Only the user gives `loopctl {verb}`. Go on with the task, or say what blocks it.")
    return _wants(_WISHES[verb]) if verb in _WISHES else ALLOW


def _is_ours(text: str) -> bool:
    return text.lstrip().startswith("/loopctl:")


def _wants(wish: str) -> Decision:
    return ask(
        f"The agent wants to {wish}, which is the user's decision. "
        "Without their consent, it should go on with the task or say what blocks it."
    )
