"""Runs a user's command, and tells a verdict from a failure to reach one."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from loopctl.checks.suite.bytecode import fresh_caches
from loopctl.formats.output import last_lines, plain_text, shorten
from loopctl.model.durations import format_duration
from loopctl.secrets.local import refresh_secrets
from loopctl.workspace.processes import KEPT_BYTES, run_shell

# As many as the agent is shown of a finding.
_SHOWN_LINES = 12


@dataclass(frozen=True)
class Exited:
    code: int
    output: str
    """Without colour."""
    is_cut: bool = False
    """There was more output before it, which was not kept."""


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
    keep: int = KEPT_BYTES,
) -> Exited | NoVerdict:
    """Run the command, or else `script` in its place. Messages name the command either way."""
    if not command.strip():
        return NoVerdict("The command is empty: give one that exits 0 when all is well.")
    try:
        with fresh_caches(root):
            finished = run_shell(script or command, folder, timeout, env=env, keep=keep)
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
    return Exited(finished.code, plain_text(finished.output), len(finished.output.encode()) >= keep)


def not_runnable(command: str, cause: str, *, missing: bool = True) -> NoVerdict:
    remedy = "install what is missing" if missing else "make it executable"
    reason = f"{quoted(command)} could not be run ({shorten(cause.strip())})"
    return NoVerdict(f"{reason}: {remedy}, or correct the command.", missing)


def quoted(command: str) -> str:
    """Return the command on one line, for a message."""
    return f"`{shorten(' '.join(plain_text(command).split()))}`"


def describe_exit(command: str, exited: Exited) -> str:
    """Say how the command ended, then give the end of its output and how much is left out."""
    how = f"exited with code {exited.code}"
    if -exited.code in signal.valid_signals():
        how = f"was ended by signal {-exited.code} ({signal.strsignal(-exited.code)})"
    lines = last_lines(exited.output, _SHOWN_LINES)
    total = sum(bool(line.strip()) for line in exited.output.split("\n"))
    if len(lines) == _SHOWN_LINES < total or exited.is_cut:
        printed = f"{'over ' * exited.is_cut}{total:,}"
        how += f". Below are the last {len(lines)} of {printed} lines: run it to see all"
    return "\n".join([f"{quoted(command)} {how}", *lines])
