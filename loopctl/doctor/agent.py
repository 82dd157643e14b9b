"""The agent program that `loopctl run` would start."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from loopctl.doctor.diagnosis import Diagnosis
from loopctl.doctor.programs import lack_of, lost_interpreter
from loopctl.runner.agents import choose_agent, refuse_unless_installed
from loopctl.runner.drivers.catalogue import BUILTIN, COMMAND, DRIVERS
from loopctl.settings.loading import Settings

_TOPIC = "agent"


def examine_agent(settings: Settings, folder: Path, *, is_wanted: bool) -> Iterator[Diagnosis]:
    """Check that the agent can start. `is_wanted` is false for a default that the user does not use."""
    agent = choose_agent(settings, skip_permissions=False)
    if agent.name == COMMAND:
        # The line itself is not shown, since it may well set a key.
        if lack := lack_of(agent.command, folder):
            yield Diagnosis(_TOPIC, "problem", f"the agent-command cannot run: {lack[0]}", lack[1])
        else:
            yield Diagnosis(_TOPIC, "ok", "`loopctl run` starts your agent-command")
    elif agent.name != BUILTIN and (gone := lost_interpreter(agent.name, folder)):
        text = f"{agent.name} starts {gone}, which is gone"
        yield Diagnosis(_TOPIC, "problem" if is_wanted else "warning", text, "Install it again.")
    elif agent.name == BUILTIN or shutil.which(agent.name):
        with tempfile.TemporaryDirectory() as scratch:
            refuse_unless_installed(agent, folder, Path(scratch))
        program = shutil.which(agent.name) or "the built-in agent"
        yield Diagnosis(_TOPIC, "ok", f"`loopctl run` starts {program}")
    else:
        other = next((name for name in DRIVERS if name != COMMAND and shutil.which(name)), BUILTIN)
        text = f"`loopctl run` would start {agent.name}, which was not found"
        remedy = f'Install it, or choose another: --agent {other}, or agent = "{other}" in the settings.'
        yield Diagnosis(_TOPIC, "problem" if is_wanted else "warning", text, remedy)
