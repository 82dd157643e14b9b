"""Runs a user's command, and tells a verdict from a failure to reach one."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.suite.bytecode import fresh_caches
from loopctl.formats.output import last_lines, plain_text, shorten
from loopctl.model.durations import format_duration
from loopctl.secrets.local import refresh_secrets
from loopctl.workspace.processes import run_shell


@dataclass(frozen=True)
class Exited:
    code: int
    output: str
    """Without colour."""


@dataclass(frozen=True)
class NoVerdict:
    reason: str
    missing: bool = False


def execute(
    command: str,
    *,
    root: Path,
    folder: Path,
    timeout: float,
    env: Mapping[str, str] | None = None,
    script: str = "",
) -> Exited | NoVerdict:
    """Run the command, or else `script` in its place. Messages name the command either way."""
    if not command.strip():
        return NoVerdict("The command is empty: give one that exits 0 when all is well.")
    try:
        with fresh_caches(root):
            finished = run_shell(script or command, folder, timeout, env=env)
    except (OSError, ValueError) as error:
        return NoVerdict(f"{quoted(command)} could not start ({error}): check the command and its folder.")
    # The command may have written the credentials that it prints.
    refresh_secrets()
    if finished.code is None:
        remedy = "fix what hangs, or raise --command-timeout"
        return NoVerdict(f"{quoted(command)} did not finish in {format_duration(timeout)}: {remedy}.")
    if finished.code in (126, 127):
        lines = last_lines(finished.output)
        complaints = [line for line in lines if line.endswith(("not found", "denied", "or directory"))]
        cause = (complaints or lines or [f"exit code {finished.code}"])[-1]
        return not_runnable(command, cause, missing=finished.code == 127)
    return Exited(finished.code, plain_text(finished.output))


def not_runnable(command: str, cause: str, *, missing: bool = True) -> NoVerdict:
    remedy = "install what is missing" if missing else "make it executable"
    reason = f"{quoted(command)} could not be run ({shorten(cause.strip())})"
    return NoVerdict(f"{reason}: {remedy}, or correct the command.", missing)


def quoted(command: str) -> str:
    """Return the command on one line, for a message."""
    return f"`{shorten(' '.join(plain_text(command).split()))}`"


def describe_exit(command: str, exited: Exited) -> str:
    """Say how the command ended, then give the end of its output."""
    how = f"exited with code {exited.code}"
    if -exited.code in signal.valid_signals():
        how = f"was ended by signal {-exited.code} ({signal.strsignal(-exited.code)})"
    return "\n".join([f"{quoted(command)} {how}", *last_lines(exited.output)])
