"""The one place where an exception becomes a line and an exit code."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn

from loopctl.errors import LoopctlError, explain

_INTERRUPTED = 130


def main() -> NoReturn:
    # Unwinding ends the child processes. Claude Code sends TERM on Esc.
    for number in (signal.SIGTERM, signal.SIGHUP):
        # Under nohup, HUP stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        if sys.argv[1:] == ["hook"]:
            # A hook is short and is mostly imports: collecting garbage and tearing down would add a tenth.
            gc.set_threshold(200_000)
            from loopctl.cli.hook import run_hook

            sys.stdout.buffer.write(run_hook(sys.stdin.buffer.read()))
            sys.stdout.flush()
            os._exit(0)
        from loopctl.cli.commands import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        print(f"loopctl: {explain(error)}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, LoopctlError) else 1)
