"""The terminal: results on standard output, and progress on standard error."""

import contextlib
import functools
import json
import re
import sys
import threading
from collections.abc import Callable, Generator
from typing import Any

import click

from loopctl.printing import printable, spell_out_controls, with_each_text
from loopctl.secrets.tokens import mask_secrets

FORMAT_VERSION = 1
Document = dict[str, Any]
_COLOURS = {"CONTINUE": "cyan", "COMPLETE": "green", "STOPPED": "yellow"}
_QUIET_SECONDS = 2
_PLAIN_CHARACTERS = str.maketrans("▁▂▃▄▅▆▇█■·─│┤└→…∞✓✗", "..::||###.-|++>~-+x")


def for_this_terminal(text: str) -> str:
    """Replace each character that the terminal's encoding lacks by one that it has, so a layout holds."""
    encoding = (sys.stdout.encoding or "utf-8").lower()
    if encoding.startswith("utf"):
        return text
    return text.translate(_PLAIN_CHARACTERS).encode(encoding, "replace").decode(encoding)


def say(text: str, *, as_error: bool = False, is_masked: bool = False) -> None:
    """Print a text, with credentials masked.

    `is_masked` is for what an agent is told: that is masked already, all but the user's own task.
    """
    text = spell_out_controls(text) if is_masked else printable(text)
    heading = rf"(?m)^ *Ralph Loop: ({'|'.join(_COLOURS)})"
    click.echo(re.sub(heading, lambda m: click.style(m[0], fg=_COLOURS[m[1]], bold=True), text), err=as_error)


def say_diff(text: str) -> None:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    lines = printable(text).split("\n")
    click.echo("\n".join(click.style(line, fg=colours.get(line[:1])) for line in lines))


def say_json(document: Document, *, is_masked: bool = False) -> None:
    """Print a JSON object that begins with the format's version, with credentials masked as `say` does it."""
    masked = document if is_masked else with_each_text(document, functools.cache(mask_secrets))
    click.echo(json.dumps({"version": FORMAT_VERSION, **masked}, indent=2))


def say_result(as_json: bool, document: Document, text: str) -> None:
    say_json(document) if as_json else say(text)


@contextlib.contextmanager
def progress() -> Generator[Callable[[str], None]]:
    """Show steps with a spinner in a terminal, and elsewhere with a line for each that takes long."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("Looking at the project") as spinner:
            yield lambda step: spinner.update(Text(printable(step)))
        return
    timers: list[threading.Timer] = []

    def announce(step: str) -> None:
        if timers:
            timers.pop().cancel()
        timers.append(threading.Timer(_QUIET_SECONDS, lambda: click.echo(printable(f"{step}..."), err=True)))
        timers[0].start()

    try:
        yield announce
    finally:
        for timer in timers:
            timer.cancel()
