"""Makes every request to stop arrive as Ctrl-C does."""

import signal


def stop_on_signals() -> None:
    """Raise KeyboardInterrupt on TERM and HUP too, unless they are ignored, as under `nohup`."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        # Children would inherit that, and git hooks clean up on Ctrl-C. A handler is not inherited.
        signal.signal(signal.SIGINT, _ignore)


def ignore_stops() -> None:
    """Let no further one break off the clearing up."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)


def _ignore(_number: int, _frame: object) -> None:
    pass
