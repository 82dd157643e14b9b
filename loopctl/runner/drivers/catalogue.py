"""The drivers, by the name that --agent takes."""

from loopctl.runner.drivers.claude import Claude
from loopctl.runner.drivers.command import Command
from loopctl.runner.drivers.driver import Driver

COMMAND = "command"
"""The driver of --agent-command."""
DRIVERS: dict[str, type[Driver]] = {"claude": Claude, COMMAND: Command}
