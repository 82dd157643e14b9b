"""Keeps the screen up to date until the user leaves."""

import contextlib
import os
import select
import sys
import termios
import time
import tty
from collections.abc import Callable, Generator

from rich.console import Console
from rich.live import Live
from rich.text import Text

from loopctl.history.live_loops import Following
from loopctl.printing import one_line
from loopctl.views.styles import clip, encodable, show
from loopctl.views.watch.frames import Frames

PAUSE_SECONDS = 0.5
_UNBOUNDED = 1000
_ONE_SCREEN = 40


class Screen:
    def __init__(self, console: Console, following: Following, *, everywhere: bool) -> None:
        self._console, self._following, self._everywhere = console, following, everywhere
        self._frames = Frames()

    def print_once(self) -> None:
        height = self._console.height - 2 if self._console.is_terminal else _ONE_SCREEN
        show(self._console, self._frame(_UNBOUNDED if self._everywhere else height))

    def run(self) -> None:
        with (
            contextlib.suppress(KeyboardInterrupt),
            _keyboard() as wants_to_leave,
            Live(console=self._console, screen=True, auto_refresh=False) as live,
        ):
            while True:
                height = self._console.height - 1
                lines = self._frame(height)
                lines += [Text()] * (height - len(lines))
                lines.append(clip(Text("q to quit (the loop goes on)", "dim"), self._console.width))
                live.update(Text("\n", no_wrap=True).join(map(encodable, lines)), refresh=True)
                if wants_to_leave():
                    return

    def _frame(self, height: int) -> list[Text]:
        loops, width = self._following.refresh(), self._console.width
        faults = [clip(Text(one_line(fault, 500), "red"), width) for fault in self._following.faults[:3]]
        if not loops:
            where = "anywhere" if self._everywhere else "in this project"
            return faults or [Text(f"No loop has run {where} yet.")]
        if self._everywhere:
            return [*self._frames.every(loops, width, height - len(faults)), *faults]
        return self._frames.one(loops[0], width, height)


@contextlib.contextmanager
def _keyboard() -> Generator[Callable[[], bool]]:
    """Gives a pause, which says whether q was pressed in it."""
    if not sys.stdin.isatty():
        yield lambda: bool(time.sleep(PAUSE_SECONDS))
        return
    keys = sys.stdin.fileno()

    def pause() -> bool:
        if not select.select([keys], [], [], PAUSE_SECONDS)[0]:
            return False
        # Nothing to read means that the terminal has gone.
        return b"q" in (os.read(keys, 64).lower() or b"q")

    before = termios.tcgetattr(keys)
    try:
        tty.setcbreak(keys)
        yield pause
    finally:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(keys, termios.TCSADRAIN, before)
