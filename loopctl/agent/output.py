"""What the agent tells the user, and asks them."""

import contextlib
import json
import os
import select
import sys
import time
from collections.abc import Generator
from pathlib import Path

import click

from loopctl.printing import printable
from loopctl.secrets.tokens import mask_secrets
from loopctl.workspace.keys import without_keys

FORMAT_VERSION = 1
_COLOURS = {
    "observe": "cyan",
    "plan": "blue",
    "tool": "yellow",
    "verify": "magenta",
    "compact": "cyan",
    "checkpoint": "green",
    "warning": "bright_yellow",
    "done": "bright_green",
    "failed": "bright_red",
}
# A pipe that says nothing for this long has nobody behind it.
_PIPE_SECONDS = 5


class Output:
    def __init__(self, *, as_json: bool, is_verbose: bool, is_attended: bool) -> None:
        self._as_json, self._is_verbose, self._is_attended = as_json, is_verbose, is_attended
        self.session = ""
        self.log: Path | None = None

    def __call__(self, event: str, text: str, **fields: object) -> None:
        """Log and show an event. One that is no phase is shown only with --verbose."""
        record = {"version": FORMAT_VERSION, "at": time.time(), "session": self.session, "event": event}
        record |= {name: _safe(value) if isinstance(value, str) else value for name, value in fields.items()}
        line = json.dumps(record | {"text": (text := _safe(text))})
        if self.log:
            with contextlib.suppress(OSError), self.log.open("a") as log:
                log.write(line + "\n")
        with contextlib.suppress(OSError):
            if self._as_json:
                click.echo(line)
            elif (colour := _COLOURS.get(event)) or self._is_verbose:
                label = click.style(f"[{event}]", fg=colour, bold=bool(colour), dim=not colour)
                click.echo(f"{label} " + printable(text).rstrip().replace("\n", "\n  "))

    def show(self, text: str) -> None:
        click.echo(printable(_safe(text)), err=True)

    def ask(self, question: str) -> str | None:
        """Return the user's answer, or None if nobody is there."""
        if not self._is_attended or sys.stdin is None:
            return None
        click.echo(printable(_safe(question)) + " ", nl=False, err=True)
        answer, descriptor = b"", sys.stdin.fileno()
        patience = None if os.isatty(descriptor) else _PIPE_SECONDS
        # A byte at a time, since a buffer would hide the next answer from `select`.
        while not answer.endswith(b"\n") and select.select([descriptor], [], [], patience)[0]:
            if not (byte := os.read(descriptor, 1)):
                break
            answer += byte
        if patience or not answer:
            click.echo(err=True)
        self._is_attended = bool(answer)
        return answer.decode(errors="replace").strip() if answer else None

    def agrees(self, question: str) -> bool | None:
        """Ask for a yes or a no. Return None if nobody is there."""
        answer = self.ask(f"{question} [y/N]")
        return None if answer is None else answer.lower() in ("y", "yes")

    @contextlib.contextmanager
    def waiting(self, text: str) -> Generator[None]:
        if self._as_json or not sys.stderr.isatty():
            yield
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(printable(_safe(text)))):
            yield


def _safe(text: str) -> str:
    return mask_secrets(without_keys(text))
