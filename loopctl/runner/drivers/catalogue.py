"""The drivers, by the name that --agent takes."""

from loopctl.runner.drivers.builtin import Builtin
from loopctl.runner.drivers.claude import Claude
from loopctl.runner.drivers.codex import Codex
from loopctl.runner.drivers.command import Command
from loopctl.runner.drivers.driver import Driver
from loopctl.runner.drivers.gemini import Gemini
from loopctl.runner.drivers.opencode import OpenCode

BUILTIN = "builtin"
COMMAND = "command"
"""The driver of --agent-command."""
DRIVERS: dict[str, type[Driver]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
    BUILTIN: Builtin,
    COMMAND: Command,
}
