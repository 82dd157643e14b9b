"""Runs --setup in worktrees, side by side, and leaves nothing of it running."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import psutil

from loopctl.errors import LoopctlError
from loopctl.model.durations import format_duration
from loopctl.workspace import processes
from loopctl.workspace.families import Family, following
from loopctl.workspace.inspection import alive
from loopctl.workspace.project import new_id

# The worktree has a copy of the project's environment, which `uv venv` would not replace unasked.
_UNASKED = {"UV_VENV_CLEAR": "1", "GIT_TERMINAL_PROMPT": "0"}


class SetupFailed(LoopctlError):
    """The command failed or ran out of time. The text has the end of its output."""


def run_setup(command: str, seconds: float, places: Mapping[Path, Mapping[str, str]]) -> None:
    """Run the command in each folder at once, with that folder's variables. One failure ends them all."""
    families: list[Family] = []
    mark, deadline = processes.mark_of(new_id()), time.monotonic() + seconds
    running: dict[subprocess.Popen[bytes], tuple[Path, IO[bytes]]] = {}
    with contextlib.ExitStack() as stack:
        try:
            for folder, variables in places.items():
                output = stack.enter_context(tempfile.TemporaryFile())
                process = subprocess.Popen(
                    ["/bin/sh", "-c", command],
                    cwd=folder,
                    env={**os.environ, **_UNASKED, **variables, "PWD": str(folder), mark: "1"},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
                running[process] = folder, output
                families.append(stack.enter_context(following(process.pid)))
            while unfinished := [process for process in running if process.poll() != 0]:
                failed = next((process for process in unfinished if process.returncode), None)
                if failed or time.monotonic() > deadline:
                    raise _failure(
                        (failed or unfinished[0]).returncode, *running[failed or unfinished[0]], seconds
                    )
                # The id of a session that has ended may be given out again while the others run.
                for process, family in zip(running, families, strict=True):
                    if family.held and process.returncode is not None:
                        family.count()
                        family.held = frozenset()
                time.sleep(0.02)
        finally:
            with processes.undisturbed():
                for process in running:
                    processes.end(process)
                while strays := alive(
                    [p for p in psutil.process_iter() if processes.has_mark(p, mark)]
                    + [member for family in families for member in family.count()]
                ):
                    processes.send(strays, signal.SIGKILL)


def _failure(code: int | None, folder: Path, output: IO[bytes], seconds: float) -> SetupFailed:
    start = max(0, os.fstat(output.fileno()).st_size - processes.KEPT_BYTES)
    said = os.pread(output.fileno(), processes.KEPT_BYTES, start).decode(errors="replace")
    what, remedy = f"failed with exit code {code}", "Put that right"
    if code is None:
        what, remedy = f"did not end within {format_duration(seconds)}", "Give a longer --command-timeout"
    ending = f" Its output ends:\n{processes.Finished(1, said).complaint}" if said.strip() else ""
    return SetupFailed(f"--setup {what} in {folder}. {remedy}, and retry.{ending}")
